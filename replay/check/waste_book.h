// Sums the operations that a program could do without, over all its processes, and makes one
// finding of those that have one cause.
#pragma once

#include <absl/container/inlined_vector.h>

#include "replay/by_ids.h"
#include "replay/check/call.h"
#include "replay/check/finding.h"

namespace tofrom::check {

class Draft;
class Inquiry;

/// Waste that is below both of these is only a note.
inline constexpr Transfers waste_floor{10, 64 << 10};

struct WasteKind : Kind {
  /// Of one line and variable, the lowest heads the finding.
  int rank = 0;
  /// Only the number of its copies counts, and all its lines make one finding.
  bool is_storm = false;
};

struct Waste {
  /// Returns a sentence about it. If it heads a finding, also adds notes and advice to that.
  using Wording = std::string(Inquiry&, const Waste&, Draft* head);

  const WasteKind* kind = nullptr;
  EffectKind operation{};
  Wording* word = nullptr;
  /// The first time.
  Stamp at;
  NameId name{};
  /// What made it needless then.
  Stamp cause;
  Transfers amount;
  /// It is unavoidable, or may be chance.
  bool is_only_note = false;
};

/// `12 copies, 1.5 MiB`
std::string amount_of(const Waste& waste);

class WasteBook {
 public:
  /// One line's dealings with one variable.
  struct Account {
    absl::InlinedVector<Waste, 1> wastes;
    /// By EffectKind, wasted or not.
    std::array<std::uint64_t, 4> operations{};

    void count(EffectKind operation) { ++operations[static_cast<std::size_t>(operation)]; }
    std::uint64_t total(EffectKind operation) const {
      return operations[static_cast<std::size_t>(operation)];
    }
    /// Adds to the waste of the same wording and operation, if there is one.
    void add(const Waste& waste) {
      for (Waste& known : wastes) {
        if (known.word != waste.word || known.operation != waste.operation) continue;
        known.amount.add(waste.amount);
        known.is_only_note &= waste.is_only_note;
        return;
      }
      wastes.push_back(waste);
    }
  };

  Account& account(SiteId site, NameId name) { return accounts_.at(site, name); }
  void add(const Waste& waste) { account(waste.at.site, waste.name).add(waste); }

  void report(Inquiry& inquiry) const;

 private:
  ByIds<Account, SiteId, NameId> accounts_;
};

}  // namespace tofrom::check
