#include "replay/diff/log_view.h"

namespace tofrom::diff {

// A log with addresses has nothing but its lookups to tie a copy to a directive.
LogView::LogView(Listener& listener, Gap gaps)
    : listener_(listener),
      gaps_(gaps),
      goes_by_line_(!has(gaps, Gap::lines | Gap::order | Gap::kernels) &&
                    (has(gaps, Gap::addresses) || !has(gaps, Gap::counts))) {}

void LogView::on_process(const Process& process) {
  is_imported_ = process.is_imported();
  original_ = nullptr;
  listener_.on_process(process);
}

void LogView::on_call(std::uint64_t /*number*/, const Record& record) {
  record_ = &record;
  is_on_host_ = false;
  effects_.clear();
}

bool LogView::is_an_items(const Effect& effect) const {
  using enum Reason;
  const Reason why = effect.reason;
  return record_->event.kind <= EventKind::kernel && why != private_copy &&
         why != packed_firstprivate && why != kernel_ended && why != lambda_capture &&
         why != reattached && why != stale_attachment && why != indirect_function &&
         why != device_environment &&
         (goes_by_line_ || !has(effect.flags, EffectFlag::pointer_write));
}

bool LogView::is_shown(const Effect& effect) const {
  using enum EffectKind;
  switch (effect.kind) {
    case to_device:
    case from_device:
    case merge:
      return effect.host.bytes != 0 && !has(gaps_, Gap::copies) &&
             (is_an_items(effect) || has(effect.flags, EffectFlag::pointer_write) ||
              !has(gaps_, Gap::other_copies));
    case allocate:
    case free:
    case create:
      return is_an_items(effect) && !has(gaps_, Gap::allocations);
    case retain:
    case release:
    case skip_to_device:
    case skip_from_device:
      return is_an_items(effect) && goes_by_line_ && !has(gaps_, Gap::counts) &&
             effect.host.bytes != 0 && effect.device_address != DeviceAddress{};
    case launch:
      return goes_by_line_;
    case abort:
    case undefined:
      return true;
    default:
      return false;
  }
}

NameId LogView::listed_name_of(const Effect& effect) const {
  for (const Item& item : record_->event.items) {
    if (has(item.type, MapType::mapper) && item.range().holds(effect.host.begin)) return item.name;
  }
  return effect.name;
}

void LogView::on_effects(std::span<const Effect> effects) {
  for (Effect effect : effects) {
    is_on_host_ |= effect.reason == Reason::device_is_host || effect.reason == Reason::no_devices;
    if (!is_shown(effect)) continue;
    // The profile keeps the copies that have this reason apart from every line.
    if (is_device_work(effect.kind) && !is_an_items(effect))
      effect.reason = Reason::device_environment;
    if (record_->event.kind == EventKind::update) effect.name = listed_name_of(effect);
    if (has(gaps_, Gap::names)) effect.name = NameId::none;
    effects_.push_back(effect);
  }
}

// Neither side's items as they were passed, but those that something was done for.
void LogView::list_items() {
  for (const Effect& effect : effects_) {
    const bool copies =
        effect.kind == EffectKind::to_device || effect.kind == EffectKind::from_device;
    if ((!copies && effect.kind != EffectKind::create && effect.kind != EffectKind::retain &&
         effect.kind != EffectKind::release) ||
        effect.reason == Reason::device_environment) {
      continue;
    }
    const bool is_on_way_out =
        effect.kind == EffectKind::from_device || effect.kind == EffectKind::release;
    const MapType direction = is_on_way_out ? MapType::from : MapType::to;
    shown_.event.items.push_back({.type = flag_if(copies, direction), .name = effect.name});
  }
}

void LogView::after_call(std::uint64_t number, const Engine& engine) {
  const Event& event = record_->event;
  const bool is_kernel = event.kind == EventKind::kernel;
  const bool is_fatal =
      !record_->returned || (!effects_.empty() && effects_.back().kind == EffectKind::abort);
  // A log with no counts has no line for a directive that finds its data present.
  const bool has_line = goes_by_line_ && event.kind <= EventKind::kernel && !is_on_host_ &&
                        (is_kernel || is_fatal || !effects_.empty());
  shown_.reset(has_line ? record_->entry : EntryPoint::none);
  shown_.returned = record_->returned;
  if (has_line) {
    shown_.event.phases = event.phases;
    shown_.event.device = event.device;
    shown_.event.thread = event.thread;
    shown_.event.site = event.site;
    // Some runtimes give a kernel's copies back the last line of its region.
    if (is_kernel && has(event.phases, Phase::map)) kernel_site_ = event.site;
    if (is_kernel && is_imported_) shown_.event.site = kernel_site_;
    list_items();
  }
  listener_.on_original(original_ != nullptr ? *original_ : *record_);
  listener_.on_call(number, shown_);
  listener_.on_effects(effects_);
  listener_.after_call(number, engine);
}

}  // namespace tofrom::diff
