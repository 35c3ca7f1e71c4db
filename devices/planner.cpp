#include "devices/planner.h"

#include <algorithm>

namespace tofrom::devices {
namespace {

Command command_for(Command::Kind kind, const Effect& effect, Place place = {}) {
  return {.kind = kind,
          .device = effect.device,
          .queue = effect.queue,
          .name = effect.name,
          .place = place,
          .bytes = effect.host.bytes};
}

bool writes_pointer(const Effect& effect) {
  const Reason reason = effect.reason;
  return effect.host.bytes >= pointer_bytes &&
         (has(effect.flags, EffectFlag::pointer_write) || reason == Reason::argument_table ||
          reason == Reason::reattached || reason == Reason::stale_attachment ||
          reason == Reason::lambda_capture);
}

Address host_side(const Effect& effect) {
  const bool is_own =
      effect.host.begin == Address::null ||
      (has(effect.flags, EffectFlag::staged) && effect.kind == EffectKind::from_device);
  return is_own ? runtime_buffer : effect.host.begin;
}

}  // namespace

void Planner::take(const Effect& effect, Queue queue) {
  using Kind = Command::Kind;
  switch (effect.kind) {
    case EffectKind::allocate:
    case EffectKind::declare:
      if (effect.reason == Reason::allocation_failed) break;
      merged_.clear();
      allocate(block_at(effect.device, effect.device_address.block), effect.device,
               effect.host.bytes, effect);
      break;
    case EffectKind::free:
      free(block_at(effect.device, effect.device_address.block), effect.device);
      break;
    case EffectKind::reset:
      free_all();
      break;
    case EffectKind::merge:
      if (can_move(effect)) add_pieces(effect, effect.device_address.offset, merged_);
      break;
    case EffectKind::to_device:
      if (can_move(effect)) upload(effect);
      break;
    case EffectKind::from_device:
      if (can_move(effect)) {
        Command download =
            command_for(Kind::download, effect, reach(effect, effect.device_address));
        download.host = host_side(effect);
        worker_.perform(download);
      }
      break;
    case EffectKind::within_device:
      if (can_move(effect)) copy_within(effect);
      break;
    case EffectKind::fill:
      if (can_move(effect))
        worker_.perform(command_for(Kind::fill, effect, reach(effect, effect.device_address)));
      break;
    case EffectKind::launch:
      worker_.perform({.kind = Kind::launch, .device = effect.device, .queue = queue});
      break;
    case EffectKind::wait:
      // Threads' calls are made one after another, so only a queue can still have work.
      if (effect.queue == Queue::none) break;
      worker_.perform(
          {.kind = Kind::wait, .device = effect.device, .queue = queue, .awaited = effect.queue});
      break;
    case EffectKind::restore: {
      Command restore = command_for(Kind::restore, effect,
                                    find(effect.device, effect.device_address, effect.host.bytes));
      restore.host = effect.host.begin;
      if (restore.place.block != 0) worker_.perform(restore);
      break;
    }
    default:
      break;
  }
}

Planner::Memory& Planner::memory_of(std::int32_t device) {
  const auto index = static_cast<std::size_t>(device);
  if (index >= devices_.size()) devices_.resize(index + 1);
  return devices_[index];
}

Planner::Block& Planner::block_at(std::int32_t device, BlockId id) {
  std::vector<Block>& blocks = memory_of(device).blocks;
  const auto index = static_cast<std::size_t>(id);
  if (index >= blocks.size()) blocks.resize(index + 1);
  return blocks[index];
}

// A block that takes another's place gets its number, so that a Place in the spare one stays good.
void Planner::allocate(Block& block, std::int32_t device, std::uint64_t bytes,
                       const Effect& effect) {
  free(block, device);
  if (unused_numbers_.empty()) unused_numbers_.push_back(++last_number_);
  const Command command{.kind = Command::Kind::allocate,
                        .alignment_bits = effect.alignment_bits,
                        .device = device,
                        .name = effect.name,
                        .place = {unused_numbers_.back(), 0},
                        .bytes = bytes};
  unused_numbers_.pop_back();
  block = {command.place.block, command.usable_bytes()};
  worker_.perform(command);
}

void Planner::free(Block& block, std::int32_t device) {
  if (block.number == 0) return;
  unused_numbers_.push_back(block.number);
  worker_.perform({.kind = Command::Kind::free, .device = device, .place = {block.number, 0}});
  block = {};
}

void Planner::free_all() {
  for (std::size_t device = 0; device < devices_.size(); ++device) {
    for (Block& block : devices_[device].blocks) free(block, static_cast<std::int32_t>(device));
  }
}

bool Planner::can_move(const Effect& effect) {
  constexpr std::uint64_t address_space = std::uint64_t{1} << 57;
  const bool is_possible = effect.host.bytes < address_space &&
                           number(effect.host.begin) < UINT64_MAX - 2 * address_space;
  left_out_ += is_possible ? 0 : 1;
  return is_possible && effect.host.bytes != 0;
}

Place Planner::find(std::int32_t device, DeviceAddress address, std::uint64_t bytes) {
  const Block& block = block_at(device, address.block);
  const bool fits = address.offset <= block.bytes && bytes <= block.bytes - address.offset;
  return fits ? Place{block.number, address.offset} : Place{};
}

Place Planner::reach(const Effect& effect, DeviceAddress address, std::uint64_t spare_offset) {
  const Place place = find(effect.device, address, effect.host.bytes);
  if (place.block != 0) return place;
  // The runtime finds these in an image, and the program knows nothing of them.
  const Reason reason = effect.reason;
  if (reason != Reason::device_environment && reason != Reason::indirect_function &&
      reason != Reason::link_pointer) {
    ++strays_;
  }
  Block& spare = memory_of(effect.device).spare;
  const std::uint64_t bytes = spare_offset + effect.host.bytes;
  if (spare.bytes < bytes) allocate(spare, effect.device, bytes, {});
  return {spare.number, spare_offset};
}

// The rest of a descriptor goes with its pointer.
void Planner::add_pieces(const Effect& effect, std::uint64_t offset, std::vector<Piece>& pieces) {
  const std::uint64_t head = writes_pointer(effect) ? pointer_bytes : 0;
  if (head != 0) {
    const Place target{block_at(effect.device, effect.value.block).number, effect.value.offset};
    pieces.push_back({offset, head, true, {}, target});
  }
  if (head != effect.host.bytes)
    pieces.push_back({offset + head, effect.host.bytes - head, false, host_side(effect) + head});
}

void Planner::upload(const Effect& effect) {
  Command command =
      command_for(Command::Kind::upload, effect, reach(effect, effect.device_address));
  pieces_.clear();
  if (effect.reason == Reason::merged) {
    for (Piece piece : merged_) {
      piece.offset -= effect.device_address.offset;
      if (piece.offset < command.bytes && piece.bytes <= command.bytes - piece.offset)
        pieces_.push_back(piece);
    }
  } else {
    add_pieces(effect, 0, pieces_);
  }
  command.pieces = pieces_;
  worker_.perform(command);
}

void Planner::copy_within(const Effect& effect) {
  Command copy = command_for(Command::Kind::copy, effect);
  copy.source = reach(effect, effect.value);
  copy.place = reach(effect, effect.device_address, copy.bytes);
  const auto [low, high] = std::minmax(copy.source.offset, copy.place.offset);
  if (copy.source.block == copy.place.block && high - low < copy.bytes) {
    ++left_out_;
  } else {
    worker_.perform(copy);
  }
}

}  // namespace tofrom::devices
