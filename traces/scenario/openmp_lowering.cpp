#include <algorithm>

#include "traces/scenario/clang_layout.h"

namespace tofrom::scenario {
namespace {

class OpenmpLowering {
 public:
  OpenmpLowering(Machine& machine, const Directive& directive, std::vector<Item>& items)
      : machine_(machine), directive_(directive), items_(items) {}

  MapperUses lower() && {
    for (const ListItem& given : directive_.items) {
      if (given.role == Role::map) maps_.push_back({&given, machine_.locate(given.object)});
    }
    const Located* next_map = maps_.data();
    for (const ListItem& given : directive_.items) {
      const std::size_t before = items_.size();
      given.role == Role::map ? add_map(*next_map++) : add_unmapped(given);
      if (items_.size() == before) continue;
      items_.back().type |= flag_if(is_used(given), MapType::kernel_argument);
      written_.emplace_back(items_.size() - 1, &given);
    }
    number_turns();
    for (const Role role : {Role::use_device_pointer, Role::use_device_address}) {
      for (const ListItem& given : directive_.items) {
        if (given.role == role) ask_for_address(given);
      }
    }
    std::erase_if(written_,
                  [&](const auto& each) { return !has(items_[each.first].type, MapType::mapper); });
    return std::move(written_);
  }

 private:
  using Role = ListItem::Role;

  bool is_used(const ListItem& given) const {
    return std::ranges::count(directive_.captured, given.object.variable) != 0;
  }

  /// The list items that are members of `whole`, or in Fortran lie behind its components.
  std::vector<const Located*> members_of(const Located& whole) const {
    std::vector<const Located*> members;
    if (whole.place.type->kind != Type::Kind::structure || !whole.place.dimensions.empty())
      return members;
    const Expression& object = whole.given->object;
    for (const Located& each : maps_) {
      const Expression& longer = each.given->object;
      if (longer.variable == object.variable && longer.selectors.size() > object.selectors.size() &&
          (object.variable->is_fortran || whole.place.range().holds(each.place.begin))) {
        members.push_back(&each);
      }
    }
    return members;
  }

  void add_map(const Located& each) {
    const auto& [given, place] = each;
    const Expression& object = given->object;
    Item item = std::move(add_mapped(machine_, each, items_));
    items_.pop_back();
    if (directive_.kind() == EventKind::update) {
      add_dimensions(each, item);
    } else {
      place.expect_contiguous(object);
      const auto is_holder = [&](const Located& other) {
        return &other != &each && other.place.range().holds(place.begin);
      };
      if (place.field != nullptr && object.selectors.back().field == nullptr &&
          std::ranges::any_of(maps_, is_holder))
        add_mistaken_range(member_holding(machine_, object), object.name, items_);
    }
    if (std::vector<const Located*> members = members_of(each); !members.empty()) {
      // A type's own mapper gives way to the components that are named.
      if (given->mapper != nullptr && given->mapper->is_implicit)
        item.type = without(item.type, MapType::mapper);
      if (directive_.kind() == EventKind::kernel && !object.variable->is_fortran)
        item.words = clang_22_pieces(machine_, each, std::move(members));
    }
    items_.push_back(std::move(item));
  }

  void add_dimensions(const Located& each, Item& item) {
    Section section = section_of(each);
    if (!has(section.facts, Fact::has_gaps | Fact::has_constant_stride | Fact::has_evident_gaps))
      return;
    if (each.given->mapper != nullptr || section.words.size() / 3 > dimension_limit) {
      fail(each.given->object.at,
           "expected a strided section to have no mapper, and fewer than 64 dimensions");
    }
    add_mistaken_range(section.mistaken, item.name, items_, section.facts);
    item.type |= MapType::strided;
    item.words = std::move(section.words);
  }

