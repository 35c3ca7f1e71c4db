#include <algorithm>
#include <array>

#include "traces/scenario/parser.h"
#include "traces/scenario/routines.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

struct Infix {
  std::string_view symbol;
  Operator operation;
  int precedence;
};

constexpr int choice_precedence = 1;
constexpr int power_precedence = 11;
constexpr auto infixes = std::to_array<Infix>({
    {"||", Operator::either, 2},      {"&&", Operator::both, 3},
    {"|", Operator::bit_or, 4},       {"&", Operator::bit_and, 5},
    {"==", Operator::equal, 6},       {"!=", Operator::unequal, 6},
    {"/=", Operator::unequal, 6},     {"<", Operator::less, 7},
    {"<=", Operator::at_most, 7},     {">", Operator::greater, 7},
    {">=", Operator::at_least, 7},    {"<<", Operator::shift_left, 8},
    {">>", Operator::shift_right, 8}, {"+", Operator::add, 9},
    {"-", Operator::subtract, 9},     {"* *", Operator::power, power_precedence},
    {"*", Operator::multiply, 10},    {"/", Operator::divide, 10},
    {"%", Operator::remainder, 10},
});

constexpr auto named_operators = std::to_array<Infix>({{"min", Operator::minimum, 0},
                                                       {"max", Operator::maximum, 0},
                                                       {"mod", Operator::remainder, 0}});

const Infix* infix_at(const Tokens& tokens, std::size_t ahead) {
  const bool is_doubled = tokens.peek(ahead + 1).at.column == tokens.peek(ahead).at.column + 1;
  const auto* infix = std::find_if(infixes.begin(), infixes.end(), [&](const Infix& each) {
    return tokens.at(each.symbol, ahead) && (each.operation != Operator::power || is_doubled);
  });
  return infix != infixes.end() ? infix : nullptr;
}

void add_operand(Expression& parent, Expression child) {
  parent.height = std::max(parent.height, child.height + 1);
  if (parent.height > nesting_limit) fail(child.at, "an expression can nest at most 100 deep");
  parent.operands.push_back(std::move(child));
}

bool points(const Expression& value) {
  return value.type->kind == Type::Kind::pointer ||
         (value.type->kind == Type::Kind::array && !value.variable->is_fortran);
}

}  // namespace

Expression Parser::constant(std::int64_t value, Position at) {
  return {.kind = Expression::Kind::constant, .at = at, .type = integer_, .value = value};
}

Expression Parser::binary(Operator operation, Expression left, Expression right) {
  Expression result{Expression::Kind::binary, left.at, integer_, 0, operation};
  if (operation == Operator::add && points(right)) std::swap(left, right);
  const bool moves =
      (operation == Operator::add || operation == Operator::subtract) && points(left);
  if (moves) {
    Expression bytes = constant(static_cast<std::int64_t>(left.type->element->bytes), left.at);
    if (points(right)) {
      left.type = right.type = integer_;
      return binary(Operator::divide, binary(operation, left, right), std::move(bytes));
    }
    result.type = pointer_to(left.type->element);
    right = binary(Operator::multiply, std::move(right), std::move(bytes));
  }
  add_operand(result, std::move(left));
  add_operand(result, std::move(right));
  return result;
}

Expression Parser::macro_body(const Token& name) {
  OpenMacro macro{.precedence = power_precedence};
  int depth = 0;
  for (std::size_t i = 0; !tokens_.peek(i).is_stop(); ++i) {
    const Token& token = tokens_.peek(i);
    depth += token.is("(") ? 1 : token.is(")") ? -1 : 0;
    if (depth != 0) continue;
    OpenMacro part{token.is("?") ? choice_precedence : power_precedence, token.is_one_of("/ %")};
    if (const auto inner = open_macros_.find(token.text); inner != open_macros_.end())
      part = inner->second;
    if (const Infix* infix = i != 0 ? infix_at(tokens_, i) : nullptr)
      part.precedence = infix->precedence;
    macro = {std::min(macro.precedence, part.precedence), macro.divides || part.divides};
  }
  Expression body = expression();
  if (macro.precedence != power_precedence) open_macros_[name.text] = macro;
  return body;
}

