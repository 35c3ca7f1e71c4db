// Hooks for the calls that bring device code. They come before `main`, too early to ask libgomp
// for its devices, so the log begins later and is told of them then.
#include "traces/recorder/gomp/images.h"

#include <dlfcn.h>

#include <mutex>
#include <span>

#include "traces/gomp_abi.h"
#include "traces/recorder/definitions.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::gomp {
namespace {

using Word = const void*;

struct HostTable {
  const Word* kernels_begin;
  const Word* kernels_end;
  /// An address and a size for each.
  const Word* variables_begin;
  const Word* variables_end;

  std::span<const Word> variables() const { return {variables_begin, variables_end}; }
};

struct Image {
  const HostTable* table;
  const void* code;
};

constinit SpinLock images_lock;
constinit Image images[1024]{};
constinit std::size_t image_count = 0;
constinit bool images_are_logged = false;

constexpr EntryPoint register_entry = entry_point_named("GOMP_offload_register_ver");
constexpr EntryPoint unregister_entry = entry_point_named("GOMP_offload_unregister_ver");

// The site lies in the module that holds the variables, whose symbols name them.
void log_image(EntryPoint entry, const void* handle, const HostTable& table) {
  if (!is_recording()) return;
  const std::span variables = table.variables();
  raw::Begin header{};
  header.entry = entry;
  header.handle = address_of(handle);
  header.other = entry == register_entry ? runtime.device_count.load() : 0;
  if (!variables.empty()) {
    header.caller = address_of(variables.front());
    define_caller(variables.front());
  }
  if (watcher != nullptr && entry == unregister_entry) watcher->image_goes();
  for (std::size_t i = 0; watcher != nullptr && i + 1 < variables.size(); i += 2) {
    watcher->variable_is_declared(address_of(variables[i]),
                                  address_of(variables[i + 1]) & ~tofrom::gomp::link_bit);
  }
  log_whole_call(header, [&](Appender& log) {
    for (const Word kernel : std::span(table.kernels_begin, table.kernels_end)) {
      const std::uint64_t address = address_of(kernel);
      log.add(raw::Kind::item, raw::Item{address, address, 1, tofrom::gomp::kernel_type, 0, 0});
    }
    for (std::size_t i = 0; i + 1 < variables.size(); i += 2) {
      const std::uint64_t address = address_of(variables[i]);
      log.add(raw::Kind::item, raw::Item{address, address, address_of(variables[i + 1]), 0, 0, 0});
    }
  });
}

// A program without device code registers nothing, but a prediction needs its declared variables.
// The CPU device knows where they are.
void log_unregistered_variables() {
  using Visit = void(const Word* begin, const Word* end, void* data);
  void* plugin = dlopen(request().cpu_device, RTLD_LAZY);
  if (plugin == nullptr) return;
  auto* list =
      reinterpret_cast<void (*)(Visit*, void*)>(dlsym(plugin, "tofrom_declared_variables"));
  list([](const Word* begin, const Word* end,
          void* /*data*/) { log_image(register_entry, begin, {nullptr, nullptr, begin, end}); },
       nullptr);
}

}  // namespace

void log_images_so_far() {
  log_image(register_entry, nullptr, {});
  if (library.falls_back) log_unregistered_variables();
  const std::scoped_lock hold(images_lock);
  for (const Image& image : std::span(images, image_count)) {
    log_image(register_entry, image.code, *image.table);
  }
  images_are_logged = true;
}

std::size_t symbols_in_image(const void* code) {
  const std::scoped_lock hold(images_lock);
  for (const auto& [table, its_code] : std::span(images, image_count)) {
    if (its_code != code) continue;
    return static_cast<std::size_t>(table->kernels_end - table->kernels_begin) +
           table->variables().size() / 2;
  }
  return SIZE_MAX;
}

TOFROM_HOOK void GOMP_offload_register_ver(unsigned version, const HostTable* table, int type,
                                           const void* code) {
  TOFROM_HOOKED(GOMP_offload_register_ver);
  images_lock.lock();
  const bool has_room = image_count < std::size(images);
  if (has_room) images[image_count++] = {table, code};
  const bool is_late = images_are_logged;
  images_lock.unlock();
  if (is_late || (!has_room && start_recording(hooked.address()))) {
    forget_definitions();
    log_image(register_entry, code, *table);
  }
  hooked.real()(version, table, type, code);
}

TOFROM_HOOK void GOMP_offload_unregister_ver(unsigned version, const HostTable* table, int type,
                                             const void* code) {
  TOFROM_HOOKED(GOMP_offload_unregister_ver);
  images_lock.lock();
  const Image* end = std::remove_if(images, images + image_count,
                                    [&](const Image& image) { return image.code == code; });
  image_count = static_cast<std::size_t>(end - images);
  const bool is_logged = images_are_logged;
  images_lock.unlock();
  if (is_logged) log_image(unregister_entry, code, {});
  hooked.real()(version, table, type, code);
}

TOFROM_HOOK void GOMP_offload_register(const HostTable* table, int type, const void* code) {
  GOMP_offload_register_ver(0, table, type, code);
}

TOFROM_HOOK void GOMP_offload_unregister(const HostTable* table, int type, const void* code) {
  GOMP_offload_unregister_ver(0, table, type, code);
}

}  // namespace tofrom::recorder::gomp
