// Hooks for the calls that compilers make for directives.
#include <sys/mman.h>

#include <utility>

#include "traces/llvm_abi.h"
#include "traces/recorder/call.h"
#include "traces/recorder/definitions.h"
#include "traces/recorder/loader.h"
#include "traces/recorder/names.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder {
namespace {

using std::int32_t;
using std::int64_t;
using std::uint64_t;

constexpr uint64_t never_mapped = llvm::literal | llvm::private_;
constexpr int64_t descriptor_limit_bytes = 4096;

/// The calls that read through an item's addresses. Others must not: the memory may be gone.
enum class Reads : std::uint8_t { nothing, pointers, dimensions };

Reads reads_of(const Call& call, bool leaving) {
  if (call.header.device == host_device || runtime.device_count == 0 || runtime.is_disabled ||
      leaving) {
    return Reads::nothing;
  }
  return row_of(call.header.entry).kind == EventKind::update ? Reads::dimensions : Reads::pointers;
}

void log_item(Appender& log, raw::Kind kind, Reads reads, raw::Item item, std::size_t index) {
  const std::uint64_t passed = item.begin;
  // A literal is the value of one of the user's variables, which a trace must not hold.
  if ((item.type & (llvm::literal | llvm::ptr_and_obj)) == llvm::literal)
    item.base = item.begin = 0;
  const auto* base = reinterpret_cast<const char*>(item.base);
  const auto size = static_cast<int64_t>(item.bytes);
  const bool attaches = reads == Reads::pointers && base != nullptr &&
                        (item.type & (llvm::ptr_and_obj | llvm::attach)) != 0 &&
                        (item.type & llvm::literal) == 0;
  if (attaches) std::memcpy(&item.value, base, pointer_bytes);
  log.add(kind, item);
  if (watcher != nullptr)
    watcher->call_has_item({item.base, passed, item.bytes, item.type, item.name, item.value},
                           index);
  if (attaches && (item.type & llvm::attach) != 0 && size <= descriptor_limit_bytes &&
      size > static_cast<int64_t>(pointer_bytes)) {
    log.add_words(base + pointer_bytes, item.bytes - pointer_bytes);
  } else if (reads == Reads::dimensions && (item.type & llvm::non_contig) != 0 && size > 0) {
    // One past the limit is enough for a reader to refuse the rest.
    const auto dimensions = std::min<std::uint64_t>(item.bytes, dimension_limit + 1);
    log.add_words(reinterpret_cast<const void*>(item.begin), dimensions * 3 * sizeof(uint64_t));
  }
}

raw::Item raw_item(void* base, void* begin, int64_t size, int64_t type, const char* name) {
  return {address_of(base),
          address_of(begin),
          static_cast<uint64_t>(size),
          static_cast<uint64_t>(type),
          address_of(name),
          0};
}

/// The list that a recorded call's mapper is filling on this thread.
struct Expansion {
  void* handle = nullptr;
  Reads reads{};
};
TOFROM_THREAD_LOCAL Expansion expansion;

// Stands in for every mapper of a call, since a mapper may push nothing and its pushes do not say
// whose they are. The runtime runs mappers first to last on entry and last to first on exit.
void run_mapper(void* handle, void* base, void* begin, int64_t size, int64_t type,
                const char* name) {
  Call& call = *current_call;
  const ItemArrays& items = call.items;
  const auto is_asked_for = [&](int32_t i) {
    return items.has_mapper(i) && items.begins[i] == begin && items.sizes[i] == size &&
           items.types[i] == type;
  };
  int32_t index = call.next_entry_mapper;
  while (index < items.count && !is_asked_for(index)) ++index;
  const bool leaving = index == items.count;
  call.next_entry_mapper = leaving ? index : index + 1;
  if (leaving) {
    // Goes round, in case some runtime has another order.
    index = call.last_exit_mapper;
    for (int32_t tries = 0; tries < items.count; ++tries) {
      index = (index == 0 ? items.count : index) - 1;
      if (is_asked_for(index)) break;
    }
    call.last_exit_mapper = index;
  }
  Appender().add(raw::Kind::expansion, raw::Value{leaving, static_cast<uint64_t>(index)});
  const Expansion outer = std::exchange(expansion, {handle, reads_of(call, leaving)});
  reinterpret_cast<llvm::Mapper*>(items.mappers[index])(handle, base, begin, size, type, name);
  expansion = outer;
}

/// Flang leaves the implicit items of a kernel unnamed. Clang gives names only with a file.
bool is_from_flang(const llvm::Ident* location, const ItemArrays& items) {
  if (items.count == 0 || items.name(0) == nullptr || location == nullptr) return false;
  const auto starts_with = [&](std::string_view start) {
    return std::strncmp(location->source, start.data(), start.size()) == 0;
  };
  return location->source != nullptr && (starts_with(";unknown;") || starts_with(";FIRModule;"));
}

struct Launch {
  void* kernel = nullptr;
  int32_t teams = 0;
  int32_t thread_limit = 0;
  uint64_t trip_count = 0;
  bool nowait = false;
};

/// Logs a directive's call on construction, and its results on destruction.
class Directive {
 public:
  Directive(EntryPoint entry, const void* caller, const llvm::Ident* location, int64_t device,
            const ItemArrays& items, const Launch& launch = {})
      : call_(entry, runtime.is_llvm ? caller : nullptr), mappers_(items.mappers) {
    if (!call_) return;
    raw::Begin& header = call_.header;
    const bool by_default = device == llvm::default_device;
    header.traits =
        flag_if(by_default, Trait::default_device) | flag_if(launch.nowait, Trait::nowait);
    header.device = runtime.device_named(by_default ? runtime.default_device() : device);
    header.handle = address_of(launch.kernel);
    header.teams = launch.teams;
    header.thread_limit = launch.thread_limit;
    header.trip_count = launch.trip_count;
    if (location != nullptr) {
      header.location = address_of(location->source);
      define_text(location->source);
    }
    for (int32_t i = 0; i < items.count; ++i) define_text(items.name(i));
    if (launch.kernel != nullptr && is_from_flang(location, items)) {
      name_items({caller}, entry, static_cast<std::size_t>(items.count), [&](std::size_t i) {
        const bool is_value = items.has(static_cast<int32_t>(i), llvm::literal);
        return raw_item(nullptr, is_value ? nullptr : items.begins[i], items.sizes[i],
                        items.types[i], nullptr);
      });
    }
    log_call(items);
  }
  Directive(const Directive&) = delete;

