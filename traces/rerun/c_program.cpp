#include "traces/rerun/c_program.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "traces/error.h"
#include "traces/gomp_abi.h"
#include "traces/llvm_abi.h"
#include "traces/rerun/c_text.h"
#include "traces/rerun/planner.h"
#include "traces/rerun/server.h"

namespace tofrom::rerun {
namespace {

constexpr std::size_t call_limit = 1000;
constexpr std::size_t watched_limit = 64;
constexpr std::uint64_t memory_limit_bytes = std::uint64_t{256} << 20;
constexpr std::uint64_t memory_alignment = 64;
constexpr std::int32_t llvm_host_devices = 4;

/// Fit for a comment or a string: no quote, backslash, trigraph or line break.
std::string inert(std::string_view text) {
  std::string safe(text);
  for (char& letter : safe) {
    const bool is_plain = absl::ascii_isprint(static_cast<unsigned char>(letter)) &&
                          letter != '"' && letter != '\\' && letter != '?';
    if (!is_plain) letter = '_';
  }
  return safe;
}

std::string shell_word(std::string_view text) {
  std::string word = inert(text);
  std::ranges::replace(word, '\'', '_');
  const bool is_plain = std::ranges::all_of(word, [](unsigned char letter) {
    return absl::ascii_isalnum(letter) || std::strchr("/._-+:", letter) != nullptr;
  });
  return is_plain ? word : "'" + word + "'";
}

std::string c_number(std::uint64_t value) {
  constexpr std::int64_t small = 1 << 24;
  const auto with_sign = static_cast<std::int64_t>(value);
  return with_sign > -small && with_sign < small ? std::to_string(with_sign)
                                                 : fmt::format("{:#x}", value);
}

/// `base + offset`, for an offset that may be negative.
std::string c_sum(std::string_view base, std::uint64_t offset) {
  if (offset == 0) return std::string(base);
  const bool is_negative = static_cast<std::int64_t>(offset) < 0;
  return fmt::format("{} {} {}", base, is_negative ? '-' : '+',
                     c_number(is_negative ? -offset : offset));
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
      if (!has(record.event.phases, Phase::map) && &record != trace.records.data() &&
          (&record - 1)->event.phases != Phase::map) {
        notes_.add("kernels that overlapped other calls in the trace end at once here");
      }
    }
  }

  std::string text(const std::filesystem::path& file, const std::filesystem::path& own_folder) {
    const std::string main = main_function();
    return heading(file, own_folder) + '\n' + std::string(c_text::includes) +
           (library_.is_gcc ? "" : llvm_image()) + declarations() +
           (library_.is_gcc ? gomp_variables() + std::string(c_text::gomp_helpers)
                            : llvm_entries() + std::string(c_text::llvm_helpers)) +
           std::string(c_text::observer) + definitions_ + main +
           (library_.is_gcc ? "" : "#endif\n");
  }

