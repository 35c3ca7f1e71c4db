#pragma once

#include <cstdint>
#include <cstdio>

#include "replay/replay.h"

namespace tofrom {

/// Prints each call in a range of event numbers, with what the model did about it and why.
class EventListing final : public Listener {
 public:
  EventListing(std::FILE* out, const Symbols& symbols, std::uint64_t first, std::uint64_t last)
      : out_(out), symbols_(symbols), first_(first), last_(last) {}

  void on_process(const Process& process) override;
  void on_call(std::uint64_t number, const Record& record) override;
  void on_effects(std::span<const Effect> effects) override;

 private:
  std::FILE* out_;
  const Symbols& symbols_;
  std::uint64_t first_;
  std::uint64_t last_;
  Process process_;
  bool in_range_ = false;
  /// Printed before the process's first call in range.
  std::string heading_;
};

}  // namespace tofrom
