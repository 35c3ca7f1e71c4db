// What a reduction must keep. Each kind of symptom is a class, made by one function here.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "replay/library_choice.h"
#include "traces/memory_trace.h"
#include "traces/symbols.h"

namespace tofrom::reduce {

struct Sighting {
  Symbol site;
  std::string variable;
  std::string message;
};

/// Narrows down which symptom the user means. What is unset matches all.
struct Wanted {
  std::uint32_t line = 0;
  std::string variable;

  bool matches(const Sighting& sighting) const;
};

class Symptom {
 public:
  virtual ~Symptom() = default;

  /// Looks for one that is `wanted`, and settles on it.
  virtual bool find_in(const MemoryTrace& calls, const Wanted& wanted) = 0;
  /// Whether these calls have that same one.
  virtual bool shows_in(const MemoryTrace& calls) = 0;
  /// For a trace that has none: `A and B agree`.
  virtual std::string agreement() const = 0;

  /// Whether it rests on the contents, and on how the process ended.
  virtual bool needs_evidence() const { return false; }

  /// As it last showed.
  Sighting sighting;
  /// What a real runtime did then, if that is the evidence.
  std::optional<MemoryTrace> recording;
};

/// The calls in the form that `library` takes, which is their own unless they are a scenario's or
/// the other family's.
MemoryTrace calls_for(const rerun::Library& library, const MemoryTrace& calls,
                      const Symbols& symbols);

// `symbols` must outlive the symptom.

/// The model, with the choice's rules, parts from a real runtime.
std::unique_ptr<Symptom> mismatch(const Symbols& symbols, const LibraryChoice& library);
/// `rules` and `against` are as RuleChoice takes them.
std::unique_ptr<Symptom> difference_of_rules(const Symbols& symbols, const std::string& rules,
                                             const std::string& against, bool same_calls);
/// One that `check` reports under `rules`: with this id, or with any if that is empty.
std::unique_ptr<Symptom> finding(const Symbols& symbols, const std::string& rules,
                                 const std::string& id);
std::unique_ptr<Symptom> difference_of_libraries(const Symbols& symbols,
                                                 const LibraryChoice& library,
                                                 const LibraryChoice& against);

}  // namespace tofrom::reduce
