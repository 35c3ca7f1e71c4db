// What a check of contents found.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "engine/event.h"

namespace tofrom::devices {

/// A call of the trace.
struct Moment {
  std::uint64_t event = 0;
  SiteId site{};
};

struct WrongBytes {
  enum class Seen : std::uint8_t { by_kernel, through_pointer, at_free, on_host, at_end };

  Moment moment;
  Seen seen{};
  NameId name{};

  const char* where() const {
    constexpr std::array phrases{"as the kernel read them", "behind an attached pointer",
                                 "in a block that was freed", "on the host after the copy",
                                 "at the end of the process"};
    return phrases[static_cast<std::size_t>(seen)];
  }
};

struct Contents {
  std::uint64_t checked_bytes = 0;
  std::uint64_t wrong_bytes = 0;
  std::uint64_t followed_pointers = 0;
  /// Those of the earliest event.
  std::optional<WrongBytes> first_wrong;
};

}  // namespace tofrom::devices
