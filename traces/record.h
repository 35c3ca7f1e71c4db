#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "engine/event.h"
#include "traces/entry_points.h"
#include "traces/evidence.h"
#include "traces/operation.h"

namespace tofrom {

/// One step of a trace: a call, how it was made, and apart from that what the runtime did.
struct Record {
  Event event;
  EntryPoint entry{};
  /// False if the process ended inside the call, whose truth may then stop short.
  bool returned = true;
  std::int32_t teams = 0;
  std::int32_t thread_limit = 0;
  std::uint64_t trip_count = 0;
  /// Since the process's log began.
  std::uint64_t begin_us = 0;
  std::uint64_t end_us = 0;
  std::vector<Operation> truth;
  /// In the order in which it was found.
  std::vector<Observation> evidence{};

  /// Starts over as a call of `made_by`, and keeps the lists' memory.
  void reset(EntryPoint made_by) {
    event.items.clear();
    event.waits.clear();
    truth.clear();
    evidence.clear();
    *this = {.event = {.kind = row_of(made_by).kind,
                       .waits = std::move(event.waits),
                       .items = std::move(event.items)},
             .entry = made_by,
             .truth = std::move(truth),
             .evidence = std::move(evidence)};
  }

  bool operator==(const Record&) const = default;
};

/// Why a reader must refuse `record`, or null.
inline const char* malformation(const Record& record) {
  if (!is_known(record.entry) || row_of(record.entry).kind != record.event.kind) {
    return "the entry point is unknown, or makes another kind of call";
  }
  for (const Operation& operation : record.truth) {
    if (operation.kind > last_operation_kind) return "an operation is of an unknown kind";
  }
  for (const Observation& seen : record.evidence) {
    if (seen.kind > last_evidence_kind || seen.when > Moment::removal)
      return "some evidence is of an unknown kind";
  }
  return malformation(record.event);
}

/// Whether a program asked for this, rather than its start-up code or the runtime.
constexpr bool is_mapping_call(EventKind kind) {
  constexpr auto bit = [](EventKind each) { return 1U << static_cast<unsigned>(each); };
  constexpr unsigned others = bit(EventKind::register_image) | bit(EventKind::unregister_image) |
                              bit(EventKind::require) | bit(EventKind::fork) |
                              bit(EventKind::background) | bit(EventKind::load_image);
  return (others & bit(kind)) == 0;
}

/// Whether this is such a call, or the first part of one.
constexpr bool starts_mapping_call(const Event& event) {
  return is_mapping_call(event.kind) && has(event.phases, Phase::map);
}

}  // namespace tofrom
