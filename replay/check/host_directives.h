// Directives that a process ran on the host. They map nothing, so they can show no fault.
#pragma once

#include "replay/check/ledger.h"
#include "replay/wording.h"
#include "traces/words.h"

namespace tofrom::check {

class HostDirectives {
 public:
  void add_call(const Event& event) {
    counts_call_ = event.kind <= EventKind::kernel && has(event.phases, Phase::map);
    all_ += counts_call_ ? 1 : 0;
  }

  [[gnu::cold]] void add_skip(const Effect& skip, SiteId site) {
    const bool is_missing = skip.reason == Reason::no_such_device;
    if (!is_missing && skip.reason != Reason::device_is_host && skip.reason != Reason::no_devices)
      return;
    if (!std::exchange(counts_call_, false)) return;
    if (on_host_++ == 0 || (is_missing && !lacks_device_)) first_ = site;
    lacks_device_ |= is_missing;
  }

  /// A program may well keep some of its directives on the host, as by `if`.
  bool missed_device() const { return lacks_device_ || (on_host_ != 0 && on_host_ == all_); }

  /// Empty if there were none.
  std::string note(const Process& process, const Symbols& symbols) const {
    if (on_host_ == 0) return {};
    const std::string some = fmt::format("{} of {} directives", grouped(on_host_), grouped(all_));
    return fmt::format("{} ran on the host, where nothing is mapped or checked, as at {}{}",
                       on_host_ == all_ ? "every directive" : some, place_of(symbols[first_]),
                       missed_device() ? "; " + cure(process) : "");
  }

 private:
  std::string cure(const Process& process) const {
    const auto setting = [&](const char* name) {
      const auto found = process.environment.find(name);
      return found != process.environment.end() ? found->second : "";
    };
    if (same_word(setting("OMP_TARGET_OFFLOAD"), "disabled"))
      return "unset OMP_TARGET_OFFLOAD, which is 'disabled'";
    if (same_word(setting("ACC_DEVICE_TYPE"), "host") && !lacks_device_)
      return "unset ACC_DEVICE_TYPE, which is 'host'";
    const std::string chosen = setting("OMP_DEFAULT_DEVICE");
    std::string text = chosen.empty() || chosen == "0"
                           ? "the program chose the host, or a device that is not there"
                           : "there may be no device for OMP_DEFAULT_DEVICE=" + chosen;
    if (process.runtime.starts_with("gcc"))
      return text + ". For a device past the first, set TOFROM_CPU_DEVICES to their number";
    return text + ". Choose one below omp_get_num_devices()";
  }

  std::uint64_t all_ = 0;
  std::uint64_t on_host_ = 0;
  SiteId first_{};
  bool lacks_device_ = false;
  bool counts_call_ = false;
};

}  // namespace tofrom::check
