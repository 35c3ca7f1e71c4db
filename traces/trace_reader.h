#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "traces/container/reader.h"
#include "traces/memory_trace.h"
#include "traces/stream.h"
#include "traces/symbols.h"
#include "traces/trace_files.h"

namespace tofrom {

/// Reads a trace in any of its forms: a recording's folder, a binary file, a raw log, text or a
/// scenario. Processes come by rank and in order of starting, parents before their forked children.
class TraceReader final : public Source {
 public:
  /// Without `with_times`, records' times may be 0.
  explicit TraceReader(const std::filesystem::path& path, bool with_times = false);
  explicit TraceReader(TraceFiles files, bool with_times = false);
  /// Both arguments must outlive the reader.
  TraceReader(const MemoryTrace& trace, const Symbols& symbols);

  std::optional<Process> next_process() override;
  const Record* next_record() override { return current_->next_record(); }
  /// The records that are ready to follow the last one, which `next_record` will then pass over.
  container::RecordCursor take_ready_records() {
    return binary_ != nullptr ? binary_->take_chunk() : container::RecordCursor();
  }
  Ending ending() const override { return current_->ending(); }
  bool was_cut() const override { return was_cut_; }
  std::uint64_t bytes_read() const override;

  /// Starts again at the first process. Symbols keep their numbers.
  void rewind();

  std::uint64_t total_bytes() const { return total_bytes_; }
  const Symbols& symbols() const { return given_symbols_ != nullptr ? *given_symbols_ : symbols_; }
  /// Whether the trace is in the text form.
  bool is_text() const { return is_text_; }

  /// In order. Those of a folder have their ranks.
  const TraceFiles& files() const { return files_; }
  /// Names those whose files are cut where no process says so, once the processes have run out.
  std::string note_on_empty_ranks() const;

  /// Whether some process may start from this `fork` record.
  bool may_have_child(Address fork) const {
    return fork != Address::null && (!files_.is_folder || forks_.contains(fork));
  }

 private:
  void open(const std::filesystem::path& path);
  void survey();

  bool with_times_ = true;
  bool is_text_ = false;
  bool was_cut_ = false;
  Symbols symbols_;
  const MemoryTrace* in_memory_ = nullptr;
  const Symbols* given_symbols_ = nullptr;
  TraceFiles files_;
  std::size_t next_file_ = 0;
  bool file_had_process_ = false;
  RankSet empty_ranks_;
  absl::flat_hash_set<Address> forks_;
  std::uint64_t total_bytes_ = 0;
  std::uint64_t bytes_of_earlier_files_ = 0;
  std::unique_ptr<Source> current_;
  /// `current_`, if it is of this kind.
  container::Reader* binary_ = nullptr;
};

}  // namespace tofrom
