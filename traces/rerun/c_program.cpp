#include "traces/rerun/c_program.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "traces/error.h"
#include "traces/gomp_abi.h"
#include "traces/llvm_abi.h"
#include "traces/rerun/c_calls.h"
#include "traces/rerun/c_text.h"
#include "traces/rerun/server.h"

namespace tofrom::rerun {
namespace {

constexpr std::size_t call_limit = 1000;
constexpr std::size_t watched_limit = 64;
constexpr std::uint64_t memory_limit_bytes = std::uint64_t{256} << 20;
constexpr std::uint64_t memory_alignment = 64;
constexpr std::int32_t llvm_host_devices = 4;

std::string shell_word(std::string_view text) {
  std::string word = inert(text);
  std::ranges::replace(word, '\'', '_');
  const bool is_plain = std::ranges::all_of(word, [](unsigned char letter) {
    return absl::ascii_isalnum(letter) || std::strchr("/._-+:", letter) != nullptr;
  });
  return is_plain ? word : "'" + word + "'";
}

class Emitter {
 public:
  Emitter(const MemoryTrace& trace, const Symbols& symbols, const Library& library)
      : symbols_(symbols), library_(library) {
    for (const Record& record : trace.records) needs_.add(record.event);
    needs_.host.settle();
    if (needs_.host.bytes() > memory_limit_bytes) {
      throw Error("the trace names more than 256 MiB of memory, too much for a C program");
    }
    start_ = start_for(trace.process, needs_, library, Truth::none);
    const std::int32_t devices = library.is_gcc ? start_.devices : llvm_host_devices;
    Planner planner({library, needs_, notes_, devices, trace.process.pid != 0, true});
    for (const Record& record : trace.records) {
      for (PlannedStep& planned : planner.plan(record)) {
        keep(std::move(planned), planner.device_for(record.event.device), devices);
      }
    }
  }

  std::string text(const std::filesystem::path& file, const std::filesystem::path& own_folder) {
    CCalls writer(calls_, symbols_, library_.is_gcc);
    const std::string main = main_function(writer);
    return heading(file, own_folder) + '\n' + std::string(c_text::includes) +
           (library_.is_gcc ? "" : llvm_image()) + writer.declarations() + memory() +
           (library_.is_gcc ? gomp_variables() + std::string(c_text::gomp_helpers)
                            : llvm_entries() + std::string(c_text::llvm_helpers)) +
           std::string(c_text::observer) + writer.definitions() + main +
           (library_.is_gcc ? "" : "#endif\n");
  }

 private:
  // The program has one image, with the variables of all the trace's.
  void keep(PlannedStep planned, std::int32_t device, std::int32_t devices) {
    const Step& step = planned.step;
    for (const Item& item : planned.items) watch(item, step.head.entry);
    if (step.head.action == Action::register_image) {
      if (!calls_.empty() && !step.items.empty())
        notes_.add("all variables are declared at the start");
      image_manner_ |= step.head.manner;
      std::ranges::copy_if(step.items, std::back_inserter(declared_), [&](const ListItem& item) {
        return !library_.is_gcc || item.type != gomp::kernel_type;
      });
    } else if (step.head.action == Action::resume) {
      const auto kernel = std::ranges::find_if(calls_, [&](const CCall& call) {
        const Step::Head& head = call.planned.step.head;
        return has(head.manner, Manner::lingers) && head.slot == step.head.slot;
      });
      kernel->leaving = step.components;
      if (kernel + 1 != calls_.end()) {
        notes_.add("kernels that overlapped other calls in the trace end at once here");
      }
    } else if (step.head.action == Action::call) {
      if (calls_.size() == call_limit) {
        throw Error("the trace has more than {} calls, too many for a C program", call_limit);
      }
      // A question would start the device again.
      const EventKind kind = row_of(step.head.entry).kind;
      const bool asks = is_mapping_call(kind) && kind != EventKind::shut_down &&
                        kind != EventKind::select_device && device >= 0 && device < devices;
      calls_.push_back({std::move(planned), asks ? device : -1});
    }
  }

  void watch(const Item& item, EntryPoint entry) {
    for (const Item& component : item.components) watch(component, entry);
    const Range range = item.storage();
    const EventKind kind = row_of(entry).kind;
    if (has(item.type, MapType::literal | MapType::strided | MapType::code) || range.bytes == 0 ||
        (kind > EventKind::kernel && kind != EventKind::associate && entry != EntryPoint::none) ||
        !needs_.host.covers(range) || watched_.size() == watched_limit) {
      return;
    }
    const std::uint64_t at = needs_.host.offset_of(range.begin);
    const std::string& name = symbols_[item.name].text;
    watched_.try_emplace({at, range.bytes}, name.empty()
                                                ? fmt::format("memory[{}:{}]", at, range.bytes)
                                                : inert(name));
  }

