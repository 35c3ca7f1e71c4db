// How a recorded process has the `tofrom` parent name the items of a call. It leaves a request in
// its log's mailbox, rings the parent's doorbell and waits. Header-only, as the recorder shares it.
#pragma once

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <climits>
#include <cstdint>
#include <cstdio>

#include "traces/raw_log.h"

namespace tofrom::raw {

/// A word that sets this recording's doorbell apart from all others.
inline constexpr const char* doorbell_variable = "TOFROM_DOORBELL";

/// An abstract socket, which is gone the moment that the parent is. The host is part of its name
/// because the parent follows only the logs of its own host.
inline sockaddr_un doorbell_address(const char* word) {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, sizeof host - 1);
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "tofrom-%.32s-%s", word, host);
  return address;
}

// Registers, by their DWARF numbers.
inline constexpr unsigned register_count = 32;
#if defined(__x86_64__)
inline constexpr unsigned stack_register = 7;
inline constexpr unsigned frame_register = 6;
/// Those that a call preserves, as bits.
inline constexpr std::uint32_t preserved_registers = 0xf048;
#elif defined(__aarch64__)
inline constexpr unsigned stack_register = 31;
inline constexpr unsigned frame_register = 29;
inline constexpr std::uint32_t preserved_registers = 0x3ff8'0000;
#else
inline constexpr unsigned stack_register = register_count;
inline constexpr unsigned frame_register = register_count;
inline constexpr std::uint32_t preserved_registers = 0;
#endif

/// Later items get labels.
inline constexpr std::size_t named_item_limit = 1024;

/// It stays in the process's own memory: registers may hold the user's data, which a log must not.
struct NameRequest {
  EntryPoint entry;
  /// The process has not asked about this site before, or not since a library was unloaded.
  std::uint8_t is_first;
  std::uint64_t return_address;
  std::uint64_t stack_pointer;
  std::uint64_t frame_pointer;
  /// The host's version of the construct's body, or 0.
  std::uint64_t kernel;
  /// Changes whenever a library is loaded or unloaded.
  std::uint64_t loader_changes;
  /// Where the Items are.
  std::uint64_t items;
  std::uint64_t count;
  /// A place in the recorder and the registers there, from which to unwind to the site.
  std::uint64_t resume_address;
  std::uint64_t registers[register_count];
};

/// What must change in a site's items for the process to ask again.
enum class Watch : std::uint32_t { nothing, nulls, addresses };

struct Mailbox {
  /// Either side closes it, for good.
  enum State : std::uint32_t { idle, asked, answered, closed };

  std::uint32_t state;
  /// Among the process's threads.
  std::uint32_t is_taken;
  /// Where the NameRequest is.
  std::uint64_t request;
  Watch watch;
  std::uint32_t answer_bytes;
  /// The texts of `item_names` records, each ended by a zero byte.
  char answer[std::size_t{47} << 10];

  std::uint32_t current() const { return __atomic_load_n(&state, __ATOMIC_ACQUIRE); }
  bool change(std::uint32_t from, State to) {
    return __atomic_compare_exchange_n(&state, &from, to, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE);
  }
  void close() { __atomic_store_n(&state, closed, __ATOMIC_RELEASE); }
};

inline void wake_waiters(std::uint32_t& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

inline constexpr std::size_t mailbox_offset = std::size_t{16} << 10;
static_assert(sizeof(Header) <= mailbox_offset && mailbox_offset + sizeof(Mailbox) <= header_bytes);

inline Mailbox& mailbox_of(void* header) {
  return *reinterpret_cast<Mailbox*>(static_cast<char*>(header) + mailbox_offset);
}

}  // namespace tofrom::raw
