// Writes steps as the statements of a C program.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "traces/rerun/c_text.h"
#include "traces/rerun/planner.h"
#include "traces/symbols.h"

namespace tofrom::rerun {

/// Fit for a comment or a string: no quote, backslash, trigraph or line break.
std::string inert(std::string_view text);
std::string c_number(std::uint64_t value);
/// `base + offset`, for an offset that may be negative.
std::string c_sum(std::string_view base, std::uint64_t offset);

struct CCall {
  PlannedStep planned;
  /// The one to ask afterwards what is present, or -1.
  std::int32_t device = -1;
  /// What a kernel's mappers push as it ends, if the trace says.
  std::optional<std::vector<ListItem>> leaving{};
};

class CCalls {
 public:
  CCalls(std::span<const CCall> calls, const Symbols& symbols, bool is_gcc);

  /// For each of the calls in turn.
  std::string statements_of(const CCall& call);

  // What the statements turned out to need: before the program's helpers, and after them.
  std::string declarations() const;
  const std::string& definitions() const { return definitions_; }

 private:
  std::string item_statements(const CCall& call, std::size_t index);
  std::string define_iterator(std::size_t index);
  std::string define_mapper(const CCall& call, std::size_t index);
  std::string fields_of(const ListItem& item);
  std::string type_of(std::uint64_t word);
  std::string result(std::uint32_t slot);
  std::string pointer(const Operand& given) const;

  const Symbols& symbols_;
  bool is_gcc_;
  /// The call at hand, numbered from 1.
  const Step* step_ = nullptr;
  std::size_t number_ = 0;

  std::string definitions_;
  std::set<c_text::NamedValue> used_names_;
  /// Whether each parameter is a pointer.
  std::map<EntryPoint, std::vector<bool>> prototypes_;
  std::size_t most_items_ = 1;
  std::uint32_t most_slots_ = 1;
};

}  // namespace tofrom::rerun
