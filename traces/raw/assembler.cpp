#include "traces/raw/assembler.h"

#include <algorithm>

#include "engine/engine.h"
#include "traces/gomp_decoder.h"
#include "traces/llvm_decoder.h"

namespace tofrom::raw {
namespace {

tofrom::Item& item_at(Record& record, std::uint64_t index) {
  if (index >= record.event.items.size()) throw Error("a record names an item that its call lacks");
  return record.event.items[index];
}

// A program can pass this limit, so that is no damage.
[[noreturn]] void refuse(const Record& record, const char* problem) {
  const auto is_past_limit = [&](const tofrom::Item& item) {
    return (record.event.kind == EventKind::copy || has(item.type, MapType::strided)) &&
           item.words.size() > std::size_t{3} * dimension_limit;
  };
  if (std::ranges::any_of(record.event.items, is_past_limit))
    throw LimitError(fmt::format("a strided or rectangular transfer has more than {} dimensions",
                                 dimension_limit));
  throw Error("{}", problem);
}

}  // namespace

Assembler::Assembler(const Header& header, Symbols& symbols)
    : dictionary_(symbols, header.runtime.family),
      checkpoint_(header.checkpoint),
      started_ns_(header.started_ns),
      has_truth_(header.runtime.truth != Truth::none),
      is_gcc_(header.runtime.family == Family::gcc) {}

void Assembler::feed(const Part& part, Emit emit) {
  if (part.kind < Kind::begin) {
    dictionary_.define(part.kind, part.as<Definition>(), part.text<Definition>());
    return;
  }
  if (part.position < checkpoint_.resume) return;
  is_repeating_ = part.position < checkpoint_.done;
  if (OpenCall* kernel = std::exchange(running_alone_, nullptr)) {
    if (part.kind != Kind::resume || part.thread != kernel->record.event.thread)
      split(*kernel, emit);
  }
  if (part.kind == Kind::begin) {
    begin(part);
  } else if (part.kind == Kind::background) {
    Record record{.event = {.kind = EventKind::background, .thread = part.thread},
                  .truth = {operation_of(part)}};
    record.begin_us = record.truth.front().begin_us;
    record.end_us = record.truth.front().end_us;
    emit_checked(record, emit);
  } else if (part.kind == Kind::evidence_between_calls) {
    emit_checked({.event = {.kind = EventKind::background, .thread = part.thread},
                  .begin_us = latest_us_,
                  .end_us = latest_us_,
                  .truth = {},
                  .evidence = {observation_of(part)}},
                 emit);
  } else if (OpenCall* call = open_call_of(part.thread)) {
    // With none, the call began before the checkpoint, or in the parent of a fork.
    add_to(*call, part, emit);
  }
}

Assembler::OpenCall* Assembler::open_call_of(std::uint32_t thread) {
  const auto found = std::find_if(open_.rbegin(), open_.rend(), [&](const auto& call) {
    return call->record.event.thread == thread;
  });
  return found == open_.rend() ? nullptr : found->get();
}

void Assembler::begin(const Part& part) {
  const auto header = part.as<Begin>();
  if (!is_known(header.entry)) throw Error("a call's entry point is unknown");
  if (spare_.empty()) spare_.push_back(std::make_unique<OpenCall>());
  OpenCall& call = *open_.emplace_back(std::move(spare_.back()));
  spare_.pop_back();
  call.began = part.position;
  call.caller = header.caller;
  call.latest = call.expanding = nullptr;
  call.launched = call.resumed = false;
  call.early_evidence = SIZE_MAX;
  call.undecoded.clear();

  Record& record = call.record;
  record.reset(header.entry);
  Event& event = record.event;
  event.traits = header.traits | row_of(header.entry).traits;
  event.device = header.device;
  (event.kind == EventKind::register_image ? event.device_count : event.source_device) =
      header.other;
  event.thread = part.thread;
  event.site = dictionary_.site(header);
  event.handle = Address{header.handle};
  event.queue = header.queue;
  event.task = header.task;
  if (header.phases != Phase::none) event.phases = header.phases;
  record.teams = header.teams;
  record.thread_limit = header.thread_limit;
  record.trip_count = header.trip_count;
  record.begin_us = record.end_us = to_us(header.time_ns);
}

void Assembler::add_to(OpenCall& call, const Part& part, Emit emit) {
  Record& record = call.record;
  switch (part.kind) {
    case Kind::item:
    case Kind::mapper_item:
    case Kind::component:
      add_item(call, part);
      return;
    case Kind::words: {
      if (call.latest == nullptr) break;
      auto& words = call.latest->words;
      const std::size_t old_size = words.size();
      words.resize(old_size + (part.payload.size() + 7) / 8);
      part.payload.copy(reinterpret_cast<char*>(words.data() + old_size), part.payload.size());
      return;
    }
    case Kind::expansion: {
      const auto [is_leaving, index] = part.as<Value>();
      if (is_leaving != 0 && record.event.kind == EventKind::kernel &&
          record.event.phases == Phase::all) {
        split(call, emit);
      }
      call.expanding = &item_at(record, index);
      return;
    }
    case Kind::wait:
      record.event.waits.push_back(static_cast<Queue>(part.as<Value>().value));
      return;
    case Kind::launch:
      launch(call, to_us(part.as<Value>().value));
      return;
    case Kind::resume:
      resume(call, to_us(part.as<Value>().value));
      return;
    case Kind::result:
      item_at(record, part.as<Value>().index).device_address = Address{part.as<Value>().value};
      return;
    case Kind::operation:
      record.truth.push_back(operation_of(part));
      return;
    case Kind::evidence:
      record.evidence.push_back(observation_of(part));
      return;
    case Kind::message: {
      const auto device = static_cast<std::int32_t>(part.as<Value>().value);
      if (const auto change = llvm::decode_count_message(device, part.text<Value>())) {
        record.truth.push_back(*change);
      }
      return;
    }
    case Kind::end:
      if (const std::uint64_t task = part.as<Value>().index; task != 0) {
        record.event.task = static_cast<std::uint32_t>(task);
        record.event.phases = Phase::map;
      }
      end(call, to_us(part.as<Value>().value), emit);
      return;
    default:
      break;
  }
  throw Error("a record is of an unknown kind, or out of place");
}

void Assembler::add_item(OpenCall& call, const Part& part) {
  const auto given = part.as<Item>();
  const EventKind kind = call.record.event.kind;
  const bool is_component = part.kind == Kind::component;
  if (is_component != (call.expanding != nullptr) || (is_component && is_gcc_))
    throw Error("an item is out of place");
  tofrom::Item& item =
      (is_component ? call.expanding->components : call.record.event.items).emplace_back();
  call.latest = &item;
  item.base = Address{given.base};
  item.begin = Address{given.begin};
  item.bytes = given.bytes;
  item.name = dictionary_.name(given.name);
  if (kind > EventKind::register_image) {
    item.device_address = Address{given.value};
  } else if (is_gcc_) {
    call.undecoded.push_back(given);
  } else if (kind == EventKind::register_image) {
    llvm::decode_entry_flags(given.type, item);
  } else {
    llvm::decode_type(given.type, item);
    item.type |= flag_if(part.kind == Kind::mapper_item, MapType::mapper);
    item.pointer = Address{given.value};
  }
}

void Assembler::launch(OpenCall& call, std::uint64_t time_us) {
  Record& record = call.record;
  call.launched = true;
  call.early_evidence = record.evidence.size();
  record.end_us = time_us;
  if (has_truth_) {
    record.truth.push_back({.kind = OperationKind::launch,
                            .device = record.event.device,
                            .begin_us = time_us,
                            .end_us = time_us});
  }
  running_alone_ = &call;
}

void Assembler::resume(OpenCall& call, std::uint64_t time_us) {
  Record& record = call.record;
  call.resumed = true;
  record.end_us = time_us;
  if (record.event.phases != Phase::all) {
    record.begin_us = time_us;
  } else if (!record.truth.empty()) {
    record.truth.back().end_us = time_us;
  }
}

// Emits the kernel's start, and turns the open call into its end.
void Assembler::split(OpenCall& call, Emit emit) {
  Record& record = call.record;
  record.event.phases = Phase::map;
  // With mappers the split may come late, after some of the end's operations.
  const auto launch = std::find_if(record.truth.begin(), record.truth.end(), [](const auto& done) {
    return done.kind == OperationKind::launch;
  });
  const auto first_of_end = launch == record.truth.end() ? launch : launch + 1;
  std::vector<tofrom::Operation> truth_of_end(first_of_end, record.truth.end());
  record.truth.erase(first_of_end, record.truth.end());
  const auto early =
      static_cast<std::ptrdiff_t>(std::min(call.early_evidence, record.evidence.size()));
  std::vector<Observation> evidence_of_end(record.evidence.begin() + early, record.evidence.end());
  record.evidence.erase(record.evidence.begin() + early, record.evidence.end());
  emit_call(call, emit);

  record.event.phases = Phase::unmap | Phase::settle;
  record.begin_us = record.end_us;
  record.truth = std::move(truth_of_end);
  record.evidence = std::move(evidence_of_end);
  for (tofrom::Item& item : record.event.items) item.components.clear();
  call.latest = call.expanding = nullptr;
}

void Assembler::end(OpenCall& call, std::uint64_t time_us, Emit emit) {
  call.record.end_us = latest_us_ = time_us;
  emit_call(call, emit);
  const auto found = std::find_if(open_.begin(), open_.end(),
                                  [&](const auto& other) { return other.get() == &call; });
  spare_.push_back(std::move(*found));
  open_.erase(found);
}

// A kernel that has not come back has only started. A call cut off within its own first records
// never reached the runtime.
void Assembler::finish(Emit emit) {
  is_repeating_ = false;
  for (const auto& call : open_) {
    Record& record = call->record;
    record.returned = false;
    if (record.event.kind == EventKind::kernel && !call->resumed && record.event.task == 0) {
      if (record.event.phases != Phase::all && call->launched) continue;
      if (record.event.phases == Phase::all) record.event.phases = Phase::map;
    }
    if (malformation(record) == nullptr) emit_call(*call, emit);
  }
  open_.clear();
  running_alone_ = nullptr;
}

Position Assembler::oldest_open(Position now) const {
  return open_.empty() ? now : open_.front()->began;
}

void Assembler::emit_call(OpenCall& call, Emit emit) {
  gomp::decode(call.undecoded, call.record.event);
  call.undecoded.clear();
  dictionary_.complete_names(call.record.event.items, call.caller);
  emit_checked(call.record, emit);
}

void Assembler::emit_checked(const Record& record, Emit emit) const {
  if (const char* problem = malformation(record)) [[unlikely]]
    refuse(record, problem);
  if (!is_repeating_) emit(record);
}

tofrom::Operation Assembler::operation_of(const Part& part) const {
  const auto done = part.as<Operation>();
  tofrom::Operation operation{
      done.kind, done.device, {Address{done.host}, done.bytes}, Address{done.device_address}};
  if (operation.is_timed()) {
    operation.begin_us = to_us(done.begin_ns);
    operation.end_us = to_us(done.end_ns);
  }
  return operation;
}

Observation Assembler::observation_of(const Part& part) {
  const auto seen = part.as<Evidence>();
  const std::string_view bytes = part.text<Evidence>();
  std::vector<std::uint64_t> callers(bytes.size() / sizeof(std::uint64_t));
  bytes.copy(reinterpret_cast<char*>(callers.data()), callers.size() * sizeof(std::uint64_t));
  return {seen.kind,
          seen.when,
          seen.device,
          {Address{seen.host}, seen.bytes},
          seen.count,
          seen.value,
          dictionary_.users_site(callers)};
}

// The first call begins just before the log does.
std::uint64_t Assembler::to_us(std::uint64_t ns) const {
  return ns > started_ns_ ? (ns - started_ns_) / 1000 : 0;
}

}  // namespace tofrom::raw
