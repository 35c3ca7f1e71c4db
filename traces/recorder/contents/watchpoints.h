// The processor's debug registers, through perf. They raise no signal, leave system calls alone and
// see one thread, but there are only four.
#pragma once

#include <sys/types.h>

#include <span>

#include "traces/raw_log.h"
#include "traces/recorder/contents/extent.h"

namespace tofrom::recorder::contents {

inline constexpr size_t watchpoint_count = 4;

bool has_watchpoints();
/// The four aligned bytes that hold `address`, by which a store to it shows.
uint32_t word_around(uint64_t address);

/// Remembers the first access to one byte.
class Watchpoint {
 public:
  void arm(uint64_t address, bool is_for_stores, pid_t thread);
  bool is_armed() const { return ring_ != nullptr; }
  /// The address after the instruction that made the access, or 0.
  uint64_t disarm();

  /// After that instruction, or 0 if it is not known.
  uint64_t stack_pointer = 0;

 private:
  void* ring_ = nullptr;
  /// A forked child has no ring.
  pid_t process_ = 0;
};

struct Access {
  enum class Kind : std::uint8_t {
    none,
    /// Or a load, after which the value changed unseen.
    store,
    load,
    /// By the same thread.
    load_then_store,
    load_or_idle_store,
  } kind{};
  uint64_t code = 0;
};

/// Bytes whose first access would be telling.
struct Suspect {
  /// What to report.
  raw::Evidence seen{};
  /// The first of these is watched.
  Extent bytes;
  /// Lower ones are watched first.
  uint64_t rank = 0;
  enum class Sought : std::uint8_t {
    store,
    any_access,
    /// A second watchpoint tells a load from a store of the same value, if the code does not.
    load,
  } sought{};
  /// Other data lies between these bytes.
  bool has_gaps = false;

  uint32_t held = 0;
  Watchpoint first{};
  Watchpoint first_store{};
  /// Once it is disarmed.
  Access access{};

  /// For one that has the watchpoints to itself, as a program may look only at its last result.
  Suspect from(uint64_t address) const {
    Suspect rest = *this;
    rest.seen.host += address - bytes.begin;
    rest.bytes.begin = address;
    return rest;
  }
};

/// Arms as many as it can, and reorders them. Later `rounds` give the others their turn.
void arm(std::span<Suspect> suspects, uint64_t round, pid_t thread);

void disarm(Suspect& suspect);

}  // namespace tofrom::recorder::contents
