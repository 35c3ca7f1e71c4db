// What the user asks `explain` about.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "replay/rule_choice.h"
#include "traces/error.h"
#include "traces/trace_reader.h"

namespace tofrom::explain {

/// A variable, or else a line.
struct Subject {
  /// From `VARIABLE`, `FILE:LINE` or `:LINE`.
  static Subject parse(std::string_view text);

  std::string variable;
  /// The end of a path; empty for any.
  std::string file;
  std::uint32_t line = 0;
};

class NoSuchSubject : public Error {
 public:
  using Error::Error;
};

/// For a site if the subject is a line, and else for a name.
bool is_subject(const Subject& subject, const Symbol& symbol);

/// Reads the trace again, to say what it has instead.
NoSuchSubject no_such_subject(TraceReader& trace, const RuleChoice& rules, const Subject& subject);

}  // namespace tofrom::explain
