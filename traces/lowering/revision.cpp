// Between two lowerings of one family only some variables differ. The items of the others stay as
// they are, since reading them into clauses would lose what the compiler knew.
#include "traces/lowering/revision.h"

namespace tofrom::lowering {

bool Revision::differs(std::span<const Item> items, std::size_t i) {
  const Item& item = items[i];
  const Spelling& spelling = directive_.spellings[item.name];
  if (has(item.type, MapType::literal | MapType::private_ | MapType::returns_address)) return false;
  if (item.member_of != 0 || is_parent(items, i) || spelling.has_member) return true;
  if (!is_gcc(directive_.from))
    return spelling.subscripts_element || has(item.type, MapType::mapper | MapType::strided);
  if (has(item.type, MapType::attach)) {
    if (spelling.root == 0 && !directive_.is_fortran) {
      directive_.gaps.add_general(
          directive_.event->site, item.name,
          "without names a member pointer is taken for a plain one; compile with -g");
    }
    return spelling.ends_in_subscripts;
  }
  // What GCC 14 lists for a member pointer has no name.
  return item.bytes == 0 && spelling.is_label && directive_.is(EventKind::exit);
}

void Revision::revise(const Event& event, bool is_region, ItemWriter& out) {
  const std::span<const Item> items = event.items;
  directive_.start(event, is_region);
  roots_.clear();
  is_revised_.assign(items.size(), false);
  for (std::size_t i = 0; i < items.size(); ++i) {
    is_revised_[i] = differs(items, i);
    if (is_revised_[i]) roots_.insert(directive_.spellings[items[i].name].root);
  }
  // Flang's descriptors, and the elements on the way to a component, are as the specification
  // allows.
  const bool is_flangs = directive_.is_fortran && !is_gcc(directive_.from) &&
                         std::ranges::any_of(items, [](const Item& item) {
                           return has(item.type, MapType::pointer_and_object);
                         });
  if (roots_.empty() || is_flangs) return out.add_some(items, [](std::size_t) { return true; });
  roots_.erase(0);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (roots_.contains(directive_.spellings[items[i].name].root) &&
        !(is_gcc(directive_.from) && has(items[i].type, MapType::returns_address))) {
      is_revised_[i] = true;
    }
  }
  std::size_t last = items.size() - 1;
  while (!is_revised_[last]) --last;
  part_.kind = event.kind;
  part_.phases = event.phases;
  part_.traits = event.traits;
  part_.site = event.site;
  part_items_.start();
  part_items_.add_some(items, [&](std::size_t i) -> bool { return is_revised_[i]; });
  part_items_.finish();
  out.add_some(items, [&](std::size_t i) { return i < last && !is_revised_[i]; });
  lower(directive_, part_, is_region, out);
  out.add_some(items, [&](std::size_t i) { return i > last; });
}

}  // namespace tofrom::lowering
