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
    case EffectKind::skip_delete:
      return "no delete";
    case EffectKind::skip:
      return "nothing";
    case EffectKind::answer:
      return "answer";
    case EffectKind::abort:
      return "abort";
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
      return "an update sends each attached pointer again";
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
      return "declare target";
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
      return "the present modifier demands data that is not present";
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
  }
  return {};
}

}  // namespace tofrom
