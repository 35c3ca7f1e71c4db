#include "traces/recorder/contents/watchpoints.h"

#include <asm/perf_regs.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tuple>

#include "traces/recorder/contents/instructions.h"
#include "traces/recorder/contents/poison.h"
#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/sides.h"

namespace tofrom::recorder::contents {
namespace {

Access access_to(Suspect& suspect) {
  const bool sees_stores = suspect.first_store.is_armed();
  const uint64_t store = suspect.first_store.disarm();
  const uint64_t code = suspect.first.disarm();
  if (code == 0) return {};
  if (suspect.sought == Suspect::Sought::store || code == store) return {Access::Kind::store, code};
  if (scans_a_string(code) || (suspect.has_gaps && picks_lanes(code))) return {};
  if (word_around(suspect.bytes.begin) != suspect.held)
    return {store != 0 ? Access::Kind::load_then_store : Access::Kind::store, code};
  // A `push` or a `call` may put in a dead frame what was there already.
  const bool may_be_push = suspect.bytes.begin - suspect.first.stack_pointer < sizeof(uint64_t);
  const bool is_load = sees_stores || !(may_only_store(code) || may_be_push);
  return {is_load ? Access::Kind::load : Access::Kind::load_or_idle_store, code};
}

}  // namespace

uint32_t word_around(uint64_t address) {
  uint32_t word = 0;
  read_host(word, address / word_bytes * word_bytes);
  return word;
}

bool has_watchpoints() {
  static constinit std::atomic<int> known{-1};
  if (known < 0) {
    static constinit char unused = 0;
    Watchpoint trial;
    trial.arm(address_of(&unused), false, 0);
    known = trial.is_armed() ? 1 : 0;
    trial.disarm();
  }
  return known != 0;
}

// The mapping keeps the event alive with no descriptor. The event switches itself off at its first
// hit, as each costs microseconds.
void Watchpoint::arm(uint64_t address, bool is_for_stores, pid_t thread) {
  perf_event_attr event{};
  event.type = PERF_TYPE_BREAKPOINT;
  event.size = sizeof event;
  event.bp_type = is_for_stores ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
  event.bp_addr = address;
  event.bp_len = HW_BREAKPOINT_LEN_1;
  event.sample_period = 1;
  event.sample_type = PERF_SAMPLE_IP;
#if defined(__x86_64__)
  event.sample_type |= PERF_SAMPLE_REGS_USER;
  event.sample_regs_user = uint64_t{1} << PERF_REG_X86_SP;
#endif
  event.disabled = event.exclude_kernel = event.exclude_hv = 1;
  const auto descriptor =
      static_cast<int>(syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor < 0) return;
  void* ring = mmap(nullptr, 2 * page_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (ring != MAP_FAILED) {
    ring_ = ring;
    process_ = getpid();
    ioctl(descriptor, PERF_EVENT_IOC_REFRESH, 1);
  }
  close(descriptor);
}

uint64_t Watchpoint::disarm() {
  void* ring = std::exchange(ring_, nullptr);
  if (ring == nullptr || process_ != getpid()) return 0;
  struct Sample {
    perf_event_header header;
    uint64_t code;
    uint64_t registers_abi;
    uint64_t stack_pointer;
  };
  const auto* sample = reinterpret_cast<const Sample*>(address_of(ring) + page_bytes());
  const bool is_hit = __atomic_load_n(&static_cast<perf_event_mmap_page*>(ring)->data_head,
                                      __ATOMIC_ACQUIRE) != 0 &&
                      sample->header.type == PERF_RECORD_SAMPLE;
  const uint64_t code = is_hit ? sample->code : 0;
  stack_pointer = is_hit ? sample->stack_pointer : 0;
  unmap_pages(ring, 2 * page_bytes());
  return code;
}

void arm(std::span<Suspect> suspects, uint64_t round, pid_t thread) {
  if (suspects.empty() || !has_watchpoints()) return;
  std::sort(suspects.begin(), suspects.end(), [](const Suspect& one, const Suspect& other) {
    return std::tie(one.rank, one.bytes.begin) < std::tie(other.rank, other.bytes.begin);
  });
  // Every other round takes half as many, so that each has a second watchpoint.
  const size_t taken = std::min(suspects.size(), watchpoint_count >> round % 2);
  const size_t skipped = round / 2 * taken % suspects.size();
  std::rotate(suspects.begin(), suspects.begin() + static_cast<std::ptrdiff_t>(skipped),
              suspects.end());
  size_t spare = watchpoint_count - taken;
  for (Suspect& suspect : suspects.first(taken)) {
    suspect.held = word_around(suspect.bytes.begin);
    suspect.first.arm(suspect.bytes.begin, suspect.sought == Suspect::Sought::store, thread);
    if (suspect.sought != Suspect::Sought::load || spare == 0) continue;
    --spare;
    suspect.first_store.arm(suspect.bytes.begin, true, thread);
  }
}

void disarm(Suspect& suspect) {
  if (suspect.first.is_armed() || suspect.first_store.is_armed())
    suspect.access = access_to(suspect);
}

}  // namespace tofrom::recorder::contents
