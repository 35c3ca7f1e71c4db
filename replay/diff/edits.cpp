// What an edit of a program means for its results. A trace shows neither what the host reads and
// writes between calls nor what a kernel writes, so few changes of copies are known to be harmless.
#include <fmt/format.h>

#include <algorithm>

#include "replay/diff/context.h"
#include "replay/wording.h"

namespace tofrom::diff {

// A is taken to be right. Then the host is up to date until the device may have written, and till
// then B may add an upload or drop a copy back.
bool Context::is_harmless(const CellPair& pair, std::size_t copier, std::size_t direction) const {
  return copier == (direction == up ? 1 : 0) && !terms_.is_shuffled && !has_async_ &&
         pair.calls_with(copier, copy_facts[direction], Fact::after_kernel) == 0;
}

Severity Context::severity_of_copy(const PairedCells& cells, std::size_t copier,
                                   std::size_t direction) const {
  const CellPair& pair = cells.pair;
  const Story& story = story_of(cells.key);
  if (pair.cells[copier] == nullptr || !story.is_copied[0][direction] ||
      !story.is_copied[1][direction]) {
    return Severity::result;
  }
  if (is_harmless(pair, copier, direction)) return Severity::cost;
  const bool follows_kernel =
      pair.calls_with(copier, copy_facts[direction], Fact::after_kernel) != 0;
  // Data that A copies back is data that kernels write.
  if (copier == 1)
    return direction == up && follows_kernel && story.is_copied[0][down] ? Severity::result
                                                                         : Severity::risk;
  // Another line may make up for it, if that is in time for every kernel.
  const Cell* other = pair.cells[1];
  const bool is_dropped =
      other == nullptr ||
      (other->is_listed && !has(other->asked, direction == up ? MapType::to : MapType::from));
  const std::uint32_t own = pair.cells[0]->launches[direction];
  const std::optional<std::uint32_t> gained = story.gained_copy[direction];
  const bool is_in_time = gained && (direction == up ? *gained <= own : *gained >= own);
  return (is_dropped && is_in_time) || (direction == down && !follows_kernel) ? Severity::risk
                                                                              : Severity::result;
}

bool Context::creates_anew(const PairedCalls& call, const PairedCells& cells) const {
  const std::array created{cells.pair.calls_with(0, Fact::is_new),
                           cells.pair.calls_with(1, Fact::is_new)};
  if (created[1] <= created[0] || is_racy(call, cells)) return false;
  if (cells.pair.shows(0, Fact::has_count))
    return created[0] == 0 || call.visits(0) == call.visits(1);
  const auto in_a = profiles_[0]->variables.find(cells.key);
  const auto in_b = profiles_[1]->variables.find(cells.key);
  return in_a != profiles_[0]->variables.end() && in_b != profiles_[1]->variables.end() &&
         in_a->second.entries != 0 && in_b->second.entries > in_a->second.entries;
}

std::optional<Remark> Context::remark_on_copies(const PairedCalls& call,
                                                const PairedCells& cells) const {
  const CellPair& pair = cells.pair;
  for (const std::size_t direction : {up, down}) {
    const Fact copy = copy_facts[direction];
    const std::array calls{pair.calls_with(0, copy), pair.calls_with(1, copy)};
    if (calls[0] == 0 || calls[1] == 0 || is_racy(call, cells)) continue;
    const Aspect aspect = direction == up ? Aspect::to_device : Aspect::from_device;
    const std::string_view is_copied =
        direction == up ? "is copied to the device" : "is copied back";
    if (!keeps_size(cells.key) && pair.calls_with(0, copy, Fact::is_whole) == calls[0] &&
        pair.calls_with(1, copy, Fact::is_whole) == 0) {
      return Remark{aspect, Severity::result,
                    terms_.contrasted(fmt::format("{} in part", is_copied), "whole")};
    }
    if (calls[0] != calls[1] && has_kernels_ && !has_other_launches_ &&
        !is_harmless(pair, calls[0] > calls[1] ? 0 : 1, direction)) {
      return Remark{
          aspect, Severity::risk,
          terms_.contrasted(fmt::format("{} {}", is_copied, counted(calls[1], "time", "times")),
                            grouped(calls[0])) +
              ", for the same kernels"};
    }
  }
  return std::nullopt;
}

std::optional<Remark> Context::remark_on_reach(const PairedCalls& call,
                                               const PairedCells& cells) const {
  const CellPair& pair = cells.pair;
  const Reach& a = pair.cells[0]->reach;
  const Reach& b = pair.cells[1]->reach;
  const bool copies = pair.both_show(Fact::uploads | Fact::downloads);
  const bool attaches = pair.both_show(Fact::attached);
  const bool is_sure = !has_other_entries_ && !a.is_unsure && !b.is_unsure;
  // The sums are over a kernel's uses, the copies and the attachments.
  const auto is_as_frequent = [&](Fact facts) {
    return pair.calls_with(0, facts) == pair.calls_with(1, facts);
  };
  if (call.visits(0) == call.visits(1) &&
      !std::ranges::all_of(std::array{Fact::uploads, Fact::downloads, Fact::attached},
                           is_as_frequent)) {
    return std::nullopt;
  }
  // After one more step, a name may well stand for the other of two buffers.
  const bool is_alike = call.visits(0) == call.visits(1) && !has_other_launches_ &&
                        pair.cells[0]->asked_bytes == pair.cells[1]->asked_bytes;
  const bool is_in_step = is_sure && is_alike && pair.is_in_step;
  // A longer loop may reach more, but never less.
  const auto& [shorter, longer] = call.visits(0) < call.visits(1) ? std::tie(a, b) : std::tie(b, a);
  const bool has_other_creators = call.visits(0) == call.visits(1)
                                      ? is_alike && a.creators != b.creators
                                      : shorter.creators != 0 && longer.creators == 0;
  if ((is_sure && !has_renames_ && has_other_creators) ||
      (is_in_step && std::is_eq(growth_) && a.places != b.places)) {
    return Remark{Aspect::entry, Severity::result,
                  terms_.than(attaches ? "is attached to another target"
                                       : "reaches other data on the device")};
  }
  const bool is_moved = moved_.contains(&call);
  const bool knows_moments = is_sure && is_alike && same_rules_ && !has_other_kernels_;
  if (copies && knows_moments && (pair.is_in_step || is_moved) && a.moments != b.moments)
    return Remark{Aspect::kernel_order, Severity::result,
                  terms_.than("is copied after other kernels or copies")};
  if (copies && is_moved && call.step.kind != EventKind::kernel && call.visits(0) == call.visits(1))
    return Remark{Aspect::kernel_order, Severity::risk,
                  terms_.than("is copied after other directives")};
  // The same entries may have been created in another order.
  if (is_in_step && a.ordinals != b.ordinals)
    return Remark{Aspect::entry, Severity::risk,
                  terms_.than("reaches another of one name's entries")};
  return std::nullopt;
}

std::optional<Remark> Context::remark_on(const PairedCalls& call, const PairedCells& cells) const {
  if (terms_.is_one_trace || profiles_[0]->lowering != profiles_[1]->lowering ||
      cells.is_uncertain || profiles_[0]->mismatches + profiles_[1]->mismatches != 0)
    return std::nullopt;
  if (same_rules_ && creates_anew(call, cells)) {
    return Remark{Aspect::lifetime, Severity::risk,
                  terms_.contrasted("is created anew on the device", "kept")};
  }
  const auto& [a, b] = cells.pair.cells;
  if (a == nullptr || b == nullptr || is_edited(call, cells.pair)) return std::nullopt;
  const std::optional<Remark> copies = remark_on_copies(call, cells);
  const std::optional<Remark> reach = remark_on_reach(call, cells);
  return copies && (!reach || copies->severity <= reach->severity) ? copies : reach;
}

std::optional<Remark> Context::remark_on(const PairedCalls& call) const {
  if (has_other_devices(call)) {
    return Remark{Aspect::device, Severity::result, terms_.than("goes to another device")};
  }
  if (!is_one_toolchain() || !call.is_on_both() || call.step.is_end) return std::nullopt;
  const auto& [a, b] = call.calls;
  if (a->is_async != b->is_async) {
    return Remark{Aspect::queue, b->is_async ? Severity::risk : Severity::state,
                  terms_.contrasted("is asynchronous", "not", b->is_async ? 1 : 0)};
  }
  if (a->queues == b->queues || a->visits != b->visits || terms_.is_shuffled) return std::nullopt;
  return Remark{Aspect::queue, Severity::risk, terms_.than("names other queues")};
}

}  // namespace tofrom::diff
