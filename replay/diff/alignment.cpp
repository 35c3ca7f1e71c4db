// Which of A's lines is which of B's.
#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "replay/diff/pairing.h"
#include "replay/diff/variable_name.h"

namespace tofrom::diff {
namespace {

/// What a line is known by.
struct Marks {
  const PlacedLine* line = nullptr;
  /// A bit for each kind of call.
  std::uint32_t kinds = 0;
  /// In order.
  std::vector<std::string_view> variables;
  MapType asked{};
  std::uint64_t visits = 0;
  bool is_paired = false;

  auto signature() const { return std::tie(kinds, variables); }
};

using MarksList = std::vector<Marks*>;

Marks marks_of(const PlacedLine& line) {
  Marks marks;
  marks.line = &line;
  std::set<std::string_view> variables;
  for (const auto& [step, call] : line.second.calls) {
    marks.kinds |= 1U << static_cast<unsigned>(step.kind);
    marks.visits += call.visits;
    for (const auto& [key, cell] : call.cells) {
      if (cell.is_listed && !is_anonymous(key)) variables.insert(key);
      marks.asked |= cell.asked;
    }
  }
  marks.variables.assign(variables.begin(), variables.end());
  return marks;
}

/// 0 if they cannot be one line. With `needs_variable`, so if they name different variables only.
float likeness(const Marks& a, const Marks& b, bool needs_variable) {
  // A routine whose first call was fatal has none.
  if ((a.kinds & b.kinds) == 0 && a.kinds != 0 && b.kinds != 0) return 0;
  const auto shared = static_cast<float>(
      std::count_if(a.variables.begin(), a.variables.end(), [&](std::string_view name) {
        return std::binary_search(b.variables.begin(), b.variables.end(), name);
      }));
  const float all = static_cast<float>(a.variables.size() + b.variables.size()) - shared;
  if (needs_variable && shared == 0 && !a.variables.empty() && !b.variables.empty()) return 0;
  const auto& [place_a, line_a] = *a.line;
  const auto& [place_b, line_b] = *b.line;
  const auto bonus = [](bool same, float weight) { return same ? weight : 0; };
  return 1 + 4 * (all == 0 ? 0.5F : shared / all) + bonus(a.kinds == b.kinds, 1) +
         bonus(a.asked == b.asked, 1) + bonus(line_a.site.text == line_b.site.text, 0.5F) +
         bonus(a.visits == b.visits, 0.25F) + bonus(place_a.line == place_b.line, 0.125F);
}

class Aligner {
 public:
  Aligner(const Profile& a, const Profile& b) {
    for (std::size_t side = 0; side < 2; ++side) {
      const Profile& profile = side == 0 ? a : b;
      marks_[side].reserve(profile.lines.size());
      for (const PlacedLine& line : profile.lines) marks_[side].push_back(marks_of(line));
      for (Marks& marks : marks_[side]) files_[side][marks.line->first.file].push_back(&marks);
    }
  }

  std::vector<LinePair> all() && {
    // The first line stands for the runtime's start-up.
    pair(marks_[0].front(), marks_[1].front());
    pair_files();
    align(by_first_use(0), by_first_use(1));
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Marks& marks : marks_[side]) {
        if (!marks.is_paired) pairs_.emplace_back(LinePair{})[side] = marks.line;
      }
    }
    return std::move(pairs_);
  }

 private:
  void pair(Marks& a, Marks& b) {
    a.is_paired = b.is_paired = true;
    pairs_.push_back({a.line, b.line});
  }

  /// Of files with one name, those whose paths end most alike go together.
  void pair_files() {
    std::multimap<std::string, std::string_view> by_name;
    for (const auto& [file, lines] : files_[1])
      by_name.emplace(std::filesystem::path(file).filename(), file);
    std::vector<std::tuple<std::ptrdiff_t, std::string_view, std::string_view>> candidates;
    for (const auto& [file, lines] : files_[0]) {
      const auto [first, last] = by_name.equal_range(std::filesystem::path(file).filename());
      for (auto other = first; other != last; ++other) {
        const std::string_view path = other->second;
        const auto end = std::mismatch(file.rbegin(), file.rend(), path.rbegin(), path.rend());
        candidates.emplace_back(file.rbegin() - end.first, file, path);
      }
    }
    std::sort(candidates.begin(), candidates.end());
    std::array<std::set<std::string_view>, 2> taken;
    for (const auto& [order, a, b] : candidates) {
      if (taken[0].contains(a) || taken[1].contains(b)) continue;
      taken[0].insert(a);
      taken[1].insert(b);
      align(files_[0][a], files_[1][b]);
    }
  }

