// The host's memory.
#include "traces/scenario/machine.h"

#include <algorithm>

#include "traces/error.h"

namespace tofrom::scenario {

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

void Machine::forget_integers_at(const Expression& pointer) {
  const Address target = as_address(load(locate(pointer, true).begin).value_or(0));
  Range object = heap.block_holding(target);
  const auto variable = std::ranges::find_if(program.variables, [&](const Variable& each) {
    return object.bytes == 0 && Range{each.address, each.type->bytes}.holds(target);
  });
  if (variable != program.variables.end()) object = {variable->address, variable->type->bytes};
  // The host's pointers and bounds stay as they are.
  const auto end = values_.lower_bound(object.clipped_end());
  for (auto each = values_.lower_bound(object.begin); each != end;) {
    const Type* type = &pointer.type->element->innermost();
    std::uint64_t offset = (each->first - target) % std::max<std::uint64_t>(type->bytes, 1);
    while (!type->fields.empty()) {
      const Field& field =
          *std::prev(std::ranges::upper_bound(type->fields, offset, {}, &Field::offset));
      type = &field.type->innermost();
      offset = (offset - field.offset) % type->bytes;
    }
    each = type->kind == Type::Kind::integer ? values_.erase(each) : std::next(each);
  }
}

void Machine::assign(const Expression& target, const Expression& value) {
  const Value scalar = evaluate(value);
  const Place place = locate(target);
  if (place.base == Address::null)
    fail(target.at, fmt::format("expected '{}' to have been allocated", target.text));
  if (place.dimensions.empty() && place.type->has_value()) {
    // Signed and unsigned types are not told apart.
    const std::int64_t values = std::int64_t{1} << std::min<std::uint64_t>(8 * place.bytes, 62);
    if (place.bytes < sizeof(std::int64_t) && scalar &&
        (*scalar >= values || *scalar < -values / 2))
      fail(value.at,
           fmt::format("expected a value that fits '{}'; found {}", target.text, *scalar));
    return store(place.begin, scalar, target.at);
  }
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

Range Heap::block_holding(Address address) const {
  const auto after = live_.upper_bound(address);
  if (after == live_.begin()) return {};
  const Range block{std::prev(after)->first, std::prev(after)->second};
  return block.holds(address) ? block : Range{};
}

Range Heap::free(Address block) {
  const auto live = live_.extract(block);
  if (live.empty()) return {};
  spare_[live.mapped()].push_back(block);
  return {block, live.mapped()};
}

}  // namespace tofrom::scenario
