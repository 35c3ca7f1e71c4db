// OpenACC's async queues. Tables and counts change at the call; only device work is queued.
#include "engine/step.h"

namespace tofrom {

bool Step::order_queues() {
  for (const Queue queue : event_.waits) {
    if (queue == Queue::all) {
      const std::vector<Queue> busy(device().busy_queues.begin(), device().busy_queues.end());
      if (busy.empty()) explain(EffectKind::skip, Reason::queue_is_idle);
      for (const Queue each : busy) wait_for(each);
      break;
    }
    if (queue < Queue::none) return abort(Reason::bad_queue);
    if (queue != Queue::none) wait_for(queue);
  }
  // An update asks for its queue only when it has something to copy.
  if (event_.queue < Queue::none)
    return (event_.kind == EventKind::update && event_.waits.empty()) || abort(Reason::bad_queue);
  if (event_.queue != Queue::none) device().busy_queues.insert(event_.queue);
  return true;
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
