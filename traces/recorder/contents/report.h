// Puts evidence in the log.
#pragma once

#include <span>

#include "traces/recorder/call.h"
#include "traces/recorder/contents/extent.h"
#include "traces/recorder/definitions.h"

namespace tofrom::recorder::contents {

inline raw::Evidence evidence(EvidenceKind kind, Moment when, int device, Extent host,
                              uint64_t count = 0, uint64_t value = 0) {
  return {kind, when, device, host.begin, host.bytes(), count, value};
}

/// `code` is return addresses from the innermost on. It takes the loader's lock to define them.
inline void log_evidence(raw::Kind kind, const raw::Evidence& seen,
                         std::span<const uint64_t> code) {
  if (!is_recording()) return;
  for (const uint64_t address : code) define_caller(bytes_at(address));
  Appender().add(
      kind, seen,
      {code.empty() ? "" : reinterpret_cast<const char*>(code.data()), code.size_bytes()});
}

/// As a part of the call that the runtime is working on, if there is one.
inline void report(const raw::Evidence& seen, std::span<const uint64_t> code = {}) {
  log_evidence(working_call() != nullptr ? raw::Kind::evidence : raw::Kind::evidence_between_calls,
               seen, code);
}

inline void report_between_calls(const raw::Evidence& seen, std::span<const uint64_t> code) {
  log_evidence(raw::Kind::evidence_between_calls, seen, code);
}

/// While it lasts, the hooks pass on whatever this thread does, and a signal handler's calls too.
class OwnWork {
 public:
  OwnWork() { is_watchers_work = true; }
  OwnWork(const OwnWork&) = delete;
  ~OwnWork() { is_watchers_work = was_working_; }

 private:
  bool was_working_ = is_watchers_work;
  KeepErrno keep_;
  NoCancellation uncancelled_;
};

}  // namespace tofrom::recorder::contents
