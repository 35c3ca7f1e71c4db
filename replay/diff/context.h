// Which differences between two cells are real. That hangs on the rest of the program: on what was
// edited, on what threads share, and on whether one compiler made both sides' calls.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "replay/diff/pairing.h"

namespace tofrom::diff {

/// One variable over all lines.
struct Story {
  /// By side and direction.
  std::array<std::array<bool, 2>, 2> is_copied{};
  /// By direction, and whether a kernel came before: B copies it whole at a line where A does not.
  std::array<std::array<bool, 2>, 2> gains_copy{};
  bool is_contended = false;
  /// A directive for it was added, removed or changed.
  bool is_edited = false;
  /// One of its lines has changed places with another.
  bool is_moved = false;
  /// Its lines run more or less often, or ask for other sizes.
  bool is_scaled = false;
};

class Context {
 public:
  Context(const std::array<const Profile*, 2>& profiles, const std::vector<PairedLines>& lines,
          bool is_one_trace);

  /// The two sides' threads or tasks may have taken other turns.
  bool is_shuffled() const { return is_shuffled_; }
  const Story& story_of(const std::string& key) const;

  /// The call is made more or less often, or for other sizes.
  bool is_scaled(const PairedCalls& call) const;
  bool is_edited(const PairedCalls& call, const CellPair& pair) const;
  /// Whether what it does at a line may be down to the order of concurrent calls alone.
  bool is_racy(const PairedCalls& call, const PairedCells& cells) const;
  bool is_worth_asking(const Question& question, const PairedCalls& call,
                       const PairedCells& cells) const;
  /// Whether the call goes to other devices, by number and by order of first use alike.
  bool has_other_devices(const PairedCalls& call) const;
  /// Then what one variable costs hangs on the others of its line.
  bool shares_blocks(std::size_t side) const {
    return profiles_[side]->rules.rules.blocks == Blocks::per_construct;
  }
  /// The pair, with how closely it can be compared.
  CellPair prepared(const PairedCells& cells) const;

 private:
  void find_moved(const std::vector<PairedLines>& lines);
  bool asks_for_other_bytes(const PairedCalls& call, const PairedCells& cells) const;
  bool keeps_size(const std::string& key) const {
    return !has_other_size(key).value_or(has_other_sizes_);
  }
  void learn(const PairedCalls& call);
  /// Nothing unless both sides create an entry of that name.
  std::optional<bool> has_other_size(const std::string& key) const;

  const std::array<const Profile*, 2>& profiles_;
  bool is_one_trace_;
  bool same_lowering_;
  bool same_rules_;
  bool is_shuffled_;
  bool has_other_sizes_ = false;
  bool has_other_kernels_ = false;
  std::map<std::string, Story> stories_;
};

/// Whether the real runtimes differ in how often they depart from the model there.
bool has_departure(const PairedCalls& call);

/// For a copy that only one version of a program makes.
bool edit_only_costs(const CellPair& pair, const Story& story, const Divergence& divergence,
                     std::size_t direction);

}  // namespace tofrom::diff
