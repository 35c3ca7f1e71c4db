#include "replay/library/trace.h"

#include "replay/wording.h"
#include "traces/convert.h"
#include "traces/error.h"
#include "traces/trace_reader.h"

namespace tofrom {
namespace {

template <class Id>
const Symbol& symbol_in(const Symbols& symbols, Id id) {
  const auto index = static_cast<std::uint32_t>(id);
  if (index >= symbols.size()) throw Error("this trace has no name or site numbered {}", index);
  return symbols[id];
}

/// Visits each NameId and SiteId of a record, which may be const.
template <class AnyRecord, class Visit>
void for_each_symbol(AnyRecord& record, Visit visit) {
  visit(record.event.site);
  for (auto& item : record.event.items) {
    visit(item.name);
    for (auto& component : item.components) visit(component.name);
  }
  for (auto& seen : record.evidence) visit(seen.site);
}

}  // namespace

InputTrace::InputTrace(const std::filesystem::path& path)
    : reader_(std::make_unique<TraceReader>(path, true)) {}
InputTrace::InputTrace(InputTrace&& other) noexcept = default;
InputTrace::~InputTrace() = default;

std::optional<Process> InputTrace::next_process() {
  while (next_record() != nullptr) {
  }
  std::optional<Process> process = reader_->next_process();
  is_in_process_ = process.has_value();
  return process;
}

const Record* InputTrace::next_record() {
  if (!is_in_process_) return nullptr;
  const Record* record = reader_->next_record();
  is_in_process_ = record != nullptr;
  if (record == nullptr) ending_ = reader_->ending();
  return record;
}

bool InputTrace::was_cut() const { return reader_->was_cut(); }

const Symbol& InputTrace::operator[](NameId name) const {
  return symbol_in(reader_->symbols(), name);
}

const Symbol& InputTrace::operator[](SiteId site) const {
  return symbol_in(reader_->symbols(), site);
}

std::string InputTrace::describe(const Effect& effect) const {
  symbol_in(reader_->symbols(), effect.name);
  return tofrom::describe(effect, reader_->symbols());
}

std::string describe(const Effect& effect) {
  Effect nameless = effect;
  nameless.name = NameId::none;
  return describe(nameless, Symbols());
}

NameId OutputTrace::name(const Symbol& variable) { return NameId{symbols_.intern(variable)}; }
SiteId OutputTrace::site(const Symbol& place) { return SiteId{symbols_.intern(place)}; }

void OutputTrace::begin_process(const Process& process) {
  end_process();
  sink_.begin_process(process);
  is_in_process_ = true;
}

void OutputTrace::write(const Record& record) {
  if (const char* problem = malformation(record)) throw Error("cannot write a record: {}", problem);
  for_each_symbol(record, [&](auto id) { symbol_in(symbols_, id); });
  if (!is_in_process_) begin_process({});
  sink_.write(record);
}

void OutputTrace::write(const Event& event) {
  write(Record{.event = event, .entry = default_entry_point(event.kind), .truth = {}});
}

void OutputTrace::write(Record record, const InputTrace& source) {
  for_each_symbol(record, [&]<class Id>(Id& id) { id = Id{symbols_.intern(source[id])}; });
  write(record);
}

void OutputTrace::end_process(const Ending& ending) {
  if (std::exchange(is_in_process_, false)) sink_.end_process(ending);
}

void write_trace(const std::filesystem::path& path, TraceFormat format,
                 const std::function<void(OutputTrace&)>& fill) {
  write_whole_file(path, [&](File file) {
    Symbols symbols;
    const std::unique_ptr<Sink> sink = writer_of(format, std::move(file), symbols);
    OutputTrace output(*sink, symbols);
    fill(output);
    output.end_process();
    sink->finish(false);
  });
}

}  // namespace tofrom
