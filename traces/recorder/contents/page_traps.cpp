#include "traces/recorder/contents/page_traps.h"

#include <sys/mman.h>
#include <ucontext.h>

#include <csignal>

#include "traces/recorder/contents/pool.h"

namespace tofrom::recorder::contents {
namespace {

struct PageTrap {
  /// These outlast the trap, as a fault may still be on its way.
  Extent pages;
  std::atomic<bool> is_set{false};
  PageFault fault;
  /// Tells such a late fault from one of the program's own, which would come again for ever.
  std::atomic<int> late_faults{0};
};

constinit PageTrap page_traps[page_trap_count]{};
constinit struct sigaction programs_action{};

/// False if it was not set.
bool open_pages(PageTrap& trap) {
  if (!trap.is_set.exchange(false)) return false;
  mprotect(bytes_at(trap.pages.begin), trap.pages.bytes(), PROT_READ | PROT_WRITE);
  return true;
}

PageFault fault_at(uint64_t address, [[maybe_unused]] const mcontext_t& registers) {
#if defined(__x86_64__)
  constexpr int write_bit = 2;
  return {address, static_cast<uint64_t>(registers.gregs[REG_RIP]) + 1,
          (registers.gregs[REG_ERR] & write_bit) != 0};
#elif defined(__aarch64__)
  return {address, registers.pc + 1};
#else
  return {address};
#endif
}

void on_fault(int signal, siginfo_t* cause, void* context);

bool is_handler_ours() {
  struct sigaction current{};
  return sigaction(SIGSEGV, nullptr, &current) == 0 && current.sa_sigaction == &on_fault;
}

// The fault comes again once this returns, and the kernel then delivers it as the program asked.
// But a handler that the program installed meanwhile may be passing it on to what it found.
void pass_on(int signal, siginfo_t* cause, void* context) {
  const auto handler = programs_action.sa_handler;
  if (!is_handler_ours() && handler != SIG_DFL && handler != SIG_IGN) {
    return (programs_action.sa_flags & SA_SIGINFO) != 0
               ? programs_action.sa_sigaction(signal, cause, context)
               : handler(signal);
  }
  open_trapped_pages();
  sigaction(SIGSEGV, &programs_action, nullptr);
  const bool was_sent = cause->si_code <= 0;
  if (was_sent) raise(signal);
}

void on_fault(int signal, siginfo_t* cause, void* context) {
  const KeepErrno keep;
  const uint64_t address = cause->si_code == SEGV_ACCERR ? address_of(cause->si_addr) : 0;
  for (PageTrap& trap : page_traps) {
    if (!trap.pages.holds(address) || !open_pages(trap)) continue;
    trap.fault = fault_at(address, static_cast<ucontext_t*>(context)->uc_mcontext);
    return;
  }
  constexpr int most_late_faults = 4096;
  for (PageTrap& trap : page_traps) {
    if (!trap.pages.holds(address) || ++trap.late_faults > most_late_faults) continue;
    sched_yield();
    return;
  }
  pass_on(signal, cause, context);
}

}  // namespace

void set_page_trap(size_t index, Extent host) {
  const uint64_t page = page_bytes();
  const Extent pages{(host.begin + page - 1) / page * page, host.end / page * page};
  if (pages.empty()) return;
  if (!is_handler_ours()) {
    struct sigaction ours{};
    ours.sa_sigaction = &on_fault;
    ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    if (sigaction(SIGSEGV, &ours, &programs_action) != 0) return;
  }
  PageTrap& trap = page_traps[index];
  trap.pages = pages;
  trap.late_faults = 0;
  trap.is_set = true;
  if (mprotect(bytes_at(pages.begin), pages.bytes(), PROT_NONE) != 0) open_pages(trap);
}

PageFault lift_page_trap(size_t index) {
  const auto is_set = [](const PageTrap& trap) { return trap.is_set.load(); };
  const PageFault fault = std::exchange(page_traps[index].fault, {});
  const bool was_set = open_pages(page_traps[index]);
  // After a fault the handler stays, as other threads may have had one too.
  if (was_set && std::none_of(page_traps, page_traps + page_trap_count, is_set) &&
      is_handler_ours())
    sigaction(SIGSEGV, &programs_action, nullptr);
  return fault;
}

void open_trapped_pages() {
  for (PageTrap& trap : page_traps) open_pages(trap);
}

}  // namespace tofrom::recorder::contents
