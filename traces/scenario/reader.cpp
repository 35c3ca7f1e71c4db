#include "traces/scenario/reader.h"

#include <fcntl.h>

#include "traces/error.h"
#include "traces/scenario/lowering.h"
#include "traces/scenario/parser.h"
#include "traces/text/vocabulary.h"

namespace tofrom::scenario {
namespace {

constexpr Address image_handle{0x40'0000};

class Runner final : public Source {
 public:
  Runner(File file, Symbols& symbols)
      : name_(file.name()), file_bytes_(file.size()), mappers_(machine_, symbols) {
    const auto refusal = [&](const char* reason) {
      return Error(
          "{} is not a tofrom trace: it is not in the binary form, has no line '{} {}', and {}",
          name_, text::header, text::version, reason);
    };
    if (file_bytes_ > file_limit_bytes)
      throw refusal("is larger than the 1 MiB that a scenario may be");
    Tokens tokens(std::move(file));
    Parser parser(tokens, name_, symbols, program_);
    if (!parser.has_calls()) throw refusal("has no directive, as a scenario would");
    naming_the_file([&] { parser.parse(); });
  }

  std::optional<Process> next_process() override {
    if (std::exchange(has_started_, true)) return std::nullopt;
    if (!program_.registers) {
      add_image(entry_point_named(program_.uses_openacc ? "GOMP_offload_register_ver"
                                                        : "__tgt_register_lib"),
                {});
    }
    Process process;
    // Only libgomp has both models, and no released runtime has all of OpenACC's flags.
    process.runtime = program_.uses_openmp ? "gcc-14" : "openacc-3.3";
    if (!program_.uses_openacc) process.runtime = "llvm-22";
    process.program = name_;
    process.is_scenario = true;
    return process;
  }

  const Record* next_record() override {
    if (next_record_ == machine_.record_count) {
      next_record_ = machine_.record_count = 0;
      naming_the_file([&] {
        while (machine_.record_count == 0 && next_ < program_.instructions.size()) step();
      });
    }
    return next_record_ < machine_.record_count ? &machine_.records[next_record_++] : nullptr;
  }

  Ending ending() const override { return {}; }
  bool was_cut() const override { return false; }
  std::uint64_t bytes_read() const override {
    if (loops_.empty())
      return file_bytes_ * next_ / std::max<std::size_t>(program_.instructions.size(), 1);
    return file_bytes_ * (loops_[0].all_turns - loops_[0].turns_left) / loops_[0].all_turns;
  }

 private:
  struct Loop {
    Address counter;
    std::int64_t value;
    std::int64_t step;
    std::uint64_t turns_left;
    /// Times those of the loops around it.
    std::uint64_t all_turns;
  };

  struct Region {
    /// Null if its `if` clause was false.
    const Directive* directive = nullptr;
    Event start{};
    MapperUses mappers{};
    // What `use_device` clauses have replaced.
    std::vector<std::pair<Address, Value>> pointers{};
    std::vector<const Variable*> moved{};
  };

  template <class Work>
  void naming_the_file(Work work) {
    try {
      work();
    } catch (const Error& error) {
      throw Error("{}:{}", name_, error.what());
    }
  }

  void step() {
    const Instruction& instruction = program_.instructions[next_++];
    const std::vector<Expression>& operands = instruction.operands;
    switch (instruction.kind) {
      case Instruction::Kind::evaluate:
        return void(machine_.evaluate(operands[0]));
      case Instruction::Kind::assign:
        return machine_.assign(operands[0], operands[1]);
      case Instruction::Kind::point:
        return machine_.point(operands);
      case Instruction::Kind::allocate:
        machine_.allocate(operands);
        return follow_host(operands[0], "GOACC_enter_data");
      case Instruction::Kind::deallocate:
        follow_host(operands[0], "GOACC_exit_data");
        machine_.release(operands[0], machine_.pointer_of(operands[0]).target);
        return machine_.point(operands);
      case Instruction::Kind::forget:
        return machine_.forget(machine_.locate(operands[0], true).range());
      case Instruction::Kind::branch:
        return branch(instruction);
      case Instruction::Kind::jump:
        return void(next_ = instruction.target);
      case Instruction::Kind::start_loop:
        return start_loop(instruction);
      case Instruction::Kind::repeat:
        return repeat(instruction);
      case Instruction::Kind::directive:
        return call(*instruction.directive);
      case Instruction::Kind::end_region:
        return end_region();
      case Instruction::Kind::halt:
        while (!regions_.empty()) end_region();
        next_ = program_.instructions.size();
    }
  }

  // A program's check of its own results is taken to pass.
  void branch(const Instruction& instruction) {
    const auto only_stops = [&](const Instruction& each) {
      return each.kind == Instruction::Kind::halt ||
             (each.kind == Instruction::Kind::jump && each.target == instruction.target);
    };
    const std::span guarded =
        std::span(program_.instructions).subspan(next_, instruction.target - next_);
    const Expression& condition = instruction.operands[0];
    const bool holds = (std::all_of(guarded.begin(), guarded.end(), only_stops)
                            ? machine_.evaluate(condition).value_or(0)
                            : machine_.require(condition)) != 0;
    if (!holds) next_ = instruction.target;
  }

  void start_loop(const Instruction& instruction) {
    const std::vector<Expression>& control = instruction.operands;
    const Position at = control[0].at;
    const std::int64_t first = machine_.require(control[1]);
    const std::int64_t step = machine_.require(control[3]);
    if (step == 0) fail(control[3].at, "expected a step other than 0");
    const std::int64_t span =
        apply(Operator::add, apply(Operator::subtract, machine_.require(control[2]), first, at),
              step, at);
    const std::int64_t count = std::max<std::int64_t>(apply(Operator::divide, span, step, at), 0);
    const Address counter = machine_.locate(control[0]).begin;
    if (count == 0 || instruction.target == next_ + 1) {
      machine_.store(
          counter, apply(Operator::add, first, apply(Operator::multiply, count, step, at), at), at);
      next_ = instruction.target;
      return;
    }
    const auto turns = static_cast<std::uint64_t>(count);
    const std::uint64_t outer_turns = loops_.empty() ? 1 : loops_.back().all_turns;
    if (turns > turn_limit / outer_turns)
      fail(at, "a loop, with those around it, can make at most 1,000,000,000 turns");
    loops_.push_back({counter, first, step, turns, turns * outer_turns});
    machine_.store(counter, first, at);
  }

  void repeat(const Instruction& instruction) {
    Loop& loop = loops_.back();
    const Position at = program_.instructions[instruction.target - 1].operands[0].at;
    loop.value = apply(Operator::add, loop.value, loop.step, at);
    machine_.store(loop.counter, loop.value, at);
    --loop.turns_left != 0 ? void(next_ = instruction.target) : loops_.pop_back();
  }

  void add_image(EntryPoint entry, SiteId site) {
    Event& event = machine_.emit(entry, site).event;
    event.handle = image_handle;
    if (event.kind != EventKind::register_image) return;
    event.device_count = static_cast<std::int32_t>(program_.settings.devices);
    event.traits |= flag_if(program_.has_unified_memory, Trait::unified_memory);
    event.items = program_.declared;
  }

  // OpenACC 3.3, 2.13.2.
  void follow_host(const Expression& descriptor, std::string_view symbol) {
    const Hop hop = machine_.pointer_of(descriptor);
    if (!descriptor.variable->follows_host || hop.depth != 0) return;
    const Place place = machine_.locate(descriptor);
    Event& event = machine_.emit(entry_point_named(symbol), descriptor.site).event;
    event.device = machine_.openacc_device;
    const MapType type = flag_if(event.kind == EventKind::exit, MapType::delete_);
    const ListItem given{.object = descriptor, .owner = descriptor.name};
    add_notes(machine_, {&given, place}, event.items);
    event.items.push_back(place.item(type, descriptor.name));
    event.items.emplace_back(machine_.attachment(hop, hop.target, descriptor.name)).type |= type;
  }

  void call(const Directive& directive) {
    const EventKind kind = directive.kind();
    if (kind == EventKind::register_image || kind == EventKind::unregister_image)
      return add_image(directive.entry, directive.site);
    if (directive.is_region) regions_.emplace_back();
    if (directive.condition && machine_.require(directive.condition) == 0) return;
    // Expressions may make calls of their own, which come first.
    Record record;
    record.reset(directive.entry);
    record.event.site = directive.site;
    record.event.traits = row_of(directive.entry).traits |
                          flag_if(directive.nowait, Trait::nowait) |
                          flag_if(directive.is_region, Trait::region);
    if (kind == EventKind::kernel)
      record.event.handle = image_handle + std::uint64_t{16} * directive.at.line;
    MapperUses mappers;
    if (directive.is_openacc()) {
      fill_openacc(directive, record.event);
    } else {
      mappers = fill_openmp(directive, record);
    }
    if (directive.is_region) start_region(directive, record.event, std::move(mappers));
    machine_.emit(directive.entry, directive.site) = std::move(record);
  }

  MapperUses fill_openmp(const Directive& directive, Record& record) {
    Event& event = record.event;
    event.device =
        directive.device ? machine_.device_named(directive.device) : machine_.openmp_device;
    event.traits |= flag_if(!directive.device, Trait::default_device);
    if (event.kind == EventKind::kernel)
      record.teams = directive.gangs ? machine_.require_int(directive.gangs) : -1;
    if (directive.lanes) record.thread_limit = machine_.require_int(directive.lanes);
    MapperUses mappers = lower_openmp(machine_, directive, event.items);
    mappers_.run(mappers, event.items);
    return mappers;
  }

  void fill_openacc(const Directive& directive, Event& event) {
    event.device =
        directive.device ? machine_.require_int(directive.device) : machine_.openacc_device;
    if (event.kind == EventKind::select_device) machine_.openacc_device = event.device;
    if (directive.queue) event.queue = queue_numbered(machine_.require_int(directive.queue));
    if (directive.waits_for_all) event.waits.push_back(Queue::all);
    for (const Expression& queue : directive.waits)
      event.waits.push_back(queue_numbered(machine_.require_int(queue)));
    lower_openacc(machine_, directive, event.items);
  }

  void start_region(const Directive& directive, const Event& start, MapperUses mappers) {
    Region& region = regions_.back() = {&directive, start, std::move(mappers)};
    for (const ListItem& item : directive.items) {
      const bool wants_pointer = item.role == ListItem::Role::use_device_pointer;
      if (!wants_pointer && item.role != ListItem::Role::use_device_address) continue;
      const Place place = machine_.locate(item.object);
      const bool is_pointer = (wants_pointer || directive.is_openacc()) &&
                              item.object.type->kind == Type::Kind::pointer &&
                              place.dimensions.empty();
      if (is_pointer || !place.hops.empty()) {
        const Hop hop = is_pointer ? machine_.pointer_of(item.object) : place.hops.back();
        region.pointers.emplace_back(hop.pointer.begin, as_value(hop.target));
        machine_.store(hop.pointer.begin, as_value(Machine::on_device(hop.target)), directive.at);
      } else if (machine_.moved.try_emplace(item.object.variable, Machine::on_device(place.base))
                     .second) {
        region.moved.push_back(item.object.variable);
      }
    }
  }

  void end_region() {
    Region region = std::move(regions_.back());
    regions_.pop_back();
    if (region.directive == nullptr) return;
    const Directive& directive = *region.directive;
    for (; !region.pointers.empty(); region.pointers.pop_back()) {
      machine_.store(region.pointers.back().first, region.pointers.back().second, directive.at);
    }
    for (const Variable* variable : region.moved) machine_.moved.erase(variable);
    std::vector<Item>& items = region.start.items;
    if (region.mappers.empty()) items.clear();
    mappers_.run(region.mappers, items);
    constexpr EntryPoint openacc_end = entry_point_named("GOACC_data_end");
    constexpr EntryPoint openmp_end = entry_point_named("__tgt_target_data_end_mapper");
    Event& end =
        machine_.emit(directive.is_openacc() ? openacc_end : openmp_end, directive.site).event;
    end = std::move(region.start);
    end.kind = EventKind::exit;
    end.waits.clear();
  }

  std::string name_;
  std::uint64_t file_bytes_;
  Program program_;
  Machine machine_{program_};
  Mappers mappers_;
  std::size_t next_ = 0;
  std::size_t next_record_ = 0;
  std::vector<Loop> loops_;
  std::vector<Region> regions_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<Source> open(const std::filesystem::path& path, Symbols& symbols) {
  return std::make_unique<Runner>(File(path, O_RDONLY), symbols);
}

}  // namespace tofrom::scenario
