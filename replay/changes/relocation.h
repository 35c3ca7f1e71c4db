#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/address.h"

namespace tofrom {

/// Where a device's addresses lie once some variables have left their blocks for blocks of their
/// own. Those have odd ids, and the runtime's have even ones.
class Relocation {
 public:
  /// Tells apart the blocks that have had one id.
  using Generation = std::uint64_t;

  BlockId open_own() {
    if (unused_.empty()) unused_.push_back(BlockId{2 * owned_++ + 1});
    const BlockId id = unused_.back();
    unused_.pop_back();
    start_generation(id);
    return id;
  }
  void close_own(BlockId id) { unused_.push_back(id); }

  /// The runtime allocates a block.
  void open(BlockId id) {
    Block& opened = block(id);
    opened.holes.clear();
    opened.moved_bytes = 0;
    opened.is_needed = false;
    start_generation(moved(id));
  }
  /// The `bytes` at `place` go to `own`.
  void move(DeviceAddress place, std::uint64_t bytes, DeviceAddress own) {
    Block& from = block(place.block);
    const auto above = std::ranges::upper_bound(from.holes, place.offset, {}, &Hole::offset);
    const std::uint64_t below = above != from.holes.end() ? above->bytes_below : from.moved_bytes;
    for (Hole& later : std::span(above, from.holes.end())) later.bytes_below += bytes;
    from.holes.insert(above, {place.offset, bytes, own, below});
    from.moved_bytes += bytes;
  }
  /// Something else lies at `place`, unless that has moved.
  void keep(DeviceAddress place) {
    Block& in = block(place.block);
    const Hole* hole = in.hole_up_to(place.offset);
    in.is_needed |= hole == nullptr || place.offset - hole->offset >= hole->bytes;
  }

  std::uint64_t moved_bytes(BlockId id) { return block(id).moved_bytes; }
  bool is_emptied(BlockId id) { return !block(id).holes.empty() && !block(id).is_needed; }
  Generation generation(BlockId relocated) const {
    const auto index = static_cast<std::size_t>(relocated);
    return index < generations_.size() ? generations_[index] : 0;
  }

  /// Where `place` is in what is left of its block.
  DeviceAddress compact(DeviceAddress place) {
    const Hole* hole = block(place.block).hole_up_to(place.offset);
    if (hole != nullptr)
      place.offset -= hole->bytes_below + std::min(hole->bytes, place.offset - hole->offset);
    return {moved(place.block), place.offset};
  }

  /// A pointer may lead past either end of a variable that has a block to itself.
  DeviceAddress operator()(DeviceAddress place) {
    const Block& in = block(place.block);
    if (in.holes.empty()) return {moved(place.block), place.offset};
    const Hole* hole = in.hole_up_to(place.offset);
    if (hole == nullptr && !in.is_needed) hole = &in.holes.front();
    if (hole == nullptr || (in.is_needed && place.offset - hole->offset >= hole->bytes))
      return compact(place);
    return hole->own + (place.offset - hole->offset);
  }

  static bool is_own(BlockId relocated) { return static_cast<std::uint32_t>(relocated) % 2 == 1; }

 private:
  struct Hole {
    std::uint64_t offset;
    std::uint64_t bytes;
    DeviceAddress own;
    std::uint64_t bytes_below;
  };
  struct Block {
    std::vector<Hole> holes;
    std::uint64_t moved_bytes = 0;
    bool is_needed = false;

    const Hole* hole_up_to(std::uint64_t offset) const {
      if (static_cast<std::int64_t>(offset) < 0) return nullptr;
      const auto above = std::ranges::upper_bound(holes, offset, {}, &Hole::offset);
      return above != holes.begin() ? &above[-1] : nullptr;
    }
  };

  static BlockId moved(BlockId id) { return BlockId{2 * static_cast<std::uint32_t>(id)}; }

  Block& block(BlockId id) {
    const auto index = static_cast<std::size_t>(id);
    if (index >= blocks_.size()) blocks_.resize(index + 1);
    return blocks_[index];
  }

  void start_generation(BlockId relocated) {
    const auto index = static_cast<std::size_t>(relocated);
    if (index >= generations_.size()) generations_.resize(index + 1);
    ++generations_[index];
  }

  std::vector<Block> blocks_;
  std::vector<Generation> generations_;
  std::vector<BlockId> unused_;
  std::uint32_t owned_ = 0;
};

}  // namespace tofrom
