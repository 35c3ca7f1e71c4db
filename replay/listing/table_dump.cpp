#include "replay/listing/table_dump.h"

#include <fmt/format.h>

#include "replay/text_table.h"
#include "replay/wording.h"

namespace tofrom {

void TableDump::take(const Engine& engine) {
  mappings_.clear();
  engine.for_each_mapping(Order::by_address,
                          [&](const Mapping& each) { mappings_.push_back(each); });
}

std::string TableDump::text(const Symbols& symbols) const {
  const std::string when = event_ ? fmt::format("after event {}", *event_) : "at the end";
  if (mappings_.empty()) return fmt::format("nothing is mapped {}\n", when);
  std::vector<std::vector<std::string>> rows{
      {"device", "host address", "bytes", "count", "pointers", "variable", "declared"}};
  for (const Mapping& mapping : mappings_) {
    const Symbol& name = symbols[mapping.name];
    rows.push_back({std::to_string(mapping.device),
                    fmt::format("{:#x}", number(mapping.host.begin)), grouped(mapping.host.bytes),
                    counts_of(mapping.counts),
                    mapping.attached_pointers == 0 ? "-" : grouped(mapping.attached_pointers),
                    variable_of(name.text), name.file.empty() ? "" : place_of(name)});
  }
  return fmt::format("mapped {}:\n{}", when, format_table(rows, "rlrrrll"));
}

}  // namespace tofrom
