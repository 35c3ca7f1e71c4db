// From a scenario's list items, and the notes before them, to clauses.
#include "traces/lowering/clauses.h"

namespace tofrom::lowering {
namespace {

class ScenarioReader {
 public:
  explicit ScenarioReader(Directive& directive) : directive_(directive) {}

  void read() {
    const std::span<const Item> items = directive_.event->items;
    directive_.is_fortran = false;
    for (std::size_t first = 0, i = 0; i < items.size(); ++i) {
      if (is_note(items[i])) continue;
      if (!continues_clause(items[i], first == i)) add(items[i], items.subspan(first, i - first));
      first = i + 1;
    }
  }

 private:
  /// OpenACC's items attach their pointers themselves, and move a section with gaps in pieces.
  bool continues_clause(const Item& item, bool lacks_notes) const {
    if (!lacks_notes || directive_.clauses.empty() || !directive_.is_openacc()) return false;
    const Clause& last = directive_.clauses.back();
    return last.item->name == item.name &&
           (has(item.type, MapType::attach) ||
            (has(last.facts, Fact::has_gaps) && is_gcc(directive_.to)));
  }

  void add(const Item& item, std::span<const Item> notes) {
    Clause& clause = directive_.add(item);
    clause.notes = notes;
    clause.facts = facts_of(item);
    for (const Item& note : notes) clause.facts |= facts_of(note);
    directive_.is_fortran |= has(clause.facts, Fact::fortran);
    clause.is_member = has(clause.facts, Fact::member) && clause.is_data();
    if (!notes.empty()) clause.structure_name = notes.front().name;
    follow_route(clause);
    if (has(item.type, MapType::pointer_and_object)) {
      clause.type = without(clause.type, MapType::pointer_and_object);
      clause.set_pointer(Via::link, {item.base, pointer_bytes}, item.pointer);
      clause.base = item.pointer;
    }
    if (clause.is_member) clause.structure = clause.base;
    find_company(clause);
    if (has(item.type, MapType::attach)) clause.range.bytes = 0;
    if (has(clause.facts, Fact::fortran_target) && !clause.is_data() &&
        (is_gcc(directive_.to) || directive_.to == Lowering::openmp)) {
      clause.type = motion | MapType::implicit;  // OpenMP 6.0, 7.9.3.
      clause.range = notes.empty() ? Range{} : notes.front().range();
      clause.base = clause.range.begin;
    }
    if (has(item.type, MapType::mapper) && is_gcc(directive_.to))
      write_out_mapper(directive_, clause);
  }

  static void follow_route(Clause& clause) {
    const std::span<const Item> route = clause.route();
    clause.spelling.depth = 0;
    if (route.empty() || !clause.is_data()) return;
    const Item& last = route.back();
    const std::size_t inner = route.size() - (clause.starts_at_pointer() ? 1 : 0);
    Via via = Via::variable;
    if (!clause.is_member && last.bytes > pointer_bytes) {
      via = Via::descriptor;
    } else if (!clause.is_member && inner != 0) {
      via = has(facts_of(last), Fact::in_structure) && !clause.spelling.subscripts_element
                ? Via::member
                : Via::element;
    }
    clause.via = via;
    clause.pointer_storage = last.range();
    clause.pointer = last.pointer;
    clause.spelling.depth =
        static_cast<std::uint16_t>(clause.is_member || inner == 0 ? inner : inner - 1);
    if (!clause.is_member && inner != 0) clause.structure = last.base;
  }

  // Addresses decide what belongs together, since a name can be typed in many ways.
  void find_company(Clause& clause) {
    const auto variable_of = [](const Clause& each) {
      return each.notes.empty() ? each.base : each.notes.front().begin;
    };
    const auto structure_of = [](const Clause& each) {
      return each.structure != Address::null ? each.structure : each.base;
    };
    const auto shares_variable = [&](const Clause& other) {
      return &other != &clause && clause.type != MapType::returns_address &&
             variable_of(clause) != Address::null && variable_of(other) == variable_of(clause);
    };
    const auto turn = static_cast<std::uint32_t>(clause.item->native_bits >> turn_shift);
    const Clause* sibling = directive_.recent(shares_variable);
    clause.variable = sibling != nullptr ? sibling->variable : clause.place;
    if (!directive_.is_openacc() && !is_gcc(directive_.to)) {
      if (turn != 0) clause.variable = turn;
      // An address that is asked for by itself comes last.
      if (clause.type == MapType::returns_address && clause.range.bytes == 0)
        clause.variable = static_cast<std::uint32_t>(directive_.event->items.size()) + clause.place;
    }
    sibling = directive_.recent([&](const Clause& other) {
      return shares_variable(other) && other.spelling.depth == clause.spelling.depth &&
             structure_of(other) == structure_of(clause);
    });
    clause.spelling.holder = sibling != nullptr ? sibling->spelling.holder : clause.place + 1;
  }

  Directive& directive_;
};

}  // namespace

void read_scenario(Directive& directive) { ScenarioReader(directive).read(); }

}  // namespace tofrom::lowering
