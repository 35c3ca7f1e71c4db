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

/// Items move as parents are added, so until all are in place one with a mapper has the number of
/// its list item in `native_bits`.
Item item_of(const Directive& directive, const Located& each);
/// The part of its variable that it takes: for a Fortran allocatable or pointer, the descriptor.
Range own_storage(const Located& each);
/// If others of `group` name members of `whole`, adds the rest of it.
bool add_gaps(const Located& whole, std::span<const Located> group, std::vector<Item>& items);
/// Puts a parent at `index`, and makes the items from there on its members.
void add_parent(std::vector<Item>& items, std::size_t index, Address base, Range span, NameId name);

/// `maps` are all of one variable.
void lower_fortran(const Directive& directive, std::span<const Located> maps,
                   std::vector<Item>& items);
/// Adds a descriptor, its address word and its `data`. With `splits` the descriptor goes in two
/// parts.
void add_described(const Hop& descriptor, Address base, Item data, bool enters, bool splits,
                   std::vector<Item>& items);

/// Clang's parent item, which spans the members of one structure that a directive names.
class MemberSpan {
 public:
  /// `range` is what `field` adds, if it is null the whole structure.
  void add(const Field* field, Range range, bool is_section);
  bool is_needed(std::size_t items) const {
    return first_ != nullptr && (items > 1 || has_section_);
  }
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
