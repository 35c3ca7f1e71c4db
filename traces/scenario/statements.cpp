#include <array>

#include "traces/scenario/parser.h"
#include "traces/scenario/routines.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

using NamedValue = std::pair<const char*, std::int64_t>;

constexpr auto predefined = std::to_array<NamedValue>({
    {"NULL", 0},
    {"nullptr", 0},
    {"c_null_ptr", 0},
    {"false", 0},
    {"true", 1},
    {"real32", 4},
    {"real64", 8},
    {"int32", 4},
    {"int64", 8},
    {"c_int", 4},
    {"c_float", 4},
    {"c_double", 8},
    {"c_size_t", 8},
    {"omp_initial_device", -1},
    {"acc_async_noval", -1},
    {"acc_async_sync", -2},
    {"acc_device_default", 1},
    {"acc_device_not_host", 4},
    {"acc_device_nvidia", 5},
    {"acc_device_radeon", 8},
});

bool calls_routine(const Expression& expression) {
  return expression.kind == Expression::Kind::call ||
         std::any_of(expression.operands.begin(), expression.operands.end(), calls_routine);
}

}  // namespace

Parser::Nested::Nested(Parser& parser) : parser_(parser) {
  if (parser.depth_ == nesting_limit)
    fail(parser.tokens_.peek().at, "a scenario can nest at most 100 deep");
  ++parser.depth_;
}

Parser::Parser(Tokens& tokens, std::string file, Symbols& symbols, Program& program)
    : tokens_(tokens),
      file_(std::move(file)),
      symbols_(symbols),
      program_(program),
      scopes_(1),
      integer_(scalar(Type::Kind::integer, 8)),
      real_(scalar(Type::Kind::opaque, 8)),
      any_pointer_(pointer_to(scalar(Type::Kind::opaque, 1))) {
  for (const auto& [name, value] : predefined) named_constant({Token::Kind::word, name, {}}, value);
  scopes_.emplace_back();
}

bool Parser::at_runtime_call() const {
  const std::string word = lower_case(tokens_.peek().text);
  return (word.starts_with("omp_") || word.starts_with("acc_")) && tokens_.at("(", 1);
}

bool Parser::has_calls() {
  bool found = false;
  for (; !found && !tokens_.at_end(); tokens_.next()) {
    std::size_t length = 0;
    const bool is_first =
        tokens_.mark() == 0 || tokens_.previous().is_stop() || tokens_.previous().is("{");
    found = (is_first && model_here(length) != Model::none) || at_runtime_call();
  }
  tokens_.seek(0);
  return found;
}

void Parser::parse() {
  for (tokens_.skip_stops(); !tokens_.at_end(); tokens_.skip_stops()) {
    // Fortran needs no `program` before its last `end`.
    if (tokens_.at("end") && tokens_.peek(1).is_stop() && tokens_.peek(2).is_stop()) break;
    statement();
  }
  close_scope();
}

std::size_t Parser::add(Instruction::Kind kind, std::vector<Expression> operands) {
  if (program_.instructions.size() == item_limit)
    fail(tokens_.peek().at, "a scenario can have at most 262,144 statements");
  program_.instructions.push_back({kind, std::move(operands)});
  return program_.instructions.size() - 1;
}

void Parser::end_statement() {
  if (!tokens_.peek().is_stop() && !tokens_.at("}")) tokens_.expected("the statement to end");
}

void Parser::close_scope() {
  for (std::size_t i = 0; i < scopes_.back().regions; ++i) {
    add(Instruction::Kind::end_region);
    regions_.pop_back();
  }
  scopes_.pop_back();
}

void Parser::statement() {
  const Nested nested(*this);
  tokens_.skip_line_breaks();
  std::size_t length = 0;
  if (tokens_.take(";")) return;
  if (tokens_.at("{")) return block();
  if (model_here(length) != Model::none) return directive();
  if (tokens_.take("for (")) return c_loop();
  if (tokens_.peek().is("if") && tokens_.at("(", 1)) return conditional();
  const bool is_keyword = find_variable(tokens_.peek()) == nullptr;
  if (is_keyword && tokens_.take("do")) return fortran_loop();
  if ((is_keyword && tokens_.peek().is_one_of("program module")) || tokens_.at("main (", 1))
    return program_unit();
  if (!is_keyword || !passive_statement()) simple_statement();
  end_statement();
}