  ~Directive() {
    if (returns_addresses_) log_returned_addresses();
    if (mapped_bytes_ != 0) munmap(static_cast<void*>(mappers_), mapped_bytes_);
  }

  /// What to pass on in place of the program's mappers.
  void** mappers() const { return mappers_; }

 private:
  void log_call(const ItemArrays& items) {
    const EventKind kind = row_of(call_.header.entry).kind;
    const Reads reads = reads_of(call_, kind == EventKind::exit);
    call_.items = items;
    call_.next_entry_mapper = kind == EventKind::exit ? items.count : 0;
    call_.last_exit_mapper = items.count;
    bool any_mapper = false;
    // Otherwise nothing tells when the kernel starts, and its turn would last until it ends.
    if (kind == EventKind::kernel && !runtime.reports_devices)
      call_.turn_taking = Turn::Taking::never;
    call_.begin(call_.header.device, [&](Appender& log) {
      for (int32_t i = 0; i < items.count; ++i) {
        const bool has_mapper = items.has_mapper(i);
        any_mapper |= has_mapper;
        returns_addresses_ |= reads == Reads::pointers && items.has(i, llvm::return_param);
        log_item(log, has_mapper ? raw::Kind::mapper_item : raw::Kind::item, reads,
                 raw_item(items.bases[i], items.begins[i], items.sizes[i], items.types[i],
                          items.name(i)),
                 static_cast<std::size_t>(i));
      }
    });
    if (any_mapper) replace_mappers();
  }

