#include "traces/recorder/contents/limits.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cctype>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

#include "traces/raw_log.h"
#include "traces/recorder/guest.h"

namespace tofrom::recorder::contents {
namespace {

constinit Extent window_ns{0, UINT64_MAX};
constinit char chosen_names[4096]{};
constinit uint64_t chosen_items[4096]{};
constinit std::atomic<size_t> chosen_item_count{0};

constinit uint64_t memory_limit = 0;
constinit uint64_t memory_reserved = 0;
constinit uint64_t memory_known_to_fit = 0;
constinit bool is_address_space_limited = false;
constinit SiteCost site_costs[8191]{};

/// Not `substr`, which can throw.
std::string_view up_to(std::string_view text, size_t end) {
  text.remove_suffix(text.size() - std::min(end, text.size()));
  return text;
}

/// Empty if it cannot be read.
const char* read_small_file(const char* path, std::span<char> text) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t length = file >= 0 ? read(file, text.data(), text.size() - 1) : 0;
  if (file >= 0) close(file);
  text[static_cast<size_t>(std::max<ssize_t>(length, 0))] = '\0';
  return text.data();
}

uint64_t number_in_file(const char* path, const char* key, uint64_t otherwise) {
  char text[512];
  const char* at = std::strstr(read_small_file(path, text), key);
  if (at == nullptr) return otherwise;
  at += std::strlen(key);
  char* end = nullptr;
  const uint64_t number = std::strtoull(at, &end, 10);
  return end != at ? number : otherwise;
}

// A batch system sets it on one of the groups above the process's own.
uint64_t control_group_limit() {
  char groups[1024];
  const char* own = std::strstr(read_small_file("/proc/self/cgroup", groups), "0::");
  std::string_view group = own != nullptr ? own + 3 : "";
  group = up_to(group, group.find('\n'));
  uint64_t limit = UINT64_MAX;
  for (;; group = up_to(group, group.rfind('/'))) {
    char path[sizeof groups + 32];
    std::snprintf(path, sizeof path, "/sys/fs/cgroup%.*s/memory.max",
                  static_cast<int>(group.size()), group.data());
    limit = std::min(limit, number_in_file(path, "", UINT64_MAX));
    if (group.rfind('/') == std::string_view::npos) return limit;
  }
}

uint64_t machine_memory(const char* key) {
  return number_in_file("/proc/meminfo", key, UINT64_MAX >> 10) << 10;
}

/// Calls `visit` with each name in `text`, until it returns true.
template <class Visit>
bool any_name_in(std::string_view text, Visit visit) {
  const auto is_letter = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c > 127;
  };
  for (const char* at = text.begin(); at != text.end();) {
    const char* begin = std::find_if(at, text.end(), is_letter);
    at = std::find_if_not(begin, text.end(), is_letter);
    if (at != begin && visit(std::string_view(begin, at))) return true;
  }
  return false;
}

uint64_t item_key(uint64_t caller, size_t index) { return caller ^ (uint64_t{index} << 48); }

}  // namespace

void read_limits() {
  if (const char* setting = std::getenv(raw::contents_variable)) {
    char* rest = nullptr;
    const uint64_t now_ns = system_clock_ns(CLOCK_MONOTONIC);
    const uint64_t from_us = std::strtoull(setting, &rest, 10);
    const uint64_t until_us = std::strtoull(rest, &rest, 10);
    if (from_us != 0) window_ns.begin = now_ns + 1000 * from_us;
    if (until_us != 0) window_ns.end = now_ns + 1000 * until_us;
    std::snprintf(chosen_names, sizeof chosen_names, "%s", rest + std::strspn(rest, " "));
  }
  memory_limit = std::min(machine_memory("MemTotal:"), control_group_limit()) / 4;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    is_address_space_limited = true;
    memory_limit = std::min<uint64_t>(memory_limit, limit.rlim_cur / 16);
  }
  constexpr uint64_t strict = 2;
  is_address_space_limited |= number_in_file("/proc/sys/vm/overcommit_memory", "", 0) == strict;
}

bool is_time_to_watch() { return window_ns.holds(system_clock_ns(CLOCK_MONOTONIC)); }

bool chooses_variables() { return chosen_names[0] != '\0'; }

bool is_chosen(std::string_view expression) {
  expression = up_to(expression, expression.find_first_of("[;\n"));
  return any_name_in(expression, [](std::string_view name) {
    return any_name_in(chosen_names, [&](std::string_view chosen) {
      return std::ranges::equal(chosen, name, [](unsigned char one, unsigned char other) {
        return std::tolower(one) == std::tolower(other);
      });
    });
  });
}

// Only the thread that has the mailbox for names comes here.
void choose_item(uint64_t caller, size_t index) {
  const size_t count = chosen_item_count;
  if (count == std::size(chosen_items) || is_chosen_item(caller, index)) return;
  chosen_items[count] = item_key(caller, index);
  chosen_item_count = count + 1;
}

bool is_chosen_item(uint64_t caller, size_t index) {
  return std::count(chosen_items, chosen_items + chosen_item_count, item_key(caller, index)) != 0;
}

// The machine's other ranks want memory too, so each step up also asks what is left.
bool reserve_memory(uint64_t bytes) {
  constexpr uint64_t step = uint64_t{64} << 20;
  if (bytes > memory_limit - memory_reserved) return false;
  if (memory_reserved + bytes > memory_known_to_fit) {
    if (machine_memory("MemAvailable:") < bytes + machine_memory("MemTotal:") / 4) return false;
    memory_known_to_fit = memory_reserved + bytes + step;
  }
  memory_reserved += bytes;
  return true;
}

void release_memory(uint64_t bytes) { memory_reserved -= bytes; }

bool has_address_space_to_spare() { return !is_address_space_limited; }

SiteCost& cost_of(uint64_t caller) {
  constexpr size_t probes = 16;
  SiteCost* first = &site_costs[caller % (std::size(site_costs) - probes)];
  SiteCost* cost = std::find_if(first, first + probes, [&](const SiteCost& other) {
    return other.caller == caller || other.caller == 0;
  });
  cost->caller = caller;
  return *cost;
}

}  // namespace tofrom::recorder::contents
