#pragma once

#include <deque>
#include <filesystem>
#include <optional>

#include "traces/container/reader.h"
#include "traces/raw/assembler.h"
#include "traces/raw/log_file.h"
#include "traces/stream.h"

namespace tofrom::raw {

/// A process whose log no parent has finished: first what the parent did compress, if anything,
/// then the rest of the log.
class LogSource final : public Source {
 public:
  LogSource(const std::filesystem::path& log, Symbols& symbols, bool with_times);

  std::optional<Process> next_process() override;
  const Record* next_record() override;
  Ending ending() const override { return ending_; }
  bool was_cut() const override { return !assembler_ || ending_.how == Ending::How::cut; }
  std::uint64_t bytes_read() const override;

 private:
  void assemble_more();

  LogFile log_;
  std::optional<container::Reader> compressed_;
  /// Null if the log has no header.
  std::unique_ptr<Assembler> assembler_;
  std::deque<Record> ready_;
  Record current_;
  bool began_ = false;
  bool ended_ = false;
  Ending ending_;
};

/// Where the parent writes the finished form of `log`.
std::filesystem::path trace_path_of(const std::filesystem::path& log);

inline constexpr const char* trace_suffix = ".trace";

}  // namespace tofrom::raw
