// Reading and writing traces.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/effect.h"
#include "traces/stream.h"
#include "traces/symbol.h"

namespace tofrom {

class Symbols;
class TraceReader;

/// Reads a recording, a binary or text trace, or a scenario.
class InputTrace {
 public:
  explicit InputTrace(const std::filesystem::path& path);
  InputTrace(InputTrace&& other) noexcept;
  ~InputTrace();

  /// Passes over any records that are left of the process before.
  std::optional<Process> next_process();
  /// Null at the end of the process. Valid until the next call.
  const Record* next_record();
  /// How the process ended, once its records have run out.
  Ending ending() const { return ending_; }
  /// Whether the input stopped short, once the processes have run out.
  bool was_cut() const;

  /// The numbers are those in the records that have been read, and in their effects.
  const Symbol& operator[](NameId name) const;
  const Symbol& operator[](SiteId site) const;
  /// As `tofrom replay --events` prints it.
  std::string describe(const Effect& effect) const;

 private:
  friend class Session;

  std::unique_ptr<TraceReader> reader_;
  bool is_in_process_ = false;
  Ending ending_;
};

/// Takes processes one after another, each with its records in order.
class OutputTrace {
 public:
  NameId name(const Symbol& variable);
  SiteId site(const Symbol& place);

  /// Ends any process that is still open, as one that exited.
  void begin_process(const Process& process);
  /// Its names and sites come from `name` and `site`. With no process open, it begins a plain one.
  void write(const Record& record);
  /// The same for a call that has no times or truth.
  void write(const Event& event);
  /// The same for a record whose names and sites are those of `source`.
  void write(Record record, const InputTrace& source);
  void end_process(const Ending& ending = {});

 private:
  friend void write_trace(const std::filesystem::path& path, TraceFormat format,
                          const std::function<void(OutputTrace&)>& fill);
  OutputTrace(Sink& sink, Symbols& symbols) : sink_(sink), symbols_(symbols) {}

  Sink& sink_;
  Symbols& symbols_;
  bool is_in_process_ = false;
};

/// Has `fill` write a trace, which replaces `path` only if `fill` returns.
void write_trace(const std::filesystem::path& path, TraceFormat format,
                 const std::function<void(OutputTrace&)>& fill);

/// For an effect whose variable has no name to show.
std::string describe(const Effect& effect);

}  // namespace tofrom
