#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <span>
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
  Dictionary(Symbols& symbols, Family family) : symbols_(symbols), family_(family) {}

  void define(Kind kind, const Definition& definition, std::string_view text);

  NameId name(std::uint64_t key);
  SiteId site(const Begin& call);
  /// The first of some return addresses that is in the user's own source, or else the first.
  SiteId users_site(std::span<const std::uint64_t> callers);

  /// Names what the compiler did not: GCC anything, and Flang array data and implicit maps. An item
  /// is named as the log says, after the item that it is part of, or after a static variable of the
  /// module that made the call. Failing all that, GCC's get a label.
  void complete_names(std::vector<tofrom::Item>& items, std::uint64_t caller);

 private:
  struct Module {
    std::string path;
    std::uint64_t load_bias;
    std::shared_ptr<ModuleFile> file;
  };
  /// By an item's index. Either may be short, or hold none.
  struct ItemNames {
    std::vector<NameId> given;
    std::vector<NameId> labels;
  };

  void define_item_name(std::uint64_t caller, std::string_view text);
  Symbol locate(const Begin& call, std::uint64_t kernel);
  void name_statics_and_label_the_rest(std::vector<tofrom::Item>& items, std::uint64_t caller);
  NameId label(std::uint64_t caller, std::size_t index);
  NameId static_variable(Address address, std::uint64_t caller);
  NameId structure_of(NameId member);

  Symbols& symbols_;
  Family family_;
  absl::flat_hash_map<std::uint64_t, std::string> texts_;
  absl::flat_hash_map<std::uint64_t, std::string> kernel_names_;
  /// By return address.
  absl::flat_hash_map<std::uint64_t, Module> modules_;
  absl::flat_hash_map<std::uint64_t, ItemNames> item_names_;

  // What has been worked out from the above.
  absl::flat_hash_map<std::uint64_t, NameId> names_;
  absl::flat_hash_map<const char*, NameId> static_names_;
  absl::flat_hash_map<NameId, NameId> structures_;
  absl::flat_hash_map<std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>, SiteId> sites_;
};

}  // namespace tofrom::raw
