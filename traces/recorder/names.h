// Has the `tofrom` parent name the items of a call, where the compiler passes no names.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "traces/name_request.h"
#include "traces/raw_log.h"
#include "traces/recorder/call_site.h"

namespace tofrom::recorder {

/// What the parent last said about a site.
struct NamedSite {
  /// The return address, and in its unused top bits the epoch.
  std::atomic<std::uint64_t> key;
  /// A Watch in the low bits, and above them a digest of what it watches.
  std::atomic<std::uint64_t> seen;
};
inline constexpr std::uint64_t watch_mask = 3;

/// Null if there is none yet.
const NamedSite* find_named_site(const void* return_address);

/// For when addresses may hold other code, or the log is new.
void forget_names();

/// The items of a call, whatever form the hook has them in.
struct ItemSource {
  std::size_t count;
  const void* context;
  raw::Item (*read)(const void* context, std::size_t index);

  raw::Item operator()(std::size_t index) const { return read(context, index); }
};

template <class ItemAt>
std::uint64_t digest_of(raw::Watch watch, std::size_t count, const ItemAt& item_at) {
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < count && watch != raw::Watch::nothing; ++i) {
    const raw::Item item = item_at(i);
    digest += watch == raw::Watch::addresses
                  ? item.begin + 3 * item.value
                  : (item.begin != 0 ? 1U : 0U) + (item.value != 0 ? 2U : 0U);
    digest = (digest ^ (digest >> 29)) * 0x9e37'79b9'7f4a'7c15;
  }
  return (digest & ~watch_mask) | static_cast<std::uint64_t>(watch);
}

template <class ItemAt>
bool is_named(const void* return_address, std::size_t count, const ItemAt& item_at) {
  const NamedSite* site = find_named_site(return_address);
  if (site == nullptr) return false;
  const std::uint64_t seen = site->seen.load(std::memory_order_acquire);
  return seen == digest_of(static_cast<raw::Watch>(seen & watch_mask), count, item_at);
}

void ask_for_names(const CallSite& site, EntryPoint entry, const ItemSource& items,
                   const void* kernel);

/// Has the items of a call named, unless that has been done for its site. `item_at(i)` gives each
/// raw::Item as it will be logged, and `kernel` is the function that a compute construct passes.
/// Call it with the log started and no turn held.
template <class ItemAt>
void name_items(const CallSite& site, EntryPoint entry, std::size_t count, ItemAt item_at,
                const void* kernel = nullptr) {
  count = std::min(count, raw::named_item_limit);
  if (count == 0 || is_named(site.return_address, count, item_at)) return;
  const auto read = [](const void* context, std::size_t index) -> raw::Item {
    return (*static_cast<const ItemAt*>(context))(index);
  };
  ask_for_names(site, entry, {count, &item_at, read}, kernel);
}

}  // namespace tofrom::recorder
