#pragma once

#include <cstdint>
#include <vector>

#include "devices/command.h"
#include "engine/effect.h"

namespace tofrom::devices {

/// Turns the Effects of one process into Commands.
///
/// A trace can name device memory that it never allocated: from cudaMalloc, inherited by a fork,
/// already freed, or past a block's end. Such a copy is still made, in a spare block.
class Planner {
 public:
  explicit Planner(Worker& worker) : worker_(worker) {}

  /// `queue` is that of the effect's call.
  void take(const Effect& effect, Queue queue);

  /// How many of the program's copies went to a spare block.
  std::uint64_t strays() const { return strays_; }
  /// How many copies no device could make: of a negative length, or onto their own source.
  std::uint64_t left_out() const { return left_out_; }

 private:
  struct Block {
    std::uint32_t number = 0;
    std::uint64_t bytes = 0;
  };
  struct Memory {
    /// By BlockId.
    std::vector<Block> blocks;
    Block spare;
  };

  Memory& memory_of(std::int32_t device);
  Block& block_at(std::int32_t device, BlockId id);
  void allocate(Block& block, std::int32_t device, std::uint64_t bytes, const Effect& effect);
  void free(Block& block, std::int32_t device);
  void free_all();

  bool can_move(const Effect& effect);
  /// Nothing, unless all `bytes` are in a live block.
  Place find(std::int32_t device, DeviceAddress address, std::uint64_t bytes);
  /// The same, or else `spare_offset` in the spare block.
  Place reach(const Effect& effect, DeviceAddress address, std::uint64_t spare_offset = 0);
  void add_pieces(const Effect& effect, std::uint64_t offset, std::vector<Piece>& pieces);
  void upload(const Effect& effect);
  void copy_within(const Effect& effect);

  Worker& worker_;
  std::vector<Memory> devices_;
  std::vector<std::uint32_t> unused_numbers_;
  std::uint32_t last_number_ = 0;
  std::vector<Piece> pieces_;
  /// The parts of the merged uploads to come, at their offsets in the block.
  std::vector<Piece> merged_;
  std::uint64_t strays_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace tofrom::devices
