// What Clang makes of a list item where that depends on the text, or on the layout of a type. Read
// in CGOpenMPRuntime.cpp and SemaOpenMP.cpp of 22.1.8, and observed.
#include "traces/scenario/clang_layout.h"

namespace tofrom::scenario {
namespace {

/// The place of what the first `steps` selectors lead to.
Place prefix_of(Machine& machine, Expression object, std::size_t steps) {
  object.selectors.resize(steps);
  return machine.locate(object, true);
}

/// Whether its constants show that a subscript leaves out some of `dimension`.
bool is_evidently_partial(const Selector& selector, const Dimension& dimension) {
  if (!selector.is_section()) return dimension.extent != 1U;
  const Value first = selector.bounds[0] ? fold(selector.bounds[0]) : 0;
  const Value length = selector.bounds[1] ? fold(selector.bounds[1]) : Value();
  return first &&
         (*first != 0 || (length && !std::cmp_equal(*length, dimension.extent.value_or(0))));
}

}  // namespace

Section section_of(const Located& each) {
  const auto& [given, place] = each;
  const std::vector<Selector>& selectors = given->object.selectors;
  const bool is_fortran = given->object.variable->is_fortran;
  Section section{.facts = flag_if(!place.is_contiguous(), Fact::has_gaps),
                  .mistaken = place.range()};
  auto selector = std::ranges::find_if(selectors, &Selector::is_section);
  Address begin = place.begin;
  for (const Dimension& each_one : place.dimensions)
    begin = begin - each_one.first * each_one.element_bytes;
  // Clang goes no further than the first section that may have several elements.
  bool has_ended = is_fortran;
  std::uint64_t piece_bytes = 0;
  for (const Dimension& dimension : place.dimensions) {
    if (!dimension.is_given) break;
    const bool is_section = selector->is_section();
    begin = begin + dimension.first * dimension.element_bytes;
    if (!has_ended && is_section && fold(selector->bounds[1]) != 1) {
      section.mistaken = {begin, dimension.count * dimension.element_bytes};
      has_ended = true;
    }
    const bool is_constant = !is_fortran && is_section && fold(selector->bounds[2]);
    section.facts |=
        flag_if(dimension.stride != 1,
                Fact::has_stride | flag_if(is_constant, Fact::has_constant_stride)) |
        flag_if(!is_fortran && !section.words.empty() && is_evidently_partial(*selector, dimension),
                Fact::has_evident_gaps);
    section.words.insert(section.words.end(), {dimension.first, dimension.count,
                                               dimension.stride * dimension.element_bytes});
    piece_bytes = dimension.element_bytes;
    ++selector;
  }
  section.words.insert(section.words.end(), {0, 1, piece_bytes});
  return section;
}

Range member_holding(Machine& machine, const Expression& object) {
  std::size_t steps = object.selectors.size();
  while (steps != 0 && object.selectors[steps - 1].field == nullptr) --steps;
  return prefix_of(machine, object, steps).range();
}

// It takes each member on the way for one of `whole`'s own, the innermost first, and compares
// offsets in different structures. So a nested member can leave pieces of negative size.
std::vector<std::uint64_t> clang_22_pieces(Machine& machine, const Located& whole,
                                           std::vector<const Located*> members) {
  std::ranges::stable_sort(members, {}, [](const Located* each) { return each->place.begin; });
  std::vector<std::uint64_t> words;
  Address reached = whole.place.begin;
  const auto add_until = [&](Address end) {
    words.insert(words.end(), {reached - whole.place.begin, end - reached});
  };
  const Type* structure = nullptr;
  std::uint64_t cursor = 0;
  std::ptrdiff_t next_index = 0;
  for (const Located* member : members) {
    const Expression& object = member->given->object;
    for (std::size_t step = object.selectors.size(); step-- != 0;) {
      const Field* field = object.selectors[step].field;
      if (field == nullptr) continue;
      const Place holder = prefix_of(machine, object, step);
      const std::ptrdiff_t index = field - holder.type->fields.data();
      const bool is_same = structure == nullptr || structure == holder.type;
      if (is_same ? index != next_index : field->offset > cursor)
        add_until(holder.begin + field->offset);
      structure = holder.type;
      cursor = field->offset + field->type->bytes;
      next_index = index + 1;
      reached = holder.begin + cursor;
    }
  }
  if (structure != nullptr && cursor < structure->bytes) add_until(whole.place.range().end());
  return words;
}

}  // namespace tofrom::scenario
