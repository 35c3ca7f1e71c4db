// The values of expressions.
#include <algorithm>

#include "traces/error.h"
#include "traces/scenario/machine.h"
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
  return device == -1 || std::cmp_equal(device, program.settings.devices) ? host_device : device;
}

}  // namespace tofrom::scenario
