// Turns the calls that one compiler made into those that another would have made for the same
// directives.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "engine/rules.h"
#include "traces/process.h"
#include "traces/record.h"

namespace tofrom {

class Symbols;
class TraceReader;

/// A place where the other compiler's calls could not be known, or where it has none.
struct Untranslated {
  SiteId site{};
  NameId name{};
  /// Says what was in the way and what was done instead. It lives as long as the program.
  std::string_view cause;
};

/// One serves a whole trace, process after process.
class Translator {
 public:
  /// `symbols` are the trace's, and must outlive the translator.
  explicit Translator(const Symbols& symbols);
  ~Translator();

  /// LLVM's calls do not tell `target data` from `enter data` until the region ends, and GCC's do.
  /// Call this before reading a trace that will go from LLVM to GCC: it reads the trace
  /// through, and rewinds. Without it, a region that only uploads is taken for `enter data`.
  void survey(TraceReader& trace);

  /// False if the records are right as they are; `translate` need not be called then. A scenario
  /// is translated whatever `from` is.
  bool begin_process(const Process& process, Lowering from, Lowering to);

  /// One record for each, with no truth, and valid until the next call. A call that the other
  /// compiler would not make becomes a `background` record.
  const Record& translate(const Record& record);

  /// Each place once, in order of appearance.
  std::span<const Untranslated> untranslated() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tofrom
