// What a program asks of its offload runtime, in words that no vendor owns.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/address.h"
#include "engine/flags.h"

namespace tofrom {

/// A variable's name and a source location. The engine only passes these along.
enum class NameId : std::uint32_t { none = 0 };
enum class SiteId : std::uint32_t { none = 0 };

/// Traces store the values of this and the following enums: only add to them.
enum class MapType : std::uint32_t {
  none = 0,
  to = 1U << 0,
  from = 1U << 1,
  always = 1U << 2,
  /// Also OpenACC's `finalize`.
  delete_ = 1U << 3,
  /// `base` is the address of a pointer. Map the pointer and the section, and attach at once.
  pointer_and_object = 1U << 4,
  kernel_argument = 1U << 5,
  /// The program is told the device address: `use_device_ptr`, `use_device_addr`.
  returns_address = 1U << 6,
  private_ = 1U << 7,
  /// Passed by value; the addresses mean nothing.
  literal = 1U << 8,
  implicit = 1U << 9,
  close = 1U << 10,
  present = 1U << 11,
  /// Uses the hold count, which `exit data` cannot lower: OpenACC's structured count.
  hold = 1U << 12,
  /// `base` and `bytes` are a pointer or descriptor, to attach to `begin`, or on exit to detach.
  attach = 1U << 13,
  /// `words` holds an offset, a count and a stride for each dimension.
  strided = 1U << 14,
  /// A user-defined mapper replaces the item with its `components`.
  mapper = 1U << 15,
  // Kinds of declared variable.
  link = 1U << 16,
  indirect = 1U << 17,
  vtable = 1U << 18,
  /// Like `attach`, but the pointer is itself mapped, and is set only if that makes it present.
  /// With `always` it must be present, and is set to the previous item whatever it held.
  pointer = 1U << 19,
  /// A Fortran descriptor. The `pointer` items that follow it and lie in it are its own.
  descriptor = 1U << 20,
  /// Absent data stays absent: `no_create`, `if_present`, a pointer to a zero-length section.
  if_present = 1U << 21,
  /// The data must not be present yet.
  fresh = 1U << 22,
  /// An object of no size, which gets an entry. Any other item of 0 bytes is a zero-length section.
  empty_object = 1U << 23,
  /// A kernel of an image, which the runtime keeps among its entries.
  code = 1U << 24,
  /// New device memory is cleared: OpenACC's `zero`.
  zero = 1U << 25,
  /// A structure whose members the compiler could not put in order.
  unordered = 1U << 26,
  /// Comes from the same iterator as the item before it.
  iterated = 1U << 27,
};
template <>
inline constexpr bool is_flags<MapType> = true;

/// A list item of a directive, a declared variable, or an argument of a routine.
struct Item {
  /// The start of the array or structure that the section belongs to.
  Address base{};
  Address begin{};
  std::uint64_t bytes = 0;
  MapType type{};
  /// One more than the index of the item's parent in the same list, or 0.
  std::uint32_t member_of = 0;
  NameId name{};
  /// The base-2 logarithm of the alignment, where the compiler gives one.
  std::uint8_t alignment_bits = 0;
  /// The value of the pointer at `base`, for an item that attaches it.
  Address pointer{};
  /// The real device address that the call names, or that it handed back to the program.
  Address device_address{};
  /// What else the runtime's own type word held, so that the call can be issued again as it was.
  std::uint64_t native_bits = 0;
  /// A descriptor's contents after its pointer, the dimensions of a strided or rectangular
  /// transfer, or an association's offset from `device_address`.
  std::vector<std::uint64_t> words{};
  std::vector<Item> components{};

