// OpenACC's async queues. Tables and counts change at the call; only device work is queued.
#include "engine/step.h"

namespace tofrom {

bool Step::order_queues() {
  const bool is_bad = event_.queue < Queue::none;
  if (!check_waits()) return false;
  for (const Queue queue : event_.waits) {
    if (queue == Queue::all) {
      const std::vector<Queue> busy(device().busy_queues.begin(), device().busy_queues.end());
      if (busy.empty()) explain(EffectKind::skip, Reason::queue_is_idle);
      for (const Queue each : busy) wait_for(each);
      break;
    }
    if (is_bad && device().busy_queues.contains(queue)) return abort(Reason::bad_queue);
    if (queue != Queue::none) wait_for(queue);
  }
  if (is_bad) return asks_for_queue_late() || abort(Reason::bad_queue);
  if (event_.queue != Queue::none) device().busy_queues.insert(event_.queue);
  return true;
}

bool Step::check_waits() {
  for (const Queue queue : event_.waits) {
    if (queue == Queue::all) return event_.queue >= Queue::none || abort(Reason::bad_queue);
    if (queue < Queue::none) return abort(Reason::bad_queue);
  }
  return true;
}

// Such a call notices a bad queue only when it has work for it.
bool Step::asks_for_queue_late() const {
  if (event_.kind == EventKind::update || event_.kind == EventKind::wait) return true;
  return has(event_.traits, Trait::routine) && model_.grouping == Grouping::by_first_item &&
         !items_.empty() && !has(items_[0].type, MapType::attach);
}

// A queue's own work is in order anyway. If another queue waits, the host has not.
void Step::wait_for(Queue queue) {
  if (queue == event_.queue) return;
  const bool is_busy = device().busy_queues.contains(queue);
  if (explains_) {
    emit(is_busy ? EffectKind::wait : EffectKind::skip,
         is_busy ? Reason::queue_has_work : Reason::queue_is_idle)
        .queue = queue;
  }
  if (event_.queue == Queue::none) device().busy_queues.erase(queue);
}

}  // namespace tofrom
