// The host, as far as a scenario needs one: where objects lie, and what integers and pointers hold.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <map>

#include "traces/record.h"
#include "traces/scenario/program.h"

namespace tofrom::scenario {

/// Nothing, if the value is not known.
using Value = std::optional<std::int64_t>;

/// A pointer or descriptor on the way to some storage.
struct Hop {
  Range pointer;
  Address target{};
  const Type* type = nullptr;
  /// How many selectors lead to it.
  std::size_t depth = 0;
  /// The object that holds it, and the member of that which does.
  Address base{};
  const Field* field = nullptr;
};

struct Dimension {
  std::int64_t lower_bound = 0;
  /// Unknown behind a C pointer.
  std::optional<std::uint64_t> extent{};
  std::uint64_t element_bytes = 0;
  /// From the lower bound.
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  std::uint64_t stride = 1;
  /// It has a subscript, and is not just what remains of an array.
  bool is_given = false;
};

/// What a designator stands for at the moment.
struct Place {
  /// The variable, or what the last hop points at.
  Address base{};
  Address begin{};
  std::uint64_t bytes = 0;
  /// Never an array: of one, its elements'.
  const Type* type = nullptr;
  /// The first member after `base`.
  const Field* field = nullptr;
  absl::InlinedVector<Hop, 2> hops{};
  /// From the first section on, outermost first.
  absl::InlinedVector<Dimension, 2> dimensions{};

  Range range() const { return {begin, bytes}; }
  bool is_contiguous() const;
  /// As a list item, with `type`.
  Item item(MapType map_type, NameId name) const;
  /// Fails unless it is contiguous.
  void expect_contiguous(const Expression& object) const;
};

/// Blocks that are freed are used again, latest first, as by `malloc`.
class Heap {
 public:
  explicit Heap(Address first) : first_(first) {}

  Address allocate(std::uint64_t bytes, Position at);
  /// Empty if no block begins there.
  Range free(Address block);
  Range block_holding(Address address) const;

 private:
  Address first_;
  std::uint64_t used_bytes_ = 0;
  std::map<Address, std::uint64_t> live_;
  absl::flat_hash_map<std::uint64_t, std::vector<Address>> spare_;
};

class Machine {
 public:
  explicit Machine(const Program& parsed) : program(parsed) {}

  Value evaluate(const Expression& expression);
  /// These fail if the value is not known, or is out of range.
  std::int64_t require(const Expression& expression);
  std::uint64_t require_size(const Expression& expression);
  std::int32_t require_int(const Expression& expression);
  std::int32_t device_named(const Expression& expression);

  Address address_of(const Variable& variable) const;
  /// A Fortran allocatable or pointer stands for its target, unless `itself` is wanted.
  Place locate(const Expression& object, bool itself = false);
  /// The pointer or descriptor that `object` is.
  Hop pointer_of(const Expression& object);
  /// The item that attaches `hop` to `begin`.
  Item attachment(const Hop& hop, Address begin, NameId name) const;

  Value load(Address address) const;
  void store(Address address, Value value, Position at);
  void forget(Range range);
  /// Those of the whole object that `pointer` points into.
  void forget_integers_at(const Expression& pointer);
  void assign(const Expression& target, const Expression& value);
  /// Fortran's `=>`, `allocate` and `deallocate`. Each takes its instruction's operands.
  void point(std::span<const Expression> operands);
  void allocate(std::span<const Expression> operands);
  void release(const Expression& pointer, Address block);

  /// Adds a call to those that wait to be read.
  Record& emit(EntryPoint entry, SiteId site);

  /// What the program is told is the device address of mapped data. The engine only needs it to be
  /// the same each time.
  static Address on_device(Address host) { return host + (std::uint64_t{1} << 47); }

  const Program& program;
  Heap heap{Address{0x5000'0000'0000}};
  Heap device_heap{Address{0x7000'0000'0000}};
  /// Variables that stand for other storage just now: a mapper's, or one in `use_device_addr`.
  absl::flat_hash_map<const Variable*, Address> moved;
  /// Where the items of OpenACC's data constructs were when these began.
  absl::flat_hash_map<const ListItem*, Place> places_at_entry;
  std::int32_t openmp_device = 0;
  std::int32_t openacc_device = 0;
  /// The first `record_count` are new. The others keep their memory for later.
  std::vector<Record> records;
  std::size_t record_count = 0;

 private:
  using Shape = absl::InlinedVector<Dimension, 2>;

  void follow(Place& place, std::size_t depth, Shape& shape, const Expression& object);
  Dimension next_dimension(Place& place, Shape& shape, bool is_array);
  void apply_subscript(Dimension& dimension, const Selector& selector, const Expression& object);
  void describe(const Place& descriptor, Address target, std::span<const Dimension> dimensions,
                Position at);

  std::map<Address, std::int64_t> values_;
};

constexpr Address as_address(std::int64_t value) {
  return Address{static_cast<std::uint64_t>(value)};
}
constexpr std::int64_t as_value(Address address) {
  return static_cast<std::int64_t>(number(address));
}

}  // namespace tofrom::scenario
