#include "traces/recorder/gomp/directive.h"

#include <optional>

#include "traces/recorder/gomp/plugins.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/names.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

using tofrom::gomp::Kind;

struct Region {
  const void* caller;
  std::int32_t device;
};

/// The starts of deeper regions are not remembered.
constexpr std::size_t remembered_regions = 32;
TOFROM_THREAD_LOCAL Region regions[remembered_regions]{};
TOFROM_THREAD_LOCAL std::size_t region_depth = 0;

/// The addresses and sizes of an item that has an iterator, in turn; or nothing.
std::optional<std::span<void* const>> iterator_of(const Directive& directive, std::size_t i) {
  constexpr int first_release = 16;
  const Items& items = directive.items;
  if (items.sizes[i] != abi::iterator_size || library.release < first_release ||
      items.kinds == nullptr || items.addresses[i] == nullptr) {
    return std::nullopt;
  }
  const auto* words = static_cast<void* const*>(items.addresses[i]);
  return std::span(words + 1, 2 * address_of(words[0]));
}

// A trace must not hold a variable's value. An absent optional argument has no address, and its
// size is whatever was in the array.
raw::Item raw_item(const Directive& directive, std::size_t i, const void* start, std::size_t size) {
  constexpr std::uint64_t first_page_bytes = 4096;
  const Items& items = directive.items;
  const Kind kind = items.kind(i);
  const std::uint64_t address = kind == Kind::by_value ? 0 : address_of(start);
  raw::Item item{address, address, address != 0 ? size : 0, items.word(i), 0, 0};
  if (is_about_pointer(kind) && address >= first_page_bytes && directive.device != host_device) {
    std::memcpy(&item.value, start, pointer_bytes);
  }
  return item;
}

/// Of an iterator's items, the first.
raw::Item raw_item(const Directive& directive, std::size_t i) {
  const auto pairs = iterator_of(directive, i);
  if (!pairs) return raw_item(directive, i, directive.items.addresses[i], directive.items.sizes[i]);
  return pairs->empty() ? raw::Item{}
                        : raw_item(directive, i, (*pairs)[0], address_of((*pairs)[1]));
}

void log_item(Appender& log, const Directive& directive, std::size_t i) {
  const auto pairs = iterator_of(directive, i);
  if (!pairs) [[likely]] {
    raw::Item item = raw_item(directive, i);
    log.add(raw::Kind::item, item);
    item.begin = address_of(directive.items.addresses[i]);
    if (watcher != nullptr) watcher->call_has_item(item, i);
    return;
  }
  for (std::size_t at = 0; at < pairs->size(); at += 2) {
    raw::Item item = raw_item(directive, i, (*pairs)[at], address_of((*pairs)[at + 1]));
    item.type |= at != 0 ? abi::iterated_bit : 0;
    log.add(raw::Kind::item, item);
    if (watcher != nullptr) watcher->call_has_item(item, i);
  }
}

}  // namespace

void Directive::have_items_named() const {
  if (site.return_address == nullptr || items.count == 0) return;
  name_items(site, entry, items.count, [&](std::size_t i) { return raw_item(*this, i); }, kernel);
}

void Directive::begin(Call& call) const {
  if (!call) return;
  raw::Begin& header = call.header;
  header.device = device;
  header.traits |=
      traits | flag_if(kernel != nullptr && needs_device_code(device), Trait::finds_code);
  header.handle = address_of(kernel);
  header.queue = queue;
  header.teams = teams;
  header.thread_limit = thread_limit;
  call.begin(device, [&](Appender& log) {
    for (std::size_t i = 0; i < items.count; ++i) log_item(log, *this, i);
    for (const Queue awaited : waits) {
      log.add(raw::Kind::wait, raw::Value{static_cast<std::uint64_t>(awaited), 0});
      if (watcher != nullptr) watcher->call_waits_for(awaited);
    }
  });
}

DirectiveCall::DirectiveCall(const Directive& directive)
    : Call(directive.entry, directive.site.return_address) {
  if (*this) directive.have_items_named();
  directive.begin(*this);
}

void enter_region(Call& call, const Directive& start) {
  if (region_depth < remembered_regions) {
    regions[region_depth] = {call ? start.site.return_address : nullptr, start.device};
  }
  ++region_depth;
  if (start.device < 0 || start.device >= runtime.device_count) return;
  // With an iterator the runtime works on a copy of the list, and hands nothing back.
  for (std::size_t i = 0; i < start.items.count; ++i) {
    if (iterator_of(start, i)) return;
  }
  for (std::size_t i = 0; i < start.items.count; ++i) {
    const Kind kind = start.items.kind(i);
    void* address = start.items.addresses[i];
    if ((kind != Kind::use_device && kind != Kind::use_device_if_present) || address == nullptr) {
      continue;
    }
    call.hand_back(static_cast<std::int32_t>(i), address);
    call.answer(true, address);
  }
}

Directive leave_region(EntryPoint entry, const CallSite& site) {
  if (region_depth == 0) return {entry, {}};
  --region_depth;
  const Region& region = regions[std::min(region_depth, remembered_regions - 1)];
  return {entry, region_depth < remembered_regions ? CallSite{region.caller} : site, region.device};
}

}  // namespace tofrom::recorder::gomp
