// From a directive's list items to the items of its call. They stay as they were written, with
// notes from which traces/lowering makes each compiler's.
#pragma once

#include "traces/lowering/clauses.h"
#include "traces/scenario/machine.h"

namespace tofrom::scenario {

using lowering::Fact;

/// The items that have a mapper, by their index. A mapper runs anew at each end of a construct.
using MapperUses = std::vector<std::pair<std::size_t, const ListItem*>>;

MapperUses lower_openmp(Machine& machine, const Directive& directive, std::vector<Item>& items);
void lower_openacc(Machine& machine, const Directive& directive, std::vector<Item>& items);

/// What the functions that LLVM's compilers make of mappers push.
class Mappers {
 public:
  Mappers(Machine& machine, const Symbols& symbols);

  void run(const MapperUses& uses, std::vector<Item>& items);

 private:
  void push_all(const Mapper& mapper, const Item& whole);
  void push_element(const Mapper& mapper, const Item& whole);
  void push(const Item& item);

  Machine& machine_;
  lowering::Directive body_;
  // Of the item whose mapper is running.
  std::vector<Item> pushed_;
  Position at_;
  std::size_t elements_ = 0;
};

/// A list item with its storage.
struct Located {
  const ListItem* given;
  Place place;
};

/// Adds the notes on the item's variable and pointers. A whole C variable gets none, unless
/// there are `facts` to tell.
void add_notes(const Machine& machine, const Located& each, std::vector<Item>& items,
               Fact facts = {});
void add_mistaken_range(Range range, NameId name, std::vector<Item>& items, Fact facts = {});
/// Adds a `map`, `to` or `from` item after its notes.
Item& add_mapped(Machine& machine, const Located& each, std::vector<Item>& items);

}  // namespace tofrom::scenario
