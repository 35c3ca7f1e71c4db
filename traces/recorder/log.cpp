#include "traces/recorder/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "traces/launchers.h"
#include "traces/name_request.h"
#include "traces/recorder/clock.h"
#include "traces/recorder/doorbell.h"
#include "traces/recorder/watcher.h"

namespace tofrom::recorder {
namespace {

/// The variables that change mapping. A trace holds no others.
constexpr const char* recorded_variables[] = {
    "OMP_TARGET_OFFLOAD",
    "OMP_DEFAULT_DEVICE",
    "LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS",
    "LIBOMPTARGET_MAP_FORCE_ATOMIC",
    "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD",
    "OMPX_APU_MAPS",
    "HSA_XNACK",
    "ACC_DEVICE_TYPE",
    "ACC_DEVICE_NUM",
};

/// What a forked child starts without.
struct File {
  char path[PATH_MAX + 512];
  pid_t pid;
  raw::Header* header;
  raw::Segment* reusable[raw::reusable_segments];
  std::uint32_t segments;
  std::uint32_t current;
  std::uint64_t sequence;
};

constinit File file{};
constinit char runtime_library[PATH_MAX]{};
constinit raw::Runtime logged_runtime{};
constinit std::atomic<bool> log_was_started{false};
constinit std::uint64_t forked_from = 0;
constinit std::uint64_t fork_in_progress = 0;
TOFROM_THREAD_LOCAL bool locked_for_fork = false;

// Reserves the disk space first: a store to a mapping that has none would be a SIGBUS in the
// program. Growing past the file size limit would be a SIGXFSZ.
void* map_new_part(int descriptor, std::uint64_t offset, std::size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur) {
    errno = EFBIG;
    return nullptr;
  }
  const auto start = static_cast<off_t>(offset);
  if (const int error = posix_fallocate(descriptor, start, static_cast<off_t>(bytes))) {
    errno = error;
    return nullptr;
  }
  void* part = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, start);
  if (part == MAP_FAILED) return nullptr;
  madvise(part, bytes, MADV_DONTFORK);
  return part;
}

// The recorder keeps no descriptor, which the program could close and then reuse. A mapping keeps
// the open file and its lock alive.
void* map_and_close(int descriptor, std::uint64_t offset, std::size_t bytes) {
  if (descriptor < 0) return nullptr;
  void* part = map_new_part(descriptor, offset, bytes);
  const KeepErrno keep;
  close(descriptor);
  return part;
}

void describe_process(raw::Header& header, const char* host) {
  header.pid = file.pid;
  header.runtime = logged_runtime;
  header.truth_asked = request().truth;
  if (watcher != nullptr && logged_runtime.truth != Truth::none)
    header.contents = watcher->abilities();
  header.started_us = system_clock_ns(CLOCK_REALTIME) / 1000;
  header.started_ns = clock_ns();
  header.forked_from = forked_from;
  std::snprintf(header.host, sizeof header.host, "%s", host);
  std::snprintf(header.library, sizeof header.library, "%s", runtime_library);
  if (readlink("/proc/self/exe", header.program, sizeof header.program - 1) < 0) {
    header.program[0] = '\0';
  }
  // A forked child stays in its parent's rank, whose tables it starts with.
  static constinit char rank[sizeof header.rank] = {};
  static constinit char ranks[sizeof rank] = {};
  if (const Launcher* launcher = forked_from == 0 ? own_launcher() : nullptr) {
    for (const auto& [text, name] : {std::pair(rank, launcher->rank), {ranks, launcher->size}}) {
      const char* value = launcher_value(name);
      std::snprintf(text, sizeof rank, "%s", value != nullptr ? value : "");
    }
  }
  std::memcpy(header.rank, rank, sizeof rank);
  std::memcpy(header.ranks, ranks, sizeof ranks);
  for (const char* name : recorded_variables) {
    const char* value = std::getenv(name);
    if (value == nullptr) continue;
    const std::size_t used = std::strlen(header.environment);
    const auto length = static_cast<int>(std::min<std::size_t>(std::strcspn(value, "\n"), 200));
    std::snprintf(header.environment + used, sizeof header.environment - used, "%s=%.*s\n", name,
                  length, value);
  }
}

