#include "replay/whatif/cost_book.h"

#include <algorithm>

#include "replay/changes/by_line.h"

namespace tofrom::whatif {

void CostBook::begin_call(const WholeCall& call, double us) {
  call_.start(call.number, *call.record);
  runtime_ = &sum_for(NameId::none, Cause::runtime);
  runtime_->amount.count += starts_mapping_call(call.record->event) ? 1U : 0U;
  runtime_->us += us;
  parts_.clear();
}

Cause CostBook::cause_of(const Effect& copy) {
  if (copy.reason == Reason::argument_table) return Cause::runtime;
  if (call_.is_descriptor(copy.host)) return Cause::descriptors;
  if (has(copy.flags, EffectFlag::pointer_write) || copy.reason == Reason::word_by_word)
    return Cause::attachments;
  return call_.mapper_of(copy.host) != nullptr ? Cause::mappers : Cause::data;
}

void CostBook::add(const Effect& effect, double us) {
  if (effect.kind == EffectKind::allocate) {
    Sum& sum = sum_for(effect.name, Cause::allocation);
    sum.amount.add(Totals::amount_of(effect));
    sum.us += us;
  } else if (effect.kind == EffectKind::create && us != 0) {
    sum_for(effect.name, Cause::allocation).us += us;
  } else if (effect.reason == Reason::merged && !parts_.empty()) {
    double bytes = 0;
    for (const auto& [sum, share] : parts_) bytes += share;
    for (const auto& [sum, share] : parts_) sum->us += us * share / std::max(bytes, 1.0);
    parts_.clear();
  } else if (is_copy(effect) || effect.kind == EffectKind::within_device ||
             effect.kind == EffectKind::fill) {
    const Cause cause = cause_of(effect);
    const Item* mapper = cause == Cause::mappers ? call_.mapper_of(effect.host) : nullptr;
    Sum& sum = sum_for(mapper != nullptr ? mapper->name : effect.name, cause);
    if (cause != Cause::runtime) sum.amount.add({1, effect.host.bytes});
    sum.us += us;
    if (effect.kind == EffectKind::merge) parts_.emplace_back(&sum, effect.host.bytes);
  } else if (us != 0) {
    (latest_ = runtime_)->us += us;
  }
}

std::vector<Cost> CostBook::costs(const Symbols& symbols) const {
  std::vector<Cost> all;
  all.reserve(sums_.size());
  // In order of the ids, so that the sums are rounded alike each time.
  for (const auto* each : sums_.in_order()) {
    const auto [site, name, cause] = each->first;
    const auto [amount, us] = each->second;
    if (us != 0 || amount.count != 0)
      all.push_back({symbols.shared(site), symbols[name].text, cause, amount, us / 1e6});
  }
  const auto key_of = [](const Cost& cost) {
    return std::tuple(line_of(cost.site), std::string_view(cost.variable), cost.cause);
  };
  sum_by(all, key_of, [](Cost& sum, const Cost& more) {
    sum.amount.add(more.amount);
    sum.seconds += more.seconds;
  });
  sort_by(all, &Cost::seconds, std::greater());
  return all;
}

}  // namespace tofrom::whatif