// A macro is taken for its value, which is not what C does if an operator beside it reaches in.
void Parser::check_macro(int precedence) {
  const auto found = open_macros_.find(tokens_.peek().text);
  if (found == open_macros_.end()) return;
  const OpenMacro& macro = found->second;
  const Token& before = tokens_.previous();
  const bool regroups_safely = before.is("+") || (before.is("*") && !macro.divides);
  const Infix* after = infix_at(tokens_, 1);
  if (precedence > macro.precedence || (precedence == macro.precedence && !regroups_safely) ||
      (after != nullptr && after->precedence > macro.precedence)) {
    tokens_.expected("a macro with parentheses around its definition, beside this operator");
  }
}

Expression Parser::expression(int precedence) {
  const Nested nested(*this);
  check_macro(precedence);
  Expression left = operand();
  while (true) {
    const Infix* infix = infix_at(tokens_, 0);
    if (infix == nullptr || infix->precedence <= precedence) break;
    tokens_.take(infix->symbol);
    const int inner = infix->precedence - (infix->operation == Operator::power ? 1 : 0);
    left = binary(infix->operation, std::move(left), expression(inner));
  }
  if (precedence >= choice_precedence || !tokens_.take("?")) return left;
  Expression choice{Expression::Kind::choice, left.at};
  add_operand(choice, std::move(left));
  add_operand(choice, expression());
  tokens_.expect(":");
  add_operand(choice, expression());
  const Expression& first = choice.operands[1];
  choice.type = points(first) ? pointer_to(first.type->element) : integer_;
  return choice;
}

Expression Parser::in_parentheses() {
  tokens_.expect("(");
  Expression inner = expression();
  tokens_.expect(")");
  return inner;
}

Expression Parser::operand() {
  const Token& first = tokens_.peek();
  const auto inner = [&] { return expression(power_precedence - 1); };
  if (first.kind == Token::Kind::number) return number();
  if (tokens_.take("+")) return inner();
  if (tokens_.take("-")) return binary(Operator::subtract, constant(0, first.at), inner());
  if (tokens_.take("!")) return binary(Operator::equal, constant(0, first.at), inner());
  if (tokens_.take("&")) {
    Expression address = designator();
    address.kind = Expression::Kind::address;
    address.type = pointer_to(address.type);
    return address;
  }
  const bool is_named_cast = tokens_.take("static_cast <") || tokens_.take("reinterpret_cast <");
  if (is_named_cast || (at_c_type(1) && tokens_.take("("))) {
    const Token* no_name = nullptr;
    const Type* type = c_declarator(c_type(), no_name);
    tokens_.expect(is_named_cast ? ">" : ")");
    Expression cast = is_named_cast ? in_parentheses() : inner();
    if (type->has_value()) cast.type = type;
    if (type->kind == Type::Kind::opaque && type->bytes > 1) {
      cast =
          binary(Operator::multiply, std::move(cast), {Expression::Kind::unknown, first.at, real_});
    }
    return cast;
  }
  if (tokens_.at("[") || tokens_.at("( /")) {
    tokens_.skip_brackets();
    return {Expression::Kind::unknown, first.at, real_};
  }
  if (tokens_.at("( *") && tokens_.peek(3).is(")")) return designator();
  if (tokens_.at("(")) return in_parentheses();
  if (tokens_.at("*") || find_variable(first) != nullptr) return designator();
  if (tokens_.take("sizeof") || tokens_.take("c_sizeof")) return size_of();
  if (tokens_.at("new")) return new_object();
  if (first.kind == Token::Kind::string)
    return {Expression::Kind::unknown, tokens_.next().at, real_};
  if (!first.is_word()) tokens_.expected("an expression");
  return call();
}

