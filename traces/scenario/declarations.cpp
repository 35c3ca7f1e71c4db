// Types and variables, and how C declares them. Sizes are those of 64-bit Linux.
#include <absl/strings/ascii.h>

#include <array>

#include "traces/scenario/parser.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

struct BasicType {
  std::string_view names;
  Type::Kind kind;
  std::uint64_t bytes;
};

// Of two words such as `long int`, the later row decides.
constexpr auto basic_types = std::to_array<BasicType>({
    {"int unsigned signed int32_t uint32_t", Type::Kind::integer, 4},
    {"char bool _Bool int8_t uint8_t", Type::Kind::integer, 1},
    {"short int16_t uint16_t", Type::Kind::integer, 2},
    {"long size_t ptrdiff_t intptr_t uintptr_t int64_t uint64_t", Type::Kind::integer, 8},
    {"void", Type::Kind::opaque, 1},
    {"float", Type::Kind::opaque, 4},
    {"double", Type::Kind::opaque, 8},
});

constexpr std::string_view qualifiers =
    "const constexpr static extern volatile register restrict __restrict __restrict__";

const BasicType* basic_type_of(const Token& token) {
  for (const BasicType& type : basic_types) {
    if (token.is_one_of(type.names)) return &type;
  }
  return nullptr;
}

}  // namespace

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower(to_absl(text)); }

const Type* Parser::scalar(Type::Kind kind, std::uint64_t bytes) {
  return &program_.types.emplace_back(Type{kind, bytes, bytes});
}

const Type* Parser::pointer_to(const Type* element) {
  return &program_.types.emplace_back(
      Type{Type::Kind::pointer, pointer_bytes, pointer_bytes, element});
}

const Type* Parser::array_of(const Type* element, std::int64_t lower, std::int64_t extent,
                             Position at) {
  if (extent < 0) fail(at, fmt::format("expected an extent of 0 or more; found {}", extent));
  if (element->depth >= nesting_limit) fail(at, "a type can nest at most 100 deep");
  const auto count = static_cast<std::uint64_t>(extent);
  return &program_.types.emplace_back(
      Type{Type::Kind::array, bytes_of_all(count, element->bytes, at), element->alignment, element,
           lower, count, element->depth + 1});
}

Type& Parser::structure_named(const Token& name) {
  Type*& structure = structures_[lower_case(name.text)];
  if (structure == nullptr) structure = &program_.types.emplace_back(Type{Type::Kind::structure});
  structure->name = name.text;
  type_names_.try_emplace(lower_case(name.text), structure);
  return *structure;
}

// The structure's size stays 0 until its last member, so that it cannot hold itself.
void Parser::add_field(Type& structure, const Token& name, const Type* type) {
  if (type->innermost().bytes == 0) fail(name.at, "expected a member whose type is complete");
  if (type->depth >= nesting_limit) fail(name.at, "a type can nest at most 100 deep");
  const std::uint64_t end = structure.fields.empty() ? 0
                                                     : structure.fields.back().offset +
                                                           structure.fields.back().type->bytes;
  structure.fields.push_back({name.text, type, round_up(end, type->alignment)});
  structure.alignment = std::max(structure.alignment, type->alignment);
  structure.holds_allocatable |= type->innermost().holds_allocatable;
  structure.member_count += 1 + type->innermost().member_count;
  if (structure.member_count > member_limit)
    fail(name.at, "a structure can have at most 4,096 members, those of its members included");
  structure.depth = std::max(structure.depth, type->depth + 1);
}

void Parser::complete(Type& structure) {
  if (structure.fields.empty()) tokens_.expected("a member");
  const Field& last = structure.fields.back();
  structure.bytes = bytes_of_all(1, round_up(last.offset + last.type->bytes, structure.alignment),
                                 tokens_.peek().at);
}

// Variables lie apart, so that a pointer to the end of one does not find the next.
Address Parser::reserve(std::uint64_t bytes, Position at) {
  constexpr std::uint64_t first = 0x1000'0000;
  constexpr std::uint64_t spacing = 0x100;
  const Address address{first + reserved_bytes_};
  reserved_bytes_ += round_up(bytes + 1, spacing);
  if (reserved_bytes_ > memory_limit_bytes) fail(at, "variables can take at most 16 TiB in all");
  return address;
}

Variable& Parser::declare(const Token& name, const Type* type) {
  if (type->innermost().bytes == 0) fail(name.at, "expected a variable whose type is complete");
  std::vector<Variable*>& namesakes = scopes_.back().variables[lower_case(name.text)];
  for (const Variable* other : namesakes) {
    if (other->name != name.text) continue;
    fail(name.at,
         fmt::format("expected a new name; line {} declares '{}'", other->at.line, name.text));
  }
  Variable& variable = program_.variables.emplace_back(
      Variable{name.text, name.at, type, reserve(type->bytes, name.at)});
  namesakes.push_back(&variable);
  if (in_declare_target_) make_resident(list_item(whole(variable, name.at), {}), false);
  return variable;
}

