#include "devices/cpu/libgomp.h"

#include <dlfcn.h>

#include "devices/cpu/modules.h"

namespace tofrom::cpu_device {
namespace {

template <class Function>
bool look_up(void* library, const char* symbol, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, symbol));
  return function != nullptr;
}

// By prefix, because Python wheels carry copies under names such as libgomp-a34b3233.so.1.
void* open_libgomp() {
  for (const Module& module : LoadedModules()) {
    const char* slash = std::strrchr(module.name, '/');
    if (!std::string_view(slash != nullptr ? slash + 1 : module.name).starts_with("libgomp")) {
      continue;
    }
    void* library = module.pin();
    if (library != nullptr && dlsym(library, "GOMP_PLUGIN_fatal") != nullptr) return library;
  }
  return nullptr;
}

}  // namespace

Libgomp find_libgomp() {
  Libgomp found;
  void* library = open_libgomp();
  if (library == nullptr) return found;

  // Each of these symbols came with the feature that changed the interface.
  if (dlsym(library, "GOMP_PLUGIN_target_rev") != nullptr) found.interface_version = 2;
  if (dlsym(library, "GOMP_target_map_indirect_ptr") != nullptr) found.interface_version = 3;

  // A preloaded recorder must see the images, but not the call that starts a kernel.
  if (!look_up(RTLD_DEFAULT, "GOMP_offload_register_ver", found.register_image)) {
    look_up(library, "GOMP_offload_register_ver", found.register_image);
  }
  look_up(library, "GOMP_target_ext", found.target_ext);
  look_up(library, "GOMP_PLUGIN_target_task_completion", found.target_task_completion);
  return found;
}

}  // namespace tofrom::cpu_device
