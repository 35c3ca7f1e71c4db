#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "traces/raw/module_file.h"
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

  /// Names what the compiler did not, as Flang does not for array data and implicit maps: after
  /// the item that it is part of, or a static variable of the module that made the call.
  void complete_names(std::vector<tofrom::Item>& items, std::uint64_t caller);

 private:
  struct Module {
    std::string path;
    std::uint64_t load_bias;
    ModuleFile* file;
  };

  Symbol locate(const Begin& call, std::uint64_t kernel);
  NameId static_variable(Address address, std::uint64_t caller);
  NameId structure_of(NameId member);

  Symbols& symbols_;
  absl::flat_hash_map<std::uint64_t, std::string> texts_;
  absl::flat_hash_map<std::uint64_t, std::string> kernel_names_;
  /// By return address.
  absl::flat_hash_map<std::uint64_t, Module> modules_;
  /// By path and time of modification.
  std::map<std::pair<std::string, std::uint64_t>, ModuleFile> files_;

  // What has been worked out from the above.
  absl::flat_hash_map<std::uint64_t, NameId> names_;
  absl::flat_hash_map<const char*, NameId> static_names_;
  absl::flat_hash_map<NameId, NameId> structures_;
  absl::flat_hash_map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, SiteId> sites_;
};

}  // namespace tofrom::raw
