// Whole traces as values, and the files that they pass through.
#pragma once

#include <fcntl.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "traces/error.h"
#include "traces/trace_reader.h"

namespace tofrom::unit {

class ScratchFile {
 public:
  explicit ScratchFile(std::string_view contents = {}) {
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0) throw system_failure("create", path_);
    ::close(descriptor);
    open().write(contents);
  }
  ScratchFile(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }
  File open() const { return {path_, O_RDWR}; }

  std::string contents() const {
    const File file = open();
    std::string bytes(file.size(), '\0');
    file.read_at(0, bytes);
    return bytes;
  }

 private:
  std::string path_ = (std::filesystem::temp_directory_path() / "tofrom-unit-XXXXXX").string();
};

struct ProcessTrace {
  Process process{};
  std::vector<Record> records{};
  Ending ending{};

  bool operator==(const ProcessTrace&) const = default;
};

struct Trace {
  std::vector<ProcessTrace> processes{};
  bool cut = false;

  bool operator==(const Trace&) const = default;
};

/// Writes and reads traces whose names and sites are all numbers in `symbols`, so that they
/// compare.
struct TraceFiles {
  template <class Writer>
  std::string written(const Trace& trace) const {
    const ScratchFile file;
    Writer writer(file.open(), symbols);
    for (const auto& [process, records, ending] : trace.processes) {
      writer.begin_process(process);
      for (const Record& record : records) writer.write(record);
      writer.end_process(ending);
    }
    writer.finish(trace.cut);
    return file.contents();
  }

  Trace read(std::string_view bytes) { return read_path(ScratchFile(bytes).path()); }

  Trace read_path(const std::string& path) {
    TraceReader reader(path, true);
    Trace trace;
    while (const std::optional<Process> process = reader.next_process()) {
      ProcessTrace& part = trace.processes.emplace_back(ProcessTrace{*process});
      while (const Record* record = reader.next_record()) {
        Record& own = part.records.emplace_back(*record);
        own.event.site = SiteId{symbols.intern(reader.symbols()[own.event.site])};
        renumber(own.event.items, reader.symbols());
        for (Observation& seen : own.evidence)
          seen.site = SiteId{symbols.intern(reader.symbols()[seen.site])};
      }
      part.ending = reader.ending();
    }
    trace.cut = reader.was_cut();
    return trace;
  }

  void renumber(std::vector<Item>& items, const Symbols& theirs) {
    for (Item& item : items) {
      item.name = NameId{symbols.intern(theirs[item.name])};
      renumber(item.components, theirs);
    }
  }

  Symbols symbols;
};

/// The message of the Error that `action` throws.
template <class Action>
std::string error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace tofrom::unit
