// What a kernel does with the variables that it uses, and that its clauses do not name.
#include <algorithm>

#include "traces/scenario/parser.h"

namespace tofrom::scenario {
namespace {

bool names_variable(const Directive& directive, const Variable& variable, auto wanted) {
  return std::any_of(directive.items.begin(), directive.items.end(), [&](const ListItem& item) {
    return item.object.variable == &variable && wanted(item);
  });
}

[[noreturn]] void refuse(const Variable& variable, Position at) {
  fail(at, "expected a clause for '" + variable.name + "', since the default is none");
}

/// Whether it lies behind a C pointer that is not its variable.
bool goes_past_own_pointer(const Expression& object) {
  const std::vector<Selector>& selectors = object.selectors;
  return !object.variable->is_fortran && !selectors.empty() &&
         std::any_of(selectors.begin() + 1, selectors.end(),
                     [](const Selector& each) { return each.kind == Selector::Kind::follow; });
}

}  // namespace

// OpenMP 6.0, 7.9.3. The compilers differ in what they make of a variable whose parts are named.
void Parser::add_openmp_defaults(Kernel& parsed, Variable& variable) {
  std::vector<ListItem>& items = parsed.directive.items;
  const auto add_map = [&](Expression object, MapType type) {
    const bool has_parts = names_variable(parsed.directive, variable, [](const ListItem& item) {
      return item.role == ListItem::Role::map;
    });
    items.push_back(list_item(std::move(object), {.type = type | MapType::implicit}));
    if (!has_parts) choose_mappers(items, items.size() - 1, nullptr);
  };
  constexpr MapType tofrom = MapType::to | MapType::from;
  const Position at = parsed.directive.at;
  const auto is_whole = [](const ListItem& item) {
    return item.role != ListItem::Role::reduction && !goes_past_own_pointer(item.object);
  };
  if (variable.residence == Variable::Residence::declared ||
      names_variable(parsed.directive, variable, is_whole)) {
    return;
  }
  const auto reduced = std::find_if(items.begin(), items.end(), [&](const ListItem& item) {
    return item.object.variable == &variable && item.role == ListItem::Role::reduction;
  });
  if (reduced != items.end()) return add_map(reduced->object, tofrom);
  const Type& type = *variable.type;
  const bool is_pointer = type.kind == Type::Kind::pointer;
  std::size_t category = type.kind == Type::Kind::descriptor ? 3 : 2;
  if (type.is_scalar() || is_pointer) category = is_pointer ? 1 : 0;
  if (parsed.defaults.are_refused[category] && variable.residence == Variable::Residence::host &&
      !names_variable(parsed.directive, variable, [](const ListItem&) { return true; }) &&
      !parsed.is_counter(variable))
    refuse(variable, at);
  ListItem like{.type = tofrom};
  if (category < 2 && variable.residence == Variable::Residence::host) {
    like = {.role = is_pointer ? ListItem::Role::pointee : ListItem::Role::firstprivate};
  }
  like = parsed.defaults.openmp[category].value_or(like);
  if (like.role == ListItem::Role::map) return add_map(whole(variable, at), like.type);
  like.type = MapType::implicit;
  items.push_back(list_item(whole(variable, at), like));
}

// OpenACC 3.3, 2.6.2.
void Parser::add_openacc_defaults(Kernel& parsed, Variable& variable) {
  std::vector<ListItem>& items = parsed.directive.items;
  if (variable.residence == Variable::Residence::declared ||
      names_variable(parsed.directive, variable, [](const ListItem&) { return true; })) {
    return;
  }
  for (std::size_t i = regions_.size(); i-- != 0;) {
    const std::size_t before = items.size();
    for (const ListItem& visible : regions_[i]->items) {
      ListItem item = visible;
      item.visible = &visible;
      const bool is_data =
          item.role == ListItem::Role::map || item.role == ListItem::Role::device_pointer;
      if (!regions_[i]->is_openacc() || item.object.variable != &variable || !is_data) continue;
      item.flags =
          AccFlag::implicit |
          (has(item.flags, AccFlag::no_create | AccFlag::devptr) ? item.flags : AccFlag::present);
      items.push_back(std::move(item));
    }
    if (items.size() != before) return;
  }
  if (parsed.defaults.are_refused[0]) refuse(variable, parsed.directive.at);
  ListItem like{.flags = AccFlag::to | AccFlag::from};
  if (variable.type->kind == Type::Kind::pointer) {
    like = {.role = ListItem::Role::pointee};
  } else if (!variable.type->is_scalar()) {
    if (parsed.defaults.are_present) like.flags = AccFlag::present;
  } else if (!parsed.defaults.copies_scalars) {
    like = {.role = ListItem::Role::firstprivate, .flags = AccFlag::private_ | AccFlag::to};
  }
  like.flags |= AccFlag::implicit;
  like.is_kernels_scalar = parsed.defaults.copies_scalars &&
                           (variable.type->is_scalar() || like.role == ListItem::Role::pointee);
  items.push_back(list_item(whole(variable, parsed.directive.at), like));
}

}  // namespace tofrom::scenario
