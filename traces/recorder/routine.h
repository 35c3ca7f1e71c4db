// Logging the routines that take plain addresses, of either runtime.
#pragma once

#include <cstddef>

#include "traces/recorder/call.h"
#include "traces/recorder/call_site.h"

namespace tofrom::recorder {

/// A call with one item, logged on construction.
class Routine : public Call {
 public:
  Routine(EntryPoint entry, const CallSite& site, std::int32_t device, const void* host,
          std::size_t bytes, const void* device_address = nullptr, std::uint64_t offset = 0);
  Routine(const Routine&) = delete;
  // Other threads read `items` until the turn ends.
  ~Routine() { end(); }

 private:
  void* host_;
  std::int64_t size_;
  std::int64_t type_ = 0;
};

/// The destination or the source of a copy.
struct Side {
  const void* start;
  std::int32_t device;
  std::size_t offset = 0;
  // For a rectangle.
  const std::size_t* offsets = nullptr;
  const std::size_t* extents = nullptr;
};

void log_copy(Call& call, const CallSite& site, Side destination, Side source, std::size_t bytes,
              int dimensions = 0, const std::size_t* volume = nullptr);

}  // namespace tofrom::recorder
