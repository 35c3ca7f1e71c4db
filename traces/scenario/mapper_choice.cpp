// Declaring mappers, and choosing the one for a list item.
#include <algorithm>

#include "traces/scenario/parser.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

const Type& element_of(const Type& type) {
  return (type.kind == Type::Kind::descriptor ? *type.element : type).innermost();
}

}  // namespace

void Parser::declare_mapper() {
  Mapper mapper{"default"};
  if (tokens_.at(":", 1) && !tokens_.at(":", 2)) {
    mapper.name = tokens_.word("the mapper's name").text;
    tokens_.next();
  }
  const Position at = tokens_.peek().at;
  const Type* type = at_fortran_type() ? fortran_type() : c_type();
  if (type->kind != Type::Kind::structure) fail(at, "expected a structure");
  if (program_.mappers.size() >= nesting_limit) fail(at, "a scenario can have at most 100 mappers");
  const bool is_fortran = tokens_.take(": :");
  scopes_.emplace_back();
  const bool was_declaring = std::exchange(in_declare_target_, false);
  mapper.variable = &declare(tokens_.word("a name for the structure"), type);
  mapper.variable->is_fortran = is_fortran;
  in_declare_target_ = was_declaring;
  tokens_.expect(")");
  do {
    if (!tokens_.at("map")) tokens_.expected("a map clause");
    map_clause(mapper.items, EventKind::kernel);
  } while (more_clauses());
  close_scope();
  program_.mappers.push_back(std::move(mapper));
}

const Mapper* Parser::find_mapper(const Type& type, std::string_view name) const {
  const Type& element = element_of(type);
  for (const Mapper& mapper : program_.mappers) {
    if (!mapper.is_implicit && mapper.variable->type == &element && same_word(mapper.name, name))
      return &mapper;
  }
  return nullptr;
}

void Parser::choose_mappers(std::vector<ListItem>& items, std::size_t first, const Token* name) {
  for (const std::size_t end = items.size(); first < end; ++first) {
    ListItem& item = items[first];
    item.mapper = find_mapper(*item.object.type, name != nullptr ? name->text : "default");
    if (item.mapper != nullptr) continue;
    if (name != nullptr && !name->is("default")) {
      fail(name->at,
           fmt::format("expected a mapper that has been declared for '{}'", item.object.text));
    }
    if (!item.object.variable->is_fortran) {
      if (!program_.mappers.empty()) add_mapped_members(items, ListItem(item));
    } else if (has(item.type, MapType::implicit) ||
               item.object.variable->type->kind == Type::Kind::descriptor ||
               item.object.type->innermost().holds_allocatable) {
      item.mapper = implicit_mapper(*item.object.type, item.object.at);
    }
  }
}

bool Parser::holds_mapped_type(const Type& type) const {
  return find_mapper(type, "default") != nullptr ||
         std::any_of(type.innermost().fields.begin(), type.innermost().fields.end(),
                     [&](const Field& field) {
                       return field.type->kind != Type::Kind::descriptor &&
                              holds_mapped_type(*field.type);
                     });
}

// A structure with no mapper of its own still maps its members with theirs.
void Parser::add_mapped_members(std::vector<ListItem>& items, const ListItem& parent) {
  if (!holds_mapped_type(*parent.object.type)) return;
  const std::vector<Selector>& selectors = parent.object.selectors;
  if (parent.object.type->kind != Type::Kind::structure ||
      (!selectors.empty() && selectors.back().is_section())) {
    fail(parent.object.at, "expected a mapper for the elements, since their members have one");
  }
  for (const Field& field : parent.object.type->fields) {
    Expression member = parent.object;
    select_member(member, field);
    ListItem item = list_item(std::move(member), parent);
    item.type |= MapType::implicit;
    item.mapper = find_mapper(*field.type, "default");
    item.mapper != nullptr ? items.push_back(std::move(item)) : add_mapped_members(items, item);
  }
}

// It names every component. One that leads back to the type is mapped without it.
const Mapper* Parser::implicit_mapper(const Type& type, Position at) {
  const Type& structure = element_of(type);
  if (structure.kind != Type::Kind::structure) return nullptr;
  if (const Mapper* declared = find_mapper(type, "default")) return declared;
  if (const auto [known, is_new] = implicit_mappers_.try_emplace(&structure); !is_new)
    return known->second;
  const Nested nested(*this);
  Variable& variable = program_.variables.emplace_back(
      Variable{structure.name, at, &structure, reserve(0, at), true});
  Mapper mapper{.variable = &variable, .is_implicit = true};
  for (const Field& field : structure.fields) {
    Expression component = whole(variable, at);
    select_member(component, field);
    mapper.items.push_back(
        list_item(std::move(component), {.type = MapType::to | MapType::from | MapType::implicit,
                                         .mapper = implicit_mapper(*field.type, at)}));
  }
  return implicit_mappers_[&structure] = &program_.mappers.emplace_back(std::move(mapper));
}

}  // namespace tofrom::scenario
