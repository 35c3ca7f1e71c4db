// A trace holds no contents, and no runtime decides anything by them but pointers and descriptors,
// which are put in place before each call. So transfers are issued and recorded, but move nothing.
// They then need no memory, and no address or size in a trace can make one overwrite anything.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <unordered_set>

#include "traces/recorder/guest.h"
#include "traces/recorder/loader.h"
#include "traces/runner/runner.h"

namespace tofrom::runner {
namespace {

using recorder::address_of;
using std::size_t;

/// Anything this large is the trace's data, and not the runtime's own.
constexpr size_t huge_bytes = size_t{128} << 20;

char* host_memory = nullptr;
std::uint64_t host_bytes = 0;

/// The return addresses of the two copies in libomptarget's host plugin: down, then up.
const void* transfer_sites[2] = {};
/// While they are being found, the memory that the transfer is to.
const void* sought_destination = nullptr;
const void** sought_site = nullptr;

/// With their sizes. Only the thread whose turn it is runs the runtime.
std::map<void*, size_t> huge_blocks;
/// Those that libgomp has.
std::unordered_set<void*> device_blocks;

void* reserve(std::uint64_t where, size_t bytes) {
  void* memory = mmap(reinterpret_cast<void*>(where), bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

bool is_synthetic(const void* address) {
  return address_of(address) - address_of(host_memory) < host_bytes ||
         address_of(address) - rerun::variables_zone < 2 * rerun::zone_bytes;
}

void* allocate(size_t bytes) {
  if (bytes < huge_bytes) return std::malloc(bytes);
  void* block = reserve(0, bytes);
  if (block != nullptr) huge_blocks.emplace(block, bytes);
  return block;
}

void release(void* block) {
  if (const auto huge = huge_blocks.extract(block)) {
    munmap(block, huge.mapped());
  } else if (!is_synthetic(block)) {
    std::free(block);
  }
}

[[gnu::noinline]] void* copy(void* to, const void* from, size_t bytes) {
  const void* site = __builtin_return_address(0);
  if (sought_site != nullptr && to == sought_destination) *sought_site = site;
  if (site == transfer_sites[0]) {
    see_download(to, from, bytes);
  } else if (site == transfer_sites[1]) {
    see_upload(to, from, bytes);
  } else if (is_synthetic(to)) {
    see_write_to_host(to, bytes);
  } else if (bytes < huge_bytes) {
    std::memmove(to, from, bytes);
  }
  return to;
}

void* fill(void* to, int byte, size_t bytes) {
  return bytes >= huge_bytes || is_synthetic(to) ? to : std::memset(to, byte, bytes);
}

// The host plugin writes each image to a file in /tmp for each device, and never removes it.
int make_image_file(char* name) {
  const int descriptor = memfd_create("image", 0);
  if (descriptor < 0) return -1;
  std::snprintf(name, std::strlen(name) + 1, "/proc/self/fd/%d", descriptor);
  return dup(descriptor);
}

}  // namespace

void reserve_host_memory(std::uint64_t bytes) {
  if (host_memory != nullptr) return;
  host_memory = static_cast<char*>(reserve(rerun::host_zone, bytes));
  if (host_memory == nullptr) {
    fail("cannot reserve " + std::to_string(bytes) +
         " bytes of addresses for the host's data: " + std::strerror(errno));
  }
  host_bytes = bytes;
}

std::uint64_t host_address(std::uint64_t offset) { return address_of(host_memory) + offset; }

bool holds_host_word(std::uint64_t address) {
  return host_bytes >= pointer_bytes && address - host_address(0) <= host_bytes - pointer_bytes;
}

void store_word(std::uint64_t offset, std::uint64_t value) {
  if (holds_host_word(host_address(offset)))
    std::memcpy(host_memory + offset, &value, sizeof value);
}

void confine_runtime() {
  const auto redirect = [](const char* symbol, auto* replacement) {
    recorder::redirect_import(runtime.is_gcc ? "libgomp" : "libomptarget", symbol,
                              reinterpret_cast<void*>(replacement));
  };
  redirect("memcpy", &copy);
  redirect("memmove", &copy);
  redirect("memset", &fill);
  if (runtime.is_gcc) return;
  redirect("malloc", &allocate);
  redirect("free", &release);
  redirect("mkstemp", &make_image_file);
}

void find_transfers(int host_number) {
  auto* const transfer =
      unrecorded<int(void*, const void*, size_t, size_t, size_t, int, int)>("omp_target_memcpy");
  static char to[64];
  static char from[sizeof to];
  sought_destination = to;
  for (const bool uploads : {false, true}) {
    sought_site = &transfer_sites[uploads ? 1 : 0];
    transfer(to, from, sizeof to, 0, 0, uploads ? 0 : host_number, uploads ? host_number : 0);
    if (*sought_site == nullptr) fail("its first device is not the host plugin's");
  }
  sought_site = nullptr;
}

// libgomp takes this program for its plugin. It finds these functions here, and the rest in the CPU
// device.

TOFROM_HOOK void* GOMP_OFFLOAD_alloc(int /*device*/, size_t bytes) {
  return *device_blocks.insert(allocate(std::max<size_t>(bytes, 1))).first;
}

TOFROM_HOOK bool GOMP_OFFLOAD_free(int /*device*/, void* block) {
  if (device_blocks.erase(block) != 0) release(block);
  return true;
}

#define IDLE_UPLOAD(name)                                                                          \
  TOFROM_HOOK bool GOMP_OFFLOAD_##name(int /*device*/, void* to, const void* from, size_t bytes) { \
    see_upload(to, from, bytes);                                                                   \
    return true;                                                                                   \
  }

IDLE_UPLOAD(host2dev)
IDLE_UPLOAD(openacc_async_host2dev)

#define IDLE_TRANSFER(name) \
  TOFROM_HOOK bool GOMP_OFFLOAD_##name() { return true; }

IDLE_TRANSFER(dev2host)
IDLE_TRANSFER(dev2dev)
IDLE_TRANSFER(memset)
IDLE_TRANSFER(openacc_async_dev2host)
IDLE_TRANSFER(openacc_async_dev2dev)

}  // namespace tofrom::runner
