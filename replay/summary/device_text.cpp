#include <fmt/ranges.h>

#include "replay/summary/labelled.h"
#include "replay/summary/summary.h"
#include "replay/text_table.h"
#include "replay/wording.h"

namespace tofrom {
namespace {

std::string device_heading(const DeviceResult& result) {
  std::vector<std::string> cards;
  cards.reserve(result.cards.size());
  for (const auto& [number, card] : result.cards)
    cards.push_back(fmt::format("card {} ({})", number, printable(card.name)));
  const std::string path = result.tuning == Tuning::none
                               ? "as the runtime would"
                               : fmt::format("with {}", fmt::join(names_of(result.tuning), ", "));
  const bool is_short = result.seconds < 1;
  const devices::Calls& calls = result.calls;
  return fmt::format(
      "on {}, {}: {:.3f} {}\n  {}, {}, {}, {}, {}, {}\n", fmt::join(cards, ", "), path,
      result.seconds * (is_short ? 1000 : 1), is_short ? "ms" : "s",
      counted(calls.allocations, "allocation", "allocations"), counted(calls.pins, "pin", "pins"),
      counted(calls.copies, "copy", "copies"), counted(calls.launches, "launch", "launches"),
      counted(calls.events, "event", "events"), counted(calls.waits, "wait", "waits"));
}

std::string assumption_table(std::span<const Assumption> all, const Symbols& symbols,
                             std::size_t top) {
  const std::size_t shown = top == 0 ? all.size() : std::min(top, all.size());
  std::vector<std::vector<std::string>> rows{{"does not", "variable", "after", "until", "copies"}};
  for (const Assumption& each : all.first(shown)) {
    const Symbol& from = symbols[each.from];
    const Symbol& until = symbols[each.until];
    const bool is_near = until.file == from.file && until.line != 0;
    rows.push_back({each.is_upload ? "write" : "read or write",
                    variable_of(symbols[each.name].text), place_of(from),
                    is_near ? fmt::format("line {}", until.line) : place_of(until),
                    grouped(each.copies)});
  }
  std::string text = "\nThis assumes that the host\n" + format_table(rows, "llllr");
  if (shown < all.size())
    text += fmt::format("  and {} more; --top 0 shows all\n", grouped(all.size() - shown));
  return text;
}

}  // namespace

std::string device_text(const DeviceResult& result, const Symbols& symbols, SummaryStyle style) {
  std::string text = device_heading(result);
  if (!result.assumptions.empty()) text += assumption_table(result.assumptions, symbols, style.top);
  text += '\n';
  const auto line = [&](fmt::terminal_color colour, std::string_view label,
                        const std::string& rest) {
    text += labelled(label, rest, style.colour ? std::optional(colour) : std::nullopt);
  };
  for (const std::string& note : result.notes) line(fmt::terminal_color::cyan, "note", note);
  if (!result.contents) {
    line(fmt::terminal_color::yellow, "contents", "not checked");
    return text;
  }
  const devices::Contents& contents = *result.contents;
  if (const auto& first = contents.first_wrong) {
    line(fmt::terminal_color::red, place_of(symbols[first->moment.site]),
         fmt::format("first wrong bytes, in event {}: {}, {}", first->moment.event,
                     variable_of(symbols[first->name].text), first->where()));
  }
  line(result.has_wrong_bytes() ? fmt::terminal_color::red : fmt::terminal_color::green, "contents",
       fmt::format("{} in {}; {} followed",
                   counted(contents.wrong_bytes, "wrong byte", "wrong bytes"),
                   byte_size(contents.checked_bytes),
                   counted(contents.followed_pointers, "pointer", "pointers")));
  return text;
}

}  // namespace tofrom
