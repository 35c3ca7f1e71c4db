// OpenACC's clauses become flag words, as in MLIR's `acc` dialect. One word serves both the entry
// and the exit of a clause.
#include <algorithm>
#include <array>

#include "traces/scenario/parser.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

struct DataClause {
  /// The usual one first.
  std::string_view names;
  /// The directives that take it. `compute` is parallel, serial or kernels.
  std::string_view constructs;
  AccFlag flags{};
  ListItem::Role role{};
};

constexpr auto data_clauses = std::to_array<DataClause>({
    {"copy pcopy present_or_copy", "compute data declare", AccFlag::to | AccFlag::from},
    {"copyin pcopyin present_or_copyin", "compute data declare enter", AccFlag::to},
    {"copyout pcopyout present_or_copyout", "compute data declare exit", AccFlag::from},
    {"create pcreate present_or_create", "compute data declare enter"},
    {"delete", "exit"},
    {"present", "compute data declare", AccFlag::present},
    {"no_create", "compute data", AccFlag::no_create},
    {"deviceptr", "compute data declare", AccFlag::devptr, ListItem::Role::device_pointer},
    {"device_resident", "declare", AccFlag::device_resident},
    {"link", "declare", {}, ListItem::Role::link},
    {"attach", "compute data enter", {}, ListItem::Role::attach},
    {"detach", "exit", {}, ListItem::Role::attach},
    {"device", "update", AccFlag::to},
    {"self", "update", AccFlag::from},
    {"host", "update", AccFlag::from},
    {"use_device", "host_data", {}, ListItem::Role::use_device_address},
    {"private", "compute loop", AccFlag::private_, ListItem::Role::private_},
    {"firstprivate", "compute", AccFlag::private_ | AccFlag::to, ListItem::Role::firstprivate},
    {"reduction", "compute loop", AccFlag::to | AccFlag::from | AccFlag::reduction,
     ListItem::Role::reduction},
});

bool is_among(std::string_view construct, std::string_view constructs) {
  return Token{Token::Kind::word, std::string(construct), {}}.is_one_of(constructs);
}

struct Executable {
  std::string_view words;
  std::string_view symbol;
};

constexpr auto executables = std::to_array<Executable>({
    {"enter data", "GOACC_enter_data"},
    {"exit data", "GOACC_exit_data"},
    {"update", "GOACC_update"},
    {"data", "GOACC_data_start"},
    {"host_data", "GOACC_data_start"},
    {"wait", "GOACC_wait"},
    {"set", "acc_set_device_num"},
    {"init", "acc_init"},
    {"shutdown", "acc_shutdown"},
});

}  // namespace

void Parser::openacc_directive(Position at, bool is_pragma) {
  if (tokens_.peek().is_one_of("parallel kernels serial")) return openacc_kernel(at);
  if (tokens_.at("routine")) return tokens_.skip_to_stop();
  if (tokens_.take("declare")) return openacc_declare(at);
  const auto* found = std::find_if(executables.begin(), executables.end(),
                                   [&](const Executable& each) { return tokens_.at(each.words); });
  if (found == executables.end()) {
    tokens_.expected(
        "parallel, kernels, serial, data, enter data, exit data, update, host_data, declare, wait, "
        "set, init or shutdown");
  }
  tokens_.take(found->words);
  const std::string_view construct = found->words.substr(0, found->words.find(' '));
  Directive& directive = new_directive(entry_point_named(found->symbol), at);
  if (construct == "wait") wait_list(directive);
  Kernel parsed{directive};
  openacc_clauses(parsed, construct, parsed.loop);
  if (directive.items.empty() && directive.kind() <= EventKind::update)
    tokens_.expected("a data clause");
  for (ListItem& item : directive.items) item.flags |= parsed.defaults.flags;
  if (!construct.ends_with("data")) return run(directive);
  const bool were_present = data_is_present_;
  data_is_present_ |= parsed.defaults.are_present;
  data_region(directive, construct, is_pragma);
  data_is_present_ = were_present;
}

void Parser::openacc_kernel(Position at) {
  const std::string construct = lower_case(tokens_.next().text);
  Directive& directive = new_directive(entry_point_named("GOACC_parallel_keyed"), at);
  Kernel parsed{directive};
  parsed.is_loop = tokens_.take("loop");
  parsed.defaults.are_present = data_is_present_;
  parsed.defaults.copies_scalars = construct == "kernels";
  openacc_clauses(parsed, "compute", parsed.loop);
  if (construct == "serial")
    directive.gangs = directive.workers = directive.lanes = constant(1, at);
  kernel(parsed, construct);
}

// Outside any block the variables last as long as the program, and come with its image.
void Parser::openacc_declare(Position at) {
  Directive& directive = new_directive(entry_point_named("GOACC_data_start"), at);
  Kernel parsed{directive};
  openacc_clauses(parsed, "declare", parsed.loop);
  if (directive.items.empty()) tokens_.expected("a data clause");
  std::erase_if(directive.items, [&](const ListItem& item) {
    const bool is_link = item.role == ListItem::Role::link;
    const bool is_descriptor = item.object.type->kind == Type::Kind::descriptor;
    const bool may_stay = item.object.selectors.empty() &&
                          !has(item.flags, AccFlag::from | AccFlag::present | AccFlag::devptr);
    if (!is_link && !(may_stay && (scopes_.size() == 2 || is_descriptor))) return false;
    item.object.variable->follows_host = is_descriptor && !is_link;
    make_resident(item, is_link);
    return true;
  });
  if (directive.items.empty()) return;
  directive.is_region = true;
  run(directive);
  regions_.push_back(&directive);
  ++scopes_.back().regions;
}

