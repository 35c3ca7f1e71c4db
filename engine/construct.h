// Mapping items together, for `Blocks::per_construct`, as libgomp's gomp_map_vars_internal does.
// Private to this folder.
#pragma once

#include <optional>

#include "engine/step.h"

namespace tofrom {

/// A first pass takes references to what is present, and lays the rest out in one block. A second
/// creates the rest, and sets pointers. It looks each item up again, as an earlier one may have
/// made it present; the items after it then move up, and leave the end of the block unused.
class Step::Construct {
 public:
  Construct(Step& step, Group group)
      : step_(step),
        items_(step.items_),
        group_(group),
        merged_(step.state_.merged),
        table_bytes_(step.event_.kind == EventKind::kernel && step.model_.argument_table
                         ? group.size() * pointer_bytes
                         : 0),
        cursor_(table_bytes_) {
    std::vector<Reference>& references = step.state_.unsettled.references;
    references.clear();
    references.resize(group.size());
    references_ = references.data();
  }

  /// If the construct `lasts` until an end of its own, it holds a reference to its block.
  bool map(bool lasts);

 private:
  static constexpr std::uint8_t table_alignment_bits = 5;
  /// The items that are more than a range of data.
  static constexpr MapType special = MapType::literal | MapType::returns_address | MapType::attach |
                                     MapType::private_ | MapType::pointer | MapType::descriptor |
                                     MapType::if_present | MapType::unordered;

  /// The structure whose members are being created.
  struct Members {
    Address begin{};
    std::uint64_t offset = 0;
    /// The index of the last, or 0 if there is no such structure.
    std::size_t last = 0;
    std::optional<EntryId> latest;
  };

  // A method that takes `i` by reference may move it on, over the items that it has dealt with.

  // construct.cpp
  bool allocate(bool lasts);
  [[gnu::noinline]] void upload_table();
  std::optional<DeviceAddress> argument(std::size_t i);
  void finish_block();
  [[gnu::noinline]] void remember_entries();

  // construct_layout.cpp
  bool lay_out(std::size_t& i);
  void skip_absent(std::size_t i, Reason reason);
  bool lay_out_data(std::size_t i, Match match);
  [[gnu::noinline]] bool lay_out_special(std::size_t& i);
  bool lay_out_structure(std::size_t& i);
  bool use(std::size_t i, Entry& entry, bool uploads = false);
  bool use_members(std::size_t& i, const Entry& found);
  bool may_merge(const Item& item) const;
  std::uint64_t reserve(const Item& item, bool is_structure);
  void hold(std::size_t i, Entry& entry, Range host);

  // construct_fill.cpp
  bool fill(std::size_t& i);
  [[gnu::noinline]] bool fill_special(std::size_t& i);
  bool are_in_order(std::size_t head) const;
  bool fill_structure(std::size_t& i);
  bool create(std::size_t& i);
  [[gnu::noinline]] bool may_be_new(std::size_t i);
  [[gnu::noinline]] bool repeat_member(std::size_t i, Entry& entry);
  [[gnu::noinline]] void join_members(std::size_t i, Entry& entry);
  bool initialise(std::size_t& i, Entry& entry);
  void upload_whole(Reason reason, const Item& item, DeviceAddress where, EffectFlag flags);
  void tell_share(const Item& item, DeviceAddress where);
  bool copy_private(std::size_t& i);

  // construct_pointers.cpp
  std::size_t last_changed_pointer(std::size_t descriptor, const Entry& entry, Range storage) const;
  bool belongs_to_descriptor(std::size_t pointer) const;
  void skip_own_pointer(std::size_t& i) const;
  void attach_private(std::size_t i, DeviceAddress value);
  [[gnu::noinline]] bool translate(const Item& pointer, const Entry& holder, bool may_be_absent);
  [[gnu::noinline]] bool set_pointers(std::size_t& i, Entry& descriptor);
  [[gnu::noinline]] bool reset_pointers(std::size_t& i);
  bool set_pointer(std::size_t i, Entry& descriptor, bool counts);
  bool repoint(std::size_t i);
  bool attach(std::size_t i);
  bool return_address(const Item& item);
  [[gnu::noinline]] void displace(const Entry& link, Entry& entry);

  Reference& reference(std::size_t i) { return references_[i - group_.first]; }
  bool is_structure(std::size_t i) const { return i + 1 < group_.end && has_members(items_, i); }
  static bool is_repointed(const Item& item) {
    return has_all(item.type, MapType::pointer | MapType::always);
  }
  static bool is_zero_length(const Item& item) {
    return item.bytes == 0 && !has(item.type, MapType::empty_object);
  }

  std::size_t last_member(std::size_t head) const {
    std::size_t last = head;
    while (last + 1 < group_.end && items_[last + 1].member_of == head + 1) ++last;
    return last;
  }

  /// The index of the last of the pointers that follow a descriptor, lie in `storage` and are
  /// `wanted`.
  template <class Wanted>
  std::size_t last_pointer(std::size_t descriptor, Range storage, Wanted wanted) const {
    std::size_t last = descriptor;
    for (; last + 1 < group_.end; ++last) {
      const Item& next = items_[last + 1];
      if (!has(next.type, MapType::pointer) || !storage.holds(next.base) ||
          next.base + pointer_bytes > storage.end() || !wanted(next)) {
        break;
      }
    }
    return last;
  }
  std::size_t last_pointer(std::size_t descriptor) const {
    return last_pointer(descriptor, items_[descriptor].range(), [](const Item&) { return true; });
  }

  static bool is_no_create(const Item& item) {
    return has(item.type, MapType::if_present) && !has(item.type, MapType::pointer);
  }

  static Entry* mapped(Match match) {
    Entry* entry = entry_in(match);
    return entry != nullptr && entry->origin != Origin::link ? entry : nullptr;
  }

  Step& step_;
  Items items_;
  Group group_;
  MergedUploads& merged_;
  Reference* references_;
  std::uint64_t table_bytes_;
  BlockCursor cursor_;
  std::size_t absent_ = 0;
  /// The items before this one have been told their addresses.
  std::size_t answered_end_ = 0;
  Members members_;
  BlockId block_{};
  NameId name_{};
  std::uint8_t alignment_bits_ = SharedBlock::least_alignment_bits;
  bool serves_several_ = false;
  bool is_too_large_ = false;
  bool has_late_work_ = false;
  bool resets_pointers_ = false;
  bool needs_present_descriptor_ = false;
};

}  // namespace tofrom
