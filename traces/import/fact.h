// What one line of a log says, in words that every format shares.
#pragma once

#include <cstdint>

#include "engine/event.h"

namespace tofrom::logs {

enum class FactKind : std::uint8_t {
  /// A directive starts. It is a `background` call if the log does not say of which kind.
  heading,
  /// A better site for the current directive.
  place,
  /// A list item as the program passed it, often with no address.
  argument,
  create,
  retain,
  /// An item that is being mapped finds its entry, and takes no reference.
  member,
  /// Anything else finds an entry.
  lookup,
  release,
  remove,
  upload,
  download,
  launch,
  /// The range is mapped, though the log may not have shown how.
  known,
  /// The runtime stops the program, for this range if there is one.
  refusal,
};

struct Fact {
  static constexpr std::uint32_t unknown_count = UINT32_MAX;

  FactKind kind{};
  EventKind call = EventKind::background;
  /// The log gives a name and a size, but no host address.
  bool lacks_address : 1 = false;
  /// `name` is the list item's, and no argument need be looked for.
  bool names_item : 1 = false;
  /// A copy that is certainly a list item's own.
  bool is_of_item : 1 = false;
  /// How far into its block a new entry starts.
  std::uint8_t padding = 0;
  std::int32_t device = 0;
  NameId name{};
  SiteId site{};
  MapType type{};
  /// The entry's references afterwards.
  std::uint32_t count = unknown_count;
  Range host{};
  Address base{};
  Address device_address{};
};

}  // namespace tofrom::logs