/// Those that change nothing that a mapping depends on, or only declare.
bool Parser::passive_statement() {
  const Token& first = tokens_.peek();
  if (first.kind == Token::Kind::preprocessor) {
    definition();
  } else if (first.kind == Token::Kind::pragma || first.is_one_of("use using implicit")) {
    tokens_.skip_to_stop();
  } else if (first.is_one_of("print write printf fprintf puts")) {
    while (!tokens_.peek().is_stop() && !tokens_.at("}")) {
      at_runtime_call() ? void(add(Instruction::Kind::evaluate, {call()})) : void(tokens_.next());
    }
  } else if (first.is_one_of("return stop abort") || tokens_.at("error stop") ||
             tokens_.at("exit (")) {
    add(Instruction::Kind::halt);
    tokens_.skip_to_stop();
  } else if (at_fortran_type()) {
    fortran_declaration(nullptr);
  } else if (tokens_.take("type")) {
    derived_type();
  } else if (tokens_.take("enum")) {
    enumeration();
  } else {
    return false;
  }
  return true;
}

void Parser::simple_statement() {
  if (tokens_.take("auto")) return deduced_declaration();
  if (at_c_type()) return c_declaration();
  const Token& first = tokens_.peek();
  if (find_variable(first) != nullptr || first.is_one_of("* ++ --") || tokens_.at("( *")) {
    do {
      assignment();
    } while (tokens_.take(","));
    return;
  }
  if (tokens_.take("allocate (")) return allocation(true);
  if (tokens_.take("deallocate (")) return allocation(false);
  if (tokens_.take("nullify (")) {
    do {
      add(Instruction::Kind::point, {descriptor()});
    } while (tokens_.take(","));
    return tokens_.expect(")");
  }
  if (tokens_.take("delete")) {
    tokens_.take("[ ]");
    add(Instruction::Kind::evaluate, {{.kind = Expression::Kind::call,
                                       .at = first.at,
                                       .type = integer_,
                                       .operands = {expression()},
                                       .routine = find_routine("free")}});
    return;
  }
  if (!tokens_.take("call") && !tokens_.at("(") && !tokens_.at("std :") &&
      (!tokens_.at("(", 1) || first.is_one_of("while switch"))) {
    tokens_.expected(
        "a declaration, a directive, a counted loop, or an assignment to a declared variable");
  }
  add(Instruction::Kind::evaluate, {expression()});
}

Expression Parser::descriptor() {
  Expression object = designator();
  if (object.type->kind != Type::Kind::descriptor)
    fail(object.at, "expected a Fortran allocatable or pointer");
  return object;
}

void Parser::assignment() {
  const Token* operation = tokens_.peek().is_one_of("++ --") ? &tokens_.next() : nullptr;
  const std::size_t start = tokens_.mark();
  Expression target = designator();
  if (operation == nullptr && tokens_.at("=>")) {
    tokens_.seek(start);
    std::vector<Expression> operands{descriptor()};
    tokens_.next();
    if (!tokens_.take("null ( )")) operands.push_back(designator());
    add(Instruction::Kind::point, std::move(operands));
    return;
  }
  if (operation == nullptr) {
    if (!tokens_.peek().is_one_of("= += -= *= /= ++ --")) tokens_.expected("'='");
    operation = &tokens_.next();
  }
  const std::size_t second = tokens_.mark();
  Expression value = operation->is_one_of("++ --") ? constant(1, target.at) : expression();
  if (tokens_.at("=")) {
    const Nested nested(*this);
    tokens_.seek(second);
    assignment();
  }
  if (!operation->is("=")) {
    const auto order = std::string_view("+-*/").find(operation->text[0]);
    value = binary(static_cast<Operator>(order), target, std::move(value));
  }
  assign(std::move(target), std::move(value));
}

