// A construct's block and its uploads, around the two passes.
#include "engine/construct.h"

namespace tofrom {

bool Step::map_together(Group group, bool lasts) { return Construct(*this, group).map(lasts); }

bool Step::Construct::map(bool lasts) {
  merged_.start((step_.event_.queue == Queue::none && group_.size() > 1) || table_bytes_ != 0);
  if (table_bytes_ != 0) {
    merged_.add_table(table_bytes_);
    alignment_bits_ = table_alignment_bits;
    serves_several_ = true;
  }
  for (std::size_t i = group_.first; i < group_.end; ++i) {
    if (!lay_out(i)) return false;
  }
  if ((absent_ != 0 || cursor_.bytes() != 0) && !allocate(lasts)) return false;
  cursor_ = BlockCursor(table_bytes_);
  for (std::size_t i = group_.first; i < group_.end && (absent_ != 0 || has_late_work_); ++i) {
    if (!fill(i) || merged_.has_overflowed) return false;
  }
  if (table_bytes_ != 0) upload_table();
  if (block_ != BlockId::absolute) finish_block();
  return true;
}

bool Step::Construct::allocate(bool lasts) {
  const std::uint64_t bytes = SharedBlock::padded(cursor_.bytes(), alignment_bits_);
  const NameId name = serves_several_ ? NameId::none : name_;
  if (is_too_large_) [[unlikely]] {
    step_.emit(EffectKind::allocate, Reason::allocation_failed, {{}, bytes}, name);
    return step_.abort(Reason::allocation_failed, {{}, bytes}, name);
  }
  block_ = step_.open_block({.bytes = bytes,
                             .name = name,
                             .references = lasts ? 1U : 0U,
                             .alignment_bits = alignment_bits_,
                             .serves_several = serves_several_});
  if (lasts) step_.state_.unsettled.block = block_;
  merged_.finish();
  if (!merged_.chunks().empty()) step_.merging_ = block_;
  return true;
}

// The addresses go in the merged upload, unless there is only one or merging is off.
void Step::Construct::upload_table() {
  const bool is_merged = step_.merging_ != BlockId::absolute && merged_.holding(0) != nullptr;
  std::uint64_t slots = 0;
  for (std::size_t i = 0; i < group_.size() && (!is_merged || step_.explains_); ++i) {
    if (step_.is_iterated(i)) continue;
    const std::optional<DeviceAddress> value = argument(i);
    Effect& write = step_.upload(Reason::argument_table, {{}, pointer_bytes}, {},
                                 {block_, slots++ * pointer_bytes});
    write.flags = EffectFlag::staged | flag_if(!is_merged, EffectFlag::shared) |
                  flag_if(value.has_value(), EffectFlag::gives_address);
    write.value = value.value_or(DeviceAddress{});
  }
}

// Every item has a place in the table, but a kernel reads none of those that only set a pointer.
std::optional<DeviceAddress> Step::Construct::argument(std::size_t i) {
  const Item& item = items_[i];
  if (is_structure(i) && !step_.is_unknown_structure(item))
    return reference(i + 1).address - (items_[i + 1].begin - item.base);
  // libgomp leaves the offset of an attachment with no entry as malloc gave it, and that of an
  // `always` pointer whose descriptor an earlier item created. If it is a freed list's mark for a
  // structure, libgomp follows the next item's entry, which may be null.
  if (item.base != Address::null && !reference(i).entry &&
      (has(item.type, MapType::attach) || (is_repointed(item) && belongs_to_descriptor(i))) &&
      (i + 1 == group_.end || !reference(i + 1).entry)) {
    step_.explain(EffectKind::skip, Reason::unset_argument, item.storage(), item.name);
  }
  const bool is_idle =
      has(item.type, MapType::literal | MapType::attach) || is_repointed(item) ||
      (has(item.type, MapType::pointer) && reference(i).address == DeviceAddress{});
  return is_idle ? std::nullopt : std::optional(reference(i).address);
}

void Step::Construct::finish_block() {
  step_.merging_ = {};
  for (const MergedUploads::Chunk& chunk : merged_.chunks()) {
    step_
        .emit(EffectKind::to_device, Reason::merged, {{}, chunk.end - chunk.begin},
              step_.block_of(block_).name, {block_, chunk.begin})
        .flags = EffectFlag::staged | flag_if(serves_several_, EffectFlag::shared);
  }
  if (group_.size() > 1 && absent_ != 0) remember_entries();
}

void Step::Construct::remember_entries() {
  step_.block_of(block_).has_list = true;
  std::vector<EntryHandle>& list = step_.device().item_entries[block_];
  list.clear();
  for (const Reference& held : std::span(references_, group_.size())) {
    list.push_back(has(held.type, MapType::attach) ? EntryHandle{} : held.entry);
  }
}

}  // namespace tofrom
