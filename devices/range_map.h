#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>

#include "engine/address.h"

namespace tofrom::devices {

/// The half-open range [begin, end) of real addresses or of offsets.
struct Span {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  static Span at(const void* first, std::uint64_t bytes) {
    return {reinterpret_cast<std::uintptr_t>(first),
            reinterpret_cast<std::uintptr_t>(first) + bytes};
  }
  static Span of(Range range) { return {number(range.begin), number(range.clipped_end())}; }
  std::uint64_t bytes() const { return end - begin; }
  bool operator==(const Span&) const = default;
};

/// The value that was last set for each byte. Unlike ICL's maps it allocates no node for a range,
/// and needs no search while addresses ascend: a packed copy has only some nanoseconds to spend.
template <class Value>
class RangeMap {
 public:
  bool empty() const { return pieces_.empty(); }
  std::size_t size() const { return pieces_.size(); }
  void clear() {
    pieces_.clear();
    hull_ = {};
  }

  void set(Span span, const Value& value = {}) {
    if (span.begin >= span.end) return;
    if (Value* same = span.end <= hull_.end ? find(span) : nullptr) {
      *same = value;
      return;
    }
    const auto next = span.begin >= hull_.end ? pieces_.end() : cut(span);
    hull_ = {empty() ? span.begin : std::min(hull_.begin, span.begin),
             std::max(hull_.end, span.end)};
    pieces_.emplace_hint(next, span.end, Piece{span.begin, value});
  }

  /// The value of the piece that is exactly `span`, or null.
  Value* find(Span span) {
    const auto found = pieces_.find(span.end);
    return found != pieces_.end() && found->second.begin == span.begin ? &found->second.value
                                                                       : nullptr;
  }

  void erase(Span span) {
    if (may_meet(span)) cut(span);
  }

  bool meets(Span span) const {
    if (!may_meet(span)) return false;
    const auto first = pieces_.upper_bound(span.begin);
    return first != pieces_.end() && first->second.begin < span.end;
  }

  /// Calls `visit(Span, const Value&)` in ascending order, for the parts that lie in `span`.
  template <class Visit>
  void for_each(Span span, Visit visit) const {
    if (!may_meet(span)) return;
    for (auto at = pieces_.upper_bound(span.begin);
         at != pieces_.end() && at->second.begin < span.end; ++at) {
      visit(Span{std::max(at->second.begin, span.begin), std::min(at->first, span.end)},
            at->second.value);
    }
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for_each(hull_, visit);
  }

  /// Calls `visit(Span)` for each longest run of bytes that have any value.
  template <class Visit>
  void for_each_run(Visit visit) const {
    std::optional<Span> run;
    for (const auto& [end, piece] : pieces_) {
      if (run && run->end != piece.begin) visit(*run);
      run = Span{run && run->end == piece.begin ? run->begin : piece.begin, end};
    }
    if (run) visit(*run);
  }

 private:
  struct Piece {
    std::uint64_t begin;
    [[no_unique_address]] Value value;
  };

  bool may_meet(Span span) const {
    return span.begin < hull_.end && hull_.begin < span.end && span.begin != span.end;
  }

  /// Returns the piece after the hole.
  auto cut(Span span) {
    auto at = pieces_.upper_bound(span.begin);
    if (at != pieces_.end() && at->second.begin < span.begin) {
      const Piece before = at->second;
      at->second.begin = span.begin;
      at = std::next(pieces_.emplace_hint(at, span.begin, before));
    }
    while (at != pieces_.end() && at->first <= span.end) at = pieces_.erase(at);
    if (at != pieces_.end()) at->second.begin = std::max(at->second.begin, span.end);
    return at;
  }

  /// By end.
  absl::btree_map<std::uint64_t, Piece> pieces_;
  Span hull_;
};

using RangeSet = RangeMap<std::monostate>;

}  // namespace tofrom::devices
