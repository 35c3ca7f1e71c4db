// Logging one of libgomp's calls that have list items.
#pragma once

#include <cstddef>
#include <span>

#include "traces/gomp_abi.h"
#include "traces/recorder/call.h"
#include "traces/recorder/call_site.h"

namespace tofrom::recorder::gomp {

namespace abi = tofrom::gomp;

// The list items among a hook's parameters, and the same as arguments.
#define TOFROM_LIST_PARAMETERS \
  std::size_t n, void **addresses, std::size_t *sizes, unsigned short *kinds
#define TOFROM_LIST n, addresses, sizes, kinds

/// A directive's list items, as the compiler passes them.
struct Items {
  std::size_t count = 0;
  void** addresses = nullptr;
  std::size_t* sizes = nullptr;
  unsigned short* kinds = nullptr;
  /// In place of `kinds`, from GCC 5 and before.
  unsigned char* narrow_kinds = nullptr;

  std::uint64_t word(std::size_t i) const {
    return kinds != nullptr ? kinds[i] : (narrow_kinds[i] & 7U) | (narrow_kinds[i] & ~7U) << 5;
  }
  abi::Kind kind(std::size_t i) const { return abi::kind_of(word(i)); }
  Items part(std::size_t first, std::size_t end) const {
    return {end - first, addresses + first, sizes + first, kinds + first};
  }
};

/// All that is logged of a call.
struct Directive {
  EntryPoint entry{};
  /// None if the call is not recorded.
  CallSite site;
  std::int32_t device = 0;
  Items items{};
  Trait traits{};
  const void* kernel = nullptr;
  Queue queue{};
  std::span<const Queue> waits{};
  std::int32_t teams = 0;
  std::int32_t thread_limit = 0;

  /// Needs the caller's frame, so it cannot wait until a deferred call runs.
  void have_items_named() const;
  /// Takes a turn and logs the start of `call`.
  void begin(Call& call) const;
};

/// A Call for a directive that runs now.
class DirectiveCall : public Call {
 public:
  explicit DirectiveCall(const Directive& directive);
};

/// After the start of a data construct has returned.
void enter_region(Call& call, const Directive& start);

/// The end of this thread's innermost data construct, which is logged at the site of its start.
Directive leave_region(EntryPoint entry, const CallSite& site);

}  // namespace tofrom::recorder::gomp
