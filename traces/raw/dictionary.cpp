#include "traces/raw/dictionary.h"

#include "traces/llvm_decoder.h"
#include "traces/record.h"

namespace tofrom::raw {
namespace {

std::string_view text_at(const absl::flat_hash_map<std::uint64_t, std::string>& texts,
                         std::uint64_t key) {
  const auto found = texts.find(key);
  return found == texts.end() ? std::string_view() : found->second;
}

}  // namespace

// An address can be defined again, after a library was unloaded.
void Dictionary::define(Kind kind, const Definition& definition, std::string_view text) {
  bool is_new = false;
  if (kind == Kind::module) {
    is_new =
        modules_.insert_or_assign(definition.key, Module{std::string(text), definition}).second;
  } else {
    auto& texts = kind == Kind::text ? texts_ : kernel_names_;
    is_new = texts.insert_or_assign(definition.key, std::string(text)).second;
  }
  names_.erase(definition.key);
  if (!is_new) sites_.clear();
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

// The compiler's own string is best. Flang's lacks the file, and for kernels everything; a routine
// has none.
Symbol Dictionary::locate(const Begin& call, std::uint64_t kernel) {
  Symbol site = llvm::decode_location(text_at(texts_, call.location));
  if (site.line == 0) site = llvm::decode_kernel_name(text_at(kernel_names_, kernel));
  const auto found = modules_.find(call.caller);
  if (!site.file.empty() || found == modules_.end()) return site;

  const auto& [path, definition] = found->second;
  const std::uint64_t address = call.caller - definition.load_bias - 1;
  LineTable& table =
      line_tables_.try_emplace({path, definition.modified_ns}, path, definition.modified_ns)
          .first->second;
  const std::optional<Symbol> line = table.find(address);
  if (!line) return {site.text, path, site.line, site.column, address};
  site.file = line->file;
  if (site.line == 0) {
    site.line = line->line;
    site.column = line->column;
  }
  return site;
}

}  // namespace tofrom::raw
