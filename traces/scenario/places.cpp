// From a designator to its storage: sizes come from bounds and descriptors here.
#include <bit>

#include "traces/error.h"
#include "traces/scenario/machine.h"

namespace tofrom::scenario {

bool Place::is_contiguous() const {
  bool has_several_rows = false;
  for (const Dimension& dimension : dimensions) {
    if (bytes != 0 && dimension.count != 1 && dimension.stride != 1) return false;
    if (bytes != 0 && has_several_rows && dimension.count != dimension.extent) return false;
    has_several_rows |= dimension.count > 1;
  }
  return true;
}

void Place::expect_contiguous(const Expression& object) const {
  if (!is_contiguous())
    fail(object.at, fmt::format("expected contiguous storage; '{}' has gaps", object.text));
}

Item Place::item(MapType map_type, NameId name) const {
  return {.base = base,
          .begin = begin,
          .bytes = bytes,
          .type = map_type,
          .name = name,
          .alignment_bits = static_cast<std::uint8_t>(std::countr_zero(type->alignment))};
}

/// `shape` gets a descriptor's dimensions, outermost last.
void Machine::follow(Place& place, std::size_t depth, Shape& shape, const Expression& object) {
  const Type& pointer = *place.type;
  const Value target = load(place.begin);
  if (!target && pointer.kind == Type::Kind::pointer) {
    fail(object.at,
         fmt::format(
             "expected the pointer in '{}' to have a value; assign it an array, or malloc(...)",
             object.text));
  }
  place.hops.push_back({{place.begin, pointer.bytes},
                        as_address(target.value_or(0)),
                        &pointer,
                        depth,
                        place.base,
                        place.field});
  std::uint64_t element_bytes = pointer.element->innermost().bytes;
  for (std::size_t d = 0; pointer.kind == Type::Kind::descriptor && d < pointer.element->rank();
       ++d) {
    const Address words = place.begin + offset_of_dimension(d);
    const auto extent = static_cast<std::uint64_t>(load(words + 8).value_or(0));
    shape.push_back({load(words).value_or(1), extent, element_bytes});
    element_bytes *= extent;
  }
  place.base = place.begin = place.hops.back().target;
  place.type = pointer.element;
  place.field = nullptr;
}

Dimension Machine::next_dimension(Place& place, Shape& shape, bool is_array) {
  if (!is_array) return {.element_bytes = place.type->bytes};
  Dimension dimension{place.type->lower_bound, place.type->extent, place.type->element->bytes};
  if (!shape.empty()) {
    dimension = shape.back();
    shape.pop_back();
  }
  dimension.count = dimension.extent.value_or(0);
  place.type = place.type->element;
  return dimension;
}

void Machine::apply_subscript(Dimension& dimension, const Selector& selector,
                              const Expression& object) {
  const std::vector<Expression>& bounds = selector.bounds;
  const Position at = bounds[0].at;
  const std::int64_t first = bounds[0] ? require(bounds[0]) : dimension.lower_bound;
  dimension.first =
      static_cast<std::uint64_t>(apply(Operator::subtract, first, dimension.lower_bound, at));
  dimension.count = 1;
  dimension.is_given = true;
  if (selector.is_section()) {
    if (bounds[2]) dimension.stride = require_size(bounds[2]);
    if (dimension.stride == 0) fail(bounds[2].at, "expected a stride of 1 or more; found 0");
    if (!bounds[1] && !dimension.extent)
      fail(at, "expected a length, since a pointer has no extent");
    if (bounds[1] && !selector.is_inclusive) {
      dimension.count = require_size(bounds[1]);
    } else {
      const std::int64_t span =
          bounds[1] ? apply(Operator::subtract, require(bounds[1]), first, at)
                    : static_cast<std::int64_t>(dimension.extent.value_or(0) - 1 - dimension.first);
      dimension.count = span < 0 ? 0 : static_cast<std::uint64_t>(span) / dimension.stride + 1;
    }
  }
  if (dimension.count == 0 || !dimension.extent) return;
  // C may take the address just past an array.
  const std::uint64_t extent =
      *dimension.extent + (object.kind == Expression::Kind::address ? 1 : 0);
  if (dimension.first >= extent ||
      dimension.count - 1 > (extent - 1 - dimension.first) / dimension.stride) {
    fail(at,
         fmt::format("expected '{}' to lie within its array, which has {} elements from index {}",
                     object.text, *dimension.extent, dimension.lower_bound));
  }
}

Address Machine::address_of(const Variable& variable) const {
  const auto elsewhere = moved.find(&variable);
  return elsewhere != moved.end() ? elsewhere->second : variable.address;
}

Place Machine::locate(const Expression& object, bool itself) {
  const Address start = address_of(*object.variable);
  Place place{start, start, 0, object.variable->type};
  Shape shape;
  std::size_t depth = 0;
  for (const Selector& selector : object.selectors) {
    if (selector.kind == Selector::Kind::follow) {
      follow(place, depth, shape, object);
    } else if (selector.kind == Selector::Kind::member) {
      if (place.field == nullptr) place.field = selector.field;
      place.begin = place.begin + selector.field->offset;
      place.type = selector.field->type;
    } else {
      Dimension dimension = next_dimension(place, shape, selector.kind == Selector::Kind::index);
      apply_subscript(dimension, selector, object);
      place.begin = place.begin + dimension.first * dimension.element_bytes;
      if (selector.is_section() || !place.dimensions.empty()) place.dimensions.push_back(dimension);
    }
    ++depth;
  }
  if (place.type->kind == Type::Kind::descriptor && !itself) follow(place, depth, shape, object);
  while (place.type->kind == Type::Kind::array)
    place.dimensions.push_back(next_dimension(place, shape, true));
  place.bytes = place.type->bytes;
  for (const Dimension& dimension : place.dimensions)
    place.bytes = bytes_of_all(dimension.count, place.bytes, object.at);
  if (place.base == Address::null && object.variable->is_fortran) place.bytes = 0;
  return place;
}

Hop Machine::pointer_of(const Expression& object) {
  Place place = locate(object, true);
  const bool is_pointer =
      place.type->kind == Type::Kind::pointer || place.type->kind == Type::Kind::descriptor;
  if (!is_pointer || !place.dimensions.empty())
    fail(object.at, fmt::format("expected a pointer; found '{}'", object.text));
  Shape unused;
  follow(place, object.selectors.size(), unused, object);
  return place.hops.back();
}

Item Machine::attachment(const Hop& hop, Address begin, NameId name) const {
  Item item{.base = hop.pointer.begin,
            .begin = begin,
            .bytes = hop.pointer.bytes,
            .type = MapType::attach,
            .name = name,
            .pointer = hop.target};
  for (std::uint64_t offset = pointer_bytes; offset < hop.pointer.bytes; offset += pointer_bytes) {
    item.words.push_back(static_cast<std::uint64_t>(load(hop.pointer.begin + offset).value_or(0)));
  }
  return item;
}

}  // namespace tofrom::scenario
