// How C declares macros, types and variables. Sizes are those of 64-bit Linux.
#include <array>

#include "traces/scenario/parser.h"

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

void Parser::definition() {
  if (!tokens_.peek().is("define")) tokens_.expected("no preprocessing but #define and #include");
  tokens_.next();
  const Token& name = tokens_.word("a name");
  const bool has_parameters =
      tokens_.at("(") && tokens_.peek().at.column == name.at.column + name.text.size();
  std::set<std::string> words;
  std::size_t ahead = 0;
  while (has_parameters && !tokens_.peek(ahead).is_stop() && !tokens_.at(")", ahead)) ++ahead;
  for (std::size_t i = ahead; !tokens_.peek(i).is_stop(); ++i) {
    const Token& word = tokens_.peek(i);
    if (!word.is_word() || (i != 0 && tokens_.peek(i - 1).is_one_of(". ->"))) continue;
    words.insert(word.text);
    if (const auto inner = macro_words_.find(word.text); inner != macro_words_.end())
      words.insert(inner->second.begin(), inner->second.end());
    if (words.size() > nesting_limit)
      fail(word.at, "a macro, with those in it, can have at most 100 names");
  }
  while (ahead != 0) words.erase(tokens_.peek(--ahead).text);
  macro_words_[name.text] = std::move(words);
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
  if (tokens_.at("std : :", ahead)) return basic_type_of(tokens_.peek(ahead + 3)) != nullptr;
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
    if (basic == nullptr && named == nullptr) tokens_.take("std : :");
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

void Parser::deduced_declaration() {
  tokens_.take("*");
  const Token& name = tokens_.word("a name");
  tokens_.expect("=");
  Expression value = expression();
  const Type* type =
      value.type->kind == Type::Kind::array ? pointer_to(value.type->element) : value.type;
  if (type == integer_) type = scalar(Type::Kind::integer, 4);
  Variable& variable = declare(name, type);
  const std::optional<std::int64_t> initial = fold(value, loops_ == 0);
  assign(whole(variable, name.at), std::move(value));
  variable.initial = initial;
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
