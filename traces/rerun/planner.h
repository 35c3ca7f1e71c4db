// Turns a process's records into the steps that issue them to one library.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "traces/notes.h"
#include "traces/record.h"
#include "traces/rerun/library.h"
#include "traces/rerun/needs.h"
#include "traces/rerun/script.h"

namespace tofrom::rerun {

/// A step, with the source line and the names that the runtime is not told.
struct PlannedStep {
  Step step;
  SiteId site{};
  /// The kernel.
  Address handle{};
  /// As the trace has them, one for each that the recorder will log.
  std::vector<Item> items{};
};

/// A copy goes on from the same state, as a forked process does.
class Planner {
 public:
  struct Setup {
    const Library& library;
    const Needs& needs;
    Notes& notes;
    /// How many devices the library has.
    std::int32_t device_count = 0;
    /// The addresses in the first page are a recorded program's offsets from null, and not names
    /// that someone made up.
    bool is_recorded = false;
    /// One thread will make all the calls.
    bool is_serial = false;
  };

  /// Throws Unavailable if the library has too few devices.
  explicit Planner(const Setup& setup);

  /// None, one or more steps, which the caller may take from. A fork's child will be served on
  /// `channel`. Throws Error for a call that cannot be issued.
  std::span<PlannedStep> plan(const Record& record, std::uint32_t channel = no_slot);

  /// The library's number for a device of the trace, or `host_device`.
  std::int32_t device_for(std::int32_t number) const;

 private:
  struct OpenKernel {
    std::uint32_t lane = 0;
    std::uint32_t slot = no_slot;
  };
  struct Thread {
    std::uint32_t lane = 0;
    std::vector<OpenKernel> kernels{};
    /// The starts of its data constructs.
    std::vector<Event> regions{};
    /// Where its OpenACC calls go.
    std::optional<std::int32_t> device{};
  };
  /// A device address that the program was given.
  struct Given {
    std::uint32_t slot = no_slot;
    /// Of a block that it allocated.
    std::optional<std::uint64_t> bytes{};
  };

  // planner.cpp
  void plan_directive(const Record& record);
  std::uint32_t task_of(const Event& event) const;
  void resume_kernel(const Event& event);
  void register_image(const Event& event);
  void unregister_image(const Event& event);
  std::uint32_t new_lane();
  Step& add_step(const Event& event, Action action);
  Step& add_call(const Event& event, EntryPoint entry, std::initializer_list<Operand> arguments);
  /// The recorded entry point if the library has it and it has `traits`, or else another such.
  EntryPoint entry_for(const Record& record, Trait traits) const;
  /// False, with a note, if the library lacks the function.
  bool can_call(EntryPoint entry);

  // addresses.cpp
  bool is_device(std::int32_t device) const { return device >= 0 && device < setup_.device_count; }
  /// As OpenMP's routines take it.
  Operand device_argument(std::int32_t device) const;
  Operand host(Address address) const;
  /// Between the new places of two host addresses.
  std::uint64_t distance(Address from, Address to) const;
  Operand on_device(std::int32_t device, Address address) const;
  /// The slot for the address that a call will hand back in place of the recorded one.
  std::uint32_t expect_result(std::int32_t device, Address recorded,
                              std::optional<std::uint64_t> bytes = {});
  void set_pointer(Step& step, const Item& item) const;

  // llvm_calls.cpp
  void llvm_directive(const Record& record);
  void add_llvm_items(Step& step, const Event& event);
  ListItem llvm_item(Step& step, const Event& event, const Item& item);

  // gomp_calls.cpp
  void gomp_directive(const Record& record);
  void openmp_directive(const Record& record);
  void openacc_directive(const Record& record);
  bool openacc_clause_routine(const Record& record);
  void wait(const Record& record);
  void select_device(const Record& record);
  void shut_down(const Event& event);
  void bind_thread(const Event& event, std::int32_t device);

  // gomp_items.cpp
  void add_gomp_items(Step& step, const Event& event);
  std::uint64_t bias_of(const Item& item) const;

  // routine_calls.cpp
  void routine(const Record& record);
  void copy(const Record& record);
  Operand block_to_free(std::int32_t device, Address address);
  /// `symbol`, or with `is_async` its asynchronous form if the library has that.
  EntryPoint routine_named(std::string_view symbol, bool is_async) const;

  Setup setup_;
  /// Those that need another number.
  std::map<std::int32_t, std::int32_t> renumbered_;
  std::vector<PlannedStep> steps_;

  std::map<std::uint32_t, Thread> threads_;
  /// That of the record at hand.
  Thread* thread_ = nullptr;
  std::map<std::uint32_t, OpenKernel> tasks_;
  std::vector<std::uint32_t> idle_lanes_;
  std::uint32_t lanes_ = 0;
  std::uint32_t kernels_ = 0;

  /// The registered ones, with their slots.
  std::vector<std::pair<Address, std::uint32_t>> images_;
  std::uint32_t image_slots_ = 0;

  /// By device and recorded address.
  std::map<std::pair<std::int32_t, Address>, Given> given_;
  std::uint32_t result_slots_ = 0;

  /// The OpenACC device of a thread that has not chosen one, and the number that goes with a type.
  std::int32_t default_device_ = 0;
  std::int32_t default_number_ = 0;
  /// The devices that the coming `acc_shutdown` was recorded for.
  std::set<std::int32_t> shutting_down_;
};

/// A number, with the sign that the function will see.
template <class Integer>
Operand operand(Integer value) {
  return {Space::number, no_slot, static_cast<std::uint64_t>(value)};
}

/// Adds `words` to the step's, and points at them.
Operand add_words(Step& step, std::span<const std::uint64_t> words, Space space = Space::words);

inline void append(Step& step, std::initializer_list<Operand> arguments) {
  step.arguments.insert(step.arguments.end(), arguments);
}

inline bool has_in_name(EntryPoint entry, std::string_view part) {
  return row_of(entry).symbol.find(part) != std::string_view::npos;
}

}  // namespace tofrom::rerun
