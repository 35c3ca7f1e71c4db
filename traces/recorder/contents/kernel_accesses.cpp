// The watchpoints while a kernel runs on a CPU device.
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/visit.h"
#include "traces/recorder/loader.h"

namespace tofrom::recorder::contents {
namespace {

/// OpenACC's kernels have one thread.
bool runs_alone(const Visit& visit) {
  return has(row_of(visit.call->header.entry).traits, Trait::openacc);
}

template <class Visitor>
void for_each_other_thread(Visitor visit) {
  alignas(dirent64) char entries[2048];
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  const ssize_t bytes = getdents64(folder, entries, sizeof entries);
  close(folder);
  for (ssize_t at = 0; at < bytes;
       at += reinterpret_cast<const dirent64*>(entries + at)->d_reclen) {
    const auto thread =
        static_cast<pid_t>(std::strtol(entries + at + offsetof(dirent64, d_name), nullptr, 10));
    if (thread != 0 && thread != own_thread()) visit(thread);
  }
}

/// Stale data is rare enough to be worth a watchpoint in every thread. One kernel at a time has
/// that.
struct Crowd {
  SpinLock lock;
  std::atomic<Visit*> visit{nullptr};
  Suspect stale[watchpoint_count / 2];
  size_t count = 0;

  void watch(pid_t thread) {
    List<Suspect>& suspects = visit.load()->suspects;
    const size_t first = suspects.size();
    for (const Suspect& each : std::span(stale, count)) suspects.add(each);
    arm({suspects.begin() + first, suspects.end()}, 0, thread);
  }
};
constinit Crowd crowd{};

void watch_other_threads(Visit& visit) {
  constexpr uint64_t rounds = 8;
  if (visit.round >= rounds || runs_alone(visit)) return;
  const std::scoped_lock hold(crowd.lock);
  if (crowd.visit != nullptr) return;
  crowd.count = 0;
  for (const Suspect& each : visit.suspects) {
    if (each.seen.kind == EvidenceKind::kernel_read_stale && crowd.count < std::size(crowd.stale))
      crowd.stale[crowd.count++] = {each.seen, each.bytes, each.rank, each.sought, each.has_gaps};
  }
  if (crowd.count == 0) return;
  crowd.visit = &visit;
  for_each_other_thread([](pid_t thread) { crowd.watch(thread); });
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
};

void* start_in_crowd(void* data) {
  const ThreadStart start = *static_cast<ThreadStart*>(data);
  {
    const OwnWork own;
    destroy(static_cast<ThreadStart*>(data));
    const std::scoped_lock hold(crowd.lock);
    if (crowd.visit != nullptr) crowd.watch(own_thread());
  }
  return start.function(start.argument);
}

int create_runtimes_thread(pthread_t* thread, const pthread_attr_t* attributes,
                           void* (*function)(void*), void* argument) {
  auto* start = crowd.visit != nullptr ? create<ThreadStart>() : nullptr;
  if (start == nullptr) return pthread_create(thread, attributes, function, argument);
  *start = {function, argument};
  return pthread_create(thread, attributes, &start_in_crowd, start);
}

// The runtimes read their own memory while they start a kernel, and a stray word may point into it.
bool is_runtimes_code(uint64_t code, bool counts_libraries) {
  const char* path = module_holding(bytes_at(code)).path;
  const char* slash = path != nullptr ? std::strrchr(path, '/') : nullptr;
  const std::string_view file = slash != nullptr ? slash + 1 : "";
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names,
                               [&](std::string_view name) { return file.starts_with(name); });
  };
  return is_one_of({"libomp", "libgomp", "libtofrom", "libLLVM", "ld-"}) ||
         (counts_libraries && is_one_of({"libc.", "libc-", "libstdc++", "libffi", "libgfortran"}));
}

bool is_telling(const Visit& visit, const Suspect& suspect) {
  const bool is_on_host = suspect.seen.kind == EvidenceKind::kernel_touched_host;
  const auto stores_there = [&](const Suspect& other) {
    return other.bytes.begin == suspect.bytes.begin && other.access.kind == Access::Kind::store;
  };
  return suspect.access.kind != Access::Kind::none &&
         (is_on_host || std::ranges::none_of(visit.suspects, stores_there)) &&
         !is_runtimes_code(suspect.access.code, is_on_host);
}

// No one stores poison. But before `+=` on it, a thread with no watchpoint may have set it.
bool is_sure(const Visit& visit, const Suspect& suspect) {
  const bool is_unset = suspect.seen.kind == EvidenceKind::kernel_read_unset;
  if (suspect.seen.kind == EvidenceKind::kernel_touched_host) return true;
  if (suspect.access.kind == Access::Kind::load_then_store) return !is_unset || runs_alone(visit);
  return is_unset || suspect.access.kind == Access::Kind::load;
}

}  // namespace

void take_over_thread_creation() {
  for (const char* library : {"libomp.", "libgomp"})
    redirect_import(library, "pthread_create", reinterpret_cast<void*>(&create_runtimes_thread));
}

void watch_kernel(Visit& visit, bool is_running) {
  if (!is_running) {
    const std::scoped_lock hold(crowd.lock);
    if (crowd.visit == &visit) crowd.visit = nullptr;
    for (Suspect& each : visit.suspects) disarm(each);
    return;
  }
  arm({visit.suspects.begin(), visit.suspects.end()}, visit.round, own_thread());
  watch_other_threads(visit);
}

void report_kernel_accesses(Visit& visit) {
  watch_kernel(visit, false);
  for (Suspect& each : visit.suspects) {
    if (!is_telling(visit, each)) continue;
    each.seen.count = is_sure(visit, each) ? 1 : 0;
    report(each.seen);
    // One report will do for both ends, and for all threads.
    for (Suspect& other : visit.suspects) {
      if (other.bytes.end == each.bytes.end) other.access = {};
    }
  }
  visit.suspects.clear();
}

}  // namespace tofrom::recorder::contents
