#include "devices/checker.h"

#include <algorithm>
#include <cstring>

namespace tofrom::devices {
namespace {

using Seen = WrongBytes::Seen;

void scramble(Byte* memory, std::uint64_t bytes, std::uint32_t seed) {
  for (std::uint64_t i = 0; i < bytes; ++i)
    memory[i] = scrambled(memory[i], seed + static_cast<std::uint32_t>(i));
}

/// The offset of the first pointer that could reach `offset`.
std::uint64_t reaching(std::uint64_t offset) {
  return offset - std::min(offset, pointer_bytes - 1);
}

}  // namespace

Checker::Checker(Executor& executor, Contents& contents, const Moment& now)
    : executor_(executor), contents_(contents), now_(now) {
  const std::span<Byte> host = executor.host().all();
  scramble(host.data(), host.size(), next_seed());
  host_.assign(host.begin(), host.end());
  executor.on_drained = [this] { compare_sightings(); };
}

void Checker::perform(const Command& command) {
  using Kind = Command::Kind;
  const Place place = command.place;
  switch (command.kind) {
    case Kind::allocate:
      return allocate(command);
    case Kind::upload:
      return upload(command);
    case Kind::download:
      return download(command);
    case Kind::restore:
      return restore(command);
    case Kind::launch:
      return executor_.launch(command, [&] { run_kernel(command.device); });
    case Kind::free:
      look_at_block(place.block, Seen::at_free);
      unseen_blocks_.erase({command.device, place.block});
      blocks_[place.block] = {};
      break;
    case Kind::copy:
      std::memcpy(model_of(place), model_of(command.source), command.bytes);
      overwrite(place, command.bytes, command.name);
      break;
    case Kind::fill:
      std::memset(model_of(place), command.value, command.bytes);
      overwrite(place, command.bytes, command.name);
      break;
    case Kind::wait:
    case Kind::touch:
      break;
  }
  executor_.perform(command);
}

void Checker::end_call() {
  constexpr std::size_t most_awaited = 65536;
  executor_.end_call();
  if (downloads_.size() > most_awaited) executor_.drain();
  for (; !downloads_.empty() && executor_.has_arrived(downloads_.front().host);
       downloads_.pop_front()) {
    const auto& [host, if_wrong] = downloads_.front();
    compare(executor_.host().at(host.begin), model_of(host.begin), host.bytes, if_wrong);
  }
}

void Checker::finish() {
  for (std::uint32_t number = 1; number < blocks_.size(); ++number)
    look_at_block(number, Seen::at_end);
  executor_.finish();
  end_call();
  compare(executor_.host().all().data(), host_.data(), host_.size(), {now_, Seen::at_end});
}

// The model's copies.

void Checker::allocate(const Command& command) {
  executor_.perform(command);
  const Place place = command.place;
  if (place.block >= blocks_.size()) blocks_.resize(place.block + std::size_t{1});
  blocks_[place.block] = {{}, command.device, command.name, ++serials_, {}, {}};
  blocks_[place.block].bytes.resize(command.usable_bytes());
  if (command.usable_bytes() == 0) return;
  perform({.kind = Command::Kind::fill,
           .value = unset_byte,
           .device = command.device,
           .name = command.name,
           .place = place,
           .bytes = command.usable_bytes()});
}

void Checker::upload(const Command& command) {
  for (const Piece& piece : command.pieces) {
    if (!piece.is_pointer)
      make_copy_matter({piece.host, piece.bytes}, command.place + piece.offset);
  }
  for (const Piece& piece : command.pieces) {
    const Place place = command.place + piece.offset;
    overwrite(place, piece.bytes, command.name);
    if (piece.is_pointer) {
      const std::uint64_t value = executor_.address_of(piece.target);
      std::memcpy(model_of(place), &value, sizeof value);
      blocks_[place.block].pointers[place.offset] = {piece.target,
                                                     blocks_[piece.target.block].serial};
    } else {
      std::memcpy(model_of(place), model_of(piece.host), piece.bytes);
    }
  }
  executor_.perform(command);
}

void Checker::download(const Command& command) {
  const Range host{command.host, command.bytes};
  make_copy_matter(host, command.place);
  std::memcpy(model_of(host.begin), model_of(command.place), host.bytes);
  leave_for_kernel(command.place, command.bytes, command.name);
  downloads_.push_back({host, {now_, Seen::on_host, command.name}});
  executor_.perform(command);
}

// The pointers' own values are patterns, like all else on the host.
void Checker::restore(const Command& command) {
  const auto& pointers = blocks_[command.place.block].pointers;
  const std::uint64_t first = command.place.offset;
  for (auto at = pointers.lower_bound(first);
       at != pointers.end() && at->first < first + command.bytes; ++at) {
    const Range pointer{command.host + (at->first - first), pointer_bytes};
    if (executor_.host().holds(pointer)) change_host(pointer);
  }
}

void Checker::change_host(Range range) {
  const std::uint32_t seed = next_seed();
  scramble(executor_.reach_host(range), range.bytes, seed);
  scramble(model_of(range.begin), range.bytes, seed);
}

// Nothing would show that a copy was dropped, if both its sides held the same bytes already.
void Checker::make_copy_matter(Range host, Place place) {
  if (std::memcmp(model_of(host.begin), model_of(place), host.bytes) == 0) change_host(host);
}

void Checker::overwrite(Place place, std::uint64_t bytes, NameId name) {
  auto& pointers = blocks_[place.block].pointers;
  pointers.erase(pointers.lower_bound(reaching(place.offset)),
                 pointers.lower_bound(place.offset + bytes));
  leave_for_kernel(place, bytes, name);
}

void Checker::leave_for_kernel(Place place, std::uint64_t bytes, NameId name) {
  Block& block = blocks_[place.block];
  block.unseen.set({place.offset, place.offset + bytes}, name);
  unseen_blocks_.emplace(block.device, place.block);
}

// The stand-in kernel.

void Checker::run_kernel(std::int32_t device) {
  auto at = unseen_blocks_.lower_bound({device, 0});
  for (; at != unseen_blocks_.end() && at->first == device; at = unseen_blocks_.erase(at)) {
    RangeMap<NameId>& unseen = blocks_[at->second].unseen;
    unseen.for_each([&](Span span, NameId name) { visit(at->second, span, name); });
    unseen.clear();
  }
}

void Checker::visit(std::uint32_t number, Span span, NameId name) {
  const auto change_up_to = [&](std::uint64_t end) {
    if (end <= span.begin) return;
    look({number, span.begin}, end - span.begin, {.kind = Task::Kind::change}, Seen::by_kernel,
         name);
  };
  const auto& pointers = blocks_[number].pointers;
  for (auto at = pointers.lower_bound(reaching(span.begin));
       at != pointers.end() && at->first < span.end; ++at) {
    change_up_to(at->first);
    look({number, at->first}, pointer_bytes, {}, Seen::by_kernel, name);
    follow({number, at->first}, at->second, name);
    span.begin = at->first + pointer_bytes;
  }
  change_up_to(span.end);
}

// A pointer to a section's base may lie outside the block, and the kernel adds the lower bound.
void Checker::follow(Place slot, const Pointer& pointer, NameId name) {
  constexpr std::uint64_t read_bytes = 64;
  const Block& target = blocks_[pointer.target.block];
  if (pointer.serial != target.serial || target.bytes.empty()) return;
  const std::uint64_t offset =
      pointer.target.offset < target.bytes.size() ? pointer.target.offset : 0;
  ++contents_.followed_pointers;
  look({pointer.target.block, offset}, std::min(read_bytes, target.bytes.size() - offset),
       {.via = reinterpret_cast<const Byte*>(executor_.address_of(slot)),
        .value = offset - pointer.target.offset,
        .kind = Task::Kind::follow},
       Seen::through_pointer, name);
}

// Comparing.

void Checker::look(Place place, std::uint64_t bytes, Task task, Seen seen, NameId name) {
  for (; bytes != 0; bytes -= task.bytes, place = place + task.bytes) {
    task.bytes = static_cast<std::uint32_t>(std::min(bytes, largest_packed_bytes));
    const bool changes = task.kind == Task::Kind::change;
    if (changes) task.value = next_seed();
    Byte* const copy = executor_.look(place, task);
    Byte* const model = model_of(place);
    // What the buffer held before must not pass for the work of a task that never ran.
    std::transform(model, model + task.bytes, copy,
                   [](Byte byte) { return static_cast<Byte>(~byte); });
    expected_.insert(expected_.end(), model, model + task.bytes);
    sightings_.push_back({copy, task.bytes, {now_, seen, name}});
    if (changes) scramble(model, task.bytes, static_cast<std::uint32_t>(task.value));
  }
}

void Checker::look_at_block(std::uint32_t number, Seen seen) {
  look({number, 0}, blocks_[number].bytes.size(), {}, seen, blocks_[number].name);
}

void Checker::compare_sightings() {
  const Byte* expected = expected_.data();
  for (const Sighting& sighting : sightings_) {
    compare(sighting.seen, expected, sighting.bytes, sighting.if_wrong);
    expected += sighting.bytes;
  }
  sightings_.clear();
  expected_.clear();
}

void Checker::compare(const Byte* seen, const Byte* expected, std::size_t bytes,
                      const WrongBytes& if_wrong) {
  contents_.checked_bytes += bytes;
  if (std::equal(seen, seen + bytes, expected)) return;
  for (std::size_t i = 0; i < bytes; ++i) contents_.wrong_bytes += seen[i] != expected[i] ? 1 : 0;
  std::optional<WrongBytes>& first = contents_.first_wrong;
  if (!first || if_wrong.moment.event < first->moment.event) first = if_wrong;
}

}  // namespace tofrom::devices
