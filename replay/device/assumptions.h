#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "replay/device/device_replay.h"

namespace tofrom {

/// Pairs each deferred copy with the directive by which it was complete.
class Assumptions {
 public:
  /// The current call leaves a copy unfinished.
  void defer(NameId name, bool is_upload) { current_.emplace_back(name, is_upload); }

  /// The program calls again, at `site`.
  void begin_call(SiteId site) {
    for (const auto& [name, is_upload] : current_) ++open_[{site_, name, is_upload}];
    current_.clear();
    site_ = site;
  }

  /// All is complete before the current call returns.
  void complete() {
    for (const auto& [copy, count] : open_)
      closed_[std::tuple_cat(copy, std::tuple(site_))] += count;
    open_.clear();
    current_.clear();
  }

  std::vector<Assumption> all() const {
    std::vector<Assumption> list;
    for (const auto& [key, copies] : closed_) {
      const auto& [from, name, is_upload, until] = key;
      list.push_back({from, until, name, is_upload, copies});
    }
    std::stable_sort(list.begin(), list.end(),
                     [](const Assumption& a, const Assumption& b) { return a.copies > b.copies; });
    return list;
  }

 private:
  SiteId site_{};
  std::vector<std::pair<NameId, bool>> current_;
  absl::flat_hash_map<std::tuple<SiteId, NameId, bool>, std::uint64_t> open_;
  absl::btree_map<std::tuple<SiteId, NameId, bool, SiteId>, std::uint64_t> closed_;
};

}  // namespace tofrom
