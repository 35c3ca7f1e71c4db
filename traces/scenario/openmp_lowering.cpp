// The order and form of Clang's items: read in Clang 22.1.8's CGOpenMPRuntime.cpp, and observed.
#include <algorithm>

#include "traces/scenario/lowering.h"

namespace tofrom::scenario {
namespace {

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
    std::vector<const ListItem*> others;
    for (const ListItem& item : directive_.items) {
      if (item.role == ListItem::Role::map) others.push_back(&item);
    }
    const auto rank = [&](const ListItem* item) {
      return std::pair(is_fortran_component(*item), is_update_ && has(item->type, MapType::from));
    };
    std::stable_sort(others.begin(), others.end(),
                     [&](auto* a, auto* b) { return rank(a) < rank(b); });
    for (const ListItem* item : others) {
      if (std::find(done.begin(), done.end(), item->object.variable) != done.end()) continue;
      done.push_back(item->object.variable);
      add_variable(*item->object.variable, false);
    }
    for (const auto role :
         {ListItem::Role::use_device_pointer, ListItem::Role::use_device_address}) {
      for (const ListItem& item : directive_.items) {
        if (item.role == role) ask_for_address(item);
      }
    }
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
      lower_fortran(directive_, maps, items_);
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
    pointers.reserve(maps.size());
    for (const Located& each : maps) pointers.push_back(pointer_to(each));
    const auto key = [&](const Located& each) {
      const int rank = rank_in_clauses(*each.given);
      return std::tuple(each.place.hops.empty() ? 0 : each.place.hops.back().depth + 1,
                        std::find(pointers.begin(), pointers.end(), pointer_to(each)),
                        !is_captured && names_member(each.given->object),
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
      if (is_captured && add_gaps(each, group, items_)) {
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

  /// Returns whether it is strided.
  bool add_item(const Located& each) {
    const auto& [given, place] = each;
    Item& item = items_.emplace_back(item_of(directive_, each));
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

MapperUses lower_openmp(Machine& machine, const Directive& directive, std::vector<Item>& items) {
  return OpenmpLowering(machine, directive, items).lower();
}

}  // namespace tofrom::scenario
