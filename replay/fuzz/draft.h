// A case in the making, and the parts of the generator that add calls to it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "replay/fuzz/forecast.h"
#include "replay/fuzz/generator.h"
#include "replay/fuzz/variables.h"

namespace tofrom::fuzz {

inline constexpr Address kernel_handle{0x40'0000};

/// Device memory whose address the program has been told.
struct DeviceRange {
  std::int32_t device = 0;
  /// Made up. Whoever issues the calls puts the real address in its place.
  Range range;
  std::uint32_t block_serial = 0;
  /// The routine that allocated it, if the program did.
  EntryPoint allocator{};
};

/// Calls are proposed with little care. The draft keeps those after which the runtime goes on.
class Draft {
 public:
  Draft(std::uint64_t seed, const rerun::Library& real_library, const Rules& rules,
        Process process);

  /// A call on `device`, or nothing if the release lacks the function.
  std::optional<Record> call(std::string_view symbol) const;
  std::optional<Record> call(std::string_view symbol, EventKind kind) const;
  /// Whether the call was kept. One that no call could follow is put aside, as a possible ending.
  bool offer(Record record);
  /// The same; but a kernel may only start, on a thread of its own, and run until `end_kernel`.
  bool offer_or_start(Record record);
  /// False if none is running.
  bool end_kernel();
  bool has_running_kernel() const { return !running_kernels_.empty(); }
  /// Ends the case on a call that was put aside, with each cause as likely as another.
  std::optional<MemoryTrace> end_abruptly();
  MemoryTrace end() { return std::move(trace_); }

  const std::vector<Record>& records() const { return trace_.records; }
  const Forecast& forecast() const { return *forecast_; }
  const std::vector<DeviceRange>& device_ranges() const { return device_ranges_; }

  /// Whether to ignore the bounds and the purpose of variables, as this case does now and then.
  bool is_wild() { return random.percent(wildness_); }
  const Array& any_array() { return random.any_of(variables.arrays); }
  const Structure& any_structure() { return random.any_of(variables.structures); }
  /// The entries that hold data.
  std::vector<Mapping> entries() const;
  /// An entry of `device`, or else some variable.
  Range any_entry();
  Range part_of(Range whole);
  /// Mostly what is present of `variable`, if anything is, or a part of that.
  Range section_of(Range variable);
  /// A section of any variable.
  Range any_section();
  /// The address of some pointer, which is often the one that `target` had last time.
  Address pointer_to(Range target);
  /// Gives `pointer` a value and returns it, unless it has one for this call already.
  Address point(Address pointer, Address value);
  Item item(Range range, MapType type = {}) const;

  Random random;
  Variables variables;
  const rerun::Library& library;
  /// For the coming call.
  std::int32_t device = 0;

 private:
  struct LastCall {
    std::size_t calls_before;
    Record call;
  };

  std::optional<Record> call(EntryPoint entry) const;
  std::optional<DeviceRange> address_handed_back(const Record& record, const Forecast& after) const;

  std::uint64_t wildness_;
  bool has_threads_;
  MemoryTrace trace_;
  std::unique_ptr<Forecast> forecast_;
  /// By the reason for the abort, if there is one.
  std::map<std::optional<Reason>, LastCall> last_calls_;
  std::vector<DeviceRange> device_ranges_;
  std::map<Address, Address> pointer_values_;
  std::vector<Record> running_kernels_;
};

/// Proposes the calls that one family of compilers makes.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual void start() = 0;
  virtual void step() = 0;
  /// Closes what is open.
  virtual void finish() = 0;
  /// Takes one reference from `entry`, which shows how many it has.
  virtual void release(Range entry) = 0;
};

std::unique_ptr<Caller> llvm_caller(Draft& draft);
std::unique_ptr<Caller> gomp_caller(Draft& draft);

/// Proposes one of the routines for device memory.
void call_routine(Draft& draft, bool is_openacc);
/// Allocates device memory, and gives it to some variable.
void associate_memory(Draft& draft, bool is_openacc);
void ask_if_present(Draft& draft, Address address);
/// One of the first two devices; rarely the host, or a device that does not exist.
std::int32_t any_device(Random& random);

}  // namespace tofrom::fuzz
