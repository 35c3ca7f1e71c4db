// The call that is being replayed, with the way back from an effect to its list item.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/effect.h"
#include "traces/record.h"

namespace tofrom::check {

/// Enough of a past call to speak of it.
struct Stamp {
  /// 0 for none.
  std::uint64_t event = 0;
  SiteId site{};
  EventKind kind{};
  EntryPoint entry{};
  Trait traits{};

  explicit operator bool() const { return event != 0; }
};

class Call {
 public:
  struct Listed {
    /// Of the item's storage.
    Address begin{};
    const Item* item = nullptr;
    /// The list item whose mapper pushed it, if any.
    const Item* mapper = nullptr;
  };

  void start(std::uint64_t number, const Record& record) {
    event_ = &record.event;
    at_ = {number, event_->site, event_->kind, record.entry, event_->traits};
    is_indexed_ = false;
  }

  const Event& event() const { return *event_; }
  const Stamp& at() const { return at_; }
  bool starts_kernel() const {
    return at_.kind == EventKind::kernel && has(event_->phases, Phase::map);
  }

  /// Whether it passes anything by value, which may be a device address.
  bool has_literal() const {
    return std::ranges::any_of(event_->items,
                               [](const Item& item) { return has(item.type, MapType::literal); });
  }

  /// The item that maps `range` and has any of `wanted`; or none, as at the end of a data
  /// construct.
  Listed item_for(Range range, MapType wanted = MapType::none) {
    if (!is_plain()) return search(range, wanted);
    const Item& only = event_->items.front();
    return {only.begin, wanted == MapType::none || has(only.type, wanted) ? &only : nullptr};
  }

  /// The item that attaches or sets the pointer at `slot`, or null.
  const Item* item_setting(Address slot);
  /// The list item whose mapper brought `range`, as data or as a pointer; or null.
  const Item* mapper_of(Range range) { return is_plain() ? nullptr : search_mapper(range); }
  bool is_strided(NameId name) const;

  /// Whether `range` is a part of a Fortran descriptor, or a pointer that the compiler maps.
  bool is_descriptor(Range range) { return !is_plain() && search_descriptors(range); }

 private:
  static constexpr MapType sets_pointer =
      MapType::attach | MapType::pointer | MapType::pointer_and_object;

  /// One range of data, and at most the attachment of its pointer.
  bool is_plain() const {
    const std::vector<Item>& items = event_->items;
    return (items.size() == 1 || (items.size() == 2 && has(items[1].type, MapType::attach) &&
                                  items[1].bytes == pointer_bytes)) &&
           !has(items[0].type, sets_pointer | MapType::mapper | MapType::descriptor);
  }

  void index();
  void add(std::span<const Item> items, const Item* mapper);
  Listed search(Range range, MapType wanted);
  const Item* search_mapper(Range range);
  bool search_descriptors(Range range);

  const Event* event_ = nullptr;
  Stamp at_;
  bool is_indexed_ = false;
  bool has_mapper_ = false;
  // Each is in order of address, if it is long.
  std::vector<Listed> data_;
  std::vector<Listed> pointers_;
  std::vector<Range> descriptors_;
};

}  // namespace tofrom::check
