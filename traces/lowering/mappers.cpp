// What becomes of the list that one of LLVM's mappers pushes.
#include "traces/lowering/llvm_writer.h"

namespace tofrom::lowering {
namespace {

bool is_for_pointer_component(const Item& part) {
  return has(facts_of(part), Fact::fortran_pointer);
}

/// Flang's own mappers have nothing but implicit items.
bool has_implicit_mapper(const Directive& directive, const Clause& whole) {
  const std::vector<Item>& parts = whole.item->components;
  return has(whole.facts, Fact::implicit_mapper) ||
         (directive.is_fortran && !directive.is_scenario && !parts.empty() &&
          has(parts.back().type, MapType::implicit));
}

/// Whether the GCC in question maps more than `whole` itself.
bool follows_mapper(Directive& directive, const Clause& whole) {
  if (!has_implicit_mapper(directive, whole)) {
    if (directive.to == Lowering::gcc_16 && !directive.is_fortran) {
      // It takes mappers, but uses one only for a single structure on `target`.
      const std::vector<Item>& parts = whole.item->components;
      return directive.is(EventKind::kernel) && !parts.empty() &&
             !has(parts.front().type, MapType::implicit);
    }
    directive.report(whole, "this GCC has no mappers, so what this one maps is written out");
    return true;
  }
  const bool has_allocatable = std::ranges::any_of(whole.item->components, [&](const Item& part) {
    return has(part.type, MapType::pointer_and_object) && !is_for_pointer_component(part);
  });
  if (!has_allocatable) return false;
  if (directive.to == Lowering::gcc_16) {
    if (!directive.is_scenario) {
      directive.report(whole,
                       "gfortran maps allocatable components but not pointers, which the trace "
                       "does not tell apart, so all are taken for allocatables");
    }
    return !has(whole.type, MapType::delete_);
  }
  if (!has(whole.type, MapType::implicit) && !directive.is(EventKind::update)) {
    directive.report(whole,
                     "this gfortran refuses a type with allocatable components, so they are left "
                     "out");
  }
  return false;
}

}  // namespace

// The runtime's own list does not say reliably what belongs to what, so the addresses do.
void write_out_mapper(Directive& directive, Clause whole) {
  std::vector<Clause>& clauses = directive.clauses;
  const std::size_t first = clauses.size() - 1;
  const MapType given = whole.type;
  clauses[first].type = without(given, MapType::mapper | MapType::pointer_and_object);
  if (!follows_mapper(directive, whole)) return;
  const bool is_implicit = has_implicit_mapper(directive, whole);
  if (!is_implicit) clauses[first].type = without(clauses[first].type, motion);
  for (const Item& part : whole.item->components) {
    const bool is_pointed_at = has(part.type, MapType::pointer_and_object);
    if (has(part.type, MapType::attach)) {
      clauses.back().set_pointer(Via::member, {part.base, pointer_bytes}, part.pointer);
      continue;
    }
    if (is_implicit && (!is_pointed_at || is_for_pointer_component(part))) continue;
    const auto holds_part = [&](const Clause& other) { return other.range.holds(part.begin); };
    Clause* holder = holds_part(clauses[first]) ? &clauses[first] : directive.recent(holds_part);
    if (holder != nullptr && !directive.is(EventKind::update) &&
        (!is_pointed_at || holder->pointer_storage.begin == part.base ||
         holder == &clauses[first])) {
      if (!is_implicit) holder->type |= only(part.type, motion);
      continue;
    }
    Clause& section = directive.add(part);
    Directive::join(section, clauses[first]);
    section.type = only(part.type, motion) | only(given, MapType::delete_ | MapType::always);
    section.is_used = whole.is_used;
    if (is_pointed_at) section.set_pointer(Via::member, {part.base, pointer_bytes}, part.pointer);
  }
}

// OpenMP 6.0, 7.9.6. The item's modifiers hold for all of the mapper's clauses, the parts of a
// structure are one block, and a pointer component is mapped without its target.
void correct_mapper(Item& whole) {
  std::vector<Item>& parts = whole.components;
  std::erase_if(parts, is_for_pointer_component);
  Item* parent = nullptr;
  for (Item& part : parts) {
    part.type |=
        only(whole.type, MapType::always | MapType::close | MapType::present | MapType::delete_);
    if (has(part.type, MapType::pointer_and_object)) continue;
    if (parent != nullptr && parent->base == part.base) {
      const Range span = covering(parent->range(), part.range());
      parent->begin = span.begin;
      parent->bytes = span.bytes;
    } else if (!has(part.type, motion)) {
      parent = &part;
    }
  }
}

Item* storage_pushed_for(Item& whole) {
  std::vector<Item>& parts = whole.components;
  if (parts.empty()) return nullptr;
  Item& edge = has(whole.type, MapType::delete_) ? parts.back() : parts.front();
  const bool is_storage = edge.range() == whole.range() && edge.name == whole.name &&
                          !has(edge.type, motion) && has(edge.type, MapType::implicit);
  return is_storage ? &edge : nullptr;
}

// It moves each structure whole, where a mapper would list its members and descriptors.
void update_by_components(Item& whole) {
  std::vector<Item> kept;
  std::map<Address, Range> moved;
  for (Item& part : whole.components) {
    const auto after = moved.upper_bound(part.begin);
    if (after != moved.begin() && std::prev(after)->second.holds(part.begin)) continue;
    moved[part.begin] = part.range();
    kept.emplace_back(std::move(part)).type |= only(whole.type, motion);
  }
  whole.components = std::move(kept);
}

// A mapper that is given a pointer with its target pushes that first, and so attaches it.
void give_mapper_its_pointer(Item& whole) {
  std::vector<Item>& parts = whole.components;
  Item* storage = storage_pushed_for(whole);
  if (storage == nullptr) {
    if (parts.empty() || has(whole.type, MapType::delete_)) return;
    for (Item& part : parts) part.member_of = static_cast<std::uint16_t>(part.member_of + 1);
    storage = &*parts.insert(
        parts.begin(), {.begin = whole.begin,
                        .bytes = whole.bytes,
                        .type = without(whole.type, motion | MapType::mapper) | MapType::implicit,
                        .member_of = whole.member_of,
                        .name = whole.name});
  }
  storage->type |= MapType::pointer_and_object;
  storage->base = whole.base;
  storage->pointer = whole.pointer;
}

}  // namespace tofrom::lowering
