#include "traces/lowering/llvm_writer.h"

namespace tofrom::lowering {
namespace {

/// `member` is named beside `whole`, and lies in it with no pointer between.
bool is_taken_from(const Clause& whole, const Clause& member) {
  const bool is_in_array = member.spelling.is_in_element && !whole.spelling.is_in_element &&
                           !whole.spelling.ends_in_subscripts;
  const Range storage = own_storage(member);
  return member.spelling.has_member && member.spelling.path != whole.spelling.path &&
         !is_in_array && (member.is_member || member.via == Via::descriptor) &&
         whole.range.holds(storage.begin) && storage.end() <= whole.range.end() &&
         (storage.bytes < whole.range.bytes || !whole.is_member);
}

}  // namespace

void MemberSpan::add(const Clause& clause, Range range) {
  const std::uint32_t outer = clause.spelling.outer;
  const auto is_beside = [&](const Edge& edge) { return outer == 0 || outer != edge.outer; };
  if (all_ == Range{}) first_ = last_ = {outer, range};
  if (is_beside(first_) && range.begin < first_.range.begin) first_ = {outer, range};
  if (is_beside(last_) && range.begin > last_.range.begin) last_ = {outer, range};
  all_ = covering(all_, range);
}

Range MemberSpan::range(bool is_exact) const {
  if (is_exact) return covering(settled_, all_);
  return settled_ != Range{} ? settled_ : covering(first_.range, last_.range);
}

Range own_storage(const Clause& clause) {
  const std::span<const Item> route = clause.route();
  if (has(clause.facts, Fact::fortran) && !route.empty()) return route.front().range();
  return clause.via == Via::descriptor ? clause.pointer_storage : clause.range;
}

void LlvmWriter::write() {
  for_each_run(std::span(directive_.clauses), same_variable, [&](std::span<Clause> variable) {
    const Clause& sole = variable.front();
    const std::uint32_t first = out_.size();
    is_fortran_ = directive_.is_scenario ? has(sole.facts, Fact::fortran) : directive_.is_fortran;
    const bool is_passed = directive_.is(EventKind::kernel) && is_argument(variable);
    // Most are an array, or a section of a pointer, and need no ordering.
    const bool is_plain = variable.size() == 1 && !sole.is_member && sole.via <= Via::variable;
    if (is_plain && sole.via == Via::none) {
      add(sole);
    } else if (is_fortran_) {
      as_flang(variable);
    } else if (directive_.to == Lowering::clang_14) {
      is_plain ? write_pointed_at(sole, 0) : as_older_clang(variable);
    } else {
      is_plain ? write_storage(variable) : as_clang_22(variable);
    }
    if (is_passed && first != out_.size()) out_[first].type |= MapType::kernel_argument;
  });
}

// A kernel finds a declared variable by itself. Flang passes all that the clauses name.
bool LlvmWriter::is_argument(Clauses variable) const {
  const Clause& first = variable.front();
  if (!is_gcc(directive_.from) && !directive_.is_scenario)
    return std::ranges::any_of(variable, &Clause::is_used);
  const Address address = first.notes.empty() ? first.base : first.notes.front().begin;
  return first.via != Via::link && !directive_.known.declared.contains(address) &&
         (is_fortran_ || !directive_.is_scenario ||
          std::ranges::any_of(variable, &Clause::is_used));
}

int LlvmWriter::rank_of(const Clause& clause) const {
  if (directive_.is(EventKind::update)) return has(clause.type, MapType::from) ? 3 : 2;
  if (has(clause.type, MapType::present)) return 0;
  const bool only_allocates = directive_.maps() && clause.is_data() &&
                              !has(clause.type, motion | MapType::implicit | MapType::attach);
  if (!only_allocates) return 2;
  return directive_.is(EventKind::kernel) && clause.is_used ? 4 : 1;
}

bool LlvmWriter::keeps_gaps(const Clause& clause) const {
  if (!directive_.is_scenario) {
    // In one dimension, the older Clang takes the elements for neighbours.
    return has(clause.type, MapType::strided) &&
           (directive_.to != Lowering::clang_14 || clause.item->words.size() != 6);
  }
  if (!has(clause.type, MapType::strided)) return false;
  if (follows_specification()) return has(clause.facts, Fact::has_gaps);
  return has(clause.facts, Fact::has_evident_gaps | flag_if(directive_.to == Lowering::clang_22,
                                                            Fact::has_constant_stride));
}

Range LlvmWriter::range_of(const Clause& clause) const {
  const std::vector<std::uint64_t>& words = clause.item->words;
  if (!has(clause.type, MapType::strided) || words.empty()) return clause.range;
  if (directive_.is_scenario) {
    if (keeps_gaps(clause)) return {clause.range.begin, words.back()};
    return follows_specification() ? clause.range : clause.mistaken_range();
  }
  if (keeps_gaps(clause)) return clause.range;
  return {clause.base + words[0] * words.back(), words[1] * words.back()};
}

void LlvmWriter::set_dimensions(const Clause& clause, Item& item) {
  if (is_fortran_ && has(clause.facts, Fact::has_stride) && !follows_specification()) {
    directive_.report(clause,
                      "Flang's range for a stride follows no known rule, so the elements are taken "
                      "for neighbours");
  }
  if (!keeps_gaps(clause)) {
    item.type = without(item.type, MapType::strided);
    item.words.clear();
    return;
  }
  item.bytes = item.words.size() / 3;
  if (!follows_specification()) return;
  if (directive_.is_scenario) {
    // Clang's bounds count from `base`, and leave out whatever lies between that and the section.
    item.base = item.begin;
    for (std::size_t d = 0; d < item.words.size(); d += 3) item.words[d] = 0;
  } else if (clause.is_member || clause.spelling.subscripts_element ||
             (clause.spelling.has_stride && item.bytes > 2)) {
    directive_.report(clause, "Clang's call does not say where this section starts, and is kept");
  }
}

Item& LlvmWriter::add(const Clause& clause, std::uint32_t parent) {
  Item& item = out_.add(*clause.item);
  if (clause.is_capture()) {
    item.member_of = lambda_;
    return item;
  }
  lambda_ = out_.size();
  const Range range = range_of(clause);
  item.base =
      clause.is_member && clause.structure != Address::null ? clause.structure : clause.base;
  item.begin = range.begin;
  item.bytes = range.bytes;
  item.type = without(clause.type, MapType::attach);
  if (parent != 0) item.type |= only(out_[parent - 1].type, MapType::hold);
  item.member_of = parent;
  item.pointer = {};
  item.alignment_bits = 0;
  if (is_gcc(directive_.from) || directive_.is_scenario || directive_.is_openacc())
    item.native_bits = 0;
  has(item.type, MapType::strided) ? set_dimensions(clause, item) : item.words.clear();
  if (!item.components.empty() && follows_specification()) correct_mapper(item);
  if (has(clause.facts, Fact::implicit_mapper) && directive_.is(EventKind::update)) {
    // Flang updates a type without its allocatable components.
    if (!follows_specification()) item.type = without(item.type, MapType::mapper);
    update_by_components(item);
  }
  if (!has(item.type, MapType::mapper)) item.components.clear();
  if (directive_.is_scenario) {
    for (Item& part : item.components) part.native_bits = 0;
    if (Item* storage = storage_pushed_for(item)) storage->member_of = parent;
  }
  if (clause.via == Via::link) point(item, clause.pointer_storage.begin, clause.pointer);
  // The older Clang looks up the target of a `firstprivate` pointer.
  if (directive_.to == Lowering::clang_14 && item.type == MapType::literal && item.bytes == 0 &&
      !clause.route().empty()) {
    item.type = {};
    item.base = item.begin = clause.route().back().pointer;
  }
  return item;
}

Item& LlvmWriter::add_part(const Clause& clause, Address base, Range range, MapType type,
                           std::uint32_t parent) {
  return out_.add({.base = base,
                   .begin = range.begin,
                   .bytes = range.bytes,
                   .type = type | only(clause.type, MapType::hold),
                   .member_of = parent,
                   .name = clause.item->name});
}

void LlvmWriter::point(Item& item, Address storage, Address value) {
  item.type |= MapType::pointer_and_object;
  item.base = storage;
  item.pointer = value;
  give_mapper_its_pointer(item);
}

std::uint32_t LlvmWriter::add_parent(Clauses members, Address base, Range span) {
  Item parent{.base = base != Address::null ? base : span.begin,
              .begin = span.begin,
              .bytes = span.bytes,
              .name = members.front().item->name};
  for (const Clause& member : members) {
    parent.type |= only(member.type, MapType::present | MapType::hold);
    if (member.structure_name != NameId::none && member.spelling.has_member)
      parent.name = member.structure_name;
  }
  out_.add(parent);
  return out_.size();
}

bool LlvmWriter::is_divided(const Clause& whole, Clauses group) const {
  const bool divides = is_fortran_ ? !directive_.is(EventKind::update)
                                   : directive_.is(EventKind::kernel) && whole.is_used;
  return divides && group.size() > 1 && !follows_specification() && whole.is_data() &&
         !whole.spelling.is_section && !whole.is_behind_member() &&
         !has(whole.type, MapType::implicit) && (!is_fortran_ || whole.via == Via::none) &&
         std::ranges::any_of(group, [&](const Clause& each) { return is_taken_from(whole, each); });
}

void LlvmWriter::add_pieces(const Clause& whole, Clauses group, std::uint32_t parent) {
  const auto add_piece = [&](Range piece) {
    add_part(whole, whole.base, piece, without(whole.type, MapType::mapper), parent);
  };
  const bool is_clang_22 = directive_.to == Lowering::clang_22 && !is_fortran_;
  if (is_clang_22 && directive_.is_scenario) {
    // They depend on the structure's layout, so the scenario has worked them out.
    const std::vector<std::uint64_t>& words = whole.item->words;
    for (std::size_t i = 0; i + 1 < words.size(); i += 2)
      add_piece({whole.range.begin + words[i], words[i + 1]});
    return;
  }
  std::vector<Range> taken;
  for (const Clause& each : group) {
    if (!is_taken_from(whole, each)) continue;
    taken.push_back(own_storage(each) == each.range ? each.mistaken_range() : own_storage(each));
  }
  std::ranges::sort(taken, {}, &Range::begin);
  taken.push_back({whole.range.end(), 0});
  Address reached = whole.range.begin;
  for (const Range member : taken) {
    if (reached < member.begin || (reached == member.begin && !is_clang_22))
      add_piece({reached, member.begin - reached});
    reached = std::max(reached, member.end());
  }
}

void write_llvm(Directive& directive, ItemWriter& out) { LlvmWriter(directive, out).write(); }

}  // namespace tofrom::lowering
