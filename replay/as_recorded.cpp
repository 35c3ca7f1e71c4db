#include "replay/as_recorded.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>

namespace tofrom {
namespace {

bool is_recordable(EffectKind kind) {
  return is_device_work(kind) || kind == EffectKind::within_device || kind == EffectKind::answer;
}

class Correction {
 public:
  Correction(std::span<const Effect> predicted, const Record& record)
      : predicted_(predicted), record_(record), is_confirmed_(predicted.size()) {
    for (std::size_t i = 0; i < predicted.size(); ++i) {
      const Effect& effect = predicted[i];
      const bool is_staged = has(effect.flags, EffectFlag::staged);
      if (is_recordable(effect.kind) || effect.kind == EffectKind::skip_attach)
        unconfirmed_.emplace(key_of(effect.kind, effect.host, is_staged), i);
      if (effect.host.begin == Address::null || is_staged || effect.kind == EffectKind::skip_attach)
        continue;
      const auto known = ranges_.try_emplace(effect.host.begin, i).first;
      if (effect.host.bytes >= predicted[known->second].host.bytes &&
          effect.device_address.block != BlockId::absolute) {
        known->second = i;
      }
    }
  }

  std::vector<Effect> all() && {
    std::vector<Effect> real;
    bool launches = false;
    for (const Operation& operation : record_.truth) {
      launches |= operation.kind == OperationKind::launch;
      if (operation.kind == OperationKind::count) {
        counts_[operation.host.begin] = operation.counts;
      } else if (is_recordable(effect_reported_by(operation.kind))) {
        real.push_back(effect_of(operation));
      }
    }
    for (const auto& [key, index] : unconfirmed_)
      lacks_merged_upload_ |= predicted_[index].reason == Reason::merged;
    std::vector<Effect> effects;
    for (std::size_t i = 0; i < predicted_.size(); ++i) {
      if (std::optional<Effect> kept = is_confirmed_[i] ? std::nullopt : left_of(predicted_[i]))
        effects.push_back(*kept);
    }
    const auto is_launch = [](const Effect& effect) { return effect.kind == EffectKind::launch; };
    if (launches && std::none_of(effects.begin(), effects.end(), is_launch))
      effects.push_back({.kind = EffectKind::launch});
    // Pointers are restored after the copies back, and a kernel's uploads come before it starts.
    const auto launch = std::find_if(effects.begin(), effects.end(), is_launch) - effects.begin();
    const bool has_end = launch != std::ssize(effects);
    const auto late = std::stable_partition(real.begin(), real.end(), [&](const Effect& effect) {
      return !has_end ||
             (effect.kind != EffectKind::from_device && effect.kind != EffectKind::free);
    });
    effects.insert(effects.end(), late, real.end());
    effects.insert(effects.begin() + launch, real.begin(), late);
    std::stable_partition(effects.begin(), effects.end(), [](const Effect& effect) {
      return effect.kind != EffectKind::restore && effect.kind != EffectKind::abort;
    });
    return effects;
  }

 private:
  using Key = std::tuple<EffectKind, std::uint64_t, Address>;

  static Key key_of(EffectKind kind, Range host, bool is_staged) {
    if (kind == EffectKind::free || kind == EffectKind::answer) return {kind, 0, {}};
    return {kind, host.bytes,
            is_staged || kind == EffectKind::skip_attach ? Address{} : host.begin};
  }

  std::optional<Effect> confirm(const Key& key) {
    const auto found = unconfirmed_.lower_bound(key);
    if (found == unconfirmed_.end() || found->first != key) return std::nullopt;
    const std::size_t index = unconfirmed_.extract(found).mapped();
    is_confirmed_[index] = true;
    return predicted_[index];
  }

  /// Any effect that says which variable lies at `host`.
  const Effect* about(Address host) const {
    auto after = ranges_.upper_bound(host);
    constexpr int most_nested = 8;
    for (int i = 0; i < most_nested && after != ranges_.begin(); ++i) {
      const Effect& effect = predicted_[(--after)->second];
      if (effect.host.holds(host) || effect.host.begin == host) return &effect;
    }
    return nullptr;
  }