  void add_unmapped(const ListItem& given) {
    const Variable& variable = *given.object.variable;
    const Type& type = *given.object.type;
    Item value{
        .bytes = type.bytes, .type = given.type | MapType::literal, .name = given.object.name};
    if (!is_used(given) && !variable.is_fortran) return;
    if (given.role == Role::pointee) {
      const Address target = as_address(machine_.evaluate(given.object).value_or(0));
      add_notes(machine_, {&given, {}}, items_, Fact::variable);
      value = {.base = target, .begin = target, .type = given.type, .name = value.name};
    } else if (given.role == Role::device_pointer) {
      value.bytes = pointer_bytes;
    } else if (given.role != Role::firstprivate) {
      return;
    } else if (type.kind == Type::Kind::pointer) {
      value.bytes = 0;
      if (machine_.evaluate(given.object))
        add_notes(machine_, {&given, {.hops = {machine_.pointer_of(given.object)}}}, items_);
    } else if (type.is_scalar() && type.bytes <= pointer_bytes) {
      add_notes(machine_, {&given, {}}, items_,
                flag_if(type.kind == Type::Kind::opaque, Fact::floating) |
                    flag_if(variable.is_target && has(given.type, MapType::implicit),
                            Fact::fortran_target));
    } else {
      value = machine_.locate(given.object)
                  .item(given.type | MapType::private_ | MapType::to, value.name);
    }
    items_.push_back(std::move(value));
  }

  // Clang passes a kernel's variables as it uses them. Flang starts with those that the clauses
  // name, and its components come after the rest, as do the variables that an update copies back.
  void number_turns() {
    const auto key = [&](const MapperUses::value_type& each) {
      const ListItem& given = *each.second;
      const auto& captured = directive_.captured;
      const bool is_named_first =
          given.object.variable->is_fortran && !has(given.type, MapType::implicit);
      return std::tuple(directive_.kind() == EventKind::kernel &&
                            given.object.variable->residence != Variable::Residence::host,
                        is_named_first
                            ? -1
                            : std::ranges::find(captured, given.object.variable) - captured.begin(),
                        is_fortran_component(given),
                        directive_.kind() == EventKind::update && has(given.type, MapType::from));
    };
    if (std::ranges::is_sorted(written_, {}, key)) return;
    MapperUses sorted = written_;
    std::ranges::stable_sort(sorted, {}, key);
    absl::flat_hash_map<const Variable*, std::uint64_t> turns;
    for (const auto& [index, given] : sorted) {
      const std::uint64_t turn =
          turns.try_emplace(given->object.variable, turns.size() + 1).first->second;
      items_[index].native_bits |= turn << lowering::turn_shift;
    }
  }

  // An item that maps the same storage asks for the address itself.
  void ask_for_address(const ListItem& given) {
    const Place place = machine_.locate(given.object);
    const bool is_pointer =
        given.role == Role::use_device_pointer && place.type->kind == Type::Kind::pointer;
    const Address address = is_pointer ? machine_.pointer_of(given.object).target : place.base;
    const auto mapped = std::ranges::find_if(written_, [&](const auto& each) {
      const Expression& object = each.second->object;
      return object.variable == given.object.variable && items_[each.first].base == address &&
             !names_member(object) && object.variable->type->kind != Type::Kind::descriptor;
    });
    if (mapped == written_.end())
      items_.push_back({.base = address, .begin = address, .name = given.owner});
    Item& item = mapped != written_.end() ? items_[mapped->first] : items_.back();
    item.type |= MapType::returns_address;
    item.device_address = Machine::on_device(address);
  }

  Machine& machine_;
  const Directive& directive_;
  std::vector<Item>& items_;
  std::vector<Located> maps_;
  /// Each list item that has an item, after the index of that.
  MapperUses written_;
};

}  // namespace

MapperUses lower_openmp(Machine& machine, const Directive& directive, std::vector<Item>& items) {
  return OpenmpLowering(machine, directive, items).lower();
}

}  // namespace tofrom::scenario
