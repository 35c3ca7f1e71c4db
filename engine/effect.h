// What a runtime does about an Event, or leaves undone, and why.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/address.h"
#include "engine/event.h"
#include "engine/flags.h"

namespace tofrom {

/// An entry's reference counts. It lives while either is above zero.
struct Counts {
  static constexpr std::uint32_t infinite = UINT32_MAX;

  std::uint32_t dynamic = 0;
  /// From `ompx_hold` and OpenACC's constructs, which `exit data` cannot undo.
  std::uint32_t hold = 0;

  std::uint64_t total() const { return std::uint64_t{dynamic} + hold; }
  bool operator==(const Counts&) const = default;
};

enum class EffectKind : std::uint8_t {
  // Memory and transfers: what the runtime asks of a device. Totals count these four.
  allocate,
  free,
  to_device,
  from_device,
  // The other operations that a runtime reports.
  associate,
  disassociate,
  launch,
  within_device,
  // A variable's part in an operation that serves several.
  /// It lies in the block that was just allocated.
  place,
  /// Its upload joins a merged one, which follows.
  merge,
  /// The device sets its own memory, with no transfer.
  fill,
  // Changes to the table. `counts` are those after the change.
  create,
  retain,
  release,
  /// An item found its entry and took or gave up no reference.
  find,
  declare,
  /// The host gets back its own value of every attached pointer in the range.
  restore,
  /// The call's work waits for `queue`, or for another thread's transfer to the entry.
  wait,
  /// The runtime shut down and forgot every entry.
  reset,
  // Things left undone.
  skip_to_device,
  skip_from_device,
  skip_attach,
  skip_detach,
  skip_delete,
  skip,
  /// A routine's result: yes unless `EffectFlag::refused`, and `device_address` if it gives one.
  answer,
  /// The call breaks a restriction of the specification, which says nothing of what follows.
  undefined,
  abort,
};

constexpr bool is_device_work(EffectKind kind) { return kind <= EffectKind::from_device; }

enum class Reason : std::uint8_t {
  requested,
  not_present,
  already_present,
  partly_present_implicit,
  member,
  mapper_head,
  new_entry,
  sole_reference,
  always_modifier,
  delete_modifier,
  last_reference,
  still_referenced,
  infinite_count,
  not_asked_for,
  zero_length,
  holds_attached_pointer,
  unified_memory,
  partly_present,
  other_thread_leaving,
  last_user_is_member,
  other_thread_uploaded,
  attached,
  already_attached,
  nothing_new,
  pointee_absent,
  pointer_absent,
  reattached,
  host_pointers_kept,
  lambda_capture,
  private_copy,
  packed_firstprivate,
  kernel_ended,
  declared,
  indirect_function,
  device_environment,
  staged_through_host,
  device_is_host,
  no_devices,
  last_image_gone,
  invalid_arguments,
  obsolete_call,
  association_conflict,
  not_associated,
  held,
  present_modifier,
  extension,
  no_such_device,
  offload_mandatory,
  allocation_failed,
  pointer_has_no_entry,
  counted_already,
  descriptor_pointer,
  no_dynamic_reference,
  finalize,
  first_of_group,
  no_create,
  absent_argument,
  entry_gone,
  construct_block,
  block_unused,
  block_in_use,
  members_leak,
  merged,
  argument_table,
  pointer_translated,
  descriptor_changed,
  word_by_word,
  detached,
  attach_count,
  link_pointer,
  queue_has_work,
  queue_is_idle,
  shut_down,
  between_devices,
  already_mapped,
  member_apart,
  null_pointer,
  not_attached,
  bad_range,
  bad_queue,
  still_mapped,
  in_region,
  runtime_fault,
  zero_modifier,
  attachment_reference,
  member_not_copied,
  members_out_of_order,
  pieces_apart,
  spans_entries,
  attached_pointer_changed,
  unknown_clause,
  stale_attachment,
  requirements_differ,
  device_is_running,
  no_device_is_running,
  routine_before_start,
  device_changed_in_region,
  unset_argument,
  unset_pointer,
};

enum class EffectFlag : std::uint8_t {
  none = 0,
  /// The host side is a buffer of the runtime's own. `host` says what it stands for, if anything.
  staged = 1U << 0,
  /// Writes `value` to the pointer at `host.begin`, or would have.
  pointer_write = 1U << 1,
  /// Whether this pointer write happens hangs on where the device allocator put the pointee: it
  /// is skipped exactly if the real value is unchanged. The kind is the model's prediction.
  conditional = 1U << 2,
  /// Records an event that later users of the entry wait for.
  signals = 1U << 3,
  /// The routine failed, or its answer is no.
  refused = 1U << 4,
  /// The answer is the address in `device_address`; or else a kernel is given `value`.
  gives_address = 1U << 5,
  /// The operation serves several variables; or, for `place` and `merge`, this is a part of one.
  shared = 1U << 6,
  /// The runtime may do this later than the effects that follow it.
  unordered = 1U << 7,
};
template <>
inline constexpr bool is_flags<EffectFlag> = true;

struct Effect {
  EffectKind kind{};
  Reason reason{};
  EffectFlag flags{};
  /// For `allocate` and `free`: offsets count from the block's first address with this alignment.
  std::uint8_t alignment_bits = 0;
  std::int32_t device = 0;
  /// The async queue that does the work, if any.
  Queue queue{};
  NameId name{};
  /// The entry's counts at this moment, if there is an entry.
  Counts counts{};
  /// For `allocate` and `free`, `bytes` is the size of the block, padding included.
  Range host{};
  DeviceAddress device_address{};
  /// For `abort` and a refused `answer`, the offset is the exit status or the errno, if any.
  DeviceAddress value{};
};

std::string_view name_of(EffectKind kind);
/// A phrase that follows the effect in a listing.
std::string_view explanation(Reason reason);

}  // namespace tofrom
