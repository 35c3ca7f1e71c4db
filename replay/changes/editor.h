#pragma once

#include <optional>
#include <vector>

#include "replay/changes/hoist.h"

namespace tofrom {

/// Turns the effects of one process into those that it would have after some changes.
class Editor {
 public:
  static constexpr Change own_changes = directive_changes | Change::unified;

  /// The references must outlive it. With `shares_memory`, unified memory needs no migration.
  Editor(Change changes, const Plan& plan, std::size_t process, bool shares_memory, Limit& limit,
         Notebook& notebook);

  /// Valid until the next call.
  std::span<const Effect> edit(const WholeCall& call);
  std::uint64_t spared_items() const { return call_.spared_items; }

 private:
  /// Under unified memory nothing is mapped, so none of what those would spare is there.
  bool applies(Change change) const { return has(changes_, change | Change::unified); }
  Change credited(Change change) const {
    return has(changes_, Change::unified) ? Change::unified : change;
  }

  void drop_descriptors();
  void join_members();
  void trim();
  void unify();

  Change changes_;
  const Plan& plan_;
  bool shares_memory_;
  EditedCall call_;
  std::optional<Hoist> hoist_;
  std::vector<Range> descriptors_;
  /// Migrations that the next kernel will undo.
  std::vector<Effect> on_host_;
};

}  // namespace tofrom
