#include "replay/reduce/call_links.h"

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>

#include <algorithm>
#include <optional>

namespace tofrom::reduce {
namespace {

/// Calls that wait for their ends, the latest last.
class OpenCalls {
 public:
  void open(std::uint64_t key, std::size_t call) { calls_[key].push_back(call); }

  std::optional<std::size_t> resume(std::uint64_t key, bool ends) {
    const auto found = calls_.find(key);
    if (found == calls_.end()) return std::nullopt;
    const std::size_t start = found->second.back();
    if (ends) found->second.pop_back();
    if (found->second.empty()) calls_.erase(found);
    return start;
  }

 private:
  absl::flat_hash_map<std::uint64_t, std::vector<std::size_t>> calls_;
};

/// The same for an `enter data` and the `exit data` that undoes it.
std::uint64_t key_of_data(const Event& event) {
  using Key = std::pair<std::int32_t, Address>;
  std::uint64_t key = 0;
  for (const Item& item : event.items) {
    if (!has(item.type, MapType::attach | MapType::pointer))
      key += absl::Hash<Key>{}({event.device, item.begin});
  }
  return key;
}

bool takes_device_address(EventKind kind) {
  return kind == EventKind::free || kind == EventKind::associate || kind == EventKind::host_address;
}

}  // namespace

CallLinks::CallLinks(std::span<const Record> records, Pairs pairs)
    : starts_(records.size()), needs_(records.size(), {none, none, none}) {
  OpenCalls regions;
  OpenCalls split;
  OpenCalls entered;
  std::vector<std::size_t> images;
  absl::btree_map<std::pair<std::int32_t, Address>, std::size_t> givers;
  const auto giver_of = [&](std::int32_t device, Address address) {
    const auto after = givers.upper_bound({device, address});
    const bool is_known = after != givers.begin() && std::prev(after)->first.first == device;
    return is_known ? std::prev(after)->second : none;
  };
  for (std::size_t call = 0; call < records.size(); ++call) {
    const Event& event = records[call].event;
    auto& [image, giver, other_giver] = needs_[call];
    const std::uint64_t owner = event.task != 0 ? std::uint64_t{event.task} << 32 : event.thread;
    std::optional<std::size_t> start;
    if (has(event.traits, Trait::region)) {
      if (event.kind == EventKind::enter) regions.open(owner, call);
      if (event.kind == EventKind::exit) start = regions.resume(owner, true);
    } else if (!has(event.phases, Phase::map)) {
      start = split.resume(owner, has(event.phases, Phase::settle));
    } else {
      if (event.phases != Phase::all) split.open(owner, call);
      if (pairs == Pairs::balanced && event.kind == EventKind::enter)
        entered.open(key_of_data(event), call);
      if (pairs == Pairs::balanced && event.kind == EventKind::exit)
        start = entered.resume(key_of_data(event), true);
    }

    if (event.kind == EventKind::register_image) {
      images.push_back(call);
    } else if (event.kind == EventKind::unregister_image) {
      const auto own = std::find_if(images.begin(), images.end(), [&](std::size_t each) {
        return records[each].event.handle == event.handle;
      });
      if (own != images.end()) {
        image = *own;
        images.erase(own);
      }
    } else if (!images.empty()) {
      image = images.front();
    }

    if (event.kind == EventKind::copy || event.kind == EventKind::fill) {
      giver = giver_of(event.device, event.items.front().base);
      if (event.kind == EventKind::copy)
        other_giver = giver_of(event.source_device, event.items.back().base);
    } else if (takes_device_address(event.kind)) {
      giver = giver_of(event.device, event.items.front().device_address);
      if (pairs == Pairs::balanced && event.kind == EventKind::free && giver != none) start = giver;
    } else if (event.device != host_device) {
      for (const Item& item : event.items) {
        if (item.device_address != Address::null)
          givers[{event.device, item.device_address}] = call;
      }
    }
    starts_[call] = start.value_or(call);
  }
}

void CallLinks::spread(std::vector<bool>& goes) const {
  for (std::size_t call = 0; call < goes.size(); ++call) {
    const auto has_gone = [&](std::size_t need) { return need != none && goes[need]; };
    goes[call] =
        goes[starts_[call]] ||
        (starts_[call] == call && std::any_of(needs_[call].begin(), needs_[call].end(), has_gone));
  }
}

}  // namespace tofrom::reduce
