#include "traces/llvm_decoder.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <utility>
#include <vector>

#include "traces/llvm_abi.h"
#include "traces/words.h"

namespace tofrom::llvm {
namespace {

using Bit = std::pair<std::uint64_t, MapType>;

constexpr auto type_bits = std::to_array<Bit>({
    {to, MapType::to},
    {from, MapType::from},
    {always, MapType::always},
    {delete_, MapType::delete_},
    {ptr_and_obj, MapType::pointer_and_object},
    {target_param, MapType::kernel_argument},
    {return_param, MapType::returns_address},
    {private_, MapType::private_},
    {literal, MapType::literal},
    {implicit, MapType::implicit},
    {close, MapType::close},
    {present, MapType::present},
    {ompx_hold, MapType::hold},
    {attach, MapType::attach},
    {non_contig, MapType::strided},
});

constexpr auto entry_bits = std::to_array<Bit>({
    {entry_link, MapType::link},
    {entry_indirect, MapType::indirect},
    {entry_vtable, MapType::vtable},
});

template <std::size_t count>
void decode_bits(const std::array<Bit, count>& known, std::uint64_t word, Item& item) {
  for (const auto& [bit, type] : known) {
    item.type |= flag_if((word & bit) != 0, type);
    word &= ~bit;
  }
  item.native_bits = word;
}

// An expression may hold semicolons, a file name hardly; so the numbers are found from the end.
Symbol split_fields(std::string_view text, bool file_is_first) {
  std::vector<std::string> fields = absl::StrSplit(to_absl(text), ';');
  constexpr std::size_t usual = 7;
  if (fields.size() < usual) return {};
  const std::size_t line_at = fields.size() - 4;
  const auto known = [](const std::string& field) { return field == "unknown" ? "" : field; };
  const std::string first = absl::StrJoin(&fields[1], &fields[line_at - 1], ";");
  Symbol symbol{known(first), known(fields[line_at - 1]),
                to_number<std::uint32_t>(fields[line_at]).value_or(0),
                to_number<std::uint32_t>(fields[line_at + 1]).value_or(0)};
  if (file_is_first) std::swap(symbol.text, symbol.file);
  return symbol;
}

/// `x` for Flang's `_QMmoduleEx`, `space::x` for C++'s `_ZN5space1xE`.
std::string source_name_of(const std::string& symbol) {
  if (symbol.starts_with("_Q") && symbol.find('E') != std::string::npos) {
    return symbol.substr(symbol.find_last_of("EC") + 1);
  }
  return symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
}

/// The number that follows `label`, up to the next character that cannot be part of it.
std::optional<std::uint64_t> number_after(std::string_view text, std::string_view label) {
  const std::size_t at = text.rfind(label);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + label.size());
  if (text.starts_with("INF")) return Counts::infinite;
  const std::string_view digits = text.starts_with("0x") ? "0123456789abcdefx" : "0123456789";
  return to_number<std::uint64_t>(text.substr(0, text.find_first_not_of(digits)));
}

}  // namespace

void decode_type(std::uint64_t word, Item& item) {
  item.member_of = static_cast<std::uint32_t>(word >> member_of_shift);
  decode_bits(type_bits, word & ((std::uint64_t{1} << member_of_shift) - 1), item);
}

void decode_entry_flags(std::uint64_t flags, Item& item) { decode_bits(entry_bits, flags, item); }

Symbol decode_location(std::string_view text) {
  Symbol site = split_fields(text, true);
  if (site.file == "FIRModule") site.file.clear();
  if (site.text.starts_with("__omp_offloading_")) site.text = decode_kernel_name(site.text).text;
  return site;
}

Symbol decode_name(std::string_view text) {
  // Flang gives only a place for what is in an included file.
  if (text.starts_with("loc(")) return {};
  if (!text.starts_with(';')) return {source_name_of(std::string(text)), {}};
  Symbol name = split_fields(text, false);
  // Flang puts the file first. A file's name has a dot, and a Fortran designator has none.
  const auto has_dot = [](const std::string& field) {
    return field.find('.') != std::string::npos;
  };
  if (name.text.starts_with('/') || (has_dot(name.text) && !has_dot(name.file) &&
                                     !name.file.starts_with('/') && name.line != 0)) {
    std::swap(name.text, name.file);
  }
  // The place that Flang gives with no name is some nearby statement's.
  return name.text.empty() ? Symbol{} : name;
}

Symbol decode_kernel_name(std::string_view text) {
  const std::vector<std::string> parts = absl::StrSplit(to_absl(text), absl::MaxSplits('_', 6));
  constexpr std::size_t rest_at = 6;  // After "", "", "omp", "offloading" and two numbers.
  if (parts.size() <= rest_at) return {};
  const std::string& rest = parts[rest_at];
  return {rest.substr(0, rest.rfind("_l")),
          {},
          static_cast<std::uint32_t>(number_after(rest, "_l").value_or(0))};
}

std::optional<Operation> decode_count_message(std::int32_t device, std::string_view line) {
  line = line.substr(0, line.find(", Name="));
  const bool changes = line.starts_with("Creating new map entry") ||
                       (line.starts_with("Mapping exists") &&
                        line.find("(update suppressed)") == std::string_view::npos);
  const auto begin = number_after(line, "HstPtrBegin=");
  const std::optional<std::uint64_t> negated = number_after(line, "Size=-");
  const auto bytes = negated ? 0 - *negated : number_after(line, "Size=");
  const auto dynamic = number_after(line, "DynRefCount=");
  const auto hold = number_after(line, "HoldRefCount=");
  if (!changes || !begin || !bytes || !dynamic || !hold) return std::nullopt;
  return Operation{OperationKind::count,
                   device,
                   {Address{*begin}, *bytes},
                   Address{number_after(line, "TgtPtrBegin=").value_or(0)},
                   {static_cast<std::uint32_t>(*dynamic), static_cast<std::uint32_t>(*hold)}};
}

// For a library that has no number of its own, distributions put one in its folder's name.
std::string runtime_of_library(std::string_view path) {
  for (const std::string_view label : {"libomptarget.so.", "/llvm-", "/llvm"}) {
    if (const auto release = number_after(path, label)) return fmt::format("llvm-{}", *release);
  }
  return "llvm";
}

}  // namespace tofrom::llvm