void Parser::assign(Expression target, Expression value) {
  Variable& variable = *target.variable;
  if (variable.is_constant || variable.is_fixed) {
    fail(target.at, fmt::format("expected a variable that may change; '{}' is a constant, counts a "
                                "loop, or sizes an array in one",
                                variable.name));
  }
  const Type& type =
      target.type->kind == Type::Kind::descriptor ? *target.type->element : *target.type;
  if (type.innermost().holds_allocatable) {
    fail(target.at, "expected the components of this type to be assigned one by one");
  }
  variable.initial.reset();
  variable.is_ahead_of_device = variable.is_mapped;
  if (type.innermost().kind != Type::Kind::opaque || target.type->kind == Type::Kind::descriptor) {
    add(Instruction::Kind::assign, {std::move(target), std::move(value)});
  } else if (calls_routine(value)) {
    add(Instruction::Kind::evaluate, {std::move(value)});
  }
}

void Parser::allocation(bool allocates) {
  do {
    if (tokens_.peek().is_word() && tokens_.at("=", 1)) {
      if (!tokens_.take("stat =") && !tokens_.take("source ="))
        tokens_.expected("an array with its bounds");
      expression();
      continue;
    }
    std::vector<Expression> operands{allocates ? designator() : descriptor()};
    // The bounds have been read as the subscripts of the descriptor's array.
    std::vector<Selector>& selectors = operands[0].selectors;
    std::vector<Expression> bounds;
    while (operands[0].type->kind != Type::Kind::descriptor) {
      if (selectors.empty() || selectors.back().kind == Selector::Kind::member) {
        fail(operands[0].at, "expected a Fortran allocatable or pointer, with its bounds");
      }
      const Selector last = std::move(selectors.back());
      selectors.pop_back();
      if (last.kind == Selector::Kind::follow) break;
      bounds.push_back(last.is_section() ? last.bounds[0] : constant(1, operands[0].at));
      bounds.push_back(last.bounds[last.is_section() ? 1 : 0]);
    }
    if (!bounds.empty())
      operands[0].text.erase(std::min(operands[0].text.size(), operands[0].text.rfind('(')));
    name(operands[0]);
    operands[0].site = site_at(operands[0].at);
    operands.insert(operands.end(), bounds.begin(), bounds.end());
    add(allocates ? Instruction::Kind::allocate : Instruction::Kind::deallocate,
        std::move(operands));
  } while (tokens_.take(","));
  tokens_.expect(")");
}

void Parser::block() {
  const Position opening = tokens_.next().at;
  scopes_.emplace_back();
  for (tokens_.skip_stops(); !tokens_.take("}"); tokens_.skip_stops()) {
    if (tokens_.at_end()) fail(opening, "expected this '{' to be closed");
    statement();
  }
  close_scope();
}

bool Parser::at_end_word() {
  return tokens_.peek().is_one_of("end enddo endif else elseif") &&
         find_variable(tokens_.peek()) == nullptr;
}

/// Stops before whatever ends it: a statement or a directive that starts with `end`, or `else`.
void Parser::body() {
  scopes_.emplace_back();
  for (tokens_.skip_stops(); !at_closing(); tokens_.skip_stops()) statement();
  close_scope();
}

void Parser::expect_end(std::string_view what, Position start) {
  if (tokens_.at("end") && tokens_.peek(1).is_stop()) {
    tokens_.next();
  } else if (tokens_.take(fmt::format("end {}", what)) ||
             tokens_.take(fmt::format("end{}", what))) {
    tokens_.skip_to_stop();
  } else {
    tokens_.expected(fmt::format("'end {}' for line {}", what, start.line));
  }
}

void Parser::program_unit() {
  const Token& first = tokens_.next();
  if (tokens_.take("main")) {
    for (Variable& variable : program_.variables) variable.is_global = true;
    tokens_.skip_brackets();
    tokens_.skip_stops();
    if (!tokens_.at("{")) tokens_.expected("'{'");
    return block();
  }
  tokens_.word("a name");
  if (first.is("program")) {
    body();
  } else {
    // What a module declares is the whole file's.
    for (tokens_.skip_stops(); !at_closing(); tokens_.skip_stops()) statement();
  }
  expect_end(lower_case(first.text), first.at);
}

}  // namespace tofrom::scenario
