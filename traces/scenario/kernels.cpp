// A kernel's body is never run. It is searched for the variables that it uses, which get their
// implicit data attributes, and for OpenACC's loops, which say how private storage is replicated.
#include <algorithm>
#include <climits>

#include "traces/error.h"
#include "traces/scenario/parser.h"

namespace tofrom::scenario {
namespace {

bool is_private_storage(const ListItem& item) {
  return item.role == ListItem::Role::private_ || item.role == ListItem::Role::reduction;
}

}  // namespace

/// With no `name` there is no body.
void Parser::kernel(Kernel& parsed, std::string_view name) {
  Directive& directive = parsed.directive;
  if (tokens_.at(";")) name = {};
  if (!name.empty()) tokens_.skip_line_breaks();
  std::size_t length = 0;
  const bool ends_in_words = !name.empty() && has_end_ahead(name, directive.at);
  const bool has_body =
      !name.empty() && !at_closing() && (model_here(length) == Model::none || at_inner_directive());
  if (parsed.is_loop && directive.is_openacc()) {
    scan_loop(parsed, parsed.loop, 0, {}, has_body);
  } else if (has_body) {
    // The counter of the construct's own loop is private, though Flang passes it.
    if (parsed.is_loop && tokens_.at("for (") && tokens_.at("=", 3))
      parsed.locals.push_back(tokens_.peek(2).text);
    scan_statement(parsed, {});
  }
  if (ends_in_words) {
    scan_until_end(parsed, {});
    if (!take_end_directive(name)) tokens_.expected("the end of the kernel");
  }
  // A kernel with no body stands for one that uses what its clauses name.
  for (const ListItem& item : directive.items) {
    if (!has_body || item.role == ListItem::Role::firstprivate ||
        item.role == ListItem::Role::reduction) {
      add_once(directive.captured, item.object.variable);
    }
  }
  for (Variable* variable : directive.captured) {
    directive.is_openacc() ? add_openacc_defaults(parsed, *variable)
                           : add_openmp_defaults(parsed, *variable);
  }
  run(directive);
  for (const Instruction& write : parsed.written) {
    Variable& variable = *write.operands[0].variable;
    if (write.kind == Instruction::Kind::forget && (!variable.is_mapped || variable.is_fixed))
      continue;
    variable.initial.reset();
    add(write.kind, write.operands);
  }
}

bool Parser::at_inner_directive() {
  std::size_t length = 0;
  const Model model = model_here(length);
  const Token& name = tokens_.peek(length + (tokens_.at("end", length) ? 1 : 0));
  if (model == Model::openmp)
    return !name.is_one_of("target taskwait declare requires") && !name.text.starts_with("target_");
  return (model != Model::openacc || length != 0) && find_variable(name) == nullptr &&
         name.is_one_of("loop atomic cache");
}

// A plain `end` that is indented less than the kernel belongs to a region around it.
bool Parser::has_end_ahead(std::string_view name, Position start) {
  const std::size_t here = tokens_.mark();
  bool found = false;
  for (int open = 0; open >= 0 && !tokens_.at_end() && !tokens_.at("}"); tokens_.skip_stops()) {
    std::size_t length = 0;
    const bool is_outer = model_here(length) != Model::none && !at_inner_directive();
    const bool may_be_its_end = open == 0 && (!tokens_.peek(length + 1).is_stop() ||
                                              tokens_.peek().at.column >= start.column);
    found = may_be_its_end && take_end_directive(name);
    if (found || is_outer) break;
    if (tokens_.at("do")) ++open;
    if (at_end_word() && !tokens_.peek().is_one_of("else elseif") && !at_inner_directive()) --open;
    const bool is_if = tokens_.at("if");
    tokens_.skip_to_stop();
    if (is_if && tokens_.previous().is("then")) ++open;
  }
  tokens_.seek(here);
  return found;
}

void Parser::scan_until_end(Kernel& parsed, AccFlag levels) {
  for (tokens_.skip_stops();
       !at_closing() || tokens_.peek().is_one_of("else elseif") || at_inner_directive();
       tokens_.skip_stops()) {
    scan_statement(parsed, levels);
  }
}

void Parser::scan_statement(Kernel& parsed, AccFlag levels) {
  const Nested nested(*this);
  tokens_.skip_line_breaks();
  const Token& first = tokens_.peek();
  const std::size_t start = tokens_.mark();
  if (first.starts_directive() || first.is_one_of("omp acc") || at_inner_directive())
    return scan_directive(parsed, levels);
  if (tokens_.take("{")) {
    const std::size_t outer_locals = parsed.locals.size();
    for (tokens_.skip_stops(); !tokens_.take("}"); tokens_.skip_stops()) {
      if (tokens_.at_end()) fail(first.at, "expected this '{' to be closed");
      scan_statement(parsed, levels);
    }
    parsed.locals.resize(outer_locals);
    return;
  }
  if (first.is_one_of("for while if switch") && tokens_.at("(", 1)) {
    tokens_.next();
    tokens_.skip_brackets();
    note_uses(parsed, start);
    if (!tokens_.take("then")) {
      scan_statement(parsed, levels);
      const std::size_t after = tokens_.mark();
      tokens_.skip_stops();
      const bool has_else = first.is("if") && open_blocks_ == 0 && tokens_.take("else");
      return has_else ? scan_statement(parsed, levels) : tokens_.seek(after);
    }
  } else {
    const bool opens_loop = first.is("do") && !tokens_.at("{", 1);
    if (opens_loop) parsed.counters.push_back(find_variable(tokens_.peek(1)));
    if (opens_loop && parsed.directive.is_openacc()) parsed.locals.push_back(tokens_.peek(1).text);
    tokens_.skip_to_stop();
    note_uses(parsed, start);
    if (!opens_loop) return;
  }
  ++open_blocks_;
  scan_until_end(parsed, levels);
  --open_blocks_;
  expect_end(first.is("do") ? "do" : "if", first.at);
}

void Parser::scan_directive(Kernel& parsed, AccFlag levels) {
  std::size_t length = 0;
  const Model model = model_here(length);
  if (model != Model::none && !at_inner_directive()) {
    tokens_.seek(tokens_.mark() + length);
    tokens_.expected("the kernel to end before this directive");
  }
  const bool is_pragma = tokens_.peek().kind == Token::Kind::pragma;
  if (model == Model::openmp || !tokens_.at("loop", length)) {
    tokens_.skip_to_stop();
    if (is_pragma && !tokens_.at("}", 1)) scan_statement(parsed, levels);
    return;
  }
  tokens_.seek(tokens_.mark() + length + 1);

  const std::size_t first_item = parsed.directive.items.size();
  Loop loop;
  openacc_clauses(parsed, "loop", loop);
  tokens_.skip_stops();
  scan_loop(parsed, loop, first_item, levels, !at_closing());
}

// A loop with no level takes the gangs, and the lanes unless a loop inside does; within a parallel
// loop it is sequential.
void Parser::scan_loop(Kernel& parsed, Loop loop, std::size_t first_item, AccFlag levels,
                       bool has_body) {
  const bool is_automatic =
      loop.levels == AccFlag::none && !loop.is_sequential && levels == AccFlag::none;
  levels |= is_automatic ? AccFlag::gang_private : loop.levels;
  const std::size_t end_item = parsed.directive.items.size();
  const AccFlag earlier = std::exchange(parsed.inner_levels, {});
  if (tokens_.at("for (") && tokens_.at("=", 3)) parsed.locals.push_back(tokens_.peek(2).text);
  if (has_body) scan_statement(parsed, levels);
  levels |= flag_if(is_automatic && parsed.inner_levels == AccFlag::none, AccFlag::vector_private);
  parsed.inner_levels |= earlier | loop.levels;
  for (std::size_t i = first_item; i < end_item; ++i) {
    ListItem& item = parsed.directive.items[i];
    if (is_private_storage(item)) item.flags |= levels;
  }
}

void Parser::note_uses(Kernel& parsed, std::size_t mark) {
  const std::size_t end = tokens_.mark();
  // How deep in brackets the declaration is, while one is being read.
  constexpr int no_declaration = INT_MIN;
  int declaring = no_declaration;
  int depth = 0;
  for (tokens_.seek(mark); tokens_.mark() != end; tokens_.next()) {
    const Token& token = tokens_.peek();
    const Token& before = tokens_.previous();
    depth += (token.is_one_of("( [ {") ? 1 : 0) - (token.is_one_of(") ] }") ? 1 : 0);
    if (token.is_stop() || declaring > depth) declaring = no_declaration;
    if (!token.is_word() || before.is_one_of(". ->")) continue;
    if (at_c_type()) {
      declaring = depth;
      continue;
    }
    const bool is_operand = before.is("*") && tokens_.since(mark).size() >= 2 &&
                            find_variable(tokens_.since(mark).last(2)[0]) != nullptr;
    if (declaring == depth &&
        (before.is_word() || before.is(",") ||
         (before.is("*") && !is_operand && tokens_.peek(1).is_one_of("= [")))) {
      parsed.locals.push_back(token.text);
    }
    if (const auto macro = macro_words_.find(token.text); macro != macro_words_.end()) {
      for (const std::string& word : macro->second) {
        Variable* hidden = find_variable({Token::Kind::word, word, token.at});
        if (hidden != nullptr && !hidden->is_constant &&
            std::ranges::count(parsed.locals, word) == 0)
          add_once(parsed.directive.captured, hidden);
      }
    }
    Variable* variable = find_variable(token);
    if (variable == nullptr || variable->is_constant || (variable->is_fortran && before.is("%")) ||
        std::find(parsed.locals.begin(), parsed.locals.end(), token.text) != parsed.locals.end()) {
      continue;
    }
    add_once(parsed.directive.captured, variable);
    if (parsed.directive.captured.size() > member_limit)
      fail(token.at, "a kernel can use at most 4,096 variables");
    note_write(parsed, *variable);
  }
}

// The target is the member or whole array that is written; or all that a pointer may reach.
void Parser::note_write(Kernel& parsed, Variable& variable) {
  const std::size_t start = tokens_.mark();
  bool is_written = tokens_.previous().is_one_of("++ --");
  const bool is_starred = tokens_.previous().is("*") && variable.type->kind == Type::Kind::pointer;
  Expression target = whole(variable, tokens_.next().at);
  const Type* type = is_starred ? variable.type->element : variable.type;
  bool is_followed = is_starred;
  bool is_exact = !is_starred;
  while (true) {
    const bool is_indirect =
        type->kind == Type::Kind::pointer || type->kind == Type::Kind::descriptor;
    if (is_indirect && (type->kind == Type::Kind::descriptor || tokens_.peek().is_one_of("[ ->"))) {
      is_followed |= std::exchange(is_exact, false);
      if (type->kind == Type::Kind::pointer && tokens_.at("[")) tokens_.skip_brackets();
      type = type->element;
    }
    for (; tokens_.peek().is_one_of("( ["); is_exact = false) {
      tokens_.skip_brackets();
      type = variable.is_fortran || type->kind != Type::Kind::array ? &type->innermost()
                                                                    : type->element;
    }
    const auto field = std::ranges::find_if(type->fields, [&](const Field& each) {
      return tokens_.peek().is_one_of(". % ->") && tokens_.at(each.name, 1);
    });
    if (field == type->fields.end()) break;
    if (is_exact) select_member(target, *field);
    type = field->type;
    tokens_.seek(tokens_.mark() + 2);
  }
  is_written |= tokens_.peek().is_one_of("= += -= *= ++ --") ||
                (!variable.is_fortran && tokens_.at("/=")) ||
                (tokens_.peek().is_one_of("% & | ^ << >>") && tokens_.at("=", 1));
  tokens_.seek(start);
  if (!is_written ||
      (type->innermost().kind != Type::Kind::integer && type->innermost().fields.empty()))
    return;
  parsed.written.push_back(
      {is_followed ? Instruction::Kind::forget_target : Instruction::Kind::forget,
       {std::move(target)}});
}

}  // namespace tofrom::scenario
