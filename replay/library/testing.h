// GoogleTest matchers for Effects. A namespace called `testing` would hide GoogleTest's own.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "replay/library/pattern.h"
#include "replay/library/session.h"

namespace tofrom {

inline std::ostream& operator<<(std::ostream& out, Range range) {
  return out << range.bytes << " bytes at 0x" << std::hex << number(range.begin) << std::dec;
}

inline std::ostream& operator<<(std::ostream& out, const Effect& effect) {
  return out << describe(effect);
}

}  // namespace tofrom

namespace tofrom::matchers {

using Patterns = std::vector<Pattern>;
using EffectsMatcher = ::testing::Matcher<const Effects&>;

/// For a field of a Pattern that comes before one that matters.
inline constexpr std::nullopt_t any = std::nullopt;

struct Demands {
  using is_gtest_matcher = void;

  bool MatchAndExplain(const Effects& effects, std::ostream* out) const {
    const std::optional<std::string> listing = difference(effects, demand, patterns);
    if (listing && out != nullptr) *out << "which differs (- missing, + unwanted):\n" << *listing;
    return !listing;
  }

  void DescribeTo(std::ostream* out) const {
    *out << words << " {";
    for (const Pattern& each : patterns)
      *out << (&each == patterns.data() ? "" : "; ") << describe(each);
    *out << '}';
  }

  void DescribeNegationTo(std::ostream* out) const { DescribeTo(&(*out << "not: ")); }

  const char* words;
  Demand demand;
  Patterns patterns;
};

/// Exactly these allocations, transfers and frees. Other kinds count only if a pattern names them.
inline EffectsMatcher Does(Patterns patterns) {
  return Demands{"does, in order,", Demand::exactly_in_order, std::move(patterns)};
}

inline EffectsMatcher DoesInAnyOrder(Patterns patterns) {
  return Demands{"does, in any order,", Demand::exactly_in_any_order, std::move(patterns)};
}

inline EffectsMatcher DoesNoWork() { return Does({}); }

/// These effects, among any others.
inline EffectsMatcher Includes(Patterns patterns) {
  return Demands{"includes, in order,", Demand::among_others_in_order, std::move(patterns)};
}

inline EffectsMatcher IncludesInAnyOrder(Patterns patterns) {
  return Demands{"includes, in any order,", Demand::among_others_in_any_order, std::move(patterns)};
}

inline EffectsMatcher Says(EffectKind kind, Reason reason) {
  return Includes({Pattern{kind, any, reason}});
}

inline EffectsMatcher Never(Pattern pattern) {
  return Demands{"never has", Demand::never, {pattern}};
}

/// Matches the effects between one sync point and the next, and fails the current test otherwise.
class Expectations : public Subscriber {
 public:
  /// What is left is due now.
  ~Expectations() override {
    check("the end", next_);
    for (const auto& [name, matchers] : named_)
      ADD_FAILURE() << "the sync point \"" << name << "\" never came";
  }

  /// Due at the next sync point.
  void expect(EffectsMatcher matcher) { next_.push_back(std::move(matcher)); }
  /// Due at the next one of this name.
  void expect_at(const std::string& name, EffectsMatcher matcher) {
    named_[name].push_back(std::move(matcher));
  }

  void on_call(std::uint64_t /*number*/, const Record& /*record*/,
               std::span<const Effect> effects) override {
    seen_.insert(seen_.end(), effects.begin(), effects.end());
  }

  void on_sync_point(const std::string& name) override {
    const std::string when = "the sync point \"" + name + '"';
    check(when, std::exchange(next_, {}));
    if (const auto named = named_.extract(name)) check(when, named.mapped());
    seen_.clear();
  }

 private:
  void check(const std::string& when, const std::vector<EffectsMatcher>& matchers) const {
    for (const EffectsMatcher& matcher : matchers) EXPECT_THAT(seen_, matcher) << "at " << when;
  }

  Effects seen_;
  std::vector<EffectsMatcher> next_;
  std::map<std::string, std::vector<EffectsMatcher>> named_;
};

}  // namespace tofrom::matchers
