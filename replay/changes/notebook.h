#pragma once

#include <vector>

#include "devices/totals.h"
#include "replay/by_ids.h"
#include "replay/changes/changes.h"
#include "replay/ranks/tally.h"

namespace tofrom {

enum class Access : std::uint8_t { none = 0, read = 1, write = 2 };
template <>
inline constexpr bool is_flags<Access> = true;

/// A change is right only if the host does not touch a variable so between two directives, which no
/// trace shows.
struct Assumption {
  SharedSymbol from;
  SharedSymbol until;
  std::string variable;
  Access forbids{};
  /// Those that rest on it.
  std::uint64_t copies = 0;

  void add(const Assumption& alike) {
    forbids |= alike.forbids;
    copies += alike.copies;
  }
};

/// A line to change.
struct Edit {
  Change change{};
  SharedSymbol site;
  std::string variable;
  /// The allocations and copies there that the change spares, or makes cheaper.
  Totals affected;
  /// Those of a job that it is right for, with the bytes that it affects in each.
  ranks::Tally ranks{};

  void add(const Edit& alike) {
    affected.add(alike.affected);
    ranks.merge(alike.ranks);
  }

  std::uint64_t weight() const {
    return affected.moved_bytes() +
           Totals::bytes_per_operation *
               (affected.allocated.count + affected.to_device.count + affected.from_device.count);
  }
};

/// Collects what the changes to one trace do, and what they assume.
class Notebook {
 public:
  void edit(Change change, SiteId site, const Effect& spared) {
    Totals& sum = edits_.at(change, site, spared.name);
    sum.add(spared);
    if (spared.kind == EffectKind::merge) sum.to_device.add(Totals::amount_of(spared));
  }
  void assume(SiteId from, SiteId until, NameId name, Access forbids, std::uint64_t copies = 1) {
    assumed_.at(from, until, name, forbids) += copies;
  }

  // For copies that end later than their directives.
  /// The program calls again, at `site`.
  void begin_call(SiteId site);
  SiteId site() const { return site_; }
  /// The current call leaves a copy unfinished.
  void defer(NameId name, Access forbids) { deferred_.emplace_back(name, forbids); }
  /// All is complete before the current call returns.
  void complete();

  /// Both give the weightiest first.
  std::vector<Edit> edits(const Symbols& symbols) const;
  std::vector<Assumption> assumptions(const Symbols& symbols) const;

 private:
  ByIds<Totals, Change, SiteId, NameId> edits_;
  ByIds<std::uint64_t, SiteId, SiteId, NameId, Access> assumed_;
  SiteId site_{};
  std::vector<std::pair<NameId, Access>> deferred_;
  ByIds<std::uint64_t, SiteId, NameId, Access> unfinished_;
};

}  // namespace tofrom
