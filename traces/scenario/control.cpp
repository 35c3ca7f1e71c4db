// Loops and conditions. Only counted loops are taken, so that a scenario is known to end.
#include "traces/error.h"
#include "traces/scenario/parser.h"

namespace tofrom::scenario {

void Parser::c_loop() {
  scopes_.emplace_back();
  if (at_c_type()) {
    const Type* type = c_type();
    if (!tokens_.peek().is_word()) tokens_.expected("the counter's name");
    declare(tokens_.peek(), type);
  }
  const Token& name = tokens_.peek();
  Expression counter = designator();
  tokens_.expect("=");
  Expression first = expression();
  tokens_.expect(";");
  tokens_.expect(name.text);
  if (!tokens_.peek().is_one_of("< <= > >=")) tokens_.expected("'<', '<=', '>' or '>='");
  const Token& test = tokens_.next();
  Expression last = expression();
  if (test.is_one_of("< >")) {
    last = binary(Operator::add, std::move(last), constant(test.is("<") ? -1 : 1, test.at));
  }
  tokens_.expect(";");
  const bool rises = test.is_one_of("< <=");
  const std::string by_one = rises ? "++" : "--";
  const std::string by_more = rises ? "+=" : "-=";
  Expression step = constant(1, name.at);
  if (tokens_.take(name.text + " " + by_more)) {
    step = expression();
  } else if (!tokens_.take(name.text + " " + by_one) && !tokens_.take(by_one + " " + name.text)) {
    tokens_.expected(fmt::format("'{0}{1}' or '{0} {2}'", name.text, by_one, by_more));
  }
  if (!rises) step = binary(Operator::subtract, constant(0, name.at), std::move(step));
  tokens_.expect(")");
  counted_loop({std::move(counter), std::move(first), std::move(last), std::move(step)}, false);
  close_scope();
}

void Parser::fortran_loop() {
  const Position start = tokens_.previous().at;
  if (!tokens_.peek().is_word() || !tokens_.at("=", 1))
    tokens_.expected("a counted loop, such as 'do i = 1, n'");
  if (find_variable(tokens_.peek()) == nullptr)
    declare(tokens_.peek(), scalar(Type::Kind::integer, 4)).is_fortran = true;
  std::vector<Expression> control{designator()};
  tokens_.expect("=");
  control.push_back(expression());
  tokens_.expect(",");
  control.push_back(expression());
  control.push_back(tokens_.take(",") ? expression() : constant(1, start));
  end_statement();
  counted_loop(std::move(control), true);
  expect_end("do", start);
}

void Parser::counted_loop(std::vector<Expression> control, bool is_fortran) {
  Variable& counter = *control[0].variable;
  if (counter.type->kind != Type::Kind::integer || counter.is_constant || counter.is_fixed) {
    fail(control[0].at, "expected an integer variable that no outer loop counts with");
  }
  counter.initial.reset();
  counter.is_fixed = true;
  ++loops_;
  const std::size_t start = add(Instruction::Kind::start_loop, std::move(control));
  is_fortran ? body() : statement();
  const std::size_t end = add(Instruction::Kind::repeat);
  program_.instructions[start].target = end + 1;
  program_.instructions[end].target = start + 1;
  --loops_;
  counter.is_fixed = false;
}

void Parser::conditional() {
  const Nested nested(*this);
  const Position start = tokens_.next().at;
  const std::size_t branch = add(Instruction::Kind::branch, {in_parentheses()});
  const bool is_fortran = tokens_.take("then");
  open_blocks_ += is_fortran ? 1 : 0;
  is_fortran ? body() : statement();
  open_blocks_ -= is_fortran ? 1 : 0;
  const std::size_t after = tokens_.mark();
  tokens_.skip_stops();
  // After Fortran's `if` of one line, an `else` is that of the block around it.
  const bool may_go_on = is_fortran || open_blocks_ == 0;
  if (!may_go_on || !tokens_.peek().is_one_of("else elseif")) {
    program_.instructions[branch].target = program_.instructions.size();
    return is_fortran ? expect_end("if", start) : tokens_.seek(after);
  }
  const std::size_t jump = add(Instruction::Kind::jump);
  program_.instructions[branch].target = jump + 1;
  tokens_.take("else");
  if (!is_fortran) {
    statement();
  } else if (!tokens_.peek().is_stop()) {
    conditional();
  } else {
    body();
    expect_end("if", start);
  }
  program_.instructions[jump].target = program_.instructions.size();
}

}  // namespace tofrom::scenario
