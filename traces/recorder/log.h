// The process's raw log: a shared file mapping, so that what is committed survives any death.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstring>
#include <string_view>

#include "traces/raw_log.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder {

/// What `tofrom record` asked for. Usable before the recorder's constructor has run.
struct Request {
  /// Empty if nothing is to be recorded.
  char folder[4096];
  Truth truth;
  char cpu_device[4096];
  bool uses_cpu_device;
  char doorbell[40];
};
const Request& request();

/// Starts the recording. The file appears with the first record.
void start_log(const char* library, raw::Runtime recorded);

/// Whether `start_log` has been called.
bool has_log();

/// One log holds one runtime's calls. Tells the user so, for a process that has met a second.
void report_second_runtime(const char* library);

/// Ends the recording because of the failure in `errno`. The program goes on.
void stop_log();

/// Null until there is a first record.
raw::Header* log_header();

/// Says how the process ends. Safe in a signal handler and in a child of vfork.
void mark_log(raw::State state);

// The three handlers of pthread_atfork.
void log_before_fork();
void log_in_parent();
void log_in_child();

struct LogCursor {
  SpinLock lock;
  std::atomic<bool> recording{false};
  raw::Segment* segment = nullptr;
  char* committed = nullptr;
  char* next = nullptr;
  char* end = nullptr;
  /// Of the segment, up to `committed`.
  std::uint32_t sum = 0;
  std::uint32_t threads = 0;
};
inline constinit LogCursor log_cursor;

struct LogThread {
  /// One more than the thread's number, or 0 before its first record.
  std::uint32_t number = 0;
  /// Keeps a signal handler from waiting for a lock that its own thread holds.
  bool appending = false;
};
inline TOFROM_THREAD_LOCAL LogThread log_thread;

inline bool is_recording() {
  return log_cursor.recording.load(std::memory_order_relaxed) && !log_thread.appending;
}

/// Holds the log while it appends records, and commits them when it ends. Once the log has failed
/// it drops them.
class Appender {
 public:
  Appender() {
    log_thread.appending = true;
    log_cursor.lock.lock();
    if (log_thread.number == 0) log_thread.number = ++log_cursor.threads;
  }
  Appender(const Appender&) = delete;
  ~Appender() {
    commit();
    log_cursor.lock.unlock();
    log_thread.appending = false;
  }

  template <class Payload>
  void add(raw::Kind kind, const Payload& payload) {
    if (char* at = reserve(kind, sizeof payload)) std::memcpy(at, &payload, sizeof payload);
  }

  /// Cuts `text` at the limit of a record.
  template <class Payload>
  void add(raw::Kind kind, const Payload& payload, std::string_view text) {
    const std::size_t length = std::min(text.size(), raw::payload_limit - sizeof payload);
    if (char* at = reserve(kind, sizeof payload + length)) {
      std::memcpy(at, &payload, sizeof payload);
      std::memcpy(at + sizeof payload, text.data(), length);
      if (kind < raw::Kind::begin) log_cursor.segment->has_definitions = 1;
    }
  }

  void add_words(const void* words, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes; done += raw::payload_limit) {
      const std::size_t part = std::min(bytes - done, raw::payload_limit);
      if (char* at = reserve(raw::Kind::words, part)) {
        std::memcpy(at, static_cast<const char*>(words) + done, part);
      }
    }
  }

  static void commit(bool is_full = false) {
    LogCursor& log = log_cursor;
    if (log.segment == nullptr) return;
    log.sum += raw::sum_of_words(log.committed, static_cast<std::size_t>(log.next - log.committed));
    log.committed = log.next;
    const auto used = static_cast<std::size_t>(log.next - reinterpret_cast<char*>(log.segment));
    raw::Commit word = raw::Commit::of(used, is_full, log.sum);
    __atomic_store(&log.segment->commit, &word, __ATOMIC_RELEASE);
  }

 private:
  static bool open_next_segment();

  static char* reserve(raw::Kind kind, std::size_t payload_bytes) {
    const std::size_t bytes = raw::record_bytes(payload_bytes);
    if (static_cast<std::size_t>(log_cursor.end - log_cursor.next) < bytes) [[unlikely]] {
      if (!open_next_segment()) return nullptr;
    }
    char* at = log_cursor.next;
    log_cursor.next += bytes;
    // The parent's core has these lines from its last reading, and the lock would wait for them.
    __builtin_prefetch(at + 512, 1);
    const raw::Prefix prefix{kind, static_cast<std::uint16_t>(payload_bytes),
                             log_thread.number - 1};
    std::memcpy(at, &prefix, sizeof prefix);
    return at + sizeof prefix;
  }
};

}  // namespace tofrom::recorder
