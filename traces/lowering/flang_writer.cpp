// The items of Fortran's variables, as observed of Flang 22.1.8. Every release has this form.
#include "traces/lowering/llvm_writer.h"

namespace tofrom::lowering {

void LlvmWriter::as_flang(std::span<Clause> variable) {
  sort_by(variable, [](const Clause&) { return 0; });
  if (std::ranges::any_of(variable, [](const Clause& each) { return each.spelling.has_member; }))
    return write_family(variable);
  for (const Clause& clause : variable) write_family({&clause, 1});
}

void LlvmWriter::write_family(Clauses family) {
  Range span;
  Address base{};
  for (const Clause& clause : family) {
    span = covering(span, own_storage(clause));
    if (clause.structure != Address::null) base = clause.structure;
    if (!clause.notes.empty()) base = clause.notes.front().begin;
  }
  const Clause& sole = family.front();
  const bool is_pointed_at = sole.via != Via::none && sole.via != Via::link;
  // The specification's rules know a member by its parent.
  const bool is_lone_member = follows_specification() && sole.is_member && directive_.maps() &&
                              !sole.spelling.is_in_element;
  if (family.size() == 1 && !is_pointed_at && !is_lone_member) return void(add(sole));
  const std::uint32_t parent = add_parent(family, base, span);
  base = out_[parent - 1].base;
  for (const Clause& clause : family) {
    if (is_divided(clause, family)) add_pieces(clause, family, parent);
  }
  absl::flat_hash_set<Address> described;
  for (const Clause& clause : family) {
    if (is_divided(clause, family)) continue;
    // Each element on the way is mapped whole.
    for (const Item& hop : clause.route()) {
      if (hop.words.size() != 2 || !described.insert(hop.begin).second) continue;
      write_descriptor(clause, hop.range(), base, parent);
      Item& element = add_part(clause, {}, {Address{hop.words[0]}, hop.words[1]},
                               without(clause.type, MapType::mapper | MapType::strided), parent);
      element.name = hop.name;
      point(element, hop.begin, hop.pointer);
    }
    if (clause.is_member || clause.via == Via::none || clause.via == Via::link) {
      Item& item = add(clause, parent);
      if (clause.via != Via::link) item.base = base;
    } else if (described.insert(clause.pointer_storage.begin).second) {
      write_descriptor(clause, clause.pointer_storage, base, parent);
      Item& data = add(clause, parent);
      // The specification's rules take a strided item's base for its first element.
      if (!has(data.type, MapType::strided))
        point(data, clause.pointer_storage.begin, clause.pointer);
    }
  }
}

// A descriptor is sent anew wherever data may go in, since its bounds may have changed. One that is
// a variable of its own goes as the pieces before and after its address word.
void LlvmWriter::write_descriptor(const Clause& clause, Range storage, Address base,
                                  std::uint32_t parent) {
  const MapType type = without(
      clause.type, MapType::mapper | MapType::strided | MapType::attach | MapType::returns_address);
  const MapType bounds =
      directive_.maps() ? without(type, MapType::from) | MapType::to | MapType::always : type;
  const bool is_variable =
      clause.notes.empty() ? !clause.spelling.has_member
                           : storage == clause.notes.front().range() && clause.starts_at_pointer();
  if (is_variable && !directive_.is(EventKind::update)) {
    add_part(clause, base, {storage.begin, 0}, bounds, parent);
    add_part(clause, base, {storage.begin + pointer_bytes, storage.bytes - pointer_bytes}, bounds,
             parent);
  } else {
    add_part(clause, base, storage, bounds, parent);
  }
  add_part(clause, base, {storage.begin, pointer_bytes}, type, parent);
}

}  // namespace tofrom::lowering
