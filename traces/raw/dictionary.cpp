#include "traces/raw/dictionary.h"

#include <absl/strings/str_split.h>

#include <filesystem>

#include "traces/llvm_decoder.h"
#include "traces/name_request.h"
#include "traces/record.h"
#include "traces/system_paths.h"
#include "traces/words.h"

namespace tofrom::raw {
namespace {

std::string_view text_at(const absl::flat_hash_map<std::uint64_t, std::string>& texts,
                         std::uint64_t key) {
  const auto found = texts.find(key);
  return found == texts.end() ? std::string_view() : found->second;
}

/// A descriptor's parts follow it closely, so the search goes back only a little before it tries
/// the parent.
NameId name_of_enclosing(const std::vector<tofrom::Item>& items, std::size_t index,
                         Address anchor) {
  constexpr std::size_t reach = 4;
  const auto encloses = [&](const tofrom::Item& other) {
    return other.name != NameId::none && other.range().holds(anchor);
  };
  for (std::size_t back = 1; back <= std::min(reach, index); ++back) {
    if (encloses(items[index - back])) return items[index - back].name;
  }
  const std::size_t parent = items[index].member_of - 1;
  return parent < index && encloses(items[parent]) ? items[parent].name : NameId::none;
}

/// GCC's `x` is `__m_MOD_x` in a Fortran module and `x.0` in a function. `A.0` and `C.0` stay as
/// they are, since it calls its own constants so.
std::string_view without_gcc_marks(std::string_view symbol) {
  constexpr std::string_view infix = "_MOD_";
  if (const std::size_t at = symbol.find(infix); symbol.starts_with("__") && at != symbol.npos) {
    return symbol.substr(at + infix.size());
  }
  if (symbol.starts_with("A.") || symbol.starts_with("C.")) return symbol;
  return symbol.substr(0, symbol.find_first_of(".@", 1));
}

NameId& grown_to_hold(std::vector<NameId>& names, std::size_t index) {
  if (index >= names.size()) names.resize(index + 1);
  return names[index];
}

}  // namespace

// An address can be defined again, after a library was unloaded.
void Dictionary::define(Kind kind, const Definition& definition, std::string_view text) {
  if (kind == Kind::item_names) {
    define_item_name(definition.key, text);
    return;
  }
  bool is_new = false;
  if (kind == Kind::module) {
    const std::string path(text);
    const Module module{path, definition.load_bias, ModuleFile::open(path, definition.modified_ns)};
    const auto [known, added] = modules_.try_emplace(definition.key, module);
    if (known->second.file != module.file || known->second.load_bias != module.load_bias) {
      known->second = module;
      item_names_.erase(definition.key);
      static_names_.clear();
    }
    is_new = added;
  } else {
    auto& texts = kind == Kind::text ? texts_ : kernel_names_;
    is_new = texts.insert_or_assign(definition.key, std::string(text)).second;
  }
  names_.erase(definition.key);
  if (!is_new) sites_.clear();
}

// The index, the name, and its declaration's line, column and file, on a line each.
void Dictionary::define_item_name(std::uint64_t caller, std::string_view text) {
  const std::vector<std::string> fields = absl::StrSplit(to_absl(text), absl::MaxSplits('\n', 4));
  const auto index = to_number<std::size_t>(fields.front());
  if (fields.size() != 5 || !index || *index >= named_item_limit) {
    throw Error("an item's name is not valid");
  }
  const Symbol name{fields[1], fields[4], to_number<std::uint32_t>(fields[2]).value_or(0),
                    to_number<std::uint32_t>(fields[3]).value_or(0)};
  grown_to_hold(item_names_[caller].given, *index) = NameId{symbols_.intern(name)};
}

NameId Dictionary::name(std::uint64_t key) {
  if (key == 0) return NameId::none;
  const auto [known, added] = names_.try_emplace(key);
  if (added) known->second = NameId{symbols_.intern(llvm::decode_name(text_at(texts_, key)))};
  return known->second;
}

SiteId Dictionary::site(const Begin& call) {
  const EventKind kind = row_of(call.entry).kind;
  if (!is_mapping_call(kind)) return SiteId::none;
  const std::uint64_t kernel = kind == EventKind::kernel ? call.handle : 0;
  const auto [known, added] = sites_.try_emplace({call.caller, call.location, kernel});
  if (added) known->second = SiteId{symbols_.intern(locate(call, kernel))};
  return known->second;
}

SiteId Dictionary::users_site(std::span<const std::uint64_t> callers) {
  for (const std::uint64_t caller : callers) {
    const auto module = modules_.find(caller);
    if (module == modules_.end()) continue;
    const std::uint64_t address = caller - module->second.load_bias - 1;
    for (const Symbol& place : module->second.file->inlined_places_at(address)) {
      if (!is_systems(module->second.path) && !is_systems(place.file))
        return SiteId{symbols_.intern(place)};
    }
  }
  if (callers.empty()) return SiteId::none;
  // The source of a system's library has a relative path, which would pass for the user's.
  const auto module = modules_.find(callers.front());
  if (module != modules_.end() && is_systems(module->second.path)) {
    const std::uint64_t address = callers.front() - module->second.load_bias - 1;
    return SiteId{symbols_.intern({{}, module->second.path, 0, 0, address})};
  }
  Begin call{};
  call.caller = callers.front();
  return SiteId{symbols_.intern(locate(call, 0))};
}

// The compiler's own string is best. Flang's lacks the file, and for kernels everything; a routine
// has none.
Symbol Dictionary::locate(const Begin& call, std::uint64_t kernel) {
  Symbol site = llvm::decode_location(text_at(texts_, call.location));
  if (site.line == 0) site = llvm::decode_kernel_name(text_at(kernel_names_, kernel));
  const auto found = modules_.find(call.caller);
  if (!site.file.empty() || found == modules_.end()) return site;

  const Module& module = found->second;
  const std::uint64_t address = call.caller - module.load_bias - 1;
  const std::optional<Symbol> line = module.file->line_at(address);
  if (!line) return {site.text, module.path, site.line, site.column, address};
  site.file = line->file;
  if (family_ == Family::gcc) site.text = module.file->unit_at(address)->function_at(address);
  if (site.line == 0) {
    site.line = line->line;
    site.column = line->column;
  }
  return site;
}

void Dictionary::complete_names(std::vector<tofrom::Item>& items, std::uint64_t caller) {
  if (const auto found = item_names_.find(caller); found != item_names_.end()) {
    const std::vector<NameId>& given = found->second.given;
    std::size_t listed = 0;
    for (tofrom::Item& item : items) {
      if (listed == 0 || !has(item.type, MapType::iterated)) ++listed;
      if (listed > given.size()) break;
      if (item.name == NameId::none) item.name = given[listed - 1];
    }
  }
  if (family_ == Family::gcc) {
    name_statics_and_label_the_rest(items, caller);
    return;
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    tofrom::Item& item = items[i];
    if (item.name != NameId::none || has(item.type, MapType::literal)) continue;
    const bool by_pointer = has(item.type, MapType::pointer_and_object | MapType::attach);
    const Address anchor = by_pointer ? item.base : item.begin;
    if (item.member_of != 0) {
      item.name = name_of_enclosing(items, i, anchor);
    } else if (i + 1 < items.size() && items[i + 1].member_of == i + 1) {
      item.name = structure_of(items[i + 1].name);
    }
    if (item.name == NameId::none) item.name = static_variable(anchor, caller);
  }
}

void Dictionary::name_statics_and_label_the_rest(std::vector<tofrom::Item>& items,
                                                 std::uint64_t caller) {
  for (std::size_t i = 0; i < items.size(); ++i) {
    tofrom::Item& item = items[i];
    const Address address = item.storage().begin;
    if (item.name != NameId::none || has(item.type, MapType::literal) || address == Address{}) {
      continue;
    }
    item.name = static_variable(address, caller);
    if (item.name == NameId::none && i != 0 && has(item.type, MapType::iterated)) {
      item.name = items[i - 1].name;
    }
    if (item.name != NameId::none) continue;
    NameId& known = grown_to_hold(item_names_[caller].labels, i);
    if (known == NameId::none) known = label(caller, i);
    item.name = known;
  }
}

NameId Dictionary::label(std::uint64_t caller, std::size_t index) {
  Begin call{};
  call.caller = caller;
  const Symbol site = locate(call, 0);
  if (site.file.empty()) return NameId::none;
  const std::string file = std::filesystem::path(site.file).filename();
  const std::string text = site.offset != 0
                               ? fmt::format("{}+{:#x}#{}", file, site.offset, index + 1)
                               : fmt::format("{}:{}#{}", file, site.line, index + 1);
  return NameId{symbols_.intern({text, {}})};
}

NameId Dictionary::static_variable(Address address, std::uint64_t caller) {
  const auto module = modules_.find(caller);
  if (module == modules_.end()) return NameId::none;
  const char* symbol = module->second.file->variable_at(number(address) - module->second.load_bias);
  if (symbol == nullptr) return NameId::none;
  const auto [known, added] = static_names_.try_emplace(symbol);
  if (added) {
    const std::string_view name = family_ == Family::gcc ? without_gcc_marks(symbol) : symbol;
    known->second = NameId{symbols_.intern(llvm::decode_name(name))};
  }
  return known->second;
}

// `p` for `p%mass` or `p.mass[0:n]`.
NameId Dictionary::structure_of(NameId member) {
  const auto [known, added] = structures_.try_emplace(member);
  if (added) {
    const std::string& text = symbols_[member].text;
    known->second = NameId{symbols_.intern({text.substr(0, text.find_first_of("%.-([", 1)), {}})};
  }
  return known->second;
}

}  // namespace tofrom::raw
