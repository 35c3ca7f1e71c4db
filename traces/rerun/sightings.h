// What the runner saw of a runtime beyond its recording, put with the operations that it is about.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "traces/memory_trace.h"
#include "traces/rerun/library.h"

namespace tofrom::rerun {

struct Seen {
  /// Of an upload, if it is a pointer or the runtime's own buffer.
  std::string contents;
  /// Whether the runtime recorded an event for the transfer, in the releases that show it.
  std::optional<bool> signals;
  /// The host's pointers that a download overwrote, and whether each was put right again.
  std::vector<std::pair<Address, bool>> pointers;
  /// What the routine returned, for an answer.
  std::optional<std::int32_t> result;
};

/// By the index of a record, and that of an operation in its truth.
using Sightings = std::map<std::pair<std::size_t, std::size_t>, Seen>;

/// `log` is what the runner wrote while it made the calls of `real`.
Sightings read_sightings(std::string_view log, const MemoryTrace& real, const Library& library);

}  // namespace tofrom::rerun
