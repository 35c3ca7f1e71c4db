// Sends an event to its device and to the code for its kind.
#include "engine/step.h"

#include "engine/engine.h"

namespace tofrom {

std::span<const Effect> Step::run() {
  switch (event_.kind) {
    case EventKind::enter:
    case EventKind::exit:
    case EventKind::update:
    case EventKind::kernel:
      directive();
      break;
    case EventKind::register_image:
      register_image();
      break;
    case EventKind::unregister_image:
      unregister_image();
      break;
    case EventKind::require:
      require();
      break;
    case EventKind::fork:
    case EventKind::background:
      break;
    default:
      routine();
  }
  return {state_.effects.data(), next_effect_};
}

void Step::directive() {
  if (state_.device_count == 0) [[unlikely]] {
    if (rules_.offload_mandatory) {
      abort(Reason::offload_mandatory);
    } else {
      emit(EffectKind::skip, Reason::no_devices);
    }
    return;
  }
  if (event_.device == host_device) [[unlikely]] {
    emit(EffectKind::skip, Reason::device_is_host);
    return;
  }
  if (!use_device(event_.device)) return;
  if (event_.kind == EventKind::update) {
    update_list(event_.items);
    return;
  }

  state_.unsettled.departures.clear();
  state_.unsettled.private_blocks.clear();
  const bool is_kernel = event_.kind == EventKind::kernel;
  if (!has(event_.phases, Phase::map)) {
    resume_split_call();
  } else if (event_.kind != EventKind::exit) {
    if (!enter() || !is_kernel || !pass_arguments()) return;
    emit(EffectKind::launch, Reason::requested);
  }
  if (event_.kind == EventKind::enter) return;
  if (has(event_.phases, Phase::unmap) && !exit()) return;
  if (has(event_.phases, Phase::settle)) {
    settle();
  } else {
    suspend_split_call();
  }
}

bool Step::prepare_device(std::int32_t number) {
  if (number < 0 || number >= state_.device_count) [[unlikely]] {
    return abort(Reason::no_such_device);
  }
  const auto index = static_cast<std::size_t>(number);
  while (state_.devices.size() <= index) state_.devices.emplace_back(rules_);
  device_ = &state_.devices[index];
  load_images();
  state_.ready_device = number;
  return true;
}

void Step::suspend_split_call() {
  state_.unsettled.device = event_.device;
  state_.split_calls[event_.thread].push_back(state_.unsettled);
}

void Step::resume_split_call() {
  const auto found = state_.split_calls.find(event_.thread);
  if (found == state_.split_calls.end() || found->second.back().device != event_.device) return;
  state_.unsettled = std::move(found->second.back());
  found->second.pop_back();
  if (found->second.empty()) state_.split_calls.erase(found);
}

bool Step::for_each_index(std::span<const std::uint64_t> counts,
                          absl::FunctionRef<bool(std::span<const std::uint64_t>)> visit) {
  constexpr std::uint64_t piece_limit = std::uint64_t{1} << 30;
  if (std::find(counts.begin(), counts.end(), 0) != counts.end()) return true;
  std::uint64_t pieces = 1;
  for (const std::uint64_t count : counts) {
    if (count > piece_limit / pieces) {
      throw LimitError("a strided or rectangular transfer has more than 2^30 pieces");
    }
    pieces *= count;
  }
  absl::InlinedVector<std::uint64_t, 8> index(counts.size());
  for (; pieces != 0; --pieces) {
    if (!visit(index)) return false;
    for (std::size_t d = counts.size(); d-- != 0;) {
      if (++index[d] != counts[d]) break;
      index[d] = 0;
    }
  }
  return true;
}

}  // namespace tofrom
