#pragma once

namespace tofrom::recorder {

/// Where the program made a call, and its registers at that moment.
struct CallSite {
  const void* return_address = nullptr;
  const void* stack_pointer = nullptr;
  const void* frame_pointer = nullptr;
};

/// In a hook, the CallSite of its caller. The hook's frame begins with the caller's frame pointer.
#define TOFROM_CALLER                                                \
  ::tofrom::recorder::CallSite {                                     \
    __builtin_return_address(0), __builtin_dwarf_cfa(),              \
        *static_cast<const void* const*>(__builtin_frame_address(0)) \
  }

}  // namespace tofrom::recorder
