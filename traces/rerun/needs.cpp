#include "traces/rerun/needs.h"

#include <algorithm>

#include "traces/error.h"
#include "traces/rerun/script.h"

namespace tofrom::rerun {
namespace {

constexpr std::uint64_t largest_range_bytes = zone_bytes / 4;

std::uint64_t capped_sum(std::uint64_t a, std::uint64_t b) {
  return a + b < a ? UINT64_MAX : a + b;
}

std::uint64_t capped_product(std::uint64_t a, std::uint64_t b) {
  std::uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// The distance from a base to its section goes into sizes, offsets and pointers. A base that is far
// away is another object.
void add_span(HostLayout& host, Address base, Address begin) {
  constexpr std::uint64_t near_bytes = std::uint64_t{1} << 32;
  const auto [low, high] = std::minmax(base, begin);
  host.add({base, 1});
  host.add({begin, 1});
  if (low != Address::null && high - low < near_bytes) host.add({low, high - low});
}

// Each is a transfer, and a record holds them all. The last dimension is one piece.
void expect_few_pieces(const Item& item) {
  constexpr std::uint64_t piece_limit = std::uint64_t{1} << 24;
  std::uint64_t pieces = 1;
  for (std::size_t d = 0; d + 5 < item.words.size(); d += 3) {
    pieces = capped_product(pieces, std::max<std::uint64_t>(item.words[d + 1], 1));
  }
  if (pieces > piece_limit) {
    throw Error("a strided or rectangular transfer has more than 2^24 pieces, too many to issue");
  }
}

void add_list_item(HostLayout& host, const Item& item) {
  if (has(item.type, MapType::strided) && !item.words.empty()) {
    expect_few_pieces(item);
    std::uint64_t bytes = 1;
    for (std::size_t d = 0; d + 2 < item.words.size(); d += 3) {
      const std::uint64_t steps = capped_sum(item.words[d], item.words[d + 1]);
      bytes = capped_sum(bytes, capped_product(steps, item.words[d + 2]));
    }
    host.add({item.base, bytes});
    return;
  }
  const bool is_pointer = has(item.type, MapType::attach | MapType::pointer);
  if (is_pointer || has(item.type, MapType::pointer_and_object) || item.pointer != Address::null) {
    host.add({item.base, pointer_bytes * (1 + item.words.size())});
    add_span(host, item.pointer, item.begin);
  } else {
    add_span(host, item.base, item.begin);
  }
  host.add(item.storage());
  for (const Item& component : item.components) add_list_item(host, component);
}

}  // namespace

void HostLayout::add(Range range) {
  if (range.begin == Address::null) return;
  if (range.bytes == 0 || range.bytes > largest_range_bytes) range.bytes = 1;
  if (covers(range)) return;
  std::uint64_t first = number(range.begin) & ~(granule_ - 1);
  std::uint64_t last = capped_sum(number(range.begin), range.bytes - 1) | (granule_ - 1);
  auto next = stretches_.upper_bound(capped_sum(last, 1));
  while (next != stretches_.begin() && capped_sum(std::prev(next)->second.last, 1) >= first) {
    --next;
    first = std::min(first, next->first);
    last = std::max(last, next->second.last);
    next = stretches_.erase(next);
  }
  stretches_.emplace_hint(next, first, Stretch{last});
}

void HostLayout::settle() {
  bytes_ = granule_;
  for (auto& [first, stretch] : stretches_) {
    stretch.offset = bytes_;
    bytes_ = capped_sum(bytes_ + 1 + granule_, stretch.last - first);
    if (bytes_ > zone_bytes) throw Error("a process names more than 16 TiB of host memory");
  }
}

HostLayout::Stretches::const_iterator HostLayout::holding(Address address) const {
  const auto after = stretches_.upper_bound(number(address));
  const bool is_held =
      after != stretches_.begin() && std::prev(after)->second.last >= number(address);
  return is_held ? std::prev(after) : stretches_.end();
}

std::uint64_t HostLayout::offset_of(Address address) const {
  const auto found = holding(address);
  return found == stretches_.end() ? 0 : found->second.offset + (number(address) - found->first);
}

bool HostLayout::covers(Range range) const {
  const auto found = holding(range.begin);
  return found != stretches_.end() &&
         std::max<std::uint64_t>(range.bytes, 1) - 1 <= found->second.last - number(range.begin);
}

std::uint64_t extent_of(const Item& side) {
  std::uint64_t last = 0;
  for (std::size_t d = 0; d + 2 < side.words.size(); d += 3) {
    last = capped_sum(capped_product(last, side.words[d + 2]),
                      capped_sum(side.words[d], std::max<std::uint64_t>(side.words[d + 1], 1) - 1));
  }
  return capped_product(capped_sum(last, 1), side.bytes);
}

// Either side of a copy may turn out to be the host's.
void Needs::add(const Event& event) {
  if (event.kind == EventKind::register_image) {
    device_count = event.device_count;
  } else if (event.device != host_device) {
    devices.insert(event.device);
  }
  if (event.kind == EventKind::copy && event.source_device != host_device) {
    devices.insert(event.source_device);
  }
  for (const Item& item : event.items) {
    if (event.kind <= EventKind::kernel) {
      add_list_item(host, item);
    } else if (event.kind == EventKind::copy) {
      expect_few_pieces(item);
      add_span(host, item.base, item.begin);
      host.add({item.begin, extent_of(item)});
    } else {
      host.add(item.range());
    }
  }
}

std::int32_t Needs::used_devices() const {
  return static_cast<std::int32_t>(
      std::distance(devices.lower_bound(0), devices.lower_bound(device_count)));
}

}  // namespace tofrom::rerun
