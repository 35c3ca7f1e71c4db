#include "traces/names/object.h"

#include <dwarf.h>

#include <algorithm>

#include "traces/names/unit.h"
#include "traces/words.h"

namespace tofrom::names {
namespace {

Dwarf_Die type_of(Dwarf_Die die) {
  Dwarf_Die type{};
  if (!follow(die, DW_AT_type, type) || dwarf_peel_type(&type, &type) != 0) return {};
  // With -fdebug-types-section, a declaration stands in for the definition.
  Dwarf_Die definition;
  return follow(type, DW_AT_signature, definition) ? definition : type;
}

Known times(Known a, Known b) { return a && b ? Known(*a * *b) : std::nullopt; }

// libdw would extend the sign of the fixed-size forms, which GCC uses for positive numbers.
Known constant_of(Dwarf_Attribute* attribute) {
  const unsigned form = dwarf_whatform(attribute);
  if (form == DW_FORM_sdata || form == DW_FORM_implicit_const) {
    Dwarf_Sword number = 0;
    return dwarf_formsdata(attribute, &number) == 0 ? Known(number) : std::nullopt;
  }
  Dwarf_Word number = 0;
  return form != DW_FORM_sec_offset && dwarf_formudata(attribute, &number) == 0 ? Known(number)
                                                                                : std::nullopt;
}

/// gfortran's layout; DWARF does not give the size.
std::uint64_t descriptor_bytes(std::size_t rank) { return 40 + 24 * rank; }

void find_extent(Array& array, Known element_bytes) {
  array.low = array.first.address;
  if (!array.low || !element_bytes) return;
  std::uint64_t below = 0;
  std::uint64_t bytes = *element_bytes;
  for (const Dimension& dimension : array.dimensions) {
    if (!dimension.count || !dimension.stride_bytes) return;
    if (*dimension.count == 0) {
      array.bytes = 0;
      return;
    }
    const std::uint64_t reach = (*dimension.count - 1) * *dimension.stride_bytes;
    const bool descends = static_cast<std::int64_t>(reach) < 0;
    below += descends ? -reach : 0;
    bytes += descends ? -reach : reach;
  }
  array.low = *array.low - below;
  array.bytes = bytes;
}

}  // namespace

int Object::tag() const {
  Dwarf_Die die = type;
  return die.addr != nullptr ? dwarf_tag(&die) : 0;
}

bool Object::is_pointer() const {
  return tag() == DW_TAG_pointer_type || tag() == DW_TAG_reference_type ||
         tag() == DW_TAG_rvalue_reference_type;
}

bool Object::is_structure() const {
  return tag() == DW_TAG_structure_type || tag() == DW_TAG_class_type || tag() == DW_TAG_union_type;
}

bool Object::is_array() const { return tag() == DW_TAG_array_type; }

Object Inspector::declared(Dwarf_Die die, const std::optional<Location>& location) const {
  Object object{type_of(die)};
  Dwarf_Attribute attribute;
  if (location) {
    (location->is_value ? object.value : object.address) = location->number;
    if (!location->is_value) object.holder = location->holder;
  } else if (dwarf_attr_integrate(&die, DW_AT_const_value, &attribute) != nullptr) {
    object.value = constant_of(&attribute);
  }
  return object;
}

std::optional<Object> Inspector::referent(const Object& object) const {
  if (object.is_pointer() && (is_fortran_ || object.tag() != DW_TAG_pointer_type)) {
    return Object{type_of(object.type), value_of(object)};
  }
  std::optional<Object> data;
  if (is_fortran_ && object.is_structure() && name_of(object.type).starts_with("__class_")) {
    for_each_member(object, [&](std::string_view name, const Object& member) {
      if (name == "_data") data = member;
    });
  }
  return data;
}

std::optional<Array> Inspector::as_array(const Object& object) const {
  if (object.is_array()) return array_of(object);
  if (!object.is_pointer()) return std::nullopt;
  const Object first{type_of(object.type), value_of(object)};
  return Array{first, {{0, {}, bytes_of(first)}}, first.address};
}

void Inspector::for_each_member(
    const Object& structure, absl::FunctionRef<void(std::string_view, const Object&)> visit) const {
  if (!structure.is_structure()) return;
  for_each_child(structure.type, [&](Dwarf_Die child) {
    const bool is_base = dwarf_tag(&child) == DW_TAG_inheritance;
    if ((!is_base && dwarf_tag(&child) != DW_TAG_member) ||
        dwarf_hasattr(&child, DW_AT_declaration) != 0 || dwarf_hasattr(&child, DW_AT_bit_size) != 0)
      return;
    Dwarf_Attribute attribute;
    const Known offset = dwarf_attr(&child, DW_AT_data_member_location, &attribute) != nullptr
                             ? constant_of(&attribute)
                             : Known(0);
    Object member{type_of(child)};
    if (structure.address && offset) member.address = *structure.address + *offset;
    const std::string_view name = name_of(child);
    const bool is_parent = is_fortran_ && offset == 0 && member.is_structure() &&
                           same_word(name, name_of(member.type));
    if (!name.empty()) visit(name, member);
    if (name.empty() || is_parent) for_each_member(member, visit);
  });
}

Known Inspector::bytes_of(const Object& object) const {
  if (object.is_array()) return array_of(object).bytes;
  if (object.is_pointer()) return pointer_bytes;
  return object.tag() != 0 ? property(object.type, DW_AT_byte_size, {}) : std::nullopt;
}

std::uint64_t Inspector::alignment_of(const Object& object) const {
  if (object.tag() != DW_TAG_base_type) return object.tag() == DW_TAG_string_type ? 1 : 0;
  const bool is_complex = property(object.type, DW_AT_encoding, {}) == DW_ATE_complex_float;
  return bytes_of(object).value_or(0) / (is_complex ? 2 : 1);
}

Known Inspector::value_of(const Object& object) const {
  if (object.is_pointer()) {
    return object.address ? frame_.space->number_at(*object.address) : object.value;
  }
  if (object.tag() != DW_TAG_base_type) return std::nullopt;
  const std::uint64_t encoding = property(object.type, DW_AT_encoding, {}).value_or(0);
  if (encoding < DW_ATE_signed || encoding > DW_ATE_unsigned_char) return std::nullopt;
  const std::uint64_t bytes = bytes_of(object).value_or(0);
  const Known bits =
      object.address ? frame_.space->number_at(*object.address, bytes) : object.value;
  if (!bits || bytes == 0 || bytes > sizeof(std::uint64_t)) return std::nullopt;
  const std::uint64_t spare = 64 - 8 * bytes;
  if (encoding >= DW_ATE_unsigned) return *bits << spare >> spare;
  return static_cast<std::int64_t>(*bits << spare) >> spare;
}

// A constant, an expression or a variable.
Known Inspector::property(Dwarf_Die die, unsigned name, Known descriptor) const {
  Dwarf_Attribute attribute;
  if (dwarf_attr_integrate(&die, name, &attribute) == nullptr) return std::nullopt;
  if (const Known constant = constant_of(&attribute)) return constant;
  if (is_nested_ && !descriptor) return std::nullopt;
  if (Dwarf_Die variable; dwarf_formref_die(&attribute, &variable) != nullptr) {
    return value_of(
        declared(variable, evaluate(dwarf_attr(&variable, DW_AT_location, &attribute), frame_)));
  }
  const std::optional<Location> result = evaluate(&attribute, frame_, descriptor);
  return result ? Known(result->number) : std::nullopt;
}

Dimension Inspector::dimension_of(Dwarf_Die subrange, Known descriptor) const {
  Dimension dimension{is_fortran_ ? 1 : 0, property(subrange, DW_AT_count, descriptor),
                      property(subrange, DW_AT_byte_stride, descriptor)};
  if (dwarf_hasattr(&subrange, DW_AT_lower_bound) != 0) {
    dimension.lower = property(subrange, DW_AT_lower_bound, descriptor);
  }
  const Known upper = property(subrange, DW_AT_upper_bound, descriptor);
  if (upper && dimension.lower) {
    dimension.count =
        std::max<std::int64_t>(static_cast<std::int64_t>(*upper - *dimension.lower + 1), 0);
  }
  return dimension;
}

Array Inspector::array_of(const Object& object) const {
  Dwarf_Die type = object.type;
  const bool has_descriptor = dwarf_hasattr(&type, DW_AT_data_location) != 0;
  const Known descriptor = has_descriptor ? object.address : std::nullopt;
  Array array{{type_of(type), object.address}, {}};
  if (has_descriptor) array.first.address = property(type, DW_AT_data_location, descriptor);
  for_each_child(type, [&](Dwarf_Die child) {
    if (dwarf_tag(&child) == DW_TAG_subrange_type) {
      array.dimensions.push_back(dimension_of(child, descriptor));
    }
  });
  const std::size_t rank = array.dimensions.size();
  if (has_descriptor) array.descriptor_bytes = descriptor_bytes(rank);
  if (rank <= object.subscripts) {
    array.dimensions = {Dimension{}};
    array.low = array.first.address;
    return array;
  }

  Known element_bytes = bytes_of(array.first);
  Known stride = element_bytes;
  for (std::size_t i = 0; i < rank; ++i) {
    Dimension& dimension = array.dimensions[is_fortran_ ? i : rank - 1 - i];
    if (!dimension.stride_bytes) dimension.stride_bytes = stride;
    stride = times(dimension.stride_bytes, dimension.count);
  }
  if (!is_fortran_) {
    const Dimension next = array.dimensions[object.subscripts];
    array.dimensions = {next};
    element_bytes = next.stride_bytes;
    if (object.subscripts + 1 < rank) {
      array.first = {type, object.address, {}, {}, object.subscripts + 1};
    }
  }
  find_extent(array, element_bytes);
  return array;
}

}  // namespace tofrom::names
