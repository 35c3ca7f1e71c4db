#include "replay/diff/device_pointers.h"

namespace tofrom::diff {
namespace {

Fact state_after(const Effect& write, std::optional<Address> host_value) {
  if (write.reason == Reason::detached) return Fact::unattached;
  if (write.value.block != BlockId::absolute) return Fact::attached;
  if (Address{write.value.offset} == host_value) return Fact::unattached;
  // Null, less the offset of a section.
  return static_cast<std::int64_t>(write.value.offset) <= 0 ? Fact::attached_to_null
                                                            : Fact::attached;
}

}  // namespace

Fact DevicePointers::write(const Effect& effect, std::optional<Address> host_value) {
  const Fact state = state_after(effect, host_value);
  const BlockId holder = effect.device_address.block;
  if (holder != BlockId::absolute && effect.host.begin != Address::null) {
    Pointer& pointer = pointers_[{effect.device, effect.host.begin}];
    if (pointer.holder != holder) {
      held_.emplace(effect.device, holder, effect.host.begin);
      blocks_->at(effect.device, holder).holds_pointers = true;
    }
    const bool is_resent = !has(effect.flags, EffectFlag::pointer_write);
    if (!is_resent) {
      pointer.host_value = host_value.value_or(Address::null);
      pointer.generation = blocks_->at(effect.device, effect.value.block).generation;
    }
    pointer.value = effect.value;
    pointer.holder = holder;
    pointer.state = state;
  }
  return effect.reason == Reason::detached ? Fact::detached : state;
}

Fact DevicePointers::keep(const Effect& effect, std::optional<Address> host_value) {
  const auto found = pointers_.find(Key{effect.device, effect.host.begin});
  if (found == pointers_.end()) return Fact::unattached;
  Pointer& pointer = found->second;
  if (pointer.state == Fact::unattached) return pointer.state;
  // The write is needless if a new target lies where the old one did.
  if (has(effect.flags, EffectFlag::pointer_write) && effect.value == pointer.value)
    return write(effect, host_value);
  const bool is_old =
      pointer.generation != blocks_->at(effect.device, pointer.value.block).generation ||
      (host_value && pointer.host_value != Address::null && pointer.host_value != *host_value);
  return is_old && pointer.state == Fact::attached ? Fact::attached_to_old_target : pointer.state;
}

void DevicePointers::free(const Effect& effect) {
  const BlockId block = effect.device_address.block;
  const auto first = held_.lower_bound({effect.device, block, Address::null});
  const auto end = held_.upper_bound({effect.device, block, Address{UINT64_MAX}});
  for (auto at = first; at != end; ++at) {
    const auto found = pointers_.find(Key{effect.device, std::get<Address>(*at)});
    if (found != pointers_.end() && found->second.holder == block) pointers_.erase(found);
  }
  held_.erase(first, end);
}

template <class Visit>
void DevicePointers::for_each_attached(const Effect& effect, Visit visit) {
  for (auto at = held_.lower_bound({effect.device, effect.device_address.block, effect.host.begin});
       at != held_.end(); ++at) {
    const auto [device, block, address] = *at;
    if (device != effect.device || block != effect.device_address.block ||
        !effect.host.holds(address))
      return;
    const auto found = pointers_.find(Key{device, address});
    if (found == pointers_.end() || found->second.state == Fact::unattached) continue;
    if (!visit(address, found->second)) return;
  }
}

bool DevicePointers::is_attached(const Effect& effect) {
  if (effect.host.bytes != pointer_bytes) return false;
  const auto found = pointers_.find(Key{effect.device, effect.host.begin});
  return found != pointers_.end() && found->second.state != Fact::unattached;
}

void DevicePointers::upload(const Effect& copy, Fact& facts) {
  for_each_attached(copy, [&](Address address, Pointer& pointer) {
    pointer.state = Fact::unattached;
    overwritten_.emplace_back(Key{copy.device, address}, &facts);
    return true;
  });
}

void DevicePointers::settle_uploads() {
  for (const auto& [key, facts] : overwritten_) {
    const auto found = pointers_.find(key);
    if (found != pointers_.end() && found->second.state == Fact::unattached)
      *facts |= Fact::overwrites_pointer;
  }
  overwritten_.clear();
}

void DevicePointers::download(const Effect& copy, Cell& cell, std::uint64_t call,
                              std::uint64_t event) {
  for_each_attached(copy, [&](Address address, const Pointer&) {
    downloaded_.insert_or_assign(address, Download{&cell, call, event});
    return true;
  });
  last_restored_ = {};
}

// Every element of a mapper's array restores the whole array.
bool DevicePointers::restore(const Effect& effect, bool follows_download) {
  if (std::exchange(last_restored_, effect.host) == effect.host) return false;
  for (auto at = downloaded_.lower_bound(effect.host.begin);
       at != downloaded_.end() && effect.host.holds(at->first); ++at) {
    at->second.is_restored = true;
  }
  bool restores_others = false;
  if (!follows_download) return false;
  for_each_attached(effect, [&](Address address, const Pointer&) {
    restores_others = !downloaded_.contains(address);
    return !restores_others;
  });
  return restores_others;
}

void DevicePointers::end_downloads(std::uint64_t call) {
  absl::erase_if(downloaded_, [&](const auto& each) {
    const Download& download = each.second;
    if (download.call != call) return false;
    if (!download.is_restored && download.cell->spoilt_pointers++ == 0)
      download.cell->spoilt_event = download.event;
    return true;
  });
}

}  // namespace tofrom::diff
