#include "engine/effect.h"

namespace tofrom {

std::string_view name_of(EffectKind kind) {
  switch (kind) {
    case EffectKind::allocate:
      return "allocate";
    case EffectKind::free:
      return "free";
    case EffectKind::to_device:
      return "copy to device";
    case EffectKind::from_device:
      return "copy from device";
    case EffectKind::associate:
      return "associate";
    case EffectKind::disassociate:
      return "disassociate";
    case EffectKind::launch:
      return "launch";
    case EffectKind::within_device:
      return "copy within device";
    case EffectKind::place:
      return "place";
    case EffectKind::merge:
      return "merge upload of";
    case EffectKind::fill:
      return "fill";
    case EffectKind::create:
      return "create";
    case EffectKind::retain:
      return "retain";
    case EffectKind::release:
      return "release";
    case EffectKind::find:
      return "find";
    case EffectKind::declare:
      return "declare";
    case EffectKind::restore:
      return "restore pointers";
    case EffectKind::wait:
      return "wait";
    case EffectKind::reset:
      return "reset";
    case EffectKind::skip_to_device:
      return "no copy to device";
    case EffectKind::skip_from_device:
      return "no copy back";
    case EffectKind::skip_attach:
      return "no attach";
    case EffectKind::skip_detach:
      return "no detach";
    case EffectKind::skip_delete:
      return "no delete";
    case EffectKind::skip:
      return "nothing";
    case EffectKind::answer:
      return "answer";
    case EffectKind::abort:
      return "abort";
    case EffectKind::undefined:
      return "undefined";
  }
  return {};
}

std::string_view explanation(Reason reason) {
  switch (reason) {
    case Reason::requested:
      return "the program asked for it";
    case Reason::not_present:
      return "not present";
    case Reason::already_present:
      return "already present";
    case Reason::partly_present_implicit:
      return "an implicit map settles for the part that is present";
    case Reason::member:
      return "a member shares its structure's reference";
    case Reason::mapper_head:
      return "a mapper's first item is never counted";
    case Reason::new_entry:
      return "the entry is new";
    case Reason::sole_reference:
      return "an uncounted item takes an entry with one reference for new";
    case Reason::always_modifier:
      return "the always modifier";
    case Reason::delete_modifier:
      return "delete drops every dynamic reference";
    case Reason::last_reference:
      return "the last reference is gone";
    case Reason::still_referenced:
      return "other references remain";
    case Reason::infinite_count:
      return "the count is infinite";
    case Reason::not_asked_for:
      return "the map type does not ask for it";
    case Reason::zero_length:
      return "the section is empty";
    case Reason::holds_attached_pointer:
      return "the range holds an attached pointer";
    case Reason::unified_memory:
      return "unified memory uses the host's storage";
    case Reason::partly_present:
      return "only partly present";
    case Reason::other_thread_leaving:
      return "another item or thread is still leaving the entry; the last one deletes it";
    case Reason::last_user_is_member:
      return "the last item to leave the entry is a member, which never deletes";
    case Reason::other_thread_uploaded:
      return "a transfer of another thread or task must finish first";
    case Reason::attached:
      return "attaches the pointer";
    case Reason::already_attached:
      return "the device pointer has this value already";
    case Reason::nothing_new:
      return "neither the pointer nor its target is new";
    case Reason::pointee_absent:
      return "the pointer's target is not present";
    case Reason::pointer_absent:
      return "the pointer is not present";
    case Reason::reattached:
      return "each attached pointer is sent again after a copy";
    case Reason::host_pointers_kept:
      return "the host must not see device addresses";
    case Reason::lambda_capture:
      return "points a lambda's capture at the device copy";
    case Reason::private_copy:
      return "private to the kernel";
    case Reason::packed_firstprivate:
      return "small firstprivate variables, packed together";
    case Reason::kernel_ended:
      return "the kernel has ended";
    case Reason::declared:
      return "a declared variable";
    case Reason::indirect_function:
      return "looks up an indirect function";
    case Reason::device_environment:
      return "the image's device environment";
    case Reason::staged_through_host:
      return "these devices copy by way of the host";
    case Reason::device_is_host:
      return "the device is the host";
    case Reason::no_devices:
      return "there is no device, or offloading is disabled";
    case Reason::last_image_gone:
      return "the last image was unloaded";
    case Reason::invalid_arguments:
      return "invalid arguments";
    case Reason::obsolete_call:
      return "this runtime ignores the call";
    case Reason::association_conflict:
      return "the address is mapped to other storage";
    case Reason::not_associated:
      return "no association begins at this address";
    case Reason::held:
      return "an ompx_hold region still uses the entry";
    case Reason::present_modifier:
      return "the call demands data that is not present";
    case Reason::extension:
      return "a map may not extend data that is partly present";
    case Reason::no_such_device:
      return "there is no such device";
    case Reason::offload_mandatory:
      return "offloading is mandatory and there is no device";
    case Reason::allocation_failed:
      return "the device cannot allocate a block of this size";
    case Reason::pointer_has_no_entry:
      return "a pointer in unified memory has no entry to be attached in";
    case Reason::counted_already:
      return "this construct has changed the count already";
    case Reason::descriptor_pointer:
      return "a pointer in a descriptor takes a reference too";
    case Reason::no_dynamic_reference:
      return "no enter data is left to undo";
    case Reason::finalize:
      return "finalize drops every dynamic reference";
    case Reason::first_of_group:
      return "the first item of its group is present";
    case Reason::no_create:
      return "absent data stays absent";
    case Reason::absent_argument:
      return "the item has no address";
    case Reason::entry_gone:
      return "the entry was deleted inside the construct";
    case Reason::construct_block:
      return "one block holds all that the construct adds";
    case Reason::block_unused:
      return "its construct has ended and its last entry is gone";
    case Reason::block_in_use:
      return "its block still serves a construct or another entry";
    case Reason::members_leak:
      return "the block of several members is never freed";
    case Reason::merged:
      return "small uploads are merged, gaps included";
    case Reason::argument_table:
      return "the table of the kernel's arguments";
    case Reason::pointer_translated:
      return "points the device copy at the data on the device";
    case Reason::descriptor_changed:
      return "the descriptor's pointer may have changed";
    case Reason::word_by_word:
      return "an entry that had an attachment moves 8 bytes at a time";
    case Reason::detached:
      return "detaches the pointer";
    case Reason::attach_count:
      return "the pointer has other attachments";
    case Reason::link_pointer:
      return "points a link variable at its storage";
    case Reason::queue_has_work:
      return "the queue has work";
    case Reason::queue_is_idle:
      return "nothing has been queued since the last wait";
    case Reason::shut_down:
      return "the device shuts down";
    case Reason::between_devices:
      return "this runtime does not copy between two devices";
    case Reason::already_mapped:
      return "the data must not be present yet";
    case Reason::member_apart:
      return "other members of the structure were mapped without this one";
    case Reason::null_pointer:
      return "a null pointer cannot be attached";
    case Reason::not_attached:
      return "the pointer is not attached";
    case Reason::bad_range:
      return "the range is null or empty";
    case Reason::bad_queue:
      return "there is no such async queue";
    case Reason::still_mapped:
      return "the device memory is still mapped";
    case Reason::in_region:
      return "a data construct is still open";
    case Reason::runtime_fault:
      return "the runtime fails a check of its own";
    case Reason::zero_modifier:
      return "the zero modifier";
    case Reason::attachment_reference:
      return "an attachment holds a reference to the structure";
    case Reason::member_not_copied:
      return "exit data copies no member back";
    case Reason::members_out_of_order:
      return "the array elements of the members are not as the runtime needs them";
    case Reason::pieces_apart:
      return "one construct maps separate sections of one array";
    case Reason::spans_entries:
      return "the item spans several pieces of present data";
    case Reason::attached_pointer_changed:
      return "an attached pointer was changed while its target is mapped";
    case Reason::unknown_clause:
      return "this version has no such clause";
    case Reason::stale_attachment:
      return "the runtime still remembers an attachment in an entry that is gone";
    case Reason::requirements_differ:
      return "only some of the program requires unified shared memory";
    case Reason::device_is_running:
      return "OpenACC cannot start a device that is running already";
    case Reason::no_device_is_running:
      return "no device is running";
    case Reason::routine_before_start:
      return "this routine does not start a device, and no call before it has";
    case Reason::device_changed_in_region:
      return "the thread chose another device inside the data construct";
    case Reason::unset_argument:
      return "the runtime reads this item's place in its list without setting it, and can crash";
    case Reason::unset_pointer:
      return "the runtime sets the pointer from an item before it, and there is none";
  }
  return {};
}

}  // namespace tofrom
