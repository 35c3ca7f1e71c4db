// The types and variables that either language declares.
#include <absl/strings/ascii.h>

#include "traces/scenario/parser.h"
#include "traces/words.h"

namespace tofrom::scenario {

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

}  // namespace tofrom::scenario
