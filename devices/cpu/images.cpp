#include "devices/cpu/images.h"

#include "devices/cpu/declared_variables.h"
#include "devices/cpu/initial_value.h"
#include "devices/cpu/libgomp.h"
#include "devices/cpu/modules.h"

namespace tofrom::cpu_device {
namespace {

/// An entry of .gnu.offload_vars.
struct TableEntry {
  static constexpr std::uintptr_t link_bit = std::uintptr_t{1} << 63;

  std::uintptr_t address;
  std::uintptr_t bytes_and_link_bit;

  Range host() const { return {address, address + (bytes_and_link_bit & ~link_bit)}; }
  bool is_link() const { return (bytes_and_link_bit & link_bit) != 0; }
};

/// As GOMP_offload_register_ver takes them.
struct HostTables {
  const std::uintptr_t* kernels_begin = nullptr;
  const std::uintptr_t* kernels_end = nullptr;
  const TableEntry* variables_begin = nullptr;
  const TableEntry* variables_end = nullptr;

  std::span<const std::uintptr_t> kernels() const { return {kernels_begin, kernels_end}; }
  std::span<const TableEntry> variables() const { return {variables_begin, variables_end}; }
};

// The first form of registration, which every release accepts.
constexpr unsigned image_version = 1U << 16;

// Each serves as its own image. Complete before any device is initialised.
constinit Array<HostTables> own_images;

template <class T>
void find_table(const Module& module, const Elf64_Shdr* section, const T*& begin, const T*& end) {
  if (section == nullptr) return;
  begin = pointer_to<const T>(module.base + section->sh_addr);
  const std::size_t count = section->sh_size / sizeof(T);
  end = begin + count;
}

HostTables tables_in(const Module& module, const ModuleFile& file) {
  HostTables tables;
  find_table(module, file.section(".gnu.offload_funcs"), tables.kernels_begin, tables.kernels_end);
  find_table(module, file.section(".gnu.offload_vars"), tables.variables_begin,
             tables.variables_end);
  return tables;
}

HostTables tables_of(const LoadedModules& modules, const void* image) {
  for (const HostTables& own : own_images) {
    if (&own == image) return own;
  }
  const Module* module = modules.holding(address_of(image));
  return module != nullptr ? tables_in(*module, ModuleFile(*module)) : HostTables{};
}

// libgomp has no way to list its images. PTX is text, and always has this directive.
bool registers_nvptx_image(const ModuleFile& file) {
  const auto has = [&](const char* section, std::string_view text) {
    const auto bytes = file.contents<char>(file.section(section));
    return !bytes.empty() &&
           memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
  };
  return has(".dynstr", "GOMP_offload_register") && has(".rodata", ".address_size");
}

/// Returns whether `address` was new to the sorted array.
bool remember(Array<std::uintptr_t>& seen, std::uintptr_t address) {
  const std::uintptr_t* place = std::ranges::lower_bound(seen, address);
  if (place != seen.end() && *place == address) return false;
  seen.insert(place, address);
  return true;
}

}  // namespace

void register_images() {
  // A common block or an inline variable is listed by each unit that defines it, and libgomp
  // aborts on a repeat.
  Array<std::uintptr_t> seen;
  const LoadedModules modules;
  for (const bool with_image : {true, false}) {
    for (const Module& module : modules) {
      const ModuleFile file(module);
      const auto listed = tables_in(module, file).variables();
      if (listed.empty() || registers_nvptx_image(file) != with_image) continue;
      Array<TableEntry> fresh;
      for (const TableEntry& entry : listed) {
        if (remember(seen, entry.address) && !with_image) fresh.push_back(entry);
      }
      if (fresh.empty()) continue;
      module.pin();  // Nothing would tell the device of a dlclose.
      own_images.push_back({.variables_begin = fresh.begin(), .variables_end = fresh.end()});
    }
  }
  seen.release();
  for (const HostTables& own : own_images) {
    libgomp.register_image(image_version, &own, nvptx_device_type, &own);
  }
}

int load_image(int device, const void* image, Range** addresses) {
  const LoadedModules modules;
  const HostTables tables = tables_of(modules, image);
  // A last, empty pair says that the device keeps no control variables. GCC 16 requires it.
  const std::size_t count =
      tables.kernels().size() + tables.variables().size() + (libgomp.interface_version > 1 ? 1 : 0);
  Range* next = *addresses = allocate_zeroed<Range>(count);
  for (const std::uintptr_t kernel : tables.kernels()) *next++ = {kernel, kernel + 1};
  for (const TableEntry& entry : tables.variables()) {
    const Module* owner = modules.holding(entry.address);
    const Declaration declaration{entry.host(), entry.is_link(),
                                  owner != nullptr && owner->is_writable(entry.address)};
    // libgomp copies a whole `link` variable over its pointer if it is updated while not mapped.
    auto* storage = allocate_zeroed<std::byte>(std::max(entry.host().bytes(), sizeof(void*)));
    if (!entry.is_link()) read_initial_value(modules, entry.host(), storage);
    add_variable(device, image, declaration, storage);
    *next++ = entry.is_link() ? Range::of(storage, sizeof(void*)) : entry.host();
  }
  return static_cast<int>(count);
}

void visit_variable_tables(VisitTable visit, void* data) {
  for (const Module& module : LoadedModules()) {
    const HostTables tables = tables_in(module, ModuleFile(module));
    if (tables.variables().empty()) continue;
    visit(reinterpret_cast<const void* const*>(tables.variables_begin),
          reinterpret_cast<const void* const*>(tables.variables_end), data);
  }
}

}  // namespace tofrom::cpu_device
