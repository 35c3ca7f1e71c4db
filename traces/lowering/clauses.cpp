#include "traces/lowering/clauses.h"

#include <algorithm>

#include "traces/names/designator.h"
#include "traces/words.h"

namespace tofrom::lowering {
namespace {

bool is_fortran_file(std::string_view file) {
  constexpr std::string_view endings[] = {"f", "for", "f77", "f90", "f95", "f03", "f08"};
  const std::size_t dot = file.rfind('.');
  return dot != std::string_view::npos && find_word(endings, file.substr(dot + 1));
}

}  // namespace

void Spellings::read_new_symbols() {
  while (readings_.size() < symbols_.size()) {
    const Symbol& symbol = symbols_.at(static_cast<std::uint32_t>(readings_.size()));
    readings_.push_back({spell(symbol.text), is_fortran_file(symbol.file)});
  }
}

std::uint32_t Spellings::number_of(std::string_view part) {
  return numbers_.try_emplace(std::string(part), size()).first->second;
}

Spelling Spellings::spell(std::string text) {
  using Kind = names::Step::Kind;
  std::erase(text, ' ');
  Spelling spelling{.is_label = text.find('#') != std::string::npos};
  if (text.empty() || spelling.is_label) return spelling;
  if (text.starts_with('*')) text = text.substr(1) + "[0]";
  const bool is_fortran = text.find('[') == std::string::npos && !text.starts_with('(') &&
                          text.find_first_of("%(") != std::string::npos;
  const std::optional<names::Designator> designator = names::parse_designator(text, is_fortran);
  std::string path(designator ? designator->spelling : std::string_view(text));
  spelling.root = spelling.holder = spelling.path = number_of(path);
  if (!designator) return spelling;
  spelling.is_this = path == "this";
  const std::vector<names::Step>& steps = designator->steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const names::Step& step = steps[i];
    const bool follows_element =
        i != 0 && steps[i - 1].kind == Kind::subscripts && !steps[i - 1].is_section;
    spelling.ends_in_subscripts = step.kind == Kind::subscripts;
    spelling.subscripts_element = spelling.ends_in_subscripts && follows_element;
    if (step.kind == Kind::member) {
      const bool is_arrow = step.text.starts_with('-');
      spelling.has_member = true;
      spelling.is_in_element |= follows_element;
      spelling.is_behind_pointer |= is_arrow && (i != 0 || !spelling.is_this);
      // An element of a member may lie behind a pointer too.
      if ((is_arrow && i != 0) || (follows_element && i > 1)) {
        spelling.holder = number_of(path);
        ++spelling.depth;
      }
      spelling.path = number_of(path.append(step.text));
    } else {
      spelling.starts_at_zero = step.words.empty() || step.words[0].empty() || step.words[0] == "0";
      spelling.has_stride |= !is_fortran && step.text.find("::") == std::string_view::npos &&
                             std::ranges::count(step.text, ':') == 2;
      path.append(step.text);
    }
  }
  return spelling;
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
    return &other != &clause && other.via == Via::member && other.variable == clause.variable &&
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
  const auto before = [](const Clause& a, const Clause& b) {
    return std::tie(a.variable, a.spelling.depth, a.spelling.holder, a.place) <
           std::tie(b.variable, b.spelling.depth, b.spelling.holder, b.place);
  };
  if (!std::is_sorted(clauses.begin(), clauses.end(), before)) {
    std::sort(clauses.begin(), clauses.end(), before);
  }
}

Clauses first_group(Clauses clauses, bool structure) {
  const Clause& first = clauses.front();
  std::size_t size = 1;
  while (size < clauses.size() && clauses[size].variable == first.variable &&
         (!structure || clauses[size].spelling.holder == first.spelling.holder)) {
    ++size;
  }
  return clauses.first(size);
}

const Clause* whole_of(Clauses structure) {
  const auto is_part = [](const Clause& clause) {
    return clause.is_member || clause.is_behind_member();
  };
  const auto part = std::ranges::find_if(structure, is_part);
  if (part == structure.end()) return nullptr;
  const Address inside = part->is_member ? part->range.begin : part->pointer_storage.begin;
  const auto whole = std::ranges::find_if(structure, [&](const Clause& clause) {
    return !is_part(clause) && clause.is_data() && clause.range.holds(inside);
  });
  return whole != structure.end() ? &*whole : nullptr;
}

Range covering(Range span, Range more) {
  if (span == Range{}) return more;
  const Address begin = std::min(span.begin, more.begin);
  return {begin, std::max(span.end(), more.end()) - begin};
}

}  // namespace tofrom::lowering
