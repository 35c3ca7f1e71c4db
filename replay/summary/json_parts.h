// The pieces that every command's JSON shares. Private to this layer.
#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "devices/totals.h"
#include "traces/symbols.h"

namespace tofrom::json_parts {

using Json = nlohmann::ordered_json;

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json json_of(Transfers transfers) {
  return {{"count", transfers.count}, {"bytes", transfers.bytes}};
}

inline Json json_of(const Totals& totals) {
  return {{"allocs", totals.allocated.count},
          {"frees", totals.frees},
          {"to_device", json_of(totals.to_device)},
          {"from_device", json_of(totals.from_device)},
          {"allocated_bytes", totals.allocated.bytes}};
}

// Many readers round integers above 2^53.
inline std::string hex(std::uint64_t address) { return fmt::format("{:#x}", address); }

/// `rest`, after the fields that say where.
inline Json at(const Symbol& site, const Json& rest) {
  Json place{{"file", site.offset == 0 ? or_null(site.file) : Json()},
             {"line", site.line != 0 ? Json(site.line) : Json()}};
  if (site.offset != 0) place.update({{"module", site.file}, {"offset", hex(site.offset)}});
  place.update(rest);
  return place;
}

inline Json json_of_untranslated(const Symbol& site, const std::string& variable,
                                 std::string_view cause) {
  return at(site, {{"variable", or_null(variable)}, {"message", cause}});
}

template <class Elements, class Convert>
Json array_of(const Elements& elements, Convert convert) {
  Json array = Json::array();
  for (const auto& element : elements) array.push_back(convert(element));
  return array;
}

inline std::string dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

}  // namespace tofrom::json_parts
