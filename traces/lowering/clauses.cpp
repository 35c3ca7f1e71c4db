#include "traces/lowering/clauses.h"

namespace tofrom::lowering {

std::span<const Item> Clause::route() const {
  const auto is_followed = [](const Item& note) { return has(facts_of(note), Fact::followed); };
  const auto first = std::ranges::find_if(notes, is_followed);
  return {first, std::find_if_not(first, notes.end(), is_followed)};
}

Range Clause::mistaken_range() const {
  return has(facts, Fact::mistaken) ? notes.back().range() : range;
}

Item& ItemWriter::add(const Item& item) {
  if (size_ == items_.size()) {
    items_.emplace_back();
    if (!spare_.empty()) {
      items_.back() = std::move(spare_.back());
      spare_.pop_back();
    }
  }
  return items_[size_++] = item;
}

void ItemWriter::add_some(std::span<const Item> items,
                          absl::FunctionRef<bool(std::size_t)> wanted) {
  places_.clear();
  for (std::size_t i = 0; i < items.size(); ++i) {
    places_.push_back(wanted(i) ? size_ + 1 : 0);
    if (places_.back() == 0) continue;
    const std::uint32_t parent = items[i].member_of;
    add(items[i]).member_of = parent - 1 < i ? places_[parent - 1] : parent;
  }
}

void ItemWriter::finish() {
  for (; items_.size() > size_; items_.pop_back()) {
    Item& last = items_.back();
    if (last.words.capacity() != 0 || last.components.capacity() != 0) {
      spare_.push_back(std::move(last));
    }
  }
}

void Directive::start(const Event& call, bool in_region) {
  event = &call;
  is_region = in_region;
  is_fortran = spellings.is_fortran(call.site);
  clauses.clear();
  ++number_;
}

Clause& Directive::add(const Item& item) {
  const auto place = static_cast<std::uint32_t>(clauses.size());
  Clause& clause = clauses.emplace_back();
  clause.item = &item;
  clause.range = item.range();
  clause.base = item.base;
  clause.type = without(item.type, MapType::kernel_argument);
  clause.is_used = has(item.type, MapType::kernel_argument);
  clause.spelling = spellings[item.name];
  clause.variable = clause.place = place;
  if (clause.spelling.root == 0) return clause;
  if (clause.spelling.root >= sightings_.size()) sightings_.resize(spellings.size());
  Sighting& first = sightings_[clause.spelling.root];
  if (first.directive != number_) first = {number_, place};
  clause.variable = first.place;
  return clause;
}

void Directive::join(Clause& clause, const Clause& other) {
  clause.variable = other.variable;
  clause.spelling.holder = other.spelling.holder;
  clause.spelling.depth = other.spelling.depth;
}

void Directive::find_holder(Clause& clause) {
  const Clause* holder = recent([&](const Clause& other) {
    return &other != &clause && other.is_data() && other.range.bytes > pointer_bytes &&
           other.range.holds(clause.pointer_storage.begin);
  });
  if (holder == nullptr) return;
  clause.via = Via::member;
  join(clause, *holder);
}

void Directive::nest(Clause& clause) {
  const Clause* outer = recent([&](const Clause& other) {
    return &other != &clause && other.is_behind_member() && other.variable == clause.variable &&
           other.spelling.holder == clause.spelling.holder &&
           other.range.holds(clause.pointer_storage.begin);
  });
  if (outer == nullptr) return;
  clause.spelling.holder = ~outer->place;
  clause.spelling.depth = outer->spelling.depth + 1;
  clause.spelling.is_behind_pointer = true;
  clause.structure = {};
}

void Directive::group() {
  sort_by(clauses, [](const Clause& clause) {
    return std::tuple(clause.variable, clause.spelling.depth, clause.spelling.holder);
  });
}

void lower(Directive& directive, const Event& event, bool is_region, ItemWriter& out) {
  directive.start(event, is_region);
  if (directive.is_scenario) {
    read_scenario(directive);
  } else if (is_gcc(directive.from)) {
    read_gcc(directive);
  } else {
    read_llvm(directive);
    // Flang has but one form.
    if (directive.is_fortran && !is_gcc(directive.to) && !directive.is_openacc() &&
        (directive.from != Lowering::clang_22 || directive.to != Lowering::openmp)) {
      return out.add_some(event.items, [](std::size_t) { return true; });
    }
  }
  directive.group();
  if (!is_gcc(directive.to)) {
    write_llvm(directive, out);
  } else if (!is_region || event.kind == EventKind::enter) {
    write_gcc(directive, out);
  }
}

const Clause* whole_of(Clauses structure) {
  const auto is_part = [](const Clause& clause) {
    return clause.is_member || clause.is_behind_member();
  };
  const Clause* part = first_of(structure, is_part);
  if (part == nullptr) return nullptr;
  const Address inside = part->is_member ? part->range.begin : part->pointer_storage.begin;
  return first_of(structure, [&](const Clause& clause) {
    return !is_part(clause) && clause.is_data() && clause.range.holds(inside);
  });
}

Range covering(Range span, Range more) {
  if (span == Range{}) return more;
  const Address begin = std::min(span.begin, more.begin);
  return {begin, std::max(span.end(), more.end()) - begin};
}

}  // namespace tofrom::lowering
