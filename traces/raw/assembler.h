#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <vector>

#include "traces/raw/dictionary.h"
#include "traces/raw/log_file.h"
#include "traces/record.h"

namespace tofrom::raw {

/// Joins the parts that threads have logged into whole Records, in the order of their turns.
///
/// A kernel becomes two records, one for its start and one for its end, if another call came
/// between the two or if its mappers ran twice.
class Assembler {
 public:
  using Emit = absl::FunctionRef<void(const Record&)>;

  /// Emits nothing that the header's checkpoint says is in the trace already.
  Assembler(const Header& header, Symbols& symbols);

  void feed(const Part& part, Emit emit);
  /// Emits the calls that never returned.
  void finish(Emit emit);

  /// Where reading must resume to complete the open calls, given that it has got to `now`.
  Position oldest_open(Position now) const;

 private:
  struct OpenCall {
    Record record;
    Position began;
    std::uint64_t caller = 0;
    /// libgomp's items, until they are all there: their meaning depends on their neighbours.
    std::vector<Item> undecoded;
    /// The item that `words` records add to, and the one that components do.
    tofrom::Item* latest = nullptr;
    tofrom::Item* expanding = nullptr;
    /// How much of the evidence came before the launch.
    std::size_t early_evidence = 0;
    bool launched = false;
    bool resumed = false;
  };

  OpenCall* open_call_of(std::uint32_t thread);
  void begin(const Part& part);
  void add_to(OpenCall& call, const Part& part, Emit emit);
  void add_item(OpenCall& call, const Part& part);
  void launch(OpenCall& call, std::uint64_t time_us);
  void resume(OpenCall& call, std::uint64_t time_us);
  void split(OpenCall& call, Emit emit);
  void end(OpenCall& call, std::uint64_t time_us, Emit emit);
  void emit_call(OpenCall& call, Emit emit);
  void emit_checked(const Record& record, Emit emit) const;
  tofrom::Operation operation_of(const Part& part) const;
  Observation observation_of(const Part& part);
  std::uint64_t to_us(std::uint64_t ns) const;

  Dictionary dictionary_;
  Checkpoint checkpoint_;
  std::uint64_t started_ns_;
  /// Of the latest part that had a time.
  std::uint64_t latest_us_ = 0;
  bool has_truth_;
  bool is_gcc_;
  bool is_repeating_ = false;
  /// In order of beginning.
  std::vector<std::unique_ptr<OpenCall>> open_;
  std::vector<std::unique_ptr<OpenCall>> spare_;
  /// A kernel that has started with nothing logged since.
  OpenCall* running_alone_ = nullptr;
};

}  // namespace tofrom::raw