// C tells `n` from `N` and Fortran does not, so another letter case is only the second choice.
Variable* Parser::find_variable(const Token& name) {
  if (!name.is_word()) return nullptr;
  const std::string key = lower_case(name.text);
  Variable* similar = nullptr;
  for (std::size_t i = scopes_.size(); i-- != 0;) {
    const auto found = scopes_[i].variables.find(key);
    if (found == scopes_[i].variables.end()) continue;
    for (Variable* variable : found->second) {
      if (variable->name == name.text) return variable;
      if (similar == nullptr) similar = variable;
    }
  }
  return similar;
}

std::int64_t Parser::constant_expression() {
  const Expression given = expression();
  const std::optional<std::int64_t> value = fold(given, true);
  if (!value) fail(given.at, "expected a constant, or a variable that still has its first value");
  if (loops_ != 0) fix_variables(given);
  return *value;
}

void Parser::fix_variables(const Expression& size) {
  if (size.variable != nullptr) size.variable->is_fixed = true;
  for (const Expression& each : size.operands) fix_variables(each);
}

void Parser::named_constant(const Token& name, std::optional<std::int64_t> value) {
  Variable& variable =
      program_.variables.emplace_back(Variable{name.text, name.at, value ? integer_ : real_});
  variable.is_constant = true;
  variable.initial = value;
  std::vector<Variable*>& namesakes = scopes_.back().variables[lower_case(name.text)];
  namesakes.insert(namesakes.begin(), &variable);
}

void Parser::definition() {
  if (!tokens_.peek().is("define")) tokens_.expected("no preprocessing but #define and #include");
  tokens_.next();
  const Token& name = tokens_.word("a name");
  const bool has_parameters =
      tokens_.at("(") && tokens_.peek().at.column == name.at.column + name.text.size();
  if (has_parameters || tokens_.peek().is_stop()) return tokens_.skip_to_stop();
  named_constant(name, fold(macro_body(name)));
}

void Parser::enumeration() {
  if (tokens_.peek().is_word()) tokens_.next();
  tokens_.expect("{");
  std::int64_t value = -1;
  do {
    tokens_.skip_stops();
    if (tokens_.at("}")) break;
    const Token& name = tokens_.word("a name");
    value = tokens_.take("=") ? constant_expression() : apply(Operator::add, value, 1, name.at);
    named_constant(name, value);
    tokens_.skip_stops();
  } while (tokens_.take(","));
  tokens_.expect("}");
}

bool Parser::at_c_type(std::size_t ahead) {
  const Token& first = tokens_.peek(ahead);
  if (first.is_one_of(qualifiers) || first.is_one_of("struct typedef") ||
      basic_type_of(first) != nullptr) {
    return true;
  }
  if (!first.is_word() || !type_names_.contains(lower_case(first.text))) return false;
  // `Grid grid` is a declaration, and `grid.n` is not.
  const Variable* variable = find_variable(first);
  return variable == nullptr || tokens_.peek(ahead + 1).is_word() ||
         (variable->name != first.text && tokens_.peek(ahead + 1).is_one_of("* )"));
}

const Type* Parser::c_type() {
  const BasicType* basic = nullptr;
  const Type* named = nullptr;
  bool is_long = false;
  for (;; tokens_.next()) {
    if (named == nullptr && basic == nullptr && tokens_.take("struct")) named = c_structure();
    const Token& token = tokens_.peek();
    if (token.is_one_of(qualifiers)) continue;
    if (named != nullptr) return named;
    is_long |= token.is("long");
    if (const BasicType* word = basic_type_of(token)) {
      if (basic == nullptr || word > basic) basic = word;
    } else if (basic != nullptr) {
      return scalar(basic->kind, basic->names == "double" && is_long ? 16 : basic->bytes);
    } else if (const auto found = type_names_.find(lower_case(token.text));
               found != type_names_.end()) {
      named = found->second;
    } else {
      tokens_.expected("a type");
    }
  }
}

