// Hooks for the calls that bring device code. The first of them starts the recording.
#include <dlfcn.h>

#include <utility>

#include "traces/llvm_abi.h"
#include "traces/recorder/call.h"
#include "traces/recorder/definitions.h"
#include "traces/recorder/llvm/counts.h"
#include "traces/recorder/llvm/ompt_tool.h"
#include "traces/recorder/llvm/plugins.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {
namespace {

using CountDevices = int();
constinit CountDevices* count_devices = nullptr;

/// Old compilers may state their requirements before there is a log.
constinit std::int64_t early_requirements = 0;

Trait traits_of(std::uint64_t requirements) {
  return flag_if((requirements & llvm::requires_unified_shared_memory) != 0, Trait::unified_memory);
}

/// A call with no items, logged on construction.
struct BareCall : Call {
  BareCall(EntryPoint entry, const void* caller, const void* handle, Trait traits = {})
      : Call(entry, runtime.is_llvm ? caller : nullptr) {
    if (!*this) return;
    header.handle = address_of(handle);
    header.traits = traits;
    begin(host_device, [](Appender& /*log*/) {});
  }
};

void meet_runtime() {
  const void* inside = find_real(llvm::telltale_symbol);
  count_devices = reinterpret_cast<CountDevices*>(find_beside(inside, "omp_get_num_devices"));
  // Like the runtime's own reference to it, this binds to a global definition first.
  void* default_device = dlsym(RTLD_DEFAULT, "omp_get_default_device");
  if (default_device == nullptr) default_device = find_beside(inside, "omp_get_default_device");
  runtime.default_device = reinterpret_cast<int (*)()>(default_device);
  if (count_devices == nullptr || default_device == nullptr) return;
  if (has_log()) {
    report_second_runtime("libomptarget");
    return;
  }
  runtime.is_llvm = true;
  runtime.read_offload_setting();

  Truth truth = runtime.reports_devices ? request().truth : Truth::none;
  if (truth == Truth::counts && !capture_counts()) truth = Truth::operations;
  runtime.records_truth = truth != Truth::none;
  start_log(module_holding(inside).path,
            {raw::Family::llvm, truth, 0, static_cast<std::uint8_t>(llvm_release(inside))});
}

template <class Visit>
void for_each_entry(const llvm::Library& library, Visit visit) {
  if (library.entries_begin == library.entries_end) return;
  const auto* entry = static_cast<const llvm::Entry*>(library.entries_begin);
  // An old entry for `requires` has no address either, but a name where the version would be.
  if (entry->zero == 0 && entry->version <= 1 && entry->kind <= llvm::Entry::last_kind) {
    for (; static_cast<const void*>(entry) < library.entries_end; ++entry) {
      if (entry->kind == llvm::Entry::openmp) visit(*entry);
    }
    return;
  }
  const auto* old = static_cast<const llvm::OldEntry*>(library.entries_begin);
  for (; static_cast<const void*>(old) < library.entries_end; ++old) {
    visit(llvm::Entry{0, 1, llvm::Entry::openmp, old->flags, old->address, old->name, old->size,
                      old->data, nullptr});
  }
}

bool has_device_environment(const llvm::Library& library) {
  constexpr char symbol[] = "__omp_rtl_device_environment";
  if (library.entries_begin == library.entries_end) return false;
  return std::any_of(library.images, library.images + library.image_count, [&](const auto& image) {
    const auto bytes = static_cast<std::size_t>(image.end - image.begin);
    return memmem(image.begin, bytes, symbol, sizeof symbol - 1) != nullptr;
  });
}

// Logged once it has returned, since only then are the devices known.
void log_registration(EntryPoint entry, const void* caller, const llvm::Library* library) {
  if (request().folder[0] == '\0') return;
  if (count_devices == nullptr) meet_runtime();
  if (!is_recording() || !runtime.is_llvm) return;
  runtime.device_count = count_devices();
  forget_definitions();
  Turn::expect_image_loads();

  Call call(entry, caller);
  if (!call) return;
  const llvm::Library& contents = library != nullptr ? *library : llvm::Library{};
  raw::Begin& header = call.header;
  header.handle = address_of(library);
  header.other = runtime.device_count;
  header.traits = flag_if(has_device_environment(contents), Trait::device_environment) |
                  flag_if(runtime.has_gpu, Trait::peer_copies);
  for_each_entry(contents, [&](const llvm::Entry& symbol) {
    if (symbol.flags == llvm::entry_requires) {
      header.traits |= traits_of(symbol.data);
    } else if (symbol.size != 0) {
      define_text(symbol.name);
      if (watcher != nullptr && symbol.flags == 0)
        watcher->variable_is_declared(address_of(symbol.address), symbol.size);
    } else if (symbol.name != nullptr) {
      Appender().add(raw::Kind::kernel_name, raw::Definition{address_of(symbol.address), 0, 0},
                     symbol.name);
    }
  });
  call.begin(host_device, [&](Appender& log) {
    for_each_entry(contents, [&](const llvm::Entry& symbol) {
      if (symbol.size == 0) return;
      const std::uint64_t address = address_of(symbol.address);
      log.add(raw::Kind::item,
              raw::Item{address, address, symbol.size, symbol.flags, address_of(symbol.name), 0});
    });
  });
  call.end();
  if (early_requirements != 0) {
    const BareCall early(
        TOFROM_ENTRY("__tgt_register_requires"), caller, nullptr,
        traits_of(static_cast<std::uint64_t>(std::exchange(early_requirements, 0))));
  }
}

}  // namespace

TOFROM_HOOK void __tgt_register_lib(llvm::Library* library) {
  claim_ompt();
  TOFROM_REAL(__tgt_register_lib)(library);
  const KeepErrno keep;
  log_registration(TOFROM_CALL_SITE(__tgt_register_lib), library);
}

TOFROM_HOOK void __tgt_rtl_init() {
  claim_ompt();
  TOFROM_REAL(__tgt_rtl_init)();
  const KeepErrno keep;
  log_registration(TOFROM_CALL_SITE(__tgt_rtl_init), nullptr);
}

TOFROM_HOOK void __tgt_unregister_lib(llvm::Library* library) {
  BareCall(TOFROM_CALL_SITE(__tgt_unregister_lib), library).end();
  TOFROM_REAL(__tgt_unregister_lib)(library);
}

TOFROM_HOOK void __tgt_rtl_deinit() {
  BareCall(TOFROM_CALL_SITE(__tgt_rtl_deinit), nullptr).end();
  TOFROM_REAL(__tgt_rtl_deinit)();
}

TOFROM_HOOK void __tgt_register_requires(std::int64_t requirements) {
  if (count_devices == nullptr) early_requirements |= requirements;
  const BareCall call(TOFROM_CALL_SITE(__tgt_register_requires), nullptr,
                      traits_of(static_cast<std::uint64_t>(requirements)));
  TOFROM_REAL(__tgt_register_requires)(requirements);
}

}  // namespace tofrom::recorder
