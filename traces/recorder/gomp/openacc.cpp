// Hooks for the calls that GCC makes for OpenACC's directives.
#include <cstdarg>
#include <optional>
#include <utility>

#include "traces/recorder/gomp/directive.h"
#include "traces/recorder/gomp/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

/// A call's variable arguments, which are all ints, read so that they can be passed on.
class Trailer {
 public:
  void add(int word) {
    if (count_ < word_limit) words_[count_++] = word;
  }

  /// Takes a `wait` clause's queues, and returns how many it kept. With more than fit, it waits for
  /// each at once, as the runtime would.
  int add_waits(int async, int count, std::va_list* rest, bool is_on_host) {
    const bool fits = count <= static_cast<int>(wait_limit - wait_count_);
    for (int i = 0; i < count; ++i) {
      const int queue = va_arg(*rest, int);
      if (fits) {
        add(queue);
        waits_[wait_count_++] = queue == abi::default_queue ? Queue::all : queue_numbered(queue);
      } else if (!is_on_host) {
        wait_for_queues(async, 1, queue);
      }
    }
    return fits ? count : 0;
  }

  /// The tagged arguments of a compute construct, up to the 0 that ends them.
  void add_launch(std::va_list* rest, Directive& kernel) {
    enum Code : std::uint8_t { sizes = 1, async_queue = 2, wait_queues = 3 };
    constexpr unsigned operand_bits = 0xffff;
    int async = abi::synchronous;
    for (unsigned tag = 0; (tag = va_arg(*rest, unsigned)) != 0;) {
      const unsigned operand = tag & operand_bits;
      const std::size_t place = count_;
      add(static_cast<int>(tag));
      const auto next = [&] {
        const int word = va_arg(*rest, int);
        add(word);
        return word;
      };
      if (tag >> 28 == sizes) {
        if ((operand & 1) != 0) kernel.teams = next();
        if ((operand & 2) != 0) next();
        if ((operand & 4) != 0) kernel.thread_limit = next();
      } else if (tag >> 28 == async_queue) {
        async = operand == operand_bits ? next() : static_cast<int>(operand);
      } else if (tag >> 28 != wait_queues) {
        break;  // The runtime stops the program here.
      } else if (add_waits(async, static_cast<int>(operand), rest, kernel.device == host_device) ==
                 0) {
        count_ = place;
        words_[place] = 0;
      }
    }
    kernel.queue = queue_numbered(async);
    kernel.waits = waits();
  }

  std::span<const Queue> waits() const { return {waits_, wait_count_}; }

  /// Calls `function` with `arguments`, then the words, then zeros.
  template <class Function, class... Arguments>
  void pass_to(Function* function, Arguments... arguments) const {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      function(arguments..., words_[i]..., 0);
    }(std::make_index_sequence<word_limit>());
  }

 private:
  static constexpr std::size_t wait_limit = 16;
  static constexpr std::size_t word_limit = wait_limit + 8;

  static void wait_for_queues(int async, int count, int queue);

  int words_[word_limit] = {};
  std::size_t count_ = 0;
  Queue waits_[wait_limit] = {};
  std::size_t wait_count_ = 0;
};

template <class Function>
Directive openacc_directive(Hooked<Function>& hooked, EntryPoint entry, const CallSite& site,
                            int flags, const Items& items) {
  Directive directive{entry, hooked.recorded(site), host_device, items};
  if (directive.site.return_address != nullptr && flags != abi::host_fallback) {
    directive.device = openacc_device();
  }
  return directive;
}

template <class Function>
void move_openacc_data(Hooked<Function>& hooked, EntryPoint entry, const CallSite& site, int flags,
                       const Items& items, int async, int wait_count, std::va_list* rest) {
  Directive directive = openacc_directive(hooked, entry, site, flags, items);
  Trailer trailer;
  wait_count = trailer.add_waits(async, wait_count, rest, flags == abi::host_fallback);
  directive.queue = queue_numbered(async);
  directive.waits = trailer.waits();
  const DirectiveCall call(directive);
  trailer.pass_to(hooked.real(), flags, items.count, items.addresses, items.sizes, items.kinds,
                  async, wait_count);
}

/// Nothing for the kinds that serve both.
std::optional<EventKind> direction_of(abi::Kind kind) {
  if (kind == abi::Kind::pointer || kind == abi::Kind::descriptor || kind == abi::Kind::structure) {
    return std::nullopt;
  }
  return abi::is_for_exit(kind) ? EventKind::exit : EventKind::enter;
}

/// The direction of the first item from `first` on that has one.
EventKind direction_from(const Items& items, std::size_t first) {
  for (std::size_t i = first; i < items.count; ++i) {
    if (const auto direction = direction_of(items.kind(i))) return *direction;
  }
  return EventKind::exit;
}

}  // namespace