void Parser::wait_list(Directive& directive) {
  if (!tokens_.take("(")) {
    directive.waits_for_all = true;
    return;
  }
  if (tokens_.take("devnum :")) {
    expression();
    tokens_.expect(":");
  }
  tokens_.take("queues :");
  do {
    directive.waits.push_back(expression());
  } while (tokens_.take(","));
  tokens_.expect(")");
}

bool Parser::data_clause(Kernel& parsed, std::string_view construct) {
  const auto* clause =
      std::find_if(data_clauses.begin(), data_clauses.end(), [&](const DataClause& each) {
        return tokens_.peek().is_one_of(each.names) && is_among(construct, each.constructs);
      });
  if (clause == data_clauses.end()) return false;
  tokens_.next();
  tokens_.expect("(");
  ListItem like{.role = clause->role, .flags = clause->flags};
  if (like.role == ListItem::Role::reduction) {
    reduction_operator();
  } else if (tokens_.at(":", 1)) {
    const bool may_zero = construct != "exit" && (clause->names.starts_with("create") ||
                                                  clause->names.starts_with("copyout"));
    const bool may_be_read_only = clause->names.starts_with("copyin");
    if (!may_zero && !may_be_read_only)
      tokens_.expected("a variable, since this clause has no modifier");
    tokens_.expect(may_zero ? "zero" : "readonly");
    tokens_.next();
    like.flags |= flag_if(may_zero, AccFlag::init_zero);
  }
  // What a kernel declares for itself is none of the runtime's.
  list(parsed.directive.items, like, parsed.locals);
  return true;
}

bool Parser::loop_clause(Directive& directive, Loop& loop) {
  const Token& clause = tokens_.peek();
  if (!clause.is_one_of("gang worker vector seq auto independent collapse tile")) return false;
  tokens_.next();
  loop.is_sequential |= clause.is("seq");
  Expression* size = nullptr;
  if (clause.is("gang")) size = &directive.gangs;
  if (clause.is("worker")) size = &directive.workers;
  if (clause.is("vector")) size = &directive.lanes;
  loop.levels |= flag_if(clause.is("gang"), AccFlag::gang_private) |
                 flag_if(clause.is("worker"), AccFlag::worker_private) |
                 flag_if(clause.is("vector"), AccFlag::vector_private);
  if (!tokens_.at("(")) return true;
  if (size == nullptr || tokens_.peek(1).is_one_of("static dim")) {
    tokens_.skip_brackets();
    return true;
  }
  tokens_.next();
  if (!tokens_.take("num :")) tokens_.take("length :");
  *size = expression();
  tokens_.expect(")");
  return true;
}

void Parser::openacc_clauses(Kernel& parsed, std::string_view construct, Loop& loop) {
  Directive& directive = parsed.directive;
  const auto take = [&](std::string_view clause, std::string_view constructs) {
    return is_among(construct, constructs) && tokens_.take(clause);
  };
  constexpr std::string_view queued = "compute data enter exit update wait";
  while (more_clauses()) {
    const Position at = tokens_.peek().at;
    if (data_clause(parsed, construct)) continue;
    if ((construct == "loop" || parsed.is_loop) && loop_clause(directive, loop)) continue;
    if (take("async", queued)) {
      directive.queue = tokens_.at("(") ? in_parentheses() : constant(-1, at);
    } else if (take("wait", queued)) {
      wait_list(directive);
    } else if (take("if", "compute data enter exit update wait host_data set init shutdown")) {
      directive.condition = in_parentheses();
    } else if (take("finalize", "exit")) {
      parsed.defaults.flags |= AccFlag::delete_;
    } else if (take("if_present", "update host_data")) {
      parsed.defaults.flags |= AccFlag::if_present;
    } else if (take("default (", "compute data")) {
      parsed.defaults.are_present = tokens_.take("present");
      parsed.defaults.are_refused[0] = !parsed.defaults.are_present;
      if (!parsed.defaults.are_present && !tokens_.take("none"))
        tokens_.expected("present or none");
      tokens_.expect(")");
    } else if (take("self (", "compute")) {
      directive.condition = binary(Operator::equal, expression(), constant(0, at));
      tokens_.expect(")");
    } else if (tokens_.take("device_type (") || tokens_.take("dtype (")) {
      if (!tokens_.peek().is_one_of("* nvidia default"))
        tokens_.expected("nvidia, as the devices are, or *");
      tokens_.next();
      tokens_.expect(")");
    } else if (take("num_gangs (", "compute")) {
      for (directive.gangs = expression(); tokens_.take(",");)
        directive.gangs = binary(Operator::multiply, std::move(directive.gangs), expression());
      tokens_.expect(")");
    } else if (take("num_workers", "compute")) {
      directive.workers = in_parentheses();
    } else if (take("vector_length", "compute")) {
      directive.lanes = in_parentheses();
    } else if (take("device_num", "set init shutdown")) {
      directive.device = in_parentheses();
    } else {
      std::string known;
      for (const DataClause& each : data_clauses) {
        if (is_among(construct, each.constructs))
          known += fmt::format("{}, ", each.names.substr(0, each.names.find(' ')));
      }
      tokens_.expected(known.empty() ? "async, device_num or if"
                                     : known + "or another clause of this directive");
    }
  }
}

}  // namespace tofrom::scenario
