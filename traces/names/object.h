// A variable or a part of one, and the steps from it to members, elements and targets.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <string_view>

#include "traces/names/expression.h"

namespace tofrom::names {

struct Object {
  /// Without typedefs and qualifiers. Its `addr` is null for `void`.
  Dwarf_Die type{};
  Known address{};
  /// Of a number or pointer that has no address.
  Known value{};
  /// The hidden pointer through which it is reached.
  Known holder{};
  /// How many subscripts of a C array have been applied.
  std::size_t subscripts = 0;

  int tag() const;
  bool is_pointer() const;
  bool is_structure() const;
  bool is_array() const;
  bool is_available() const { return address || value; }
};

struct Dimension {
  Known lower{};
  Known count{};
  Known stride_bytes{};
};

/// An array, or what a C pointer points to, as an array of unknown length.
struct Array {
  Object first;
  /// As the source lists them. For C, only the next.
  absl::InlinedVector<Dimension, 3> dimensions;
  /// The storage from the lowest element to the highest.
  Known low{};
  Known bytes{};
  /// 0 if it has none.
  std::uint64_t descriptor_bytes = 0;
};

/// Reads objects in one frame.
class Inspector {
 public:
  /// The types of a nested function may give bounds that are in the frame of its host.
  Inspector(const Frame& frame, bool is_fortran, bool is_nested)
      : frame_(frame), is_fortran_(is_fortran), is_nested_(is_nested) {}

  bool is_fortran() const { return is_fortran_; }

  /// What is declared by `die`, at `location`.
  Object declared(Dwarf_Die die, const std::optional<Location>& location) const;
  /// One step that the source does not spell: through a reference, a Fortran pointer or a class.
  std::optional<Object> referent(const Object& object) const;
  std::optional<Array> as_array(const Object& object) const;
  /// Inherited members too. gfortran's parent component comes as well as its members.
  void for_each_member(const Object& structure,
                       absl::FunctionRef<void(std::string_view, const Object&)> visit) const;

  Known bytes_of(const Object& object) const;
  /// Of a number or a string, and otherwise 0.
  std::uint64_t alignment_of(const Object& object) const;
  /// Of an integer, sign-extended, or a pointer.
  Known value_of(const Object& object) const;

 private:
  Known property(Dwarf_Die die, unsigned name, Known descriptor) const;
  Dimension dimension_of(Dwarf_Die subrange, Known descriptor) const;
  Array array_of(const Object& object) const;

  Frame frame_;
  bool is_fortran_;
  bool is_nested_;
};

}  // namespace tofrom::names
