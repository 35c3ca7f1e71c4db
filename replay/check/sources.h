// The program's source text, as far as it is safe and true to show it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "traces/names/source_text.h"
#include "traces/process.h"
#include "traces/source_language.h"
#include "traces/symbols.h"

namespace tofrom::check {

/// What a C declaration writes around a name.
struct Declarator {
  int stars = 0;
  bool is_array = false;
};

/// A trace may name any file. Only a source file that uses OpenMP or OpenACC is read, and only if
/// it has not been edited since the program ran.
class Sources {
 public:
  explicit Sources(const Process& process)
      : started_us_(process.started_us), program_(process.program) {}

  /// The site's line and its continuations, each with its number, as a compiler quotes them.
  std::string excerpt(const Symbol& site);

  /// How the directive at `site` writes `variable`, section included. That is empty if it does not
  /// list the variable, and nothing if the directive cannot be read.
  std::optional<std::string> spelling(const Symbol& site, EntryPoint entry,
                                      std::string_view variable);

  /// Nothing if `variable` is not at the place of its declaration.
  std::optional<Declarator> declarator(const Symbol& declared, std::string_view variable);

 private:
  const names::SourceFile* file_of(const Symbol& site);

  std::uint64_t started_us_;
  std::string program_;
  names::SourceFiles files_;
  std::map<std::string, const names::SourceFile*> known_;
};

}  // namespace tofrom::check
