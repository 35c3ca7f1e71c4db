#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "traces/record.h"

namespace tofrom::reduce {

/// Which calls of a trace make no sense without which earlier ones.
class CallLinks {
 public:
  enum class Pairs : std::uint8_t {
    /// The ends of regions, and the later phases of split calls.
    necessary,
    /// Also each `exit data` that undoes an `enter data` of the same items, and each free.
    balanced,
  };

  CallLinks(std::span<const Record> records, Pairs pairs);

  /// The call that this one ends, or else itself.
  std::size_t start_of(std::size_t call) const { return starts_[call]; }
  /// An end goes exactly if its start does, and a call goes with its image or its device memory.
  void spread(std::vector<bool>& goes) const;

 private:
  static constexpr std::size_t none = SIZE_MAX;

  std::vector<std::size_t> starts_;
  /// An image, and the calls that gave its device addresses.
  std::vector<std::array<std::size_t, 3>> needs_;
};

}  // namespace tofrom::reduce
