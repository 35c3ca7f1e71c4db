// Read in Clang 22.1.8's CGOpenMPRuntime.cpp, and observed of it and of Flang 22.1.8.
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

class OpenmpLowering {
 public:
  OpenmpLowering(Machine& machine, const Directive& directive, std::vector<Item>& items)
      : machine_(machine),
        directive_(directive),
        items_(items),
        is_update_(directive.kind() == EventKind::update) {}

  MapperUses lower() && {
    for (const Variable* variable : directive_.captured) add_variable(*variable, true);
    std::vector<const Variable*> done(directive_.captured.begin(), directive_.captured.end());
    // `to` clauses come before `from` clauses.
    for (const MapType later : {flag_if(is_update_, MapType::from), MapType::none}) {
      for (const ListItem& item : directive_.items) {
        const Variable* variable = item.object.variable;
        if (item.role != ListItem::Role::map || has(item.type, later) ||
            std::find(done.begin(), done.end(), variable) != done.end())
          continue;
        done.push_back(variable);
        add_variable(*variable, false);
      }
    }
    for (const auto role :
         {ListItem::Role::use_device_pointer, ListItem::Role::use_device_address}) {
      for (const ListItem& item : directive_.items) {
        if (item.role == role) ask_for_address(item);
      }
    }
    // Until now `native_bits` has told the items with a mapper, whose places change.
    MapperUses uses;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (has(items_[i].type, MapType::mapper))
        uses.emplace_back(i, &directive_.items[std::exchange(items_[i].native_bits, 0)]);
    }
    return uses;
  }

 private:
  using Group = std::span<const Located>;

  void add_variable(const Variable& variable, bool is_captured) {
    const std::size_t first = items_.size();
    std::vector<Located> maps;
    for (const ListItem& item : directive_.items) {
      if (item.object.variable != &variable) continue;
      if (item.role == ListItem::Role::map) {
        maps.push_back({&item, machine_.locate(item.object)});
        if (!is_update_ || variable.is_fortran) maps.back().place.expect_contiguous(item.object);
      } else if (is_captured) {
        add_unmapped(item);
      }
    }
    if (variable.is_fortran) {
      add_fortran(maps);
    } else {
      add_groups(maps, is_captured);
    }
    if (is_captured && first != items_.size()) items_[first].type |= MapType::kernel_argument;
  }

  void add_unmapped(const ListItem& given) {
    const Type& type = *given.object.type;
    const Item value{
        .bytes = type.bytes, .type = given.type | MapType::literal, .name = given.object.name};
    if (given.role == ListItem::Role::pointee) {
      const Address target = as_address(machine_.evaluate(given.object).value_or(0));
      items_.push_back({.base = target, .begin = target, .type = given.type, .name = value.name});
    } else if (given.role == ListItem::Role::device_pointer) {
      items_.emplace_back(value).bytes = pointer_bytes;
    } else if (given.role != ListItem::Role::firstprivate) {
      return;
    } else if (type.kind == Type::Kind::pointer) {
      items_.emplace_back(value).bytes = 0;
    } else if (type.is_scalar() && type.bytes <= pointer_bytes) {
      items_.push_back(value);
    } else {
      items_.push_back(machine_.locate(given.object)
                           .item(given.type | MapType::private_ | MapType::to, value.name));
    }
  }

  static Address pointer_to(const Located& each) {
    return each.place.hops.empty() ? Address::null : each.place.hops.back().pointer.begin;
  }

  // Items behind the same pointer are one group, and shorter ways to a pointer come first.
  void add_groups(std::vector<Located>& maps, bool is_captured) {
    std::vector<Address> pointers;
    for (const Located& each : maps) pointers.push_back(pointer_to(each));
    const auto key = [&](const Located& each) {
      const int rank = rank_in_clauses(*each.given);
      return std::tuple(each.place.hops.empty() ? 0 : each.place.hops.back().depth + 1,
                        std::find(pointers.begin(), pointers.end(), pointer_to(each)),
                        !is_captured && each.place.field != nullptr,
                        is_captured && each.given->is_alloc && rank != 0 ? 4 : rank);
    };
    std::stable_sort(maps.begin(), maps.end(),
                     [&](const Located& a, const Located& b) { return key(a) < key(b); });
    for (auto first = maps.begin(); first != maps.end();) {
      const auto end = std::find_if(first, maps.end(), [&](const Located& each) {
        return pointer_to(each) != pointer_to(*first);
      });
      add_group({first, end}, is_captured);
      first = end;
    }
  }

  void add_group(Group group, bool is_captured) {
    const std::size_t first = items_.size();
    MemberSpan span;
    std::vector<const Located*> undivided;
    for (const Located& each : group) {
      if (is_captured && add_gaps(each, group)) {
        span.add(each.place.field, each.place.range(), false);
      } else {
        undivided.push_back(&each);
      }
    }
    for (const Located* each : undivided) {
      const bool is_strided = add_item(*each);
      span.add(each->place.field,
               {each->place.begin, is_strided ? each->place.type->bytes : each->place.bytes},
               is_strided || is_open_section(each->given->object));
    }
    const auto& [last, place] = group.back();
    Address target = place.begin;
    if (span.is_needed(group.size())) {
      const Type& structure =
          place.hops.empty() ? *last->object.variable->type : *place.hops.back().type->element;
      span.insert(items_, first, {place.base, structure.bytes}, last->owner);
      target = items_[first].begin;
    }
    if (!place.hops.empty())
      items_.push_back(machine_.attachment(place.hops.back(), target, last->object.name));
  }

  static Range own_storage(const Located& each) {
    return each.given->object.variable->is_fortran && !each.place.hops.empty()
               ? each.place.hops.front().pointer
               : each.place.range();
  }

  /// If other items name members of `whole`, adds the rest of it.
  bool add_gaps(const Located& whole, Group group) {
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
      Item& item =
          items_.emplace_back(whole.place.item(whole.given->type, whole.given->object.name));
      item.begin = gap.begin;
      item.bytes = gap.bytes;
    }
    return true;
  }

  /// Returns whether it is strided.
  bool add_item(const Located& each) {
    const auto& [given, place] = each;
    Item& item = items_.emplace_back(place.item(given->type, given->object.name));
    if (given->mapper != nullptr) {
      item.type |= MapType::mapper;
      item.native_bits = static_cast<std::uint64_t>(given - directive_.items.data());
    }
    if (const Address reference = given->object.variable->reference;
        reference != Address::null && place.hops.empty()) {
      item.type |= MapType::pointer_and_object;
      item.pointer = std::exchange(item.base, reference);
    }
    const bool has_stride = std::any_of(place.dimensions.begin(), place.dimensions.end(),
                                        [](const Dimension& one) { return one.stride != 1; });
    if (!is_update_ || (place.is_contiguous() && !has_stride)) return false;
    // Clang leaves out whatever lies between the base and the first section.
    std::uint64_t piece_bytes = 0;
    for (const Dimension& dimension : place.dimensions) {
      if (!dimension.is_given) break;
      item.words.insert(item.words.end(), {dimension.first, dimension.count,
                                           dimension.stride * dimension.element_bytes});
      piece_bytes = dimension.element_bytes;
    }
    item.words.insert(item.words.end(), {0, 1, piece_bytes});
    item.bytes = item.words.size() / 3;
    item.type |= MapType::strided;
    if (given->mapper != nullptr || item.bytes > dimension_limit) {
      fail(given->object.at,
           "expected a strided section to have no mapper, and fewer than 64 dimensions");
    }
    return true;
  }

  void add_fortran(Group maps) {
    const auto is_member = [](const Located& each) {
      return each.place.field != nullptr ||
             (!each.place.hops.empty() && each.place.hops.front().field != nullptr);
    };
    if (std::any_of(maps.begin(), maps.end(), is_member)) return add_components(maps);
    for (const Located& each : maps) {
      if (each.place.hops.empty()) {
        add_item(each);
        continue;
      }
      const std::size_t parent = items_.size();
      const Range descriptor = each.place.hops.front().pointer;
      if (is_update_) {
        add_descriptor_part(each, descriptor, descriptor.begin);
      } else {
        add_descriptor_part(each, {descriptor.begin, 0}, descriptor.begin);
        add_descriptor_part(each,
                            {descriptor.begin + pointer_bytes, descriptor.bytes - pointer_bytes},
                            descriptor.begin);
      }
      add_described_data(each, each.place.hops.front(), descriptor.begin);
      add_parent(parent, descriptor.begin, descriptor, each.given->object.name);
    }
  }

  void add_components(Group maps) {
    const std::size_t parent = items_.size();
    const ListItem& first = *maps.front().given;
    const Address base = first.object.variable->address;
    Address begin = own_storage(maps.front()).begin;
    Address end = begin;
    for (const Located& each : maps) {
      if (each.place.hops.size() > 1 || (!each.place.hops.empty() && each.place.field != nullptr)) {
        fail(each.given->object.at,
             "expected at most one allocatable or pointer in an OpenMP list item, at its end");
      }
      begin = std::min(begin, own_storage(each).begin);
      end = std::max(end, own_storage(each).end());
    }
    std::vector<const Located*> undivided;
    for (const Located& each : maps) {
      if (is_update_ || !add_gaps(each, maps)) undivided.push_back(&each);
    }
    for (const Located* each : undivided) {
      if (each->place.hops.empty()) {
        add_item(*each);
      } else {
        add_descriptor_part(*each, own_storage(*each), base);
        add_described_data(*each, each->place.hops.front(), base);
      }
    }
    add_parent(parent, base, {begin, end - begin}, first.owner);
  }

  // A descriptor is sent anew wherever data may go in, since its bounds may have changed.
  void add_descriptor_part(const Located& each, Range part, Address base) {
    MapType type = each.given->type;
    if (directive_.kind() == EventKind::enter || directive_.kind() == EventKind::kernel) {
      type = without(type, MapType::from) | MapType::to | MapType::always;
    }
    items_.push_back({.base = base,
                      .begin = part.begin,
                      .bytes = part.bytes,
                      .type = type,
                      .name = each.given->object.name,
                      .alignment_bits = 3});
  }

  void add_described_data(const Located& each, const Hop& descriptor, Address base) {
    items_.push_back({.base = base,
                      .begin = descriptor.pointer.begin,
                      .bytes = pointer_bytes,
                      .type = each.given->type,
                      .name = each.given->object.name,
                      .alignment_bits = 3});
    add_item(each);
    items_.back().type |= MapType::pointer_and_object;
    items_.back().base = descriptor.pointer.begin;
    items_.back().pointer = descriptor.target;
  }

  void add_parent(std::size_t index, Address base, Range span, NameId name) {
    const Field field;
    MemberSpan members;
    members.add(&field, span, false);
    members.insert(items_, index, {base, 0}, name);
  }

  // An item that maps the same storage asks for the address itself.
  void ask_for_address(const ListItem& given) {
    const Place place = machine_.locate(given.object);
    const bool is_pointer =
        given.role == ListItem::Role::use_device_pointer && place.type->kind == Type::Kind::pointer;
    const Address address = is_pointer ? machine_.pointer_of(given.object).target : place.base;
    auto item = std::find_if(items_.begin(), items_.end(), [&](const Item& each) {
      return each.base == address && each.member_of == 0 && !has(each.type, MapType::attach) &&
             std::any_of(directive_.items.begin(), directive_.items.end(),
                         [&](const ListItem& map) {
                           return map.role == ListItem::Role::map && map.object.name == each.name &&
                                  map.object.variable == given.object.variable;
                         });
    });
    if (item == items_.end())
      item = items_.insert(item, {.base = address, .begin = address, .name = given.owner});
    item->type |= MapType::returns_address;
    item->device_address = Machine::on_device(address);
  }

  Machine& machine_;
  const Directive& directive_;
  std::vector<Item>& items_;
  bool is_update_;
};

}  // namespace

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
  const Range span = is_whole_ ? structure : Range{begin_, end_ - begin_};
  Item parent{.base = structure.begin, .begin = span.begin, .bytes = span.bytes, .name = name};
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

MapperUses lower_openmp(Machine& machine, const Directive& directive, std::vector<Item>& items) {
  return OpenmpLowering(machine, directive, items).lower();
}

}  // namespace tofrom::scenario
