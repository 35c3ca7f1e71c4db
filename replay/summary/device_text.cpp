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
  const std::string path = result.changes == Change::none
                               ? "as the runtime would"
                               : fmt::format("with {}", fmt::join(names_of(result.changes), ", "));
  const devices::Calls& calls = result.calls;
  return fmt::format(
      "on {}, {}: {}\n  {}, {}, {}, {}, {}, {}\n", fmt::join(cards, ", "), path,
      duration(result.seconds), counted(calls.allocations, "allocation", "allocations"),
      counted(calls.pins, "pin", "pins"), counted(calls.copies, "copy", "copies"),
      counted(calls.launches, "launch", "launches"), counted(calls.events, "event", "events"),
      counted(calls.waits, "wait", "waits"));
}

}  // namespace

std::string assumption_table(std::span<const Assumption> all, std::size_t top) {
  constexpr std::array accesses{"", "read", "write", "read or write"};
  std::vector<std::vector<std::string>> rows{
      {"the host does not", "variable", "after", "until", "copies"}};
  for (const Assumption& each : all) {
    const bool is_near = each.until->file == each.from->file && each.until->line != 0;
    rows.push_back({accesses[bits(each.forbids)], variable_of(each.variable), place_of(each.from),
                    is_near ? fmt::format("line {}", each.until->line) : place_of(each.until),
                    grouped(each.copies)});
  }
  return format_top_rows(std::move(rows), "llllr", top);
}

std::string device_text(const DeviceResult& result, const Symbols& symbols, SummaryStyle style) {
  std::string text = device_heading(result);
  if (!result.assumptions.empty())
    text += "\nThis assumes that\n" + assumption_table(result.assumptions, style.top);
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