  void replace_mappers() {
    const ItemArrays& items = call_.items;
    const std::size_t bytes = static_cast<std::size_t>(items.count) * sizeof(void*);
    void** replaced = few_mappers_;
    if (bytes > sizeof few_mappers_) {
      const KeepErrno keep;
      void* memory =
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      if (memory == MAP_FAILED) {
        stop_log();
        return;
      }
      replaced = static_cast<void**>(memory);
      mapped_bytes_ = bytes;
    }
    for (int32_t i = 0; i < items.count; ++i) {
      replaced[i] = items.has_mapper(i) ? reinterpret_cast<void*>(&run_mapper) : nullptr;
    }
    mappers_ = replaced;
  }

  void log_returned_addresses() {
    const ItemArrays& items = call_.items;
    for (int32_t i = 0; i < items.count; ++i) {
      if (!items.has(i, llvm::return_param) || items.has(i, never_mapped | llvm::attach) ||
          items.has_mapper(i)) {
        continue;
      }
      call_.hand_back(i, items.bases[i]);
      call_.answer(true, items.bases[i]);
    }
  }

  Call call_;
  void** mappers_;
  void* few_mappers_[32];
  std::size_t mapped_bytes_ = 0;
  bool returns_addresses_ = false;
};

template <class Forward>
int launch_kernel(EntryPoint entry, const void* caller, const llvm::Ident* location, int64_t device,
                  Launch launch, llvm::KernelArguments& arguments, Forward forward) {
  const ItemArrays items{static_cast<int32_t>(arguments.count),
                         arguments.bases,
                         arguments.begins,
                         arguments.sizes,
                         arguments.types,
                         arguments.names,
                         arguments.mappers};
  launch.trip_count = arguments.trip_count;
  launch.nowait = arguments.version >= 2 && (arguments.flags & 1) != 0;
  const Directive directive(entry, caller, location, device, items, launch);
  if (directive.mappers() == items.mappers) return forward();
  arguments.mappers = directive.mappers();
  const int result = forward();
  arguments.mappers = items.mappers;
  return result;
}

}  // namespace

// Parameter lists that many entry points share, and the same lists as arguments.
#define ITEMS_PARAMETERS int32_t n, void **bases, void **begins, int64_t *sizes, int64_t *types
#define ITEMS n, bases, begins, sizes, types
#define NAMED_PARAMETERS ITEMS_PARAMETERS, const char **names, void **mappers
#define NAMED ITEMS, names, mappers
#define DEPENDS_PARAMETERS \
  int32_t depends, void *depend_list, int32_t no_aliases, void *no_alias_list
#define DEPENDS depends, depend_list, no_aliases, no_alias_list
#define TEAMS_PARAMETERS int32_t teams, int32_t threads
#define TEAMS teams, threads

// Defines the hook `name`. `parameters`, `recorded` and `forwarded` are lists in parentheses: the
// hook's own, Directive's after the caller, and the real function's.
#define DIRECTIVE_HOOK(Result, name, parameters, recorded, forwarded)          \
  TOFROM_HOOK Result name parameters {                                         \
    auto* const real = TOFROM_REAL(name);                                      \
    const Directive directive(TOFROM_CALL_SITE(name), TOFROM_UNWRAP recorded); \
    return real forwarded;                                                     \
  }

#define DATA_HOOKS(name)                                                                      \
  DIRECTIVE_HOOK(void, name, (int64_t device, ITEMS_PARAMETERS), (nullptr, device, {ITEMS}),  \
                 (device, ITEMS))                                                             \
  DIRECTIVE_HOOK(void, name##_nowait, (int64_t device, ITEMS_PARAMETERS, DEPENDS_PARAMETERS), \
                 (nullptr, device, {ITEMS}), (device, ITEMS, DEPENDS))                        \
  DIRECTIVE_HOOK(void, name##_mapper, (llvm::Ident * at, int64_t device, NAMED_PARAMETERS),   \
                 (at, device, {NAMED}), (at, device, ITEMS, names, directive.mappers()))      \
  DIRECTIVE_HOOK(void, name##_nowait_mapper,                                                  \
                 (llvm::Ident * at, int64_t device, NAMED_PARAMETERS, DEPENDS_PARAMETERS),    \
                 (at, device, {NAMED}), (at, device, ITEMS, names, directive.mappers(), DEPENDS))

