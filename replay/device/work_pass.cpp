#include "replay/device/work_pass.h"

namespace tofrom {

// libgomp, and OpenACC's wording, finish each step; libomptarget queues a call's steps on a stream.
void WorkPass::begin(const Process& process, const ChosenRules& chosen) {
  is_like_libgomp_ = chosen.set->family == "gcc" || chosen.set->family == "openacc";
  habits_ = {chosen.rules.pooled_bytes, is_like_libgomp_};
  if (has(alteration_.changes, Editor::own_changes)) {
    editor_.emplace(alteration_.changes, alteration_.plan, processes_, alteration_.shares_memory,
                    limit_, notebook);
  }
  ++processes_;
  worker_ = &start(process);
  planner_.emplace(*worker_);
}

void WorkPass::take_notes(devices::Executor& executor) {
  using Kind = devices::Command::Kind;
  if (tuning_in(alteration_.changes) == Tuning::none) return;
  executor.on_drained = [this] { notebook.complete(); };
  executor.on_tuned = [this](const devices::Command& command, Tuning tuning) {
    const bool goes_down = command.kind == Kind::download;
    const EffectKind kind = tuning == Tuning::pool ? EffectKind::allocate
                            : goes_down            ? EffectKind::from_device
                                                   : EffectKind::to_device;
    notebook.edit(static_cast<Change>(tuning), notebook.site(),
                  {.kind = kind, .name = command.name, .host = {{}, command.bytes}});
    // A packed upload takes the bytes at once.
    if (tuning == Tuning::overlap || (tuning == Tuning::batch && goes_down))
      notebook.defer(command.name, Access::write | flag_if(goes_down, Access::read));
  };
}

}  // namespace tofrom