  Range range() const { return {begin, bytes}; }
  /// The storage that the item is about: for one that sets a pointer, the pointer's own.
  Range storage() const {
    return {has(type, MapType::attach | MapType::pointer) ? base : begin, bytes};
  }
  bool operator==(const Item&) const = default;
};

enum class EventKind : std::uint8_t {
  enter,
  exit,
  update,
  kernel,
  /// A program or library brings device code. Its items are the declared variables.
  register_image,
  unregister_image,
  /// States `Trait::unified_memory` apart from any image.
  require,
  // Routines. Each has one item, except `copy`.
  allocate,
  free,
  /// The items are the destination and the source. For a rectangle, `bytes` is the element size
  /// and `words` holds an offset, a count and an extent for each dimension.
  copy,
  fill,
  associate,
  disassociate,
  is_present,
  is_accessible,
  mapped_address,
  /// The process forked, and the child began with a copy of its tables.
  fork,
  /// No call at all: the runtime worked by itself, for an asynchronous call made earlier.
  background,
  /// `acc_hostptr`. Its item has only a device address.
  host_address,
  /// Only waits for async queues.
  wait,
  /// Chooses the device for later calls, which name it all the same.
  select_device,
  /// `acc_shutdown`.
  shut_down,
  /// The device loads an image that has settings. Its items are those, which the runtime uploads.
  load_image,
};

/// The parts of a call between which other threads may get their turn.
enum class Phase : std::uint8_t {
  none = 0,
  /// A kernel maps its items and starts.
  map = 1,
  /// Counts drop and data is copied back.
  unmap = 2,
  /// The copies have arrived, and entries that nobody needs are deleted.
  settle = 4,
  all = 7,
};
template <>
inline constexpr bool is_flags<Phase> = true;

enum class Trait : std::uint16_t {
  none = 0,
  /// The call may return before its work is done.
  nowait = 1U << 0,
  /// The program named no device; `device` is the default that it had then.
  default_device = 1U << 1,
  /// `requires unified_shared_memory`.
  unified_memory = 1U << 2,
  /// The image has a block of settings that the runtime uploads, as GPU images do.
  device_environment = 1U << 3,
  /// The image's devices can copy to each other directly, as GPUs can.
  peer_copies = 1U << 4,
  /// The memory allocated or freed is pinned or shared, and so never pooled.
  unpooled = 1U << 5,
  /// An OpenACC call, not an OpenMP one.
  openacc = 1U << 6,
  /// The start or end of a data construct. The end has no items: they are those of the start.
  region = 1U << 7,
  /// A routine that does the work of a directive, such as `acc_copyin`.
  routine = 1U << 8,
  /// `acc declare` in a procedure.
  declaration = 1U << 9,
  /// A task ran the directive later, once its dependences were met.
  deferred = 1U << 10,
  /// A copy under host fallback: a side is on the device only if the program allocated it there.
  sides_unknown = 1U << 11,
  /// The runtime first looks the kernel up among its entries, as it does for a GPU.
  finds_code = 1U << 12,
  /// The choice of a device is `acc_init`, which expects that it is not running yet.
  starts = 1U << 13,
};
template <>
inline constexpr bool is_flags<Trait> = true;

/// The device number of the host, whatever number the program used for it.
inline constexpr std::int32_t host_device = INT32_MIN;
/// Device numbers stay below this.
inline constexpr std::int32_t device_limit = 4096;

/// An OpenACC async queue: 2 more than its number.
enum class Queue : std::int32_t { none = 0, default_ = 1, all = INT32_MIN };

/// From the value of an `async` clause.
constexpr Queue queue_numbered(std::int32_t async) {
  return Queue{static_cast<std::int32_t>(static_cast<std::uint32_t>(async) + 2)};
}
constexpr std::int32_t number(Queue queue) {
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(queue) - 2);
}

/// For strided and rectangular transfers.
inline constexpr int dimension_limit = 64;

/// One call, or some phases of one.
struct Event {
  EventKind kind{};
  Phase phases = Phase::all;
  Trait traits{};
  std::int32_t device = 0;
  /// Where a `copy` comes from.
  std::int32_t source_device = 0;
  /// How many devices there are after `register_image`.
  std::int32_t device_count = 0;
  /// Numbered from 0 in each process. A thread's split calls end in reverse order of starting.
  std::uint32_t thread = 0;
  SiteId site{};
  /// Identifies a kernel, an image or a fork.
  Address handle{};
  /// Not 0 for the two halves of a call that may end on another thread, and out of order.
  std::uint32_t task = 0;
  /// Where the call's work goes.
  Queue queue{};
  /// The queues that the work waits for.
  std::vector<Queue> waits{};
  std::vector<Item> items{};

  bool operator==(const Event&) const = default;
};

/// Why `event` is not of the form that its kind demands, or null if it is. The engine takes only
/// well-formed events.
const char* malformation(const Event& event);

}  // namespace tofrom
