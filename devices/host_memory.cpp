#include "devices/host_memory.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace tofrom::devices {
namespace {

/// What follows `prefix` on the first line of a file that starts with it.
std::string line_after(const std::filesystem::path& path, std::string_view prefix) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(prefix)) return line.substr(prefix.size());
  }
  return {};
}

}  // namespace

HostMemory::HostMemory(const Needs& needs, bool is_real) : extents_(needs.extents) {
  if (!is_real) return;
  std::uint64_t bytes = 0;
  for (const Extent& extent : extents_) {
    offsets_.push_back(bytes);
    bytes += extent.addresses.bytes();
  }
  if (bytes == 0) return;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) throw DeviceError("the host is out of memory");
  all_ = {static_cast<Byte*>(memory), bytes};
}

HostMemory::~HostMemory() {
  if (!all_.empty()) munmap(all_.data(), all_.size());
}

std::size_t HostMemory::extent_at(Address address) const {
  const auto is_before = [&](const Extent& each) { return each.addresses.end <= number(address); };
  return static_cast<std::size_t>(
      std::partition_point(extents_.begin(), extents_.end(), is_before) - extents_.begin());
}

bool HostMemory::holds(Range range) const {
  const std::size_t extent = extent_at(range.begin);
  return extent != extents_.size() && extents_[extent].addresses.begin <= number(range.begin) &&
         range.bytes <= extents_[extent].addresses.end - number(range.begin);
}

std::uint64_t available_host_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  std::uint64_t bytes = limit.rlim_cur;
  const auto limit_to = [&](const std::string& text, std::uint64_t unit) {
    const std::uint64_t count = std::strtoull(text.c_str(), nullptr, 10);
    if (count != 0) bytes = std::min(bytes, count * unit);
  };
  limit_to(line_after("/proc/meminfo", "MemAvailable:"), 1024);
  // A batch system limits a job by its group, or by one further up.
  std::filesystem::path group = "/sys/fs/cgroup";
  limit_to(line_after(group / "memory.max", ""), 1);
  for (const auto& name : std::filesystem::path(line_after("/proc/self/cgroup", "0::/")))
    limit_to(line_after((group /= name) / "memory.max", ""), 1);
  return bytes;
}

}  // namespace tofrom::devices