  Effect effect_of(const Operation& operation) {
    const EffectKind kind = effect_reported_by(operation.kind);
    const bool names_a_device = operation.device >= 0 && operation.device < device_limit;
    Effect real{
        .kind = kind, .device = names_a_device ? operation.device : 0, .host = operation.host};
    if (kind == EffectKind::answer) {
      return answer_of(operation, confirm(key_of(kind, {}, false)).value_or(Effect{.kind = kind}));
    }
    if (const auto same = confirm(key_of(kind, operation.host, false))) return *same;
    const Effect* variable = about(operation.host.begin);
    if (variable != nullptr && kind != EffectKind::free) {
      real.name = variable->name;
      real.device_address = variable->device_address + (real.host.begin - variable->host.begin);
      return real;
    }
    if (const auto same = confirm(key_of(kind, operation.host, true))) return *same;
    real.flags = EffectFlag::staged;
    if (kind != EffectKind::to_device) return real;
    std::optional<Effect> write = confirm(key_of(EffectKind::skip_attach, operation.host, true));
    if (!write) {
      has_other_upload_ = true;
      return real;
    }
    // No recording shows the value, which is taken for the target's device address.
    if (!has(write->flags, EffectFlag::pointer_write))
      write->value = DeviceAddress::absolute(operation.device_address);
    write->kind = kind;
    write->reason = Reason::attached;
    write->flags = EffectFlag::staged | EffectFlag::pointer_write;
    return *write;
  }

  static Effect answer_of(const Operation& operation, Effect answer) {
    const Address address = operation.device_address;
    if (address == Address::null && !has(answer.flags, EffectFlag::gives_address)) {
      answer.flags = flag_if(operation.host.bytes == 0, EffectFlag::refused);
      return answer;
    }
    const bool is_on_device = address != Address::null && address != answer.host.begin &&
                              answer.device_address != DeviceAddress::absolute(address);
    answer.flags = EffectFlag::gives_address;
    if (answer.device_address == DeviceAddress::absolute(address)) return answer;
    answer.reason = is_on_device ? Reason::already_present : Reason::not_present;
    answer.device_address = DeviceAddress::absolute(address);
    return answer;
  }

  /// What remains true of an effect that no operation confirmed.
  std::optional<Effect> left_of(Effect effect) const {
    if (effect.kind == EffectKind::abort && record_.returned) return std::nullopt;
    if (const auto real = counts_.find(effect.host.begin); real != counts_.end())
      effect.counts = real->second;
    const bool may_come_later =
        has(effect.flags, EffectFlag::unordered) ||
        (has(record_.event.traits, Trait::nowait) &&
         (effect.kind == EffectKind::free || record_.event.kind > EventKind::kernel ||
          record_.event.task != 0));
    const bool is_missing = effect.kind == EffectKind::merge
                                ? lacks_merged_upload_ && !has_other_upload_
                                : is_recordable(effect.kind) && !may_come_later;
    if (!is_missing) return effect;
    if (!has(effect.flags, EffectFlag::pointer_write)) return std::nullopt;
    effect.kind = effect.reason == Reason::detached ? EffectKind::skip : EffectKind::skip_attach;
    effect.flags = {};
    return effect;
  }

  std::span<const Effect> predicted_;
  const Record& record_;
  std::vector<bool> is_confirmed_;
  /// These two lead to indexes of `predicted_`.
  std::multimap<Key, std::size_t> unconfirmed_;
  std::map<Address, std::size_t> ranges_;
  /// The last that the runtime reported for each item.
  std::map<Address, Counts> counts_;
  /// The runtime uploaded a buffer of its own that the model does not know, such as another merge.
  bool has_other_upload_ = false;
  bool lacks_merged_upload_ = false;
};

}  // namespace

std::vector<Effect> as_recorded(std::span<const Effect> predicted, const Record& record) {
  return Correction(predicted, record).all();
}

}  // namespace tofrom
