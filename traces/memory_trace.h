#pragma once

#include <vector>

#include "traces/stream.h"

namespace tofrom {

/// One process of a trace, held whole. Its names and sites are numbers in some Symbols.
struct MemoryTrace {
  Process process;
  std::vector<Record> records;
  Ending ending;

  void write_to(Sink& sink) const {
    sink.begin_process(process);
    for (const Record& record : records) sink.write(record);
    sink.end_process(ending);
  }
};

class MemorySource final : public Source {
 public:
  explicit MemorySource(const MemoryTrace& trace) : trace_(trace) {}

  std::optional<Process> next_process() override {
    return std::exchange(started_, true) ? std::nullopt : std::optional(trace_.process);
  }
  const Record* next_record() override {
    return next_ < trace_.records.size() ? &trace_.records[next_++] : nullptr;
  }
  Ending ending() const override { return trace_.ending; }
  bool was_cut() const override { return false; }
  std::uint64_t bytes_read() const override { return 0; }

 private:
  const MemoryTrace& trace_;
  bool started_ = false;
  std::size_t next_ = 0;
};

}  // namespace tofrom
