// What the directives of both models share: how they start and end, and their lists.
#include <algorithm>

#include "traces/scenario/parser.h"
#include "traces/text/vocabulary.h"
#include "traces/words.h"

namespace tofrom::scenario {

/// `length` becomes the number of tokens before the directive's name.
Parser::Model Parser::model_here(std::size_t& length) {
  const bool is_marked = tokens_.peek().starts_directive();
  length = is_marked ? 1 : 0;
  const Token& first = tokens_.peek(length);
  const Token& second = tokens_.peek(length + 1);
  if (first.is_one_of("omp acc tofrom") && (is_marked || second.is_word())) {
    ++length;
    if (first.is("tofrom")) return is_marked || tokens_.at("(", 2) ? Model::tofrom : Model::none;
    return first.is("omp") ? Model::openmp : Model::openacc;
  }
  if (is_marked || !first.is_word()) return Model::none;
  length = first.is("call") ? 1 : 0;
  if (tokens_.peek(length).text.starts_with("__tgt") ||
      tokens_.peek(length).text.starts_with("__TGT"))
    return Model::classic_flang;
  length = 0;
  // A variable may well be called `data`, but no word follows it then.
  if (!second.is_word() && find_variable(first) != nullptr) return Model::none;
  if (first.is_one_of("target requires taskwait") || tokens_.at("begin declare") ||
      (first.is("declare") && second.is_one_of("target mapper"))) {
    return Model::openmp;
  }
  if (first.is_one_of("enter exit")) return second.is("data") ? Model::openacc : Model::none;
  if (first.is_one_of("data update declare host_data set")) {
    return second.is_word() && (tokens_.at("(", 2) || second.is_one_of("if_present async"))
               ? Model::openacc
               : Model::none;
  }
  return first.is_one_of("parallel kernels serial wait") ? Model::openacc : Model::none;
}

void Parser::directive() {
  const Token& first = tokens_.peek();
  std::size_t length = 0;
  const Model model = model_here(length);
  tokens_.seek(tokens_.mark() + length);
  const bool is_pragma = first.kind == Token::Kind::pragma;
  program_.uses_openacc |= model == Model::openacc;
  program_.uses_openmp |= model == Model::openmp || model == Model::classic_flang;
  if (model == Model::openmp) return openmp_directive(first.at, is_pragma);
  if (model == Model::openacc) return openacc_directive(first.at, is_pragma);
  model == Model::tofrom ? settings() : classic_flang_call(first.at);
}

Directive& Parser::new_directive(EntryPoint entry, Position at) {
  return program_.directives.emplace_back(Directive{entry, at, site_at(at)});
}

void Parser::run(const Directive& directive) {
  program_.instructions[add(Instruction::Kind::directive)].directive = &directive;
  if (!directive.is_region && directive.kind() != EventKind::kernel) forget_stale_values(directive);
}

// No device's values are kept, so one that comes back is unknown unless the host had it too.
void Parser::forget_stale_values(const Directive& directive) {
  for (const ListItem& item : directive.items) {
    Variable& variable = *item.object.variable;
    const bool is_plain = std::ranges::all_of(item.object.selectors, &Selector::field);
    if (!is_plain || item.role != ListItem::Role::map) continue;
    if (has(item.type, MapType::to) || has(item.flags, AccFlag::to))
      variable.is_ahead_of_device = false;
    if (!variable.is_ahead_of_device ||
        !(has(item.type, MapType::from) || has(item.flags, AccFlag::from)))
      continue;
    if (item.object.type->innermost().kind == Type::Kind::integer)
      add(Instruction::Kind::forget, {item.object});
    for (const Field& field : item.object.type->fields) {
      if (field.type->innermost().kind != Type::Kind::integer) continue;
      Expression member = item.object;
      select_member(member, field);
      add(Instruction::Kind::forget, {std::move(member)});
    }
  }
}

/// Whether a construct that is open ends here.
bool Parser::at_closing() {
  if (tokens_.at_end() || tokens_.at("}")) return true;
  std::size_t length = 0;
  if (model_here(length) == Model::none) return at_end_word() && !tokens_.at("end declare");
  return tokens_.at("end", length) &&
         tokens_.peek(length + 1)
             .is_one_of(tokens_.at("acc", length - 1) ? "data host_data parallel kernels serial"
                                                      : "target");
}

/// Takes `end`, alone or with `name`, and whatever else is on its line.
bool Parser::take_end_directive(std::string_view name) {
  std::size_t length = 0;
  model_here(length);
  if (!tokens_.at("end", length)) return false;
  if (!tokens_.peek(length + 1).is_stop() && !tokens_.at(name, length + 1)) return false;
  if (name == "target" && tokens_.at("data", length + 2)) return false;
  tokens_.skip_to_stop();
  return true;
}

void Parser::data_region(Directive& directive, std::string_view name, bool is_pragma) {
  directive.is_region = true;
  run(directive);
  regions_.push_back(&directive);
  tokens_.skip_line_breaks();
  // In C the region is the next statement, unless the scenario ends its regions in so many words.
  const std::string end = fmt::format("end {}", name);
  const auto [known, is_new] = has_end_directive_.try_emplace(end, false);
  for (std::size_t i = 0;
       is_new && !known->second && tokens_.peek(i).kind != Token::Kind::end_of_file; ++i) {
    known->second = tokens_.at(end, i);
  }
  if (tokens_.at("{") || (is_pragma && !known->second)) {
    if (at_closing()) tokens_.expected("the region's statement or '{'");
    statement();
  } else {
    body();
    if (!take_end_directive(name))
      tokens_.expected(fmt::format("'{}' for line {}", end, directive.at.line));
  }
  regions_.pop_back();
  add(Instruction::Kind::end_region);
}

bool Parser::more_clauses() {
  tokens_.take(",");
  return !tokens_.peek().is_stop() && !tokens_.peek().is_one_of("{ }");
}

ListItem Parser::list_item(Expression object, ListItem like) {
  Variable& variable = *object.variable;
  if (variable.address == Address::null) fail(object.at, "expected a variable; found a constant");
  variable.is_mapped |= like.role == ListItem::Role::map || like.role == ListItem::Role::reduction;
  Expression owner = whole(variable, object.at);
  name(owner);
  name(object);
  like.owner = owner.name;
  like.object = std::move(object);
  return like;
}

/// The list's opening parenthesis has been taken.
void Parser::list(std::vector<ListItem>& items, const ListItem& like,
                  std::span<const std::string> ignored) {
  do {
    if (items.size() >= member_limit)
      fail(tokens_.peek().at, "a directive can have at most 4,096 list items");
    if (std::find(ignored.begin(), ignored.end(), tokens_.peek().text) == ignored.end()) {
      items.push_back(list_item(designator(), like));
      continue;
    }
    for (tokens_.next(); tokens_.at("[");) tokens_.skip_brackets();
  } while (tokens_.take(","));
  if (!tokens_.take(")")) tokens_.expected("',' or ')'");
}

void Parser::reduction_operator() {
  if (tokens_.peek().is_one_of("task default inscan") && tokens_.at(",", 1))
    tokens_.seek(tokens_.mark() + 2);
  if (!tokens_.peek().is_one_of("+ - * & | ^ && || min max iand ior ieor"))
    tokens_.expected("an operator such as + or max");
  tokens_.next();
  tokens_.expect(":");
}

void Parser::settings() {
  Settings& all = program_.settings;
  while (more_clauses()) {
    std::uint64_t* setting = nullptr;
    if (tokens_.at("devices")) setting = &all.devices;
    if (tokens_.at("shared_memory")) setting = &all.shared_memory_bytes;
    if (tokens_.at("num_gangs")) setting = &all.gangs;
    if (tokens_.at("num_workers")) setting = &all.workers;
    if (tokens_.at("vector_length")) setting = &all.lanes;
    if (setting == nullptr)
      tokens_.expected("devices, shared_memory, num_gangs, num_workers or vector_length");
    tokens_.next();
    tokens_.expect("(");
    const Position at = tokens_.peek().at;
    const std::uint64_t most = setting == &all.devices ? device_limit : object_limit_bytes;
    *setting = static_cast<std::uint64_t>(constant_expression());
    if (*setting > most) fail(at, fmt::format("expected a number from 0 to {}", most));
    tokens_.expect(")");
  }
}

// Clang gives the device a pointer to the variable, in place of a copy, if the variable may be
// mapped later or may stay on the host.
void Parser::make_resident(const ListItem& item, bool is_link) {
  Variable& variable = *item.object.variable;
  if (!item.object.selectors.empty()) fail(item.object.at, "expected a whole variable");
  if (variable.residence != Variable::Residence::host) return;
  variable.residence = is_link ? Variable::Residence::link : Variable::Residence::declared;
  Item declared{.base = variable.address,
                .begin = variable.address,
                .bytes = variable.type->bytes,
                .name = item.owner};
  if (item.flags != AccFlag::none) declared.native_bits = text::acc_flags_mark | bits(item.flags);
  if (is_link || program_.has_unified_memory) {
    variable.reference = declared.base = declared.begin = reserve(pointer_bytes, variable.at);
    declared.bytes = pointer_bytes;
    declared.type = flag_if(is_link, MapType::link);
    declared.name = NameId{symbols_.intern({variable.name + "_decl_tgt_ref_ptr", {}})};
  }
  program_.declared.push_back(std::move(declared));
}

}  // namespace tofrom::scenario
