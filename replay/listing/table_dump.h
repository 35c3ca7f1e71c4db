#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "replay/replay.h"

namespace tofrom {

/// Keeps the mapping tables as they were after one event, or at the end of the last process.
class TableDump final : public Listener {
 public:
  explicit TableDump(std::optional<std::uint64_t> event) : event_(event) {}

  void after_call(std::uint64_t number, const Engine& engine) override {
    if (number == event_) take(engine);
  }
  void after_process(const Engine& engine) override {
    if (!event_) take(engine);
  }

  const std::vector<Mapping>& mappings() const { return mappings_; }
  std::string text(const Symbols& symbols) const;

 private:
  void take(const Engine& engine);

  std::optional<std::uint64_t> event_;
  std::vector<Mapping> mappings_;
};

}  // namespace tofrom