// With no queue named, it waits for all.
TOFROM_HOOK void GOACC_wait(int async, int wait_count, ...) {
  TOFROM_HOOKED(GOACC_wait);
  constexpr Queue all[] = {Queue::all};
  Trailer trailer;
  std::va_list rest;
  va_start(rest, wait_count);
  const int kept = trailer.add_waits(async, wait_count, &rest, false);
  va_end(rest);
  if (kept != wait_count) return;
  Directive directive = openacc_directive(hooked, TOFROM_ENTRY("GOACC_wait"), TOFROM_CALLER, 0, {});
  directive.queue = queue_numbered(async);
  directive.waits = wait_count != 0 ? trailer.waits() : all;
  const DirectiveCall call(directive);
  trailer.pass_to(hooked.real(), async, wait_count);
}

void Trailer::wait_for_queues(int async, int count, int queue) { GOACC_wait(async, count, queue); }

TOFROM_HOOK void GOACC_parallel_keyed(int flags, void (*code)(void*), TOFROM_LIST_PARAMETERS, ...) {
  TOFROM_HOOKED(GOACC_parallel_keyed);
  Directive kernel = openacc_directive(hooked, TOFROM_ENTRY("GOACC_parallel_keyed"), TOFROM_CALLER,
                                       flags, {TOFROM_LIST});
  kernel.kernel = reinterpret_cast<const void*>(code);
  Trailer trailer;
  std::va_list rest;
  va_start(rest, kinds);
  trailer.add_launch(&rest, kernel);
  va_end(rest);
  DirectiveCall call(kernel);
  std::optional<OnHost> on_host;
  if (kernel.device == host_device || library.falls_back) {
    call.end();
    on_host.emplace();
  }
  trailer.pass_to(hooked.real(), flags, code, TOFROM_LIST);
}

// From GCC 5. The runtime runs it on the host, and reads no argument after the addresses.
TOFROM_HOOK void GOACC_parallel(int flags, void (*code)(void*), TOFROM_LIST_PARAMETERS, int gangs,
                                int workers, int lanes, int async, int /*wait_count*/, ...) {
  TOFROM_HOOKED(GOACC_parallel);
  DirectiveCall(openacc_directive(hooked, TOFROM_ENTRY("GOACC_parallel"), TOFROM_CALLER,
                                  abi::host_fallback, {TOFROM_LIST}))
      .end();
  const OnHost on_host;
  hooked.real()(flags, code, TOFROM_LIST, gangs, workers, lanes, async, 0);
}

TOFROM_HOOK void GOACC_data_start(int flags, TOFROM_LIST_PARAMETERS) {
  TOFROM_HOOKED(GOACC_data_start);
  const Directive start = openacc_directive(hooked, TOFROM_ENTRY("GOACC_data_start"), TOFROM_CALLER,
                                            flags, {TOFROM_LIST});
  DirectiveCall call(start);
  hooked.real()(flags, TOFROM_LIST);
  enter_region(call, start);
}

TOFROM_HOOK void GOACC_data_end() {
  TOFROM_HOOKED(GOACC_data_end);
  const DirectiveCall call(leave_region(TOFROM_ENTRY("GOACC_data_end"), TOFROM_CALLER));
  hooked.real()();
}

#define OPENACC_DATA_HOOK(name, entry)                                                       \
  TOFROM_HOOK void name(int flags, TOFROM_LIST_PARAMETERS, int async, int wait_count, ...) { \
    TOFROM_HOOKED(name);                                                                     \
    std::va_list rest;                                                                       \
    va_start(rest, wait_count);                                                              \
    move_openacc_data(hooked, entry, TOFROM_CALLER, flags, {TOFROM_LIST}, async, wait_count, \
                      &rest);                                                                \
    va_end(rest);                                                                            \
  }

OPENACC_DATA_HOOK(GOACC_enter_data, TOFROM_ENTRY("GOACC_enter_data"))
OPENACC_DATA_HOOK(GOACC_exit_data, TOFROM_ENTRY("GOACC_exit_data"))
OPENACC_DATA_HOOK(GOACC_update, TOFROM_ENTRY("GOACC_update"))
// From GCC 11 and before.
OPENACC_DATA_HOOK(GOACC_enter_exit_data,
                  direction_from({TOFROM_LIST}, 0) == EventKind::enter
                      ? TOFROM_ENTRY("GOACC_enter_exit_data", EventKind::enter)
                      : TOFROM_ENTRY("GOACC_enter_exit_data", EventKind::exit))

// The runtime takes the items one by one, so each run in one direction can be a call of its own.
TOFROM_HOOK void GOACC_declare(int flags, TOFROM_LIST_PARAMETERS) {
  TOFROM_HOOKED(GOACC_declare);
  const Items items{TOFROM_LIST};
  for (std::size_t first = 0, end = 0; first < n; first = end) {
    const EventKind direction = direction_from(items, first);
    while (end < n && direction_of(items.kind(end)).value_or(direction) == direction) ++end;
    const EntryPoint entry = direction == EventKind::enter
                                 ? TOFROM_ENTRY("GOACC_declare", EventKind::enter)
                                 : TOFROM_ENTRY("GOACC_declare", EventKind::exit);
    const Items run = items.part(first, end);
    const DirectiveCall call(openacc_directive(hooked, entry, TOFROM_CALLER, flags, run));
    hooked.real()(flags, run.count, run.addresses, run.sizes, run.kinds);
  }
}

}  // namespace tofrom::recorder::gomp
