#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "traces/raw/line_table.h"
#include "traces/raw_log.h"
#include "traces/symbols.h"

namespace tofrom::raw {

/// Turns the addresses of a process's strings and code into names and source lines.
class Dictionary {
 public:
  explicit Dictionary(Symbols& symbols) : symbols_(symbols) {}

  void define(Kind kind, const Definition& definition, std::string_view text);

  NameId name(std::uint64_t key);
  SiteId site(const Begin& call);

 private:
  struct Module {
    std::string path;
    Definition definition;
  };

  Symbol locate(const Begin& call, std::uint64_t kernel);

  Symbols& symbols_;
  absl::flat_hash_map<std::uint64_t, std::string> texts_;
  absl::flat_hash_map<std::uint64_t, std::string> kernel_names_;
  /// By return address.
  absl::flat_hash_map<std::uint64_t, Module> modules_;
  std::map<std::pair<std::string, std::uint64_t>, LineTable> line_tables_;
  absl::flat_hash_map<std::uint64_t, NameId> names_;
  absl::flat_hash_map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, SiteId> sites_;
};

}  // namespace tofrom::raw
