#include "traces/recorder/definitions.h"

#include <sys/stat.h>

#include <climits>
#include <cstdlib>

#include "traces/recorder/loader.h"
#include "traces/recorder/log.h"
#include "traces/recorder/names.h"

namespace tofrom::recorder {
namespace {

// A cache, not a set: to lose an address only means to define it again. A slot holds an address
// and, in its unused top bits, the epoch in which that was defined.
constexpr int slot_bits = 18;
constexpr std::size_t probes = 8;
constexpr int epoch_shift = 56;

constinit std::atomic<std::uint64_t> slots[(std::size_t{1} << slot_bits) + probes];
constinit std::atomic<std::uint8_t> epoch{1};

template <class Define>
void define_once(const void* address, Define define) {
  const std::uint64_t now = epoch.load(std::memory_order_relaxed);
  const std::uint64_t key = address_of(address) ^ (now << epoch_shift);
  // Neighbouring addresses get neighbouring slots, so a small program touches few pages.
  std::atomic<std::uint64_t>* first = &slots[(key >> 3) & ((std::size_t{1} << slot_bits) - 1)];
  std::atomic<std::uint64_t>* place = first;
  for (std::size_t i = 0; i < probes; ++i) {
    const std::uint64_t held = first[i].load(std::memory_order_acquire);
    if (held == key) return;
    if (held >> epoch_shift != now) {
      place = first + i;
      break;
    }
  }
  define();
  place->store(key, std::memory_order_release);
}

void log_module(const void* address) {
  const KeepErrno keep;
  const Module module = module_holding(address);
  char path[PATH_MAX] = {};
  struct stat status{};
  if (module.path == nullptr ||
      realpath(module.path[0] != '\0' ? module.path : "/proc/self/exe", path) == nullptr ||
      stat(path, &status) != 0) {
    path[0] = '\0';
  }
  Appender().add(raw::Kind::module,
                 raw::Definition{address_of(address), module.load_bias, raw::modified_ns(status)},
                 path);
}

}  // namespace

void define_text(const char* text) {
  if (text == nullptr) return;
  define_once(text, [&] {
    Appender().add(raw::Kind::text, raw::Definition{address_of(text), 0, 0}, text);
  });
}

void define_caller(const void* address) {
  define_once(address, [&] { log_module(address); });
}

void forget_definitions() {
  forget_names();
  if (++epoch != 0) return;
  for (auto& slot : slots) slot = 0;
  epoch = 1;
}

}  // namespace tofrom::recorder
