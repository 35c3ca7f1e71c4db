#pragma once

#include <array>
#include <vector>

#include "engine/event.h"
#include "replay/fuzz/random.h"

namespace tofrom::fuzz {

struct Array {
  Range data;
  /// A pointer variable and a Fortran descriptor, which usually point at the data.
  Range pointer;
  Range descriptor;
};

struct Structure {
  Range whole;
  /// With gaps between them. The odd ones are pointers.
  std::array<Range, 5> members;
};

/// A case's variables. They are few and close together, so that its calls collide.
class Variables {
 public:
  explicit Variables(Random& random);

  /// Of the variable that holds `address`.
  NameId name_at(Address address) const;
  /// That variable, or a word at `address` if there is none.
  Range variable_at(Address address) const;
  Address base_of(Address address) const { return variable_at(address).begin; }

  std::vector<Array> arrays;
  std::vector<Structure> structures;
  /// For images to declare.
  std::array<Range, 2> declared;
  Range linked;
  /// Stands for code, which no call maps.
  Range function_pointer;
  Range virtual_table;
  /// The small variables, and the gaps between them.
  Range crowd;
  /// A large buffer that is no variable.
  Range scratch;

 private:
  struct Named {
    Range range;
    NameId name;
  };

  const Named* holder_of(Address address) const;

  std::vector<Named> named_;
};

}  // namespace tofrom::fuzz
