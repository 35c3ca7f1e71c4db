#include "replay/check/waste_book.h"

#include <algorithm>
#include <map>

#include "replay/check/inquiry.h"
#include "replay/sorting.h"

namespace tofrom::check {
namespace {

struct Judged {
  const Waste* waste = nullptr;
  std::uint64_t out_of = 0;
  Severity severity{};
  /// Its file, line and variable.
  std::tuple<std::string_view, std::uint64_t, std::string> cause;
};

Severity severity_of(const Waste& waste, std::uint64_t out_of) {
  constexpr std::uint64_t least_storm = 100;
  const auto [count, bytes] = waste.amount;
  if (waste.is_only_note) return Severity::note;
  if (waste.kind->is_storm) return count >= least_storm ? Severity::waste : Severity::note;
  // A scalar comes and goes with its kernel; and a copy that is mostly needed has to stay.
  const bool is_avoidable = bytes > count * largest_scalar && 2 * count >= out_of;
  const bool is_large = count >= waste_floor.count || bytes >= waste_floor.bytes;
  return is_avoidable && is_large ? Severity::waste : Severity::note;
}

void report_cause(Inquiry& inquiry, std::span<Judged> parts) {
  std::ranges::sort(parts, {}, [](const Judged& part) {
    return std::tuple(part.severity, part.waste->kind->rank, 0 - part.waste->amount.count,
                      part.waste->at.event, part.waste->operation);
  });
  const Waste& head = *parts.front().waste;
  Draft draft = inquiry.report(*head.kind, parts.front().severity, head.at, head.name);
  if (!draft) return;
  draft.say("{}", head.word(inquiry, head, &draft));
  std::map<std::tuple<SiteId, NameId, EffectKind>, std::uint64_t> counted_so_far;
  for (const auto& [waste, out_of, severity, cause] : parts) {
    if (waste != &head) {
      draft.note(waste->at, "{}",
                 waste->word == head.word && waste->kind->is_storm
                     ? "and " + amount_of(*waste) + " here"
                     : waste->word(inquiry, *waste, nullptr));
    }
    // One copy can be needless for two reasons.
    std::uint64_t& so_far = counted_so_far[{waste->at.site, waste->name, waste->operation}];
    if (so_far != 0 && out_of != 0 && so_far + waste->amount.count > out_of) continue;
    so_far += waste->amount.count;
    draft.finding().costs.push_back({waste->kind, inquiry.symbols.shared(waste->at.site),
                                     inquiry.variable(waste->name), waste->operation, waste->amount,
                                     std::max(out_of, waste->amount.count)});
  }
  draft.finding().times = head.amount.count;
}

}  // namespace

std::string amount_of(const Waste& waste) {
  if (waste.kind->is_storm) {
    return fmt::format("{} {} ({} in all)",
                       counted(waste.amount.count, "small copy", "small copies"),
                       waste.operation == EffectKind::to_device ? "to the device" : "back",
                       byte_size(waste.amount.bytes));
  }
  const bool allocates = waste.operation == EffectKind::allocate;
  return fmt::format("{}, {}",
                     counted(waste.amount.count, allocates ? "allocation" : "copy",
                             allocates ? "allocations" : "copies"),
                     byte_size(waste.amount.bytes));
}

void WasteBook::report(Inquiry& inquiry) const {
  std::vector<Judged> all;
  for (const auto* each : accounts_.in_order()) {
    for (const Waste& waste : each->second.wastes) {
      const std::uint64_t out_of = each->second.total(waste.operation);
      const Symbol& site = inquiry.symbols[waste.at.site];
      const std::string variable = inquiry.variable(waste.name);
      // Such are the bounds and strides that gfortran passes to a kernel.
      if (variable.empty() && waste.at.kind == EventKind::kernel && !waste.kind->is_storm &&
          waste.amount.bytes <= waste.amount.count * largest_scalar) {
        continue;
      }
      const bool spans_lines = waste.kind->is_storm && !variable.empty();
      all.push_back({&waste,
                     out_of,
                     severity_of(waste, out_of),
                     {site.file, spans_lines ? 0 : site.line + site.offset,
                      variable.empty() ? inquiry.symbols[waste.name].text : variable}});
    }
  }
  sort_by(
      all, [](const Judged& each) { return &each.cause; },
      [](const auto* a, const auto* b) { return *a < *b; });
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    std::uint64_t copies = 0;
    for (; end != all.end() && end->cause == first->cause; ++end)
      copies += end->waste->amount.count;
    if (!first->waste->kind->is_storm || copies >= waste_floor.count)
      report_cause(inquiry, {first, end});
  }
}

}  // namespace tofrom::check