  /// What is left, file by file as the program first came to them.
  MarksList by_first_use(std::size_t side) {
    std::multimap<std::uint64_t, const MarksList*> files;
    for (const auto& [file, lines] : files_[side]) {
      std::uint64_t first = UINT64_MAX;
      for (const Marks* marks : lines) first = std::min(first, marks->line->second.first_event);
      files.emplace(first, &lines);
    }
    MarksList left;
    for (const auto& [first, lines] : files) left.insert(left.end(), lines->begin(), lines->end());
    return left;
  }

  void align(MarksList a, MarksList b) {
    const auto drop_paired = [&] {
      for (MarksList* list : {&a, &b})
        std::erase_if(*list, [](const Marks* marks) { return marks->is_paired; });
    };
    drop_paired();
    pair_in_order(a, b, true);
    drop_paired();
    pair_moved(a, b);
    drop_paired();
    pair_in_order(a, b, false);
  }

  /// The most alike of all common subsequences. Of very many lines, only the equal ends.
  void pair_in_order(std::span<Marks*> a, std::span<Marks*> b, bool needs_variable) {
    constexpr std::size_t most_cells = std::size_t{1} << 20;
    const auto is_large = [&] { return a.size() * b.size() > most_cells; };
    while (is_large() && a.front()->signature() == b.front()->signature()) {
      pair(*a.front(), *b.front());
      a = a.subspan(1);
      b = b.subspan(1);
    }
    while (is_large() && a.back()->signature() == b.back()->signature()) {
      pair(*a.back(), *b.back());
      a = a.first(a.size() - 1);
      b = b.first(b.size() - 1);
    }
    if (is_large()) return;
    const std::size_t width = b.size() + 1;
    std::vector<float> best((a.size() + 1) * width);
    const auto at = [&](std::size_t i, std::size_t j) -> float& { return best[i * width + j]; };
    for (std::size_t i = a.size(); i-- != 0;) {
      for (std::size_t j = b.size(); j-- != 0;) {
        const float paired = likeness(*a[i], *b[j], needs_variable) + at(i + 1, j + 1);
        at(i, j) = std::max({paired, at(i + 1, j), at(i, j + 1)});
      }
    }
    for (std::size_t i = 0, j = 0; i < a.size() && j < b.size();) {
      const float alike = likeness(*a[i], *b[j], needs_variable);
      if (alike != 0 && alike + at(i + 1, j + 1) >= at(i, j)) {
        pair(*a[i++], *b[j++]);
      } else {
        ++(at(i + 1, j) >= at(i, j + 1) ? i : j);
      }
    }
  }

  void pair_moved(const MarksList& a, const MarksList& b) {
    const auto by_signature = [](const Marks* x, const Marks* y) {
      return x->signature() < y->signature();
    };
    std::multiset<Marks*, decltype(by_signature)> waiting(b.begin(), b.end(), by_signature);
    for (Marks* marks : a) {
      const auto found = waiting.lower_bound(marks);
      if (found != waiting.end() && (*found)->signature() == marks->signature())
        pair(*marks, *waiting.extract(found).value());
    }
  }

  std::array<std::vector<Marks>, 2> marks_;
  std::array<std::map<std::string_view, MarksList>, 2> files_;
  std::vector<LinePair> pairs_;
};

}  // namespace

std::vector<LinePair> align_by_place(const Profile& a, const Profile& b) {
  std::vector<LinePair> pairs;
  auto next_a = a.lines.begin();
  auto next_b = b.lines.begin();
  while (next_a != a.lines.end() || next_b != b.lines.end()) {
    const bool takes_a =
        next_a != a.lines.end() && (next_b == b.lines.end() || next_a->first <= next_b->first);
    const bool takes_b =
        next_b != b.lines.end() && (next_a == a.lines.end() || next_b->first <= next_a->first);
    pairs.push_back({takes_a ? &*next_a++ : nullptr, takes_b ? &*next_b++ : nullptr});
  }
  return pairs;
}

std::vector<LinePair> align_by_content(const Profile& a, const Profile& b) {
  const auto same_place = [](const PlacedLine& x, const PlacedLine& y) {
    return x.first == y.first && marks_of(x).signature() == marks_of(y).signature();
  };
  if (std::equal(a.lines.begin(), a.lines.end(), b.lines.begin(), b.lines.end(), same_place))
    return align_by_place(a, b);
  return Aligner(a, b).all();
}

}  // namespace tofrom::diff
