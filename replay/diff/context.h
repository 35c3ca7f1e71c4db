// Which differences between two cells are real. That hangs on the rest of the program: on what was
// edited, on what threads share, and on whether one compiler made both sides' calls.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "replay/diff/aspects.h"

namespace tofrom::diff {

/// One variable over all lines.
struct Story {
  /// By side and direction.
  std::array<std::array<bool, 2>, 2> is_copied{};
  /// By direction: B copies it whole at a line where A does not. As for `Cell::launches`.
  std::array<std::optional<std::uint32_t>, 2> gained_copy{};
  bool is_contended = false;
  /// It reaches an entry that another name created.
  bool is_alias = false;
  /// A directive for it was added, removed, moved or changed.
  bool is_edited = false;
  /// Its lines run more or less often, or ask for other sizes.
  bool is_scaled = false;
};

/// A difference between two versions of a program that no one call shows.
struct Remark {
  Aspect aspect;
  Severity severity;
  /// A predicate for the variable or call.
  std::string phrase;
};

class Context {
 public:
  Context(const Profiles& profiles, const std::vector<PairedLines>& lines, const Terms& terms);

  const Story& story_of(const std::string& key) const;

  /// The call is made more or less often, or for other sizes.
  bool is_scaled(const PairedCalls& call) const;
  bool is_edited(const PairedCalls& call, const CellPair& pair) const;
  /// Whether what it does at a line may be down to the order of concurrent calls alone.
  bool is_racy(const PairedCalls& call, const PairedCells& cells) const;
  bool is_worth_asking(const Question& question, const PairedCalls& call,
                       const PairedCells& cells) const;
  /// Then what one variable costs hangs on the others of its line.
  bool shares_blocks(std::size_t side) const {
    return profiles_[side]->rules.rules.blocks == Blocks::per_construct;
  }
  /// The pair, with how closely it can be compared.
  CellPair prepared(const PairedCells& cells) const;

  // edits.cpp
  /// Of a copy that only one version of a program makes.
  Severity severity_of_copy(const PairedCells& cells, std::size_t copier,
                            std::size_t direction) const;
  /// `cells` must be `prepared`.
  std::optional<Remark> remark_on(const PairedCalls& call, const PairedCells& cells) const;
  std::optional<Remark> remark_on(const PairedCalls& call) const;

  bool is_one_toolchain() const { return !terms_.is_one_trace && same_lowering_; }
  bool keeps_size(const std::string& key) const { return std::is_eq(growth_of(key)); }

 private:
  bool is_harmless(const CellPair& pair, std::size_t copier, std::size_t direction) const;
  bool creates_anew(const PairedCalls& call, const PairedCells& cells) const;
  std::optional<Remark> remark_on_copies(const PairedCalls& call, const PairedCells& cells) const;
  std::optional<Remark> remark_on_reach(const PairedCalls& call, const PairedCells& cells) const;
  /// Whether the call goes to other devices, by number and by order of first use alike.
  bool has_other_devices(const PairedCalls& call) const;
  void find_moved(const std::vector<PairedLines>& lines);
  bool asks_for_other_bytes(const PairedCalls& call, const PairedCells& cells) const;
  void learn(const PairedCalls& call);
  /// How B's largest entry of that name compares with A's; or if they have none, how others do.
  std::strong_ordering growth_of(const std::string& key) const;

  const Profiles& profiles_;
  const Terms& terms_;
  bool same_lowering_;
  bool same_rules_;
  /// The least of all variables whose size differs.
  std::strong_ordering growth_ = std::strong_ordering::equal;
  /// Some name creates more or fewer entries; or only A has it.
  bool has_other_entries_ = false;
  bool has_renames_ = false;
  bool has_async_ = false;
  bool has_kernels_ = false;
  /// Some kernel runs more or less often; or that, or it lists other variables.
  bool has_other_launches_ = false;
  bool has_other_kernels_ = false;
  std::map<std::string, Story> stories_;
  /// Those that have changed places.
  std::set<const PairedCalls*> moved_;
};

}  // namespace tofrom::diff
