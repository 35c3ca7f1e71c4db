// Every form of a trace is read and written through these two interfaces.
#pragma once

#include <cstdint>
#include <optional>

#include "traces/process.h"
#include "traces/record.h"

namespace tofrom {

enum class TraceFormat : unsigned char { text, binary };

/// Yields processes one after another, each with its records in order.
class Source {
 public:
  virtual ~Source() = default;

  /// Call it first, and again whenever a process's records have run out.
  virtual std::optional<Process> next_process() = 0;
  /// Null at the end of the process. Valid until the next call.
  virtual const Record* next_record() = 0;
  /// Valid once the process's records have run out.
  virtual Ending ending() const = 0;
  /// Whether the input stopped short of its end. Valid once the processes have run out.
  virtual bool was_cut() const = 0;
  virtual std::uint64_t bytes_read() const = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  virtual void begin_process(const Process& process) = 0;
  virtual void write(const Record& record) = 0;
  virtual void end_process(const Ending& ending) = 0;
  /// Without this, or with `cut`, the output reads as cut short.
  virtual void finish(bool cut) = 0;
};

}  // namespace tofrom
