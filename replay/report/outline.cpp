#include "replay/report/outline.h"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "devices/totals.h"
#include "replay/diff/variable_name.h"
#include "traces/convert.h"

namespace tofrom::report {
namespace {

template <class Visit>
void for_each_item(const Event& event, Visit visit) {
  for (const Item& item : event.items) {
    visit(item);
    for (const Item& component : item.components) visit(component);
  }
}

std::uint64_t weight_of(const Event& event) {
  std::uint64_t weight = 1;
  for_each_item(event, [&](const Item& /*item*/) { ++weight; });
  return weight;
}

std::vector<std::string> ranked_names(const std::vector<double>& bytes_by_symbol,
                                      const Symbols& symbols) {
  std::map<std::string, double> bytes;
  for (std::uint32_t symbol = 0; symbol < bytes_by_symbol.size(); ++symbol) {
    if (bytes_by_symbol[symbol] != 0)
      bytes[diff::plain_name(symbols.at(symbol).text)] += bytes_by_symbol[symbol];
  }
  std::vector<std::string> names;
  for (const auto& [name, sum] : bytes) {
    if (!diff::is_anonymous(name)) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return bytes[name]; });
  return names;
}

}  // namespace

Outline outline_of(TraceReader& trace) {
  Outline outline;
  std::vector<double> bytes;
  const auto add_item = [&](const Item& item) {
    if (has(item.type, MapType::literal | MapType::code)) return;
    bytes[static_cast<std::size_t>(item.name)] +=
        static_cast<double>(item.bytes) + Totals::bytes_per_operation;
  };
  while (trace.next_process()) {
    ProcessOutline process;
    bool has_calls = false;
    while (const Record* record = trace.next_record()) {
      bytes.resize(trace.symbols().size());
      container::RecordCursor ready = trace.take_ready_records();
      do {
        has_calls |= is_mapping_call(record->event.kind);
        process.has_times |= record->end_us != 0;
        process.weight += weight_of(record->event);
        for_each_item(record->event, add_item);
      } while ((record = ready.next()) != nullptr);
    }
    if (!has_calls) process.weight = 0;
    outline.weight += outline.processes.emplace_back(process).weight;
  }
  outline.variables = ranked_names(bytes, trace.symbols());
  return outline;
}

void save_first_part(TraceReader& trace, std::uint64_t weight,
                     const std::filesystem::path& output) {
  const auto writer =
      writer_of(TraceFormat::binary, File(output, O_WRONLY | O_CREAT), trace.symbols());
  std::uint64_t saved = 0;
  for (std::optional<Process> process; saved < weight && (process = trace.next_process());) {
    writer->begin_process(*process);
    for (const Record* record = nullptr;
         saved < weight && (record = trace.next_record()) != nullptr;) {
      writer->write(*record);
      saved += weight_of(record->event);
    }
    writer->end_process(saved < weight ? trace.ending() : Ending{Ending::How::cut});
  }
  writer->finish(saved >= weight);
}

}  // namespace tofrom::report
