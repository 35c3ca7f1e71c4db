#pragma once

#include <optional>

#include "engine/effect.h"
#include "traces/process.h"

namespace tofrom {

/// What may be told of an effect. Of an import's, some only serve to make it follow its log.
inline std::optional<Effect> as_far_as_known(Effect effect, const Process& process) {
  using enum EffectKind;
  if (!process.is_imported()) return effect;
  const EffectKind kind = effect.kind;
  if (kind == associate || kind == disassociate || kind == answer) return std::nullopt;
  if (has(process.gaps, Gap::copies) && (kind == skip_to_device || kind == skip_from_device))
    return std::nullopt;
  if (!has(process.gaps, Gap::counts)) return effect;
  if (kind == to_device || kind == from_device) effect.reason = Reason::requested;
  return is_device_work(kind) || kind == launch || kind >= undefined ? std::optional(effect)
                                                                     : std::nullopt;
}

}  // namespace tofrom
