#include "traces/import/placeholders.h"

#include "traces/error.h"

namespace tofrom::logs {
namespace {

constexpr int slot_bits = 40;
/// Above any real host address, which another part of the same log may have.
constexpr std::uint64_t first_placeholder = std::uint64_t{1} << 62;
/// NVIDIA's runtime reports a block that it frees at its size in the pool.
constexpr std::uint64_t pool_granule = 512;

}  // namespace

void Placeholders::place(Fact& fact) {
  if (fact.host.bytes >= std::uint64_t{1} << slot_bits)
    throw Error("in a log with no addresses, an item must be smaller than 1 TiB");
  const NameId stem = words_.stem(fact.name);
  const bool removes = fact.kind == FactKind::remove;
  std::optional<Slot> slot = fact.kind == FactKind::create ? create(fact, stem)
                             : removes                     ? removed_by(fact, stem)
                                                           : holder_of(fact, stem);
  if (slot && removes) {
    fact.host.bytes = blocks_[*slot].bytes;
    erase(*slot);
  }
  if (!slot) {
    std::optional<Slot>& unseen = variables_[stem].unseen;
    slot = unseen ? *unseen : unseen.emplace(new_slot());
  }
  fact.host.begin = fact.device_address =
      Address{first_placeholder + (std::uint64_t{*slot} << slot_bits)};
}

Placeholders::Slot Placeholders::create(const Fact& fact, NameId stem) {
  std::vector<Slot>& vacant = variables_[stem].vacant;
  if (vacant.empty()) vacant.push_back(new_slot());
  const Slot slot = vacant.back();
  vacant.pop_back();
  blocks_[slot] = {fact.device, stem, fact.host.bytes, fact.device_address};
  by_size_.emplace(fact.device, fact.host.bytes, stem, slot);
  by_name_.emplace(fact.device, stem, fact.host.bytes, slot);
  if (fact.device_address != Address::null) by_device_address_[fact.device_address] = slot;
  return slot;
}

// The smallest of that name which is large enough; or one that has no name, and just that size.
std::optional<Placeholders::Slot> Placeholders::holder_of(const Fact& fact, NameId stem) const {
  for (const NameId wanted : {stem, NameId::none}) {
    const auto found = by_name_.lower_bound({fact.device, wanted, fact.host.bytes, 0});
    if (found == by_name_.end()) continue;
    const auto [device, name, bytes, slot] = *found;
    if (device == fact.device && name == wanted &&
        (name != NameId::none || bytes == fact.host.bytes)) {
      return slot;
    }
  }
  return std::nullopt;
}

std::optional<Placeholders::Slot> Placeholders::removed_by(const Fact& fact, NameId stem) const {
  if (const auto known = by_device_address_.find(fact.device_address);
      known != by_device_address_.end()) {
    return known->second;
  }
  const auto same = by_size_.lower_bound({fact.device, fact.host.bytes, stem, 0});
  if (same != by_size_.end() &&
      *same <= std::tuple(fact.device, fact.host.bytes, stem, UINT32_MAX)) {
    return std::get<3>(*same);
  }
  // It may have been allocated under another name.
  const auto above = by_size_.lower_bound({fact.device, fact.host.bytes + 1, NameId::none, 0});
  if (above == by_size_.begin()) return std::nullopt;
  const auto [device, bytes, name, slot] = *std::prev(above);
  const std::uint64_t slack = fact.device_address != Address::null ? pool_granule : 1;
  if (device != fact.device || fact.host.bytes - bytes >= slack) return std::nullopt;
  return slot;
}

void Placeholders::erase(Slot slot) {
  const Block& block = blocks_[slot];
  by_size_.erase({block.device, block.bytes, block.stem, slot});
  by_name_.erase({block.device, block.stem, block.bytes, slot});
  if (block.device_address != Address::null) by_device_address_.erase(block.device_address);
  variables_[block.stem].vacant.push_back(slot);
}

Placeholders::Slot Placeholders::new_slot() {
  if (blocks_.size() == std::size_t{1} << 22)
    throw Error("a log with no addresses may have at most 4,194,304 blocks");
  blocks_.emplace_back();
  return static_cast<Slot>(blocks_.size() - 1);
}

}  // namespace tofrom::logs
