#include "traces/scenario/reader.h"

#include <fcntl.h>

#include "traces/error.h"
#include "traces/scenario/calls.h"
#include "traces/scenario/parser.h"
#include "traces/source_language.h"
#include "traces/text/vocabulary.h"

namespace tofrom::scenario {
namespace {

class Runner final : public Source {
 public:
  Runner(File file, Symbols& symbols)
      : name_(file.name()), file_bytes_(file.size()), calls_(machine_, symbols) {
    const bool is_source = is_c_family(name_) || is_fortran_file(name_);
    const char* hint = is_source ? ". If this is a program, compile it and run it with 'tofrom "
                                   "check -- PROGRAM' or 'tofrom record'"
                                 : ". If this is a runtime's log, use 'tofrom import'";
    const auto refusal = [&](const char* reason) {
      return Error(
          "{} is not a tofrom trace: it is not in the binary form, has no line '{} {}', and {}{}",
          name_, text::header, text::version, reason, hint);
    };
    if (file_bytes_ > file_limit_bytes)
      throw refusal("is larger than the 1 MiB that a scenario may be");
    Tokens tokens(std::move(file));
    Parser parser(tokens, name_, symbols, program_);
    if (!parser.has_calls()) throw refusal("has no directive, as a scenario would");
    naming_the_file([&] { parser.parse(); }, is_source ? hint : "");
  }

  std::optional<Process> next_process() override {
    if (std::exchange(has_started_, true)) return std::nullopt;
    if (!program_.registers) {
      calls_.add_image(entry_point_named(program_.uses_openacc ? "GOMP_offload_register_ver"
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

  template <class Work>
  void naming_the_file(Work work, const char* hint = "") {
    try {
      work();
    } catch (const Error& error) {
      throw Error("{}:{}{}", name_, error.what(), hint);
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
        return calls_.follow_host(operands[0], "GOACC_enter_data");
      case Instruction::Kind::deallocate:
        calls_.follow_host(operands[0], "GOACC_exit_data");
        machine_.release(operands[0], machine_.pointer_of(operands[0]).target);
        return machine_.point(operands);
      case Instruction::Kind::forget:
        return machine_.forget(machine_.locate(operands[0], true).range());
      case Instruction::Kind::forget_target:
        return machine_.forget_integers_at(operands[0]);
      case Instruction::Kind::branch:
        return branch(instruction);
      case Instruction::Kind::jump:
        return void(next_ = instruction.target);
      case Instruction::Kind::start_loop:
        return start_loop(instruction);
      case Instruction::Kind::repeat:
        return repeat(instruction);
      case Instruction::Kind::directive:
        return calls_.call(*instruction.directive);
      case Instruction::Kind::end_region:
        return calls_.end_region();
      case Instruction::Kind::halt:
        while (calls_.has_open_region()) calls_.end_region();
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

  std::string name_;
  std::uint64_t file_bytes_;
  Program program_;
  Machine machine_{program_};
  Calls calls_;
  std::size_t next_ = 0;
  std::size_t next_record_ = 0;
  std::vector<Loop> loops_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<Source> open(const std::filesystem::path& path, Symbols& symbols) {
  return std::make_unique<Runner>(File(path, O_RDONLY), symbols);
}

}  // namespace tofrom::scenario