DATA_HOOKS(__tgt_target_data_begin)
DATA_HOOKS(__tgt_target_data_end)
DATA_HOOKS(__tgt_target_data_update)

// The kernel launches of Clang 14 and before, and of classic Flang. `launch` is the kernel and any
// team sizes. `more_parameters` and `more` follow the items, each with its leading comma.
#define OLD_KERNEL_HOOKS(name, launch, more_parameters, more)                                    \
  DIRECTIVE_HOOK(int, name,                                                                      \
                 (int64_t device, void* kernel, ITEMS_PARAMETERS TOFROM_UNWRAP more_parameters), \
                 (nullptr, device, {ITEMS}, {TOFROM_UNWRAP launch}),                             \
                 (device, kernel, ITEMS TOFROM_UNWRAP more))                                     \
  DIRECTIVE_HOOK(int, name##_mapper,                                                             \
                 (llvm::Ident * at, int64_t device, void* kernel,                                \
                  NAMED_PARAMETERS TOFROM_UNWRAP more_parameters),                               \
                 (at, device, {NAMED}, {TOFROM_UNWRAP launch}),                                  \
                 (at, device, kernel, ITEMS, names, directive.mappers() TOFROM_UNWRAP more))

OLD_KERNEL_HOOKS(__tgt_target, (kernel), (), ())
OLD_KERNEL_HOOKS(__tgt_target_nowait, (kernel), (, DEPENDS_PARAMETERS), (, DEPENDS))
OLD_KERNEL_HOOKS(__tgt_target_teams, (kernel, TEAMS), (, TEAMS_PARAMETERS), (, TEAMS))
OLD_KERNEL_HOOKS(__tgt_target_teams_nowait, (kernel, TEAMS),
                 (, TEAMS_PARAMETERS, DEPENDS_PARAMETERS), (, TEAMS, DEPENDS))

TOFROM_HOOK int __tgt_target_kernel(llvm::Ident* at, int64_t device, TEAMS_PARAMETERS, void* kernel,
                                    llvm::KernelArguments* arguments) {
  auto* const real = TOFROM_REAL(__tgt_target_kernel);
  return launch_kernel(TOFROM_CALL_SITE(__tgt_target_kernel), at, device, {kernel, TEAMS},
                       *arguments, [&] { return real(at, device, TEAMS, kernel, arguments); });
}

TOFROM_HOOK int __tgt_target_kernel_nowait(llvm::Ident* at, int64_t device, TEAMS_PARAMETERS,
                                           void* kernel, llvm::KernelArguments* arguments,
                                           DEPENDS_PARAMETERS) {
  auto* const real = TOFROM_REAL(__tgt_target_kernel_nowait);
  return launch_kernel(TOFROM_CALL_SITE(__tgt_target_kernel_nowait), at, device, {kernel, TEAMS},
                       *arguments,
                       [&] { return real(at, device, TEAMS, kernel, arguments, DEPENDS); });
}

TOFROM_HOOK void __tgt_push_mapper_component(void* handle, void* base, void* begin, int64_t size,
                                             int64_t type, const char* name) {
  if (handle == expansion.handle) {
    define_text(name);
    Appender log;
    log_item(log, raw::Kind::component, expansion.reads, raw_item(base, begin, size, type, name),
             raw::named_item_limit);
  }
  TOFROM_REAL(__tgt_push_mapper_component)(handle, base, begin, size, type, name);
}

}  // namespace tofrom::recorder