  std::string heading(const std::filesystem::path& file,
                      const std::filesystem::path& own_folder) const {
    const std::string source = shell_word(file.filename().string());
    const std::string program =
        shell_word("./" + file.stem().string() + (file.has_extension() ? "" : ".out"));
    const std::string folder = shell_word(library_.path.parent_path().string());
    const std::string path = shell_word(library_.path.string());
    std::string settings;
    for (const std::string& setting : start_.environment) settings += setting + ' ';
    std::string text = fmt::format(
        "// Calls {} ({}) as a compiler would. After each call it prints which bytes came\n"
        "// back from the device, and what is present there.\n//\n",
        library_.is_gcc ? "libgomp" : "libomptarget", library_.runtime());
    if (library_.is_gcc) {
      text += fmt::format(
          "//   gcc -fopenmp {0} -o {1} {2}\n"
          "//   {3}TOFROM_CPU_DEVICES={4} LD_LIBRARY_PATH={6}:{5} {1}\n//\n"
          "// The first folder has a plugin that gives libgomp a device with separate memory.\n",
          source, program, path, settings, start_.devices, folder,
          shell_word((own_folder / "cpu-device").lexically_normal().string()));
    } else {
      text += fmt::format(
          "//   cc -shared -fPIC -DDEVICE_IMAGE {0} -o {1}.image\n"
          "//   cc {0} -o {1} -Wl,--no-as-needed,-rpath-link,{3} -L{3} -lomp {2}\n"
          "//   {4}LD_LIBRARY_PATH={3} {1} {1}.image\n",
          source, program, path, folder, settings);
    }
    for (const std::string& note : notes_) text += fmt::format("//\n// Note: {}.\n", inert(note));
    return text;
  }

  std::string entry_rows(bool on_device) const {
    std::string rows = "    {(void*)kernel, \"kernel\"},\n";
    for (std::size_t i = 0; i < declared_.size(); ++i) {
      const ListItem& variable = declared_[i];
      rows += fmt::format(
          "    {{{}, \"variable{}\", {}, {}}},\n",
          on_device ? fmt::format("variable{}", i) : c_sum("memory", variable.begin.value), i,
          c_number(variable.size), variable.type);
    }
    return rows;
  }

  std::string llvm_image() const {
    std::string text =
        std::string(c_text::llvm_entry) + "\nvoid kernel(void) {}\n\n#ifdef DEVICE_IMAGE\n";
    for (std::size_t i = 0; i < declared_.size(); ++i) {
      text +=
          fmt::format("char variable{}[{}];\n", i, std::min(declared_[i].size, memory_limit_bytes));
    }
    if (has(image_manner_, Manner::device_environment))
      text += "char __omp_rtl_device_environment[256];\n";
    return text + "__attribute__((section(\"omp_offloading_entries\"))) Entry entries[] = {\n" +
           entry_rows(true) + "};\n#else\n";
  }

  std::string llvm_entries() const {
    std::string rows = entry_rows(false);
    if (has(image_manner_, Manner::unified_memory)) {
      rows += fmt::format("    {{NULL, \"\", 0, {}, {}}},  // requires unified_shared_memory\n",
                          llvm::entry_requires, llvm::requires_unified_shared_memory);
    }
    return "\nstatic Entry entries[] = {\n" + rows + "};\n";
  }

  std::string gomp_variables() const {
    if (declared_.empty()) return {};
    std::string text =
        "\n// The declared variables. The top bit of a size is for `link`.\n"
        "__attribute__((section(\".gnu.offload_vars\"), used)) static void* declared[] = {\n";
    for (const ListItem& variable : declared_) {
      text += fmt::format("    {}, (void*){},\n", c_sum("memory", variable.begin.value),
                          c_number(variable.size));
    }
    return text + "};\n";
  }

  std::string memory() const {
    std::string text = fmt::format(
        "static _Alignas({}) char memory[{}];\n\n"
        "typedef struct {{\n  const char* name;\n  size_t at, bytes;\n}} Variable;\n\n"
        "static const Variable variables[] = {{\n",
        memory_alignment, needs_.host.bytes());
    for (const auto& [range, name] : watched_) {
      text += fmt::format("    {{\"{}\", {}, {}}},\n", name, range.first, range.second);
    }
    return text + "    {NULL},\n};\n";
  }

  std::string main_function(CCalls& writer) const {
    std::string text =
        library_.is_gcc ? "\nint main(void) {\n" : "\nint main(int argc, char** argv) {\n";
    bool is_registered = library_.is_gcc;
    const auto register_once = [&] {
      if (!std::exchange(is_registered, true)) text += "  register_image(argv[argc - 1]);\n\n";
    };
    for (const CCall& call : calls_) {
      if (row_of(call.planned.step.head.entry).kind != EventKind::require) register_once();
      text += writer.statements_of(call) + '\n';
    }
    register_once();
    return text + "  return 0;\n}\n";
  }

  const Symbols& symbols_;
  const Library& library_;
  Needs needs_{HostLayout(memory_alignment)};
  Start start_;
  Notes notes_;
  std::vector<CCall> calls_;
  std::vector<ListItem> declared_;
  Manner image_manner_{};
  /// By offset and size.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> watched_;
};

}  // namespace

std::string c_program(const MemoryTrace& trace, const Symbols& symbols, const Library& library,
                      const std::filesystem::path& file, const std::filesystem::path& own_folder) {
  return Emitter(trace, symbols, library).text(file, own_folder);
}

}  // namespace tofrom::rerun
