#pragma once

#include <vector>

#include "replay/replay.h"

namespace tofrom::diff {

/// Shows a listener only what a log with these gaps would show of a run. Both sides of a diff go
/// through it if either is an import, so that what a log leaves out is no difference.
class LogView final : public Listener {
 public:
  LogView(Listener& listener, Gap gaps);

  void on_process(const Process& process) override;
  void on_original(const Record& record) override { original_ = &record; }
  void on_call(std::uint64_t number, const Record& record) override;
  void on_mismatches(std::uint64_t count) override { listener_.on_mismatches(count); }
  void on_effects(std::span<const Effect> effects) override;
  void after_call(std::uint64_t number, const Engine& engine) override;
  void after_process(const Engine& engine) override { listener_.after_process(engine); }

 private:
  bool is_an_items(const Effect& effect) const;
  bool is_shown(const Effect& effect) const;
  /// A log gives the copies of an update no names from a mapper.
  NameId listed_name_of(const Effect& effect) const;
  void list_items();

  Listener& listener_;
  Gap gaps_;
  /// Otherwise everything is filed under the run as a whole.
  bool goes_by_line_;
  bool is_imported_ = false;
  SiteId kernel_site_{};

  const Record* original_ = nullptr;
  const Record* record_ = nullptr;
  bool is_on_host_ = false;
  Record shown_;
  std::vector<Effect> effects_;
};

}  // namespace tofrom::diff
