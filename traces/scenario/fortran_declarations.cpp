// How Fortran declares types and variables. Descriptors are laid out as Flang's.
#include "traces/error.h"
#include "traces/scenario/parser.h"

namespace tofrom::scenario {

bool Parser::at_fortran_type() {
  return find_variable(tokens_.peek()) == nullptr &&
         (tokens_.peek().is_one_of("integer real logical complex character") ||
          tokens_.at("double precision") || tokens_.at("type ("));
}

const Type* Parser::fortran_type() {
  if (tokens_.take("double precision")) return real_;
  if (tokens_.take("type ( c_ptr )")) return any_pointer_;
  if (tokens_.take("type (")) {
    const auto found = structures_.find(lower_case(tokens_.peek().text));
    if (found == structures_.end()) tokens_.expected("a derived type that has been defined");
    tokens_.next();
    tokens_.expect(")");
    return found->second;
  }
  const Token& word = tokens_.next();
  std::int64_t bytes = word.is("character") ? 1 : 4;
  std::uint64_t parts = word.is("complex") ? 2 : 1;
  if (tokens_.take("*")) {
    bytes = fold(number()).value_or(0) / static_cast<std::int64_t>(parts);
  } else if (tokens_.take("(")) {
    if (!tokens_.take("kind =")) tokens_.take("len =");
    bytes = constant_expression();
    tokens_.expect(")");
  }
  if (word.is("character") && bytes > 0)
    parts = static_cast<std::uint64_t>(std::exchange(bytes, 1));
  if (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8 && bytes != 16) {
    fail(word.at, "expected a kind of 1, 2, 4, 8 or 16");
  }
  const auto alignment = static_cast<std::uint64_t>(bytes);
  return &program_.types.emplace_back(
      Type{word.is_one_of("integer logical") ? Type::Kind::integer : Type::Kind::opaque,
           bytes_of_all(parts, alignment, word.at), alignment});
}

const Type* Parser::fortran_shape(const Type* element, bool is_deferred) {
  tokens_.expect("(");
  do {
    const Position at = tokens_.peek().at;
    std::int64_t lower = 1;
    std::int64_t upper = 0;
    if (is_deferred) {
      tokens_.expect(":");
    } else {
      upper = constant_expression();
      if (tokens_.take(":")) lower = std::exchange(upper, constant_expression());
    }
    const std::int64_t extent =
        apply(Operator::add, apply(Operator::subtract, upper, lower, at), 1, at);
    element = array_of(element, lower, extent, at);
  } while (tokens_.take(","));
  tokens_.expect(")");
  return element;
}

void Parser::fortran_declaration(Type* structure) {
  const Type* base = fortran_type();
  std::optional<std::size_t> common_shape;
  bool is_indirect = false;
  bool is_allocatable = false;
  bool is_constant = false;
  bool is_target = false;
  while (tokens_.take(",")) {
    if (!tokens_.peek().is_one_of("allocatable pointer dimension parameter target save contiguous "
                                  "volatile public private")) {
      tokens_.expected("an attribute such as allocatable, pointer, target, dimension or parameter");
    }
    const Token& attribute = tokens_.next();
    is_indirect |= attribute.is_one_of("allocatable pointer");
    is_allocatable |= attribute.is("allocatable");
    is_target |= attribute.is("target");
    is_constant |= attribute.is("parameter");
    if (!attribute.is("dimension")) continue;
    common_shape = tokens_.mark();
    tokens_.skip_brackets();
  }
  tokens_.take(": :");
  do {
    const Token& name = tokens_.word("a name");
    const Type* type = base;
    if (tokens_.at("(")) {
      type = fortran_shape(base, is_indirect);
    } else if (common_shape) {
      const std::size_t here = tokens_.mark();
      tokens_.seek(*common_shape);
      type = fortran_shape(base, is_indirect);
      tokens_.seek(here);
    }
    if (is_indirect) {
      // A derived type's descriptor ends with the address of the type, and room for a length.
      const std::uint64_t addendum = base->kind == Type::Kind::structure ? 16 : 0;
      type = &program_.types.emplace_back(Type{Type::Kind::descriptor,
                                               offset_of_dimension(type->rank()) + addendum,
                                               pointer_bytes, type});
      program_.types.back().holds_allocatable = is_allocatable;
      if (tokens_.take("=>")) tokens_.expect("null ( )");
    }
    if (structure != nullptr) {
      add_field(*structure, name, type);
      if (tokens_.take("=")) expression();  // The component counts as unset.
    } else if (is_constant) {
      tokens_.expect("=");
      const std::optional<std::int64_t> value = fold(expression());
      named_constant(name, type->kind == Type::Kind::integer ? value : std::nullopt);
    } else {
      Variable& variable = declare(name, type);
      variable.is_fortran = true;
      variable.is_target = is_target;
      if (!tokens_.take("=")) continue;
      const Expression value = expression();
      assign(whole(variable, name.at), value);
      if (type->kind == Type::Kind::integer) variable.initial = fold(value);
    }
  } while (tokens_.take(","));
}

void Parser::derived_type() {
  tokens_.take(": :");
  Type& structure = structure_named(tokens_.word("the type's name"));
  if (!structure.fields.empty())
    fail(tokens_.previous().at, "expected a type to be defined only once");
  for (tokens_.skip_stops(); !tokens_.peek().is_one_of("end endtype"); tokens_.skip_stops()) {
    if (!at_fortran_type()) tokens_.expected("a component or 'end type'");
    fortran_declaration(&structure);
    end_statement();
  }
  complete(structure);
  tokens_.skip_to_stop();
}

}  // namespace tofrom::scenario