 private:
  struct Call {
    PlannedStep planned;
    /// The one to ask what is present, or -1.
    std::int32_t device;
  };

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
          "//   {3}TOFROM_CPU_DEVICES={4} LD_LIBRARY_PATH={5}:{6} {1}\n//\n"
          "// The second folder has a plugin that gives libgomp a device with separate memory.\n",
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
      rows += fmt::format("    {{{}, \"variable{}\", {}, {}}},\n",
                          on_device ? fmt::format("variable{}", i) : pointer(variable.begin), i,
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
      text += fmt::format("    {}, (void*){},\n", pointer(variable.begin), c_number(variable.size));
    }
    return text + "};\n";
  }

  std::string declarations() const {
    std::string text = "\n";
    for (const auto& [value, name] : used_names_)
      text += fmt::format("#define {} {:#x}\n", name, value);
    text += '\n';
    for (const auto& [entry, parameters] : prototypes_) {
      std::vector<std::string_view> types;
      for (const bool is_pointer : parameters) types.emplace_back(is_pointer ? "void*" : "long");
      if (has_in_name(entry, "GOACC_") && !types.empty()) types.emplace_back("...");
      if (types.empty()) types.emplace_back("void");
      text += fmt::format("{} {}({});\n", gives_number(entry) ? "int" : "void*",
                          row_of(entry).symbol, fmt::join(types, ", "));
    }
    text += fmt::format(
        "\nenum {{ ITEMS = {} }};\nstatic _Alignas({}) char memory[{}];\n"
        "// The addresses that calls hand back.\nchar* results[{}];\n\n"
        "typedef struct {{\n  const char* name;\n  size_t at, bytes;\n}} Variable;\n\n"
        "static const Variable variables[] = {{\n",
        most_items_, memory_alignment, needs_.host.bytes(), most_slots_);
    for (const auto& [range, name] : watched_) {
      text += fmt::format("    {{\"{}\", {}, {}}},\n", name, range.first, range.second);
    }
    return text + "    {NULL},\n};\n";
  }

  static bool gives_number(EntryPoint entry) {
    const EventKind kind = row_of(entry).kind;
    return kind == EventKind::is_present || kind == EventKind::is_accessible ||
           ((kind == EventKind::associate || kind == EventKind::disassociate) &&
            !has(row_of(entry).traits, Trait::openacc));
  }

  // A parameter is a pointer if any call passes one. Only libgomp's lists of queues vary in length.
  void find_prototypes() {
    prototypes_[entry_point_named("omp_target_is_present")] = {true, false};
    for (const Call& call : calls_) {
      const Step& step = call.planned.step;
      std::vector<bool>& parameters =
          prototypes_.try_emplace(step.head.entry, step.arguments.size()).first->second;
      parameters.resize(std::min(parameters.size(), step.arguments.size()));
      for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (step.arguments[i].space != Space::number) parameters[i] = true;
      }
    }
  }

  std::string main_function() {
    find_prototypes();
    std::string text =
        library_.is_gcc ? "\nint main(void) {\n" : "\nint main(int argc, char** argv) {\n";
    bool is_registered = library_.is_gcc;
    const auto register_once = [&] {
      if (!std::exchange(is_registered, true)) text += "  register_image(argv[argc - 1]);\n\n";
    };
    for (const Call& call : calls_) {
      if (row_of(call.planned.step.head.entry).kind != EventKind::require) register_once();
      ++number_;
      text += statements_of(call) + '\n';
    }
    register_once();
    return text + "  return 0;\n}\n";
  }

  std::string statements_of(const Call& call) {
    const Step& step = call.planned.step;
    step_ = &step;
    most_items_ = std::max(most_items_, step.items.size());
    const std::string_view symbol = row_of(step.head.entry).symbol;
    const Symbol& site = symbols_[call.planned.site];
    const std::string file = inert(std::filesystem::path(site.file).filename().string());
    std::string text =
        fmt::format("  start(\"{}{}\");\n",
                    site.line == 0 ? "" : fmt::format("{}:{}: ", file, site.line), symbol);
    if (std::ranges::any_of(step.arguments, is_words) ||
        std::ranges::any_of(step.items, is_words, &ListItem::begin) ||
        std::ranges::any_of(step.components, is_words, &ListItem::begin)) {
      std::vector<std::string> words(step.words.size());
      std::ranges::transform(step.words, words.begin(), c_number);
      definitions_ +=
          fmt::format("\nstatic uint64_t words{}[] = {{{}}};\n", number_, fmt::join(words, ", "));
    }
    for (const Store& store : step.stores) {
      text += fmt::format("  set_word({}, {});\n", store.offset, pointer(store.value));
    }
    for (std::size_t i = 0; i < step.items.size(); ++i) text += item_statements(call.planned, i);

    const std::vector<bool>& parameters = prototypes_[step.head.entry];
    std::vector<std::string> arguments;
    for (const Operand& argument : step.arguments) {
      const bool is_pointer = arguments.size() < parameters.size() && parameters[arguments.size()];
      arguments.push_back(is_pointer ? pointer(argument) : c_number(argument.value));
    }
    std::string made = fmt::format("{}({})", symbol, fmt::join(arguments, ", "));
    if (gives_number(step.head.entry)) made = fmt::format("printf(\"   gives %d\\n\", {})", made);
    if (step.head.slot != no_slot) made = fmt::format("{} = {}", result(step.head.slot), made);
    if (has(step.head.manner, Manner::deferred)) {
      text += fmt::format(
          "#pragma omp parallel num_threads(1)\n  {{\n#pragma omp task depend(out : dependences)\n"
          "    kernel(NULL);\n    {};\n  }}\n",
          made);
    } else {
      text += fmt::format("  {};\n", made);
      if (has(step.head.manner, Manner::task)) text += "#pragma omp taskwait\n";
    }
    for (std::size_t i = 0; i < step.items.size(); ++i) {
      const std::uint32_t slot = step.items[i].result;
      if (slot != no_slot) text += fmt::format("  {} = bases[{}];\n", result(slot), i);
    }
    return text + fmt::format("  observe({});\n", call.device);
  }

  std::string item_statements(const PlannedStep& planned, std::size_t index) {
    const Step& step = planned.step;
    const ListItem& item = step.items[index];
    std::string parts;
    std::size_t count = 0;
    for (const ListItem& part : step.components) {
      if (part.mapper != index) continue;
      ++count;
      parts +=
          library_.is_gcc
              ? fmt::format(", {}, (void*){}", pointer(part.base), c_number(part.size))
              : fmt::format("  __tgt_push_mapper_component(list, {}, NULL);\n", fields_of(part));
    }
    std::string fields = fields_of(item);
    if (item.base.space == Space::iterator) {
      definitions_ += fmt::format("\nstatic void* iterator{}_{}[] = {{(void*){}{}}};\n", number_,
                                  index, count, parts);
      fields = fmt::format("iterator{}_{}{}", number_, index, fields);
    }
    const bool is_named = planned.items.size() == step.items.size();
    const std::string name = is_named ? inert(symbols_[planned.items[index].name].text) : "";
    std::string text =
        fmt::format("  item({}, {});{}{}\n", index, fields, name.empty() ? "" : "  // ", name);
    if (item.mapper == 0) return text;
    definitions_ +=
        fmt::format("\nstatic void mapper{}_{}(void* list) {{\n{}}}\n", number_, index, parts);
    return text + fmt::format("  mappers[{0}] = (void*)mapper{1}_{0};\n", index, number_);
  }

  std::string fields_of(const ListItem& item) {
    return fmt::format("{}{}, {}, {}", pointer(item.base),
                       library_.is_gcc ? "" : ", " + pointer(item.begin), c_number(item.size),
                       type_of(item.type));
  }

  std::string type_of(std::uint64_t word) {
    std::vector<std::string> terms;
    const auto use = [&](const c_text::NamedValue& named) {
      terms.emplace_back(named.second);
      used_names_.insert(named);
      word &= ~named.first;
    };
    const int shift = library_.is_gcc ? 8 : llvm::member_of_shift;
    const std::uint64_t high = word >> shift;
    word -= high << shift;
    if (library_.is_gcc) {
      const auto* named = std::ranges::find(c_text::gomp_kinds, word, &c_text::NamedValue::first);
      if (named != std::end(c_text::gomp_kinds)) use(*named);
    } else {
      for (const c_text::NamedValue& bit : c_text::llvm_bits) {
        if ((word & bit.first) != 0) use(bit);
      }
    }
    if (word != 0 || terms.empty()) terms.push_back(c_number(word));
    if (high != 0) {
      terms.push_back(library_.is_gcc ? fmt::format("ALIGN({})", c_number(std::uint64_t{1} << high))
                                      : fmt::format("MEMBER_OF({})", high - 1));
    }
    return fmt::format("{}", fmt::join(terms, " | "));
  }

  static bool is_words(const Operand& given) { return given.space == Space::words; }

  std::string result(std::uint32_t slot) {
    most_slots_ = std::max(most_slots_, slot + 1);
    return fmt::format("results[{}]", slot);
  }

  std::string pointer(const Operand& given) const {
    switch (given.space) {
      case Space::number:
        return given.value == 0 ? "NULL" : "(void*)" + c_number(given.value);
      case Space::host:
        return c_sum("memory", given.value);
      case Space::result:
        return c_sum(fmt::format("results[{}]", given.slot), given.value);
      case Space::words:
        return c_sum(fmt::format("words{}", number_), given.value);
      case Space::bases:
        return c_sum("bases", given.value / pointer_bytes);
      case Space::begins:
        return "begins";
      case Space::sizes:
        return "sizes";
      case Space::types:
        return "types";
      case Space::kinds:
        return "kinds";
      case Space::narrow_kinds:
        return "narrow_kinds";
      case Space::names:
        return "NULL";
      case Space::mappers:
        return "mappers";
      case Space::kernel:
        return "(void*)kernel";
      case Space::dependences:
        return "dependences";
      case Space::iterator:
        return "";
      case Space::kernel_arguments:
        break;
    }
    const auto word = [&](KernelWord which) { return c_number(step_->words[given.value + which]); };
    return fmt::format(
        "\n      &(KernelArguments){{{}, {}, bases, begins, sizes, types, NULL, mappers, {}, {}, "
        "{{{}}}, {{{}}}}}",
        word(version_word), step_->items.size(), word(trips_word), word(flags_word),
        word(teams_word), word(threads_word));
  }

  const Symbols& symbols_;
  const Library& library_;
  Needs needs_{HostLayout(memory_alignment)};
  Start start_;
  Notes notes_;
  std::vector<Call> calls_;
  std::vector<ListItem> declared_;
  Manner image_manner_{};
  /// By offset and size.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> watched_;

  /// The call at hand, numbered from 1.
  const Step* step_ = nullptr;
  std::size_t number_ = 0;
  // What `main` turns out to need before it.
  std::string definitions_;
  std::set<c_text::NamedValue> used_names_;
  /// Whether each parameter is a pointer.
  std::map<EntryPoint, std::vector<bool>> prototypes_;
  std::size_t most_items_ = 1;
  std::uint32_t most_slots_ = 1;
};

}  // namespace

std::string c_program(const MemoryTrace& trace, const Symbols& symbols, const Library& library,
                      const std::filesystem::path& file, const std::filesystem::path& own_folder) {
  return Emitter(trace, symbols, library).text(file, own_folder);
}

}  // namespace tofrom::rerun
