#pragma once

#include <absl/container/flat_hash_map.h>

#include <boost/icl/interval_map.hpp>
#include <cstdint>

#include "engine/address.h"

namespace tofrom {

/// The blocks whose real address the program has been told, so that the addresses that it names
/// in later calls resolve to a block and an offset.
class KnownAddresses {
 public:
  struct Block {
    Range real;
    /// From `omp_target_alloc` or its kin, and so the program's to free.
    bool program_owns = false;
  };

  void learn(BlockId id, Block block) {
    forget(id);
    blocks_.emplace(id, block);
    ids_.set({interval(block.real), static_cast<std::uint32_t>(id)});
  }

  [[gnu::noinline]] void forget(BlockId id) {
    const auto found = blocks_.find(id);
    if (found == blocks_.end()) return;
    ids_.erase({interval(found->second.real), static_cast<std::uint32_t>(id)});
    blocks_.erase(found);
  }

  DeviceAddress resolve(Address real) const {
    const auto found = ids_.find(number(real));
    if (found == ids_.end()) return DeviceAddress::absolute(real);
    const BlockId id{found->second};
    return {id, real - blocks_.at(id).real.begin};
  }

  const Block* find(BlockId id) const {
    const auto found = blocks_.find(id);
    return found == blocks_.end() ? nullptr : &found->second;
  }

 private:
  // The map drops a value of 0, which suits BlockId::absolute.
  using Ids = boost::icl::interval_map<std::uint64_t, std::uint32_t>;

  static Ids::interval_type interval(Range range) {
    return Ids::interval_type::right_open(number(range.begin), number(range.end()));
  }

  Ids ids_;
  absl::flat_hash_map<BlockId, Block> blocks_;
};

}  // namespace tofrom
