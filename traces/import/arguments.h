#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "engine/event.h"
#include "traces/error.h"

namespace tofrom::logs {

struct Argument {
  NameId name{};
  MapType type{};
  /// It may have only a size.
  Range host{};
  Address base{};
  bool is_taken = false;
};

/// A directive's list items, which wait for the lines that say what became of them. Those come in
/// the items' order, but an absent item has none, and a mapper has many.
class Arguments {
 public:
  static constexpr std::size_t limit = std::size_t{1} << 18;

  const std::vector<Argument>& all() const { return all_; }
  void clear() {
    all_.clear();
    next_ = next_pointer_ = 0;
  }
  void add(const Argument& argument) {
    if (all_.size() == limit) throw Error("a directive may have at most 262,144 arguments");
    all_.push_back(argument);
  }

  /// Takes the next item that may have this range and that `suits`.
  template <class Suits>
  const Argument* take(Range host, bool backwards, Suits suits) {
    const auto at = [&](std::size_t i) -> Argument& {
      return all_[backwards ? all_.size() - 1 - i : i];
    };
    while (next_ < all_.size() && at(next_).is_taken) ++next_;
    for (std::size_t i = next_; i < std::min(all_.size(), next_ + 2 * reach); ++i) {
      Argument& each = at(i);
      if (each.is_taken || each.host.bytes != host.bytes ||
          (each.host.begin != Address::null && each.host.begin != host.begin) ||
          has(each.type, MapType::literal | MapType::attach) || !suits(each)) {
        continue;
      }
      each.is_taken = true;
      next_ = std::max(next_ + reach, i) - reach;
      return &each;
    }
    return nullptr;
  }

  /// Takes the item that attaches a pointer to `target`, which has that name if it is listed too.
  const Argument* take_pointer(NameId target) {
    const Argument* best = nullptr;
    std::size_t candidates = 0;
    for (std::size_t i = next_pointer_; i < all_.size() && i < next_pointer_ + limit / 64; ++i) {
      if (!has(all_[i].type, MapType::attach)) continue;
      if (best == nullptr || all_[i].name == target) best = &all_[i];
      if (all_[i].name == target || ++candidates == reach) break;
    }
    if (best == nullptr) return nullptr;
    next_pointer_ = static_cast<std::size_t>(best - all_.data()) + 1;
    all_[next_pointer_ - 1].is_taken = true;
    return best;
  }

 private:
  /// How many items in a row may go without a line. The bound keeps the search linear.
  static constexpr std::size_t reach = 64;

  std::vector<Argument> all_;
  std::size_t next_ = 0;
  std::size_t next_pointer_ = 0;
};

}  // namespace tofrom::logs
