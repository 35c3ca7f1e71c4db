// What Clang and Flang do alike with an item, and with the members of a structure.
#include <algorithm>

#include "traces/scenario/lowering.h"

namespace tofrom::scenario {
namespace {

bool lies_within(Range inner, Range outer) {
  return outer.holds(inner.begin) && inner.end() <= outer.end();
}

/// The parts of a structure that are left when its `named` members are taken out.
std::vector<Range> gaps_in(const Place& structure, std::vector<Range> named) {
  std::sort(named.begin(), named.end(), [](Range a, Range b) { return a.begin < b.begin; });
  std::vector<Range> gaps;
  Address reached = structure.begin;
  for (Range member : named) {
    Address previous_end = structure.begin;
    for (const Field& field : structure.type->fields) {
      const Range whole{structure.begin + field.offset, field.type->bytes};
      if (whole.holds(member.begin)) {
        if (field.type->kind != Type::Kind::structure) member = whole;
        // Padding alone is no gap.
        if (reached == previous_end) reached = whole.begin;
        break;
      }
      previous_end = whole.end();
    }
    if (reached < member.begin) gaps.push_back({reached, member.begin - reached});
    reached = std::max(reached, member.end());
  }
  if (reached < structure.range().end())
    gaps.push_back({reached, structure.range().end() - reached});
  return gaps;
}

}  // namespace

Item item_of(const Directive& directive, const Located& each) {
  const auto& [given, place] = each;
  Item item = place.item(given->type, given->object.name);
  if (given->mapper != nullptr) {
    item.type |= MapType::mapper;
    item.native_bits = static_cast<std::uint64_t>(given - directive.items.data());
  }
  if (const Address reference = given->object.variable->reference;
      reference != Address::null && place.hops.empty()) {
    item.type |= MapType::pointer_and_object;
    item.pointer = std::exchange(item.base, reference);
  }
  return item;
}

Range own_storage(const Located& each) {
  return each.given->object.variable->is_fortran && !each.place.hops.empty()
             ? each.place.hops.front().pointer
             : each.place.range();
}

bool add_gaps(const Located& whole, std::span<const Located> group, std::vector<Item>& items) {
  const std::vector<Selector>& path = whole.given->object.selectors;
  if (whole.place.type->kind != Type::Kind::structure || !whole.place.dimensions.empty())
    return false;
  std::vector<Range> named;
  for (const Located& each : group) {
    const std::vector<Selector>& longer = each.given->object.selectors;
    if (longer.size() > path.size() && longer[path.size()].field != nullptr &&
        lies_within(own_storage(each), whole.place.range())) {
      named.push_back(own_storage(each));
    }
  }
  if (named.empty()) return false;
  for (const Range gap : gaps_in(whole.place, std::move(named))) {
    Item& item = items.emplace_back(whole.place.item(whole.given->type, whole.given->object.name));
    item.begin = gap.begin;
    item.bytes = gap.bytes;
  }
  return true;
}

// Clang compares only the outermost members, so of several parts of one it spans the first alone.
void MemberSpan::add(const Field* field, Range range, bool is_section) {
  has_section_ |= is_section;
  is_whole_ |= field == nullptr;
  if (field == nullptr) return;
  if (first_ == nullptr || field->offset < first_->offset) {
    first_ = field;
    begin_ = range.begin;
  }
  if (last_ == nullptr || field->offset > last_->offset) {
    last_ = field;
    end_ = range.end();
  }
}

void MemberSpan::insert(std::vector<Item>& items, std::size_t index, Range structure,
                        NameId name) const {
  add_parent(items, index, structure.begin, is_whole_ ? structure : Range{begin_, end_ - begin_},
             name);
}

void add_parent(std::vector<Item>& items, std::size_t index, Address base, Range span,
                NameId name) {
  Item parent{.base = base, .begin = span.begin, .bytes = span.bytes, .name = name};
  const std::span members = std::span(items).subspan(index);
  for (const Item& member : members) {
    parent.type |= flag_if(has(member.type, MapType::present), MapType::present) |
                   flag_if(has(member.type, MapType::hold), MapType::hold);
    parent.alignment_bits = std::max(parent.alignment_bits, member.alignment_bits);
  }
  for (Item& member : members) {
    member.member_of = static_cast<std::uint32_t>(index + 1);
    member.type |= flag_if(has(parent.type, MapType::hold), MapType::hold);
  }
  items.insert(items.begin() + static_cast<std::ptrdiff_t>(index), std::move(parent));
}

bool is_open_section(const Expression& object) {
  return std::any_of(object.selectors.begin(), object.selectors.end(), [](const Selector& each) {
    return each.is_section() && fold(each.bounds[1]) != 1;
  });
}

int rank_in_clauses(const ListItem& item) {
  if (has(item.type, MapType::present)) return 0;
  return item.is_alloc ? 1 : 2;
}

}  // namespace tofrom::scenario