// The time keeps apart the programs that one process runs by exec.
bool create_file() {
  char host[sizeof raw::Header::host] = {};
  gethostname(host, sizeof host - 1);
  file.pid = getpid();
  std::snprintf(file.path, sizeof file.path, "%.4095s/%s-%d-%llx%s", request().folder, host,
                file.pid, static_cast<unsigned long long>(clock_ns()), raw::suffix);
  const int descriptor = open(file.path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  const bool is_locked = descriptor >= 0 && flock(descriptor, LOCK_SH) == 0;
  file.header = static_cast<raw::Header*>(map_and_close(descriptor, 0, raw::header_bytes));
  if (file.header == nullptr) return false;
  file.header->is_locked = is_locked ? 1 : 0;
  describe_process(*file.header, host);
  file.header->sum = file.header->right_sum();
  __atomic_store_n(&file.header->magic, raw::magic, __ATOMIC_RELEASE);
  return true;
}

// A released segment is still mapped and in memory, which saves a page fault every few calls.
raw::Segment* take_segment(std::uint32_t& index) {
  const std::uint32_t candidates = std::min(file.segments, raw::reusable_segments);
  for (index = 0; index < candidates; ++index) {
    raw::Segment* segment = file.reusable[index];
    if (__atomic_load_n(&segment->in_use, __ATOMIC_ACQUIRE) == 0) return segment;
  }
  index = file.segments;
  auto* segment = static_cast<raw::Segment*>(map_and_close(
      open(file.path, O_RDWR | O_CLOEXEC), raw::segment_offset(index), raw::segment_bytes));
  if (segment == nullptr) return nullptr;
  ++file.segments;
  if (index < raw::reusable_segments) file.reusable[index] = segment;
  return segment;
}

bool stop_recording() {
  const int error = errno;
  if (file.header != nullptr) {
    file.header->failure = error;
  } else {
    dprintf(STDERR_FILENO, "tofrom: cannot record process %d in %s: %s\n", file.pid, file.path,
            std::strerror(error));
    report_lost_log(error);
  }
  log_cursor.recording = false;
  if (watcher != nullptr) watcher->recording_stops();
  log_cursor.end = log_cursor.next;
  return false;
}

}  // namespace

const Request& request() {
  static constinit Request asked{};
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    const char* folder = std::getenv(raw::folder_variable);
    const char* truth = std::getenv(raw::truth_variable);
    if (folder == nullptr || truth == nullptr) return;
    std::snprintf(asked.folder, sizeof asked.folder, "%s", folder);
    asked.truth = static_cast<Truth>(std::clamp(truth[0] - '0', 0, 2));
    if (const char* doorbell = std::getenv(raw::doorbell_variable)) {
      std::snprintf(asked.doorbell, sizeof asked.doorbell, "%s", doorbell);
    }
    const char* plugin = std::getenv(raw::cpu_device_variable);
    if (plugin == nullptr || plugin[0] == '\0') return;
    asked.uses_cpu_device = plugin[0] == '+';
    std::snprintf(asked.cpu_device, sizeof asked.cpu_device, "%s", plugin + 1);
  });
  return asked;
}

void start_log(const char* library, raw::Runtime recorded) {
  const KeepErrno keep;
  if (library == nullptr || realpath(library, runtime_library) == nullptr) runtime_library[0] = 0;
  logged_runtime = recorded;
  log_was_started = true;
  log_cursor.recording = request().folder[0] != '\0';
}

bool has_log() { return log_was_started; }

void report_second_runtime(const char* library) {
  dprintf(STDERR_FILENO,
          "tofrom: process %d offloads through two runtimes; its calls to %s are not recorded\n",
          getpid(), library);
}

void stop_log() {
  const Appender hold;
  stop_recording();
}

raw::Header* log_header() {
  const Appender hold;
  return file.header;
}

void mark_log(raw::State state) {
  if (file.pid == getpid() && file.header != nullptr) file.header->state = state;
}

bool Appender::open_next_segment() {
  if (!log_cursor.recording) return false;
  const KeepErrno keep;
  const NoCancellation while_the_log_is_locked;
  commit();
  if (file.header == nullptr && !create_file()) return stop_recording();
  std::uint32_t index = 0;
  raw::Segment* segment = take_segment(index);
  if (segment == nullptr) return stop_recording();
  segment->sequence = ++file.sequence;
  const std::uint32_t sum = raw::sum_of_words(&segment->sequence, sizeof segment->sequence);
  segment->commit = raw::Commit::of(sizeof(raw::Segment), /*is_full=*/false, sum);
  segment->has_definitions = 0;
  __atomic_store_n(&segment->in_use, 1, __ATOMIC_RELEASE);
  if (raw::Segment* full = log_cursor.segment) {
    full->next = index;
    log_cursor.sum += index;
    commit(/*is_full=*/true);
    if (file.current >= raw::reusable_segments) munmap(full, raw::segment_bytes);
  }
  file.current = index;
  log_cursor.segment = segment;
  log_cursor.sum = sum;
  log_cursor.committed = log_cursor.next = reinterpret_cast<char*>(segment + 1);
  log_cursor.end = reinterpret_cast<char*>(segment) + raw::segment_bytes;
  return true;
}

// The child inherits the runtime's tables, so its log names the place in this one where it began.
void log_before_fork() {
  locked_for_fork = !log_thread.appending;
  if (!locked_for_fork) return;
  std::uint64_t handle = forked_from;
  if (is_recording() && file.header != nullptr) {
    constexpr EntryPoint entry = entry_point_named("fork");
    raw::Begin begin{};
    begin.entry = entry;
    begin.time_ns = clock_ns();
    begin.handle = handle = begin.time_ns ^ (static_cast<std::uint64_t>(file.pid) << 41);
    Appender log;
    log.add(raw::Kind::begin, begin);
    log.add(raw::Kind::end, raw::Value{begin.time_ns, 0});
  }
  log_cursor.lock.lock();
  fork_in_progress = handle;
}

void log_in_parent() {
  if (locked_for_fork) log_cursor.lock.unlock();
}

void log_in_child() {
  file = {};
  forked_from = fork_in_progress;
  log_cursor.segment = nullptr;
  log_cursor.next = log_cursor.end = nullptr;
}

}  // namespace tofrom::recorder
