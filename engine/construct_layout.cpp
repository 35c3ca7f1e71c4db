// The first pass over a construct's items: references to what is present, and room for the rest.
#include "engine/construct.h"

namespace tofrom {

bool Step::Construct::lay_out(std::size_t& i) {
  const Item& item = items_[i];
  if (item.storage().begin == Address::null || item.base == Address::null) [[unlikely]] {
    if (!has(item.type, MapType::literal))
      step_.explain(EffectKind::skip, Reason::absent_argument, {}, item.name);
    return true;
  }
  if (has(item.type, special) || is_structure(i)) return lay_out_special(i);
  return lay_out_data(i, step_.lookup(item, item.range()));
}

void Step::Construct::skip_absent(std::size_t i, Reason reason) {
  reference(i).address = step_.unmatched(items_[i].begin);
  step_.explain_unmatched(items_[i], reason);
}

bool Step::Construct::lay_out_data(std::size_t i, Match match) {
  const Item& item = items_[i];
  if (Entry* entry = mapped(match)) return use(i, *entry);
  if (is_zero_length(item) && match.overlap == Overlap::none) {
    skip_absent(i, Reason::not_present);
    return true;
  }
  ++absent_;
  reserve(item, false);
  return true;
}

bool Step::Construct::lay_out_special(std::size_t& i) {
  const Item& item = items_[i];
  if (has(item.type, MapType::literal)) return true;
  if (has(item.type, MapType::returns_address)) {
    // An address can be looked up at once, unless it may lie in something that is yet to come.
    if (absent_ == 0) answered_end_ = i + 1;
    return absent_ != 0 || return_address(item);
  }
  if (step_.is_unknown_structure(item)) {
    const auto is_member = [&](const Item& other) { return other.member_of == i + 1; };
    const auto members = static_cast<std::uint64_t>(std::ranges::count_if(items_, is_member));
    ++absent_;
    reserve({.base = item.base,
             .begin = item.base,
             .bytes = members,
             .alignment_bits = item.alignment_bits},
            false);
    return true;
  }
  if (is_structure(i)) return lay_out_structure(i);
  if (has(item.type, MapType::attach | MapType::private_) || is_repointed(item)) {
    if (has(item.type, MapType::private_)) reserve(item, false);
    has_late_work_ = true;
    return true;
  }
  const Match match = step_.lookup(item, item.storage());
  Entry* entry = mapped(match);
  if (entry != nullptr && has(item.type, MapType::descriptor)) {
    const std::size_t descriptor = std::exchange(i, last_changed_pointer(i, *entry, item.range()));
    resets_pointers_ |= i != descriptor;
    has_late_work_ |= i != descriptor;
    return use(descriptor, *entry, i != descriptor);
  }
  if (entry == nullptr && is_no_create(item)) {
    skip_absent(i, Reason::no_create);
    skip_own_pointer(i);
    return true;
  }
  if (!lay_out_data(i, match)) return false;
  if (has(item.type, MapType::descriptor)) i = last_pointer(i);
  return true;
}

bool Step::Construct::lay_out_structure(std::size_t& i) {
  const Item& structure = items_[i];
  if (Entry* found = step_.overlapping_structure(structure, true)) return use_members(i, *found);
  const std::uint64_t offset = reserve(structure, true);
  for (const std::size_t last = last_member(i); i < last;) {
    const Item& member = items_[++i];
    ++absent_;
    if (may_merge(member))
      merged_.add(step_.rules_, offset + (member.begin - structure.begin), member.bytes);
    if (&member == &structure + 1 && absent_ == 1) name_ = member.name;
    serves_several_ |= member.name != name_;
  }
  return true;
}

// An implicit item that encloses its entry copies back the entry's length from its own start.
bool Step::Construct::use(std::size_t i, Entry& entry, bool uploads) {
  const Range range = items_[i].storage();
  hold(i, entry, {range.begin, std::min(range.bytes, entry.host.bytes)});
  return step_.use_present(items_[i], entry, uploads);
}

// Each member must be where it would be had it been mapped with the others.
bool Step::Construct::use_members(std::size_t& i, const Entry& found) {
  const Address base = items_[i].base;
  for (const std::size_t last = last_member(i); i < last;) {
    const Item& member = items_[++i];
    const auto in_step = [&](Entry* entry) {
      return entry != nullptr && lies_in_step(*entry, found) ? entry : nullptr;
    };
    Entry* entry = in_step(member.bytes != 0 || step_.rules_.empty_member_looks_ahead
                               ? step_.overlapping(member.range())
                               : step_.overlapping_empty(member.begin));
    if (entry == nullptr && member.bytes == 0 && member.begin > base) {
      entry = in_step(step_.overlapping({member.begin - 1, 1}));
    }
    if (entry == nullptr && member.bytes == 0)
      entry = in_step(step_.overlapping({member.begin, 1}));
    if (entry == nullptr) return step_.abort(Reason::member_apart, member.range(), member.name);
    if (!use(i, *entry)) return false;
  }
  return true;
}

// A queue's uploads must read the host when their turn comes, so they are never merged.
bool Step::Construct::may_merge(const Item& item) const {
  return step_.event_.queue == Queue::none &&
         has(item.type, MapType::to | MapType::pointer |
                            flag_if(step_.rules_.present_is_merged, MapType::present));
}

std::uint64_t Step::Construct::reserve(const Item& item, bool is_structure) {
  const bool is_first = cursor_.bytes() == 0;
  const std::uint64_t offset = cursor_.place(item, is_structure);
  alignment_bits_ = std::max(alignment_bits_, item.alignment_bits);
  // Members that are out of order span a negative length, which only shortens the block.
  is_too_large_ |= is_impossible(has(item.type, MapType::unordered) ? Range{{}, cursor_.bytes()}
                                                                    : item.storage());
  if (is_structure) return offset;
  if (may_merge(item)) merged_.add(step_.rules_, offset, item.bytes);
  if (is_first) name_ = item.name;
  serves_several_ |= item.name != name_;
  return offset;
}

void Step::Construct::hold(std::size_t i, Entry& entry, Range host) {
  const Item& item = items_[i];
  const bool copies_back = step_.rules_.present_copies_back && has(item.type, MapType::present) &&
                           !has(item.type, MapType::always | MapType::to);
  reference(i) = {step_.handle_of(step_.table().counter_of(entry)),
                  item.type | flag_if(copies_back, MapType::from),
                  item.name != NameId::none ? item.name : entry.name, host,
                  entry.device_address(host.begin)};
}

}  // namespace tofrom
