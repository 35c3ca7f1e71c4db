#include "replay/listing/event_listing.h"

#include <fmt/format.h>

#include "replay/logged_effect.h"
#include "replay/wording.h"

namespace tofrom {

void EventListing::on_process(const Process& process) {
  process_ = process;
  heading_ = describe(process) + '\n';
}

void EventListing::on_call(std::uint64_t number, const Record& record) {
  in_range_ = number >= first_ && number <= last_;
  if (!in_range_) return;
  const Event& event = record.event;
  fmt::print(out_, "{}{:>6}  {}{}{}\n", std::exchange(heading_, {}), number,
             event.site == SiteId::none ? "" : place_of(symbols_[event.site]) + ": ",
             describe(event), record.returned ? "" : " (never returned)");
}

// An item that asks for no copy is not worth a line to say that it got none; nor is each place in
// a block, or in its table of arguments.
void EventListing::on_effects(std::span<const Effect> effects) {
  if (!in_range_) return;
  for (const Effect& effect : effects) {
    const std::optional<Effect> known = as_far_as_known(effect, process_);
    if (known && effect.reason != Reason::not_asked_for && effect.kind != EffectKind::place &&
        !(effect.kind == EffectKind::merge && effect.reason == Reason::argument_table))
      fmt::print(out_, "          {}\n", describe(*known, symbols_));
  }
}

}  // namespace tofrom