const Type* Parser::c_structure() {
  const Nested nested(*this);
  Type& structure = tokens_.at("{") ? program_.types.emplace_back(Type{Type::Kind::structure})
                                    : structure_named(tokens_.word("the structure's name"));
  if (tokens_.peek().text.empty() && tokens_.at("{", 1)) tokens_.next();
  if (!tokens_.at("{")) return &structure;
  if (!structure.fields.empty()) tokens_.expected("a structure to be defined only once");
  tokens_.next();
  for (tokens_.skip_stops(); !tokens_.at("}"); tokens_.skip_stops()) {
    const Type* base = c_type();
    do {
      const Token* name = nullptr;
      const Type* type = c_declarator(base, name);
      if (name == nullptr) tokens_.expected("the member's name");
      add_field(structure, *name, type);
      if (tokens_.take("=")) expression();  // The member counts as unset.
    } while (tokens_.take(","));
    end_statement();
  }
  complete(structure);
  tokens_.next();
  return &structure;
}

const Type* Parser::c_declarator(const Type* type, const Token*& name) {
  while (tokens_.at("*") || tokens_.peek().is_one_of(qualifiers)) {
    if (tokens_.next().is("*")) type = pointer_to(type);
  }
  const bool points_at_array = tokens_.take("( *");
  while (tokens_.peek().is_one_of(qualifiers)) tokens_.next();
  if (tokens_.peek().is_word()) name = &tokens_.next();
  if (points_at_array) tokens_.expect(")");
  const Position at = tokens_.peek().at;
  std::vector<std::int64_t> extents;
  while (tokens_.take("[")) {
    extents.push_back(tokens_.at("]") ? count_initial_values() : constant_expression());
    tokens_.expect("]");
  }
  for (; !extents.empty(); extents.pop_back()) type = array_of(type, 0, extents.back(), at);
  return points_at_array ? pointer_to(type) : type;
}

/// For an array whose extent is left to its initialiser.
std::int64_t Parser::count_initial_values() {
  const std::size_t here = tokens_.mark();
  while (!tokens_.peek().is_stop() && !tokens_.at("=")) tokens_.next();
  if (!tokens_.take("= {")) {
    tokens_.seek(here);
    tokens_.expected("the array's extent");
  }
  std::int64_t count = 0;
  for (tokens_.skip_stops(); !tokens_.at("}") && !tokens_.at_end(); tokens_.skip_stops()) {
    if (tokens_.previous().is_one_of(", {") || count == 0) ++count;
    tokens_.peek().is_one_of("( [ {") ? tokens_.skip_brackets() : void(tokens_.next());
  }
  tokens_.seek(here);
  return count;
}

void Parser::c_declaration() {
  const bool names_type = tokens_.take("typedef");
  const bool is_constant =
      tokens_.peek().is_one_of("const constexpr") || tokens_.at("static const");
  const Type* base = c_type();
  if (tokens_.peek().is_stop()) return;
  do {
    const Token* name = nullptr;
    const Type* type = c_declarator(base, name);
    if (name == nullptr) tokens_.expected("a name");
    if (tokens_.at("(")) tokens_.expected("a variable, since a scenario has no function but main");
    if (names_type) {
      type_names_[lower_case(name->text)] = type;
      continue;
    }
    Variable& variable = declare(*name, type);
    if (loops_ != 0) add(Instruction::Kind::forget, {whole(variable, name->at)});
    if (!tokens_.take("=")) continue;
    const std::size_t before = program_.instructions.size();
    c_initialiser(whole(variable, name->at));
    if (type->kind != Type::Kind::integer || program_.instructions.size() == before) continue;
    const Expression& value = program_.instructions.back().operands.back();
    variable.initial = fold(value, loops_ == 0);
    variable.is_constant = is_constant && fold(value);
  } while (tokens_.take(","));
}

void Parser::c_initialiser(const Expression& target) {
  const Nested nested(*this);
  const Type& type = *target.type;
  const bool is_array = type.kind == Type::Kind::array;
  if ((!is_array && type.fields.empty()) || !tokens_.take("{")) return assign(target, expression());
  const auto part = [&](std::size_t index) {
    Expression each = target;
    if (is_array) {
      select(each, {.kind = Selector::Kind::index,
                    .bounds = {constant(static_cast<std::int64_t>(index), target.at)}});
    } else {
      select_member(each, type.fields[index]);
    }
    return each;
  };
  for (std::size_t i = 0; i < type.fields.size(); ++i) {
    if (type.fields[i].type->has_value()) assign(part(i), constant(0, target.at));
  }
  std::size_t index = 0;
  do {
    tokens_.skip_stops();
    if (tokens_.at("}")) break;
    if (!is_array && tokens_.take(".")) {
      index = static_cast<std::size_t>(&field_of(type) - type.fields.data());
      tokens_.expect("=");
    }
    if (index >= (is_array ? type.extent : type.fields.size())) tokens_.expected("'}'");
    c_initialiser(part(index++));
    tokens_.skip_stops();
  } while (tokens_.take(","));
  tokens_.expect("}");
}

}  // namespace tofrom::scenario
