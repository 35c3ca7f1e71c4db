#include "traces/recorder/contents/frames.h"

#include <sys/resource.h>
#include <unwind.h>

#include "traces/recorder/contents/poison.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/loader.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name.
extern "C" void* __libc_stack_end;

namespace tofrom::recorder::contents {
namespace {

/// Calls `visit(a return address, the stack pointer in the function that it returns to)` from the
/// innermost frame on, while that returns true.
template <class Visit>
void unwind(Visit visit) {
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        return (*static_cast<Visit*>(data))(_Unwind_GetIP(frame), _Unwind_GetCFA(frame))
                   ? _URC_NO_REASON
                   : _URC_END_OF_STACK;
      },
      &visit);
}

uint64_t stack_pointer() { return address_of(__builtin_frame_address(0)); }

/// The end of this thread's frames, if they have been walked while it had this stack.
TOFROM_THREAD_LOCAL Extent walked_stack{};

// x86-64 keeps it at the top of a frame, and Arm mostly at the bottom.
uint64_t slot_holding(uint64_t return_address, Extent frame) {
  constexpr uint64_t reach = 32 * pointer_bytes;
  for (uint64_t in = 0; in < std::min(frame.bytes(), reach); in += pointer_bytes) {
    for (const uint64_t slot : {frame.end - pointer_bytes - in, frame.begin + in}) {
      if (word_at<uint64_t>(bytes_at(slot)) == return_address) return slot;
    }
  }
  return 0;
}

Frame frame_holding(uint64_t address) {
  const uint64_t here = stack_pointer();
  if (address < here || (walked_stack.holds(here) && address >= walked_stack.end)) return {};
  Frame found;
  uint64_t inner_code = 0;
  uint64_t bottom = 0;
  unwind([&](uint64_t code, uint64_t top) {
    // A signal's frame may lead to another stack.
    if (top < bottom || code == 0) return false;
    if (Extent{bottom, top}.holds(address))
      found = {slot_holding(code, {bottom, top}), code, inner_code};
    inner_code = code;
    bottom = top;
    return true;
  });
  walked_stack = {here, found.top = bottom};
  return found;
}

// The frame's function has returned if the stack has shrunk past it, or if another has taken its
// place. One that was called again from the same place is not told from the first.
bool has_ended(const Frame& frame) {
  uint64_t held = 0;
  return Extent{frame.slot, frame.top}.holds(stack_pointer()) || !read_host(held, frame.slot) ||
         held != frame.return_address;
}

}  // namespace

std::span<const uint64_t> callers() {
  static TOFROM_THREAD_LOCAL uint64_t found[12];
  size_t count = 0;
  unwind([&](uint64_t code, uint64_t /*top*/) {
    if (code != 0 && (count != 0 || !is_recorders_own(bytes_at(code)))) found[count++] = code;
    return count < std::size(found);
  });
  return {found, count};
}

// Another thread's stack is not known, but a thread seldom shares it unless it is the first.
bool may_be_on_a_stack(uint64_t address) {
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  constexpr uint64_t deepest = uint64_t{64} << 30;
  return address_of(__libc_stack_end) - address < std::min<uint64_t>(limit.rlim_cur, deepest) ||
         frame_holding(address).code != 0;
}

void note_frame(Entry& entry) {
  if (entry.frame.slot != 0) return;
  entry.frame = frame_holding(entry.host.begin);
  if (entry.frame.slot != 0) tables[entry.device]->stack_entries.add(entry);
}

void report_ended_frames() {
  for (Table* table : tables) {
    if (table == nullptr) continue;
    Frame live;
    table->stack_entries.for_each_in(everywhere, [&](Entry& entry) {
      const Frame& frame = entry.frame;
      if ((frame.slot == live.slot && frame.return_address == live.return_address) ||
          !has_ended(frame)) {
        live = frame;
        return;
      }
      entry.is_lost = true;
      report(evidence(EvidenceKind::frame_ended, Moment::before, entry.device, entry.host),
             {&frame.code, 1});
      table->stack_entries.remove(entry);
      entry.frame = {};
    });
  }
}

}  // namespace tofrom::recorder::contents