Expression Parser::number() {
  const Token& token = tokens_.next();
  std::string_view digits = token.text;
  digits = digits.substr(0, digits.find_first_of("_uUlL"));
  if (const auto value = to_number<std::int64_t>(digits)) {
    if (*value >= 8 && digits[0] == '0' && digits.find_first_of("xX") == std::string_view::npos) {
      fail(token.at, "expected a number with no leading 0, which is octal in C but not in Fortran");
    }
    return constant(*value, token.at);
  }
  if (digits.find_first_of(".eEdD") == std::string_view::npos) {
    tokens_.seek(tokens_.mark() - 1);
    tokens_.expected("a number of at most 63 bits");
  }
  return {Expression::Kind::unknown, token.at, real_};
}

Expression Parser::size_of() {
  const Position at = tokens_.previous().at;
  const bool is_enclosed = tokens_.take("(");
  const Token* no_name = nullptr;
  const Type* type =
      is_enclosed && at_c_type() ? c_declarator(c_type(), no_name) : designator().type;
  if (is_enclosed) tokens_.expect(")");
  if (type->bytes == 0 || type->kind == Type::Kind::descriptor) {
    fail(at, "expected something whose declaration gives its size");
  }
  return constant(static_cast<std::int64_t>(type->bytes), at);
}

Expression Parser::new_object() {
  Expression made{.kind = Expression::Kind::call, .at = tokens_.next().at};
  made.routine = find_routine("malloc");
  const Type* element = c_type();
  while (tokens_.take("*")) element = pointer_to(element);
  made.type = pointer_to(element);
  Expression bytes = constant(static_cast<std::int64_t>(element->bytes), made.at);
  if (tokens_.take("[")) {
    bytes = binary(Operator::multiply, expression(), std::move(bytes));
    tokens_.expect("]");
  }
  if (tokens_.at("(")) tokens_.skip_brackets();
  add_operand(made, std::move(bytes));
  return made;
}

Expression Parser::call() {
  tokens_.take("std : :");
  const Token& function = tokens_.peek();
  if (!tokens_.at("(", 1)) tokens_.expected("a variable that has been declared");
  if (tokens_.take("kind (")) {
    const bool is_double = tokens_.next().text.find_first_of("dD") != std::string::npos;
    tokens_.expect(")");
    return constant(is_double ? 8 : 4, function.at);
  }
  if (tokens_.take("selected_real_kind (")) {
    constexpr std::int64_t single_digits = 6;
    tokens_.take("p =");
    const bool is_double = constant_expression() > single_digits;
    while (!tokens_.peek().is_stop() && !tokens_.take(")")) tokens_.next();
    return constant(is_double ? 8 : 4, function.at);
  }
  const auto* infix = std::find_if(named_operators.begin(), named_operators.end(),
                                   [&](const Infix& each) { return function.is(each.symbol); });
  Expression result{Expression::Kind::call, function.at, integer_};
  result.routine = find_routine(function.text);
  if (result.routine == nullptr && infix == named_operators.end()) {
    tokens_.expected("a declared array, or a routine of OpenMP, OpenACC or the language");
  }
  tokens_.next();
  tokens_.next();
  while (!tokens_.take(")")) {
    if (!result.operands.empty() && !tokens_.take(",")) tokens_.expected("',' or ')'");
    add_operand(result, expression());
    if (result.operands.back().variable != nullptr) name(result.operands.back());
  }
  const std::size_t count = result.operands.size();
  const auto [least, most] = result.routine != nullptr ? result.routine->arguments : Arity{2, 2};
  if (count < least || count > most) {
    fail(function.at, fmt::format("expected {} arguments to {}; found {}",
                                  count < least ? least : most, function.text, count));
  }
  if (result.routine == nullptr) {
    return binary(infix->operation, std::move(result.operands[0]), std::move(result.operands[1]));
  }
  if (result.routine->gives_address) result.type = any_pointer_;
  result.text = lower_case(function.text);
  result.site = site_at(function.at);
  program_.uses_openacc |= result.text.starts_with("acc_");
  program_.uses_openmp |= result.text.starts_with("omp_");
  return result;
}

}  // namespace tofrom::scenario
