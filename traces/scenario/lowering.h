// From a directive's list items to the items of its call.
#pragma once

#include "traces/scenario/machine.h"

namespace tofrom::scenario {

/// The items that have a mapper, by their index. A mapper runs anew at each end of a construct.
using MapperUses = std::vector<std::pair<std::size_t, const ListItem*>>;

/// The items that Clang 22 passes, and for variables that Fortran declares those of Flang 22.
/// `attach` items are there on every directive, since other compilers have a use for them.
MapperUses lower_openmp(Machine& machine, const Directive& directive, std::vector<Item>& items);
void run_mappers(Machine& machine, const MapperUses& uses, std::vector<Item>& items);

void lower_openacc(Machine& machine, const Directive& directive, std::vector<Item>& items);

/// A list item with its storage.
struct Located {
  const ListItem* given;
  Place place;
};

/// Clang's parent item, which spans the members of one structure that a directive names.
class MemberSpan {
 public:
  /// `range` is what `field` adds, if it is null the whole structure.
  void add(const Field* field, Range range, bool is_section);
  bool is_needed(std::size_t items) const {
    return first_ != nullptr && (items > 1 || has_section_);
  }
  /// Puts the parent at `index`, before the items that are its members.
  void insert(std::vector<Item>& items, std::size_t index, Range structure, NameId name) const;

 private:
  const Field* first_ = nullptr;
  const Field* last_ = nullptr;
  Address begin_{};
  Address end_{};
  bool is_whole_ = false;
  bool has_section_ = false;
};

/// Whether Clang takes it for a section of any length, which `a[i:1]` is not.
bool is_open_section(const Expression& object);
/// Where Clang puts it among the items of one variable, outside a kernel's arguments.
int rank_in_clauses(const ListItem& item);

}  // namespace tofrom::scenario
