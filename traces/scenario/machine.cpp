// Values and memory. Places are in places.cpp.
#include "traces/scenario/machine.h"

#include <algorithm>

#include "traces/error.h"
#include "traces/scenario/routines.h"

namespace tofrom::scenario {

std::uint64_t bytes_of_all(std::uint64_t count, std::uint64_t bytes, Position at) {
  if (bytes != 0 && count > object_limit_bytes / bytes) fail(at, "an object can be at most 1 TiB");
  return count * bytes;
}

std::int64_t apply(Operator operation, std::int64_t left, std::int64_t right, Position at) {
  std::int64_t result = 0;
  bool overflows = false;
  switch (operation) {
    case Operator::add:
      overflows = __builtin_add_overflow(left, right, &result);
      break;
    case Operator::subtract:
      overflows = __builtin_sub_overflow(left, right, &result);
      break;
    case Operator::multiply:
      overflows = __builtin_mul_overflow(left, right, &result);
      break;
    case Operator::divide:
    case Operator::remainder:
      if (right == 0) fail(at, "expected a divisor other than 0");
      overflows = left == INT64_MIN && right == -1;
      if (!overflows) result = operation == Operator::divide ? left / right : left % right;
      break;
    case Operator::power:
    case Operator::shift_left:
    case Operator::shift_right:
      if (right < 0 || right > 62)
        fail(at, fmt::format("expected an exponent from 0 to 62; found {}", right));
      if (operation == Operator::shift_right) return left >> right;
      if (operation == Operator::shift_left)
        return apply(Operator::multiply, left, std::int64_t{1} << right, at);
      for (result = 1; right != 0; --right) result = apply(Operator::multiply, result, left, at);
      break;
    case Operator::bit_and:
      return left & right;
    case Operator::bit_or:
      return left | right;
    case Operator::equal:
      return left == right;
    case Operator::unequal:
      return left != right;
    case Operator::less:
      return left < right;
    case Operator::at_most:
      return left <= right;
    case Operator::greater:
      return left > right;
    case Operator::at_least:
      return left >= right;
    case Operator::both:
      return left != 0 && right != 0;
    case Operator::either:
      return left != 0 || right != 0;
    case Operator::minimum:
      return std::min(left, right);
    case Operator::maximum:
      return std::max(left, right);
  }
  if (overflows) fail(at, "expected a result of at most 63 bits");
  return result;
}

namespace {

/// `leaf` gives the value of whatever is not arithmetic.
template <class Leaf>
Value compute(const Expression& expression, const Leaf& leaf) {
  if (expression.kind == Expression::Kind::constant) return expression.value;
  if (expression.variable != nullptr && expression.variable->is_constant &&
      expression.kind == Expression::Kind::designator) {
    return expression.variable->initial;
  }
  if (expression.kind != Expression::Kind::binary && expression.kind != Expression::Kind::choice)
    return leaf(expression);
  const Value left = compute(expression.operands[0], leaf);
  if (expression.kind == Expression::Kind::choice) {
    return left ? compute(expression.operands[*left != 0 ? 1 : 2], leaf) : left;
  }
  if (expression.operation == Operator::both && left == 0) return 0;
  if (expression.operation == Operator::either && left.value_or(0) != 0) return 1;
  const Value right = compute(expression.operands[1], leaf);
  return left && right ? apply(expression.operation, *left, *right, expression.at) : Value();
}

}  // namespace

Value fold(const Expression& expression, bool initial_values) {
  return compute(expression, [&](const Expression& leaf) {
    return initial_values && leaf.kind == Expression::Kind::designator ? leaf.variable->initial
                                                                       : Value();
  });
}

Value Machine::evaluate(const Expression& expression) {
  return compute(expression, [&](const Expression& leaf) -> Value {
    if (leaf.kind == Expression::Kind::call) return leaf.routine->call(*this, leaf);
    if (leaf.variable == nullptr) return {};
    const Place place = locate(leaf);
    const bool decays = !place.dimensions.empty() && !leaf.variable->is_fortran;
    if (leaf.kind == Expression::Kind::address || decays) return as_value(place.begin);
    return place.dimensions.empty() && place.type->has_value() ? load(place.begin) : Value();
  });
}

std::int64_t Machine::require(const Expression& expression) {
  if (const Value value = evaluate(expression)) return *value;
  fail(expression.at,
       "expected an integer or pointer whose value is known. Not known are unset variables, real "
       "numbers, and what a kernel or the runtime gives");
}

std::uint64_t Machine::require_size(const Expression& expression) {
  const std::int64_t value = require(expression);
  if (value < 0) fail(expression.at, fmt::format("expected 0 or more; found {}", value));
  return bytes_of_all(static_cast<std::uint64_t>(value), 1, expression.at);
}

std::int32_t Machine::require_int(const Expression& expression) {
  const std::int64_t value = require(expression);
  constexpr std::int64_t most = std::int64_t{1} << 30;
  if (value < -most || value > most)
    fail(expression.at, fmt::format("expected a number of at most 30 bits; found {}", value));
  return static_cast<std::int32_t>(value);
}

std::int32_t Machine::device_named(const Expression& expression) {
  const std::int32_t device = require_int(expression);
  return std::cmp_equal(device, program.settings.devices) ? host_device : device;
}

Value Machine::load(Address address) const {
  const auto found = values_.find(address);
  return found != values_.end() ? found->second : Value();
}

void Machine::store(Address address, Value value, Position at) {
  if (!value) return void(values_.erase(address));
  values_[address] = *value;
  if (values_.size() > value_limit)
    fail(at, "a scenario can set at most 4,194,304 integers and pointers at once");
}

void Machine::forget(Range range) {
  values_.erase(values_.lower_bound(range.begin), values_.lower_bound(range.clipped_end()));
}

void Machine::assign(const Expression& target, const Expression& value) {
  const Value scalar = evaluate(value);
  const Place place = locate(target);
  if (place.base == Address::null)
    fail(target.at, fmt::format("expected '{}' to have been allocated", target.text));
  if (place.dimensions.empty() && place.type->has_value())
    return store(place.begin, scalar, target.at);
  std::vector<std::pair<Address, std::int64_t>> parts;
  Address source{};
  if (value.kind == Expression::Kind::designator && place.type->kind == Type::Kind::structure) {
    const Place from = locate(value);
    if (from.type != place.type || from.bytes != place.bytes)
      fail(value.at, "expected a structure of the same type");
    source = from.begin;
    parts.assign(values_.lower_bound(source), values_.lower_bound(from.range().clipped_end()));
  }
  // A section with gaps reaches further than its size.
  const Dimension* outer = place.is_contiguous() ? nullptr : &place.dimensions.front();
  forget({place.begin,
          outer != nullptr ? outer->count * outer->stride * outer->element_bytes : place.bytes});
  for (const auto& [address, part] : parts)
    store(place.begin + (address - source), part, target.at);
}

void Machine::describe(const Place& descriptor, Address target,
                       std::span<const Dimension> dimensions, Position at) {
  const std::size_t rank = descriptor.type->element->rank();
  if (target != Address::null && dimensions.size() != rank) {
    fail(at, fmt::format("expected {} dimensions; found {}", rank, dimensions.size()));
  }
  forget(descriptor.range());
  store(descriptor.begin, as_value(target), at);
  for (std::size_t d = 0; d < dimensions.size(); ++d) {
    const Address words = descriptor.begin + offset_of_dimension(d);
    store(words, dimensions[d].lower_bound, at);
    store(words + 8, static_cast<std::int64_t>(dimensions[d].count), at);
  }
}

void Machine::point(std::span<const Expression> operands) {
  const Place descriptor = locate(operands[0], true);
  if (operands.size() == 1) return describe(descriptor, {}, {}, operands[0].at);
  const Place target = locate(operands[1]);
  target.expect_contiguous(operands[1]);
  if (target.type->bytes != descriptor.type->element->innermost().bytes)
    fail(operands[1].at, "expected a target of the pointer's type");
  std::vector<Dimension> dimensions;
  for (const Dimension& each : target.dimensions) {
    dimensions.insert(dimensions.begin(),
                      {.lower_bound = each.is_given ? 1 : each.lower_bound, .count = each.count});
  }
  // A plain subscript after a section adds no dimension.
  for (std::size_t d = 0;
       dimensions.size() > descriptor.type->element->rank() && d < dimensions.size();) {
    dimensions[d].count == 1
        ? void(dimensions.erase(dimensions.begin() + static_cast<std::ptrdiff_t>(d)))
        : void(++d);
  }
  describe(descriptor, target.begin, dimensions, operands[1].at);
}

void Machine::allocate(std::span<const Expression> operands) {
  const Position at = operands[0].at;
  const Place descriptor = locate(operands[0], true);
  if (descriptor.type->kind != Type::Kind::descriptor)
    fail(at, "expected a Fortran allocatable or pointer");
  std::vector<Dimension> dimensions;
  std::uint64_t bytes = descriptor.type->element->innermost().bytes;
  for (std::size_t i = 1; i < operands.size(); i += 2) {
    const std::int64_t lower = require(operands[i]);
    const std::int64_t span = apply(Operator::subtract, require(operands[i + 1]), lower, at);
    dimensions.push_back(
        {.lower_bound = lower, .count = span < 0 ? 0 : static_cast<std::uint64_t>(span) + 1});
    bytes = bytes_of_all(dimensions.back().count, bytes, at);
  }
  describe(descriptor, heap.allocate(bytes, at), dimensions, at);
}

void Machine::release(const Expression& pointer, Address block) {
  const Range freed = heap.free(block);
  if (freed.bytes == 0) fail(pointer.at, "expected memory that is allocated");
  forget(freed);
}

Record& Machine::emit(EntryPoint entry, SiteId site) {
  if (record_count == records.size()) records.emplace_back();
  Record& record = records[record_count++];
  record.reset(entry);
  record.event.traits = row_of(entry).traits;
  record.event.site = site;
  return record;
}

Address Heap::allocate(std::uint64_t bytes, Position at) {
  constexpr std::uint64_t granule = 16;
  bytes = round_up(bytes + 1, granule);
  Address block = first_ + used_bytes_;
  if (const auto spare = spare_.find(bytes); spare != spare_.end()) {
    block = spare->second.back();
    spare->second.pop_back();
    if (spare->second.empty()) spare_.erase(spare);
  } else {
    used_bytes_ += bytes;
  }
  live_[block] = bytes;
  if (used_bytes_ > memory_limit_bytes || live_.size() + spare_.size() > value_limit) {
    fail(at, "a scenario can allocate at most 16 TiB, in 4,194,304 blocks");
  }
  return block;
}

Range Heap::free(Address block) {
  const auto live = live_.extract(block);
  if (live.empty()) return {};
  spare_[live.mapped()].push_back(block);
  return {block, live.mapped()};
}

}  // namespace tofrom::scenario
