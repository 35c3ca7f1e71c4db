#pragma once

#include <span>
#include <vector>

#include "replay/changes/notebook.h"
#include "replay/changes/pass.h"
#include "replay/check/call.h"

namespace tofrom {

constexpr bool is_copy(const Effect& effect) {
  return effect.kind == EffectKind::to_device || effect.kind == EffectKind::merge ||
         effect.kind == EffectKind::from_device;
}

/// `to_device` or `from_device`.
constexpr EffectKind direction_of(const Effect& copy) {
  return copy.kind == EffectKind::merge ? EffectKind::to_device : copy.kind;
}

/// What a mapper's component costs a runtime, as a share of a list item.
inline constexpr double component_weight = 0.25;

inline double weight_of(std::span<const Item> items) {
  std::size_t components = 0;
  for (const Item& item : items) components += item.components.size();
  return static_cast<double>(items.size()) + component_weight * static_cast<double>(components);
}

/// One call on its way through the changes.
class EditedCall {
 public:
  EditedCall(Limit& its_limit, Notebook& its_notebook) : limit(its_limit), notebook(its_notebook) {}

  void start(const WholeCall& call);
  /// Returns the effects that are left.
  std::span<const Effect> finish();

  const check::Stamp& at() const { return items.at(); }
  bool covers(const Effect& effect) { return limit.covers(at().site, effect.name); }
  /// What `record --contents` saw of a copy, or null.
  const Observation* evidence_of(const Effect& copy);
  /// Takes out one of `effects`, for `change`.
  void drop(Change change, Effect& effect) {
    if (effect.kind != EffectKind::free) notebook.edit(change, at().site, effect);
    drop(effect);
  }
  void drop(Effect& effect) {
    has_lost_part_ |= effect.kind == EffectKind::merge;
    effect = {.kind = EffectKind::skip};
  }
  /// A part of a merged upload is made by itself.
  void set_apart(Effect& upload) {
    has_lost_part_ |= upload.kind == EffectKind::merge;
    upload.kind = EffectKind::to_device;
  }

  Limit& limit;
  Notebook& notebook;
  check::Call items;
  std::span<const Observation> evidence;
  std::vector<Effect> effects;
  /// The weight of the items that the changed program would not have.
  double spared_items = 0;

 private:
  bool has_lost_part_ = false;
  /// The evidence of transfers, in order of address. It is empty until needed.
  std::vector<const Observation*> transfers_;
};

}  // namespace tofrom
