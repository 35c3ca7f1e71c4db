#include "traces/recorder/gomp/directive.h"

#include "traces/recorder/gomp/plugins.h"
#include "traces/recorder/names.h"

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

// A trace must not hold a variable's value. An absent optional argument has no address, and its
// size is whatever was in the array.
raw::Item raw_item(const Directive& directive, std::size_t i) {
  constexpr std::uint64_t first_page_bytes = 4096;
  const Items& items = directive.items;
  const Kind kind = items.kind(i);
  const std::uint64_t address = kind == Kind::by_value ? 0 : address_of(items.addresses[i]);
  raw::Item item{address, address, address != 0 ? items.sizes[i] : 0, items.word(i), 0, 0};
  if (is_about_pointer(kind) && address >= first_page_bytes && directive.device != host_device) {
    std::memcpy(&item.value, items.addresses[i], pointer_bytes);
  }
  return item;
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
    for (std::size_t i = 0; i < items.count; ++i) log.add(raw::Kind::item, raw_item(*this, i));
    for (const Queue awaited : waits) {
      log.add(raw::Kind::wait, raw::Value{static_cast<std::uint64_t>(awaited), 0});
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
  if (start.device == host_device) return;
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
