#include <algorithm>
#include <array>

#include "traces/scenario/parser.h"
#include "traces/words.h"

namespace tofrom::scenario {
namespace {

using Role = ListItem::Role;
constexpr MapType both_ways = MapType::to | MapType::from;

struct MapWord {
  std::string_view word;
  MapType type;
};

constexpr auto map_types = std::to_array<MapWord>({
    {"to", MapType::to},
    {"from", MapType::from},
    {"tofrom", both_ways},
    {"alloc", MapType::none},
    {"storage", MapType::none},
    {"release", MapType::none},
    {"delete", MapType::delete_},
    {"always", MapType::always},
    {"close", MapType::close},
    {"present", MapType::present},
    {"ompx_hold", MapType::hold},
});

const MapWord* map_word_of(const Token& token) {
  const auto* found = std::find_if(map_types.begin(), map_types.end(),
                                   [&](const MapWord& each) { return token.is(each.word); });
  return found != map_types.end() ? found : nullptr;
}

struct ListClause {
  std::string_view name;
  Role role;
  EventKind kind;
};

constexpr auto list_clauses = std::to_array<ListClause>({
    {"firstprivate", Role::firstprivate, EventKind::kernel},
    {"private", Role::private_, EventKind::kernel},
    {"lastprivate", Role::reduction, EventKind::kernel},
    {"reduction", Role::reduction, EventKind::kernel},
    {"linear", Role::reduction, EventKind::kernel},
    {"is_device_ptr", Role::device_pointer, EventKind::kernel},
    {"has_device_addr", Role::device_pointer, EventKind::kernel},
    {"use_device_ptr", Role::use_device_pointer, EventKind::enter},
    {"use_device_addr", Role::use_device_address, EventKind::enter},
});

// One thread, which runs each task at once, is a schedule that these all allow.
constexpr std::string_view host_directives =
    "parallel for do loop simd single master masked sections section task taskloop taskgroup "
    "taskwait barrier critical atomic flush";

}  // namespace

void Parser::openmp_directive(Position at, bool is_pragma) {
  if (tokens_.take("declare mapper (")) return declare_mapper();
  if (tokens_.take("declare target") || tokens_.take("begin declare target") ||
      tokens_.take("declare_target")) {
    return declare_target();
  }
  if (tokens_.take("end declare target")) {
    in_declare_target_ = false;
    return;
  }
  if (tokens_.take("requires")) {
    while (more_clauses()) {
      if (!tokens_.peek().is_one_of("unified_shared_memory unified_address dynamic_allocators "
                                    "reverse_offload atomic_default_mem_order")) {
        tokens_.expected("a requirement, such as unified_shared_memory");
      }
      if (!program_.declared.empty()) fail(at, "expected 'requires' before any 'declare target'");
      program_.has_unified_memory |= tokens_.next().is("unified_shared_memory");
      if (tokens_.at("(")) tokens_.skip_brackets();
    }
    return;
  }
  if (tokens_.peek(tokens_.at("end") ? 1 : 0).is_one_of(host_directives)) {
    while (more_clauses()) tokens_.at("(") ? tokens_.skip_brackets() : void(tokens_.next());
    // In C the statement that follows belongs to the directive.
    if (is_pragma && tokens_.peek(1).is_one_of("{ for")) statement();
    return;
  }
  std::string verb;
  if (tokens_.take("target enter data") || tokens_.take("target_enter_data")) verb = "begin";
  if (tokens_.take("target exit data") || tokens_.take("target_exit_data")) verb = "end";
  if (tokens_.take("target update") || tokens_.take("target_update")) verb = "update";
  const bool is_region =
      verb.empty() && (tokens_.take("target data") || tokens_.take("target_data"));
  if (is_region) verb = "begin";
  if (verb.empty() && !tokens_.take("target")) {
    tokens_.expected(
        "target, declare target, declare mapper, requires, or a directive of the host");
  }
  Directive& directive =
      new_directive(entry_point_named(verb.empty() ? "__tgt_target_kernel"
                                                   : "__tgt_target_data_" + verb + "_mapper"),
                    at);
  directive.is_region = is_region;
  Kernel parsed{directive};
  while (verb.empty() &&
         tokens_.peek().is_one_of("teams distribute parallel for do simd loop workdistribute")) {
    if (tokens_.at("teams")) directive.gangs = constant(0, at);
    parsed.is_loop |= !tokens_.next().is_one_of("teams parallel");
  }
  openmp_clauses(directive, parsed.defaults);
  if (verb.empty()) return kernel(parsed, "target");
  if (directive.items.empty())
    tokens_.expected(verb == "update" ? "a to or from clause" : "a map clause");
  if (directive.nowait)
    directive.entry = entry_point_named("__tgt_target_data_" + verb + "_nowait_mapper");
  is_region ? data_region(directive, "target data", is_pragma) : run(directive);
}

// Such a call is written as its symbol, and then the clauses of its directive.
void Parser::classic_flang_call(Position at) {
  const EntryPoint entry = entry_point_named(lower_case(tokens_.peek().text));
  const EventKind kind = row_of(entry).kind;
  if (kind > EventKind::unregister_image) {
    tokens_.expected(
        "an entry point such as __tgt_target_teams_nowait or __tgt_target_data_begin_depend");
  }
  tokens_.next();
  tokens_.take("( )");
  Directive& directive = new_directive(entry, at);
  program_.registers |= kind == EventKind::register_image;
  Kernel parsed{directive};
  if (kind <= EventKind::kernel) openmp_clauses(directive, parsed.defaults);
  directive.nowait |= has(row_of(entry).traits, Trait::nowait);
  end_statement();
  kind == EventKind::kernel ? kernel(parsed, {}) : run(directive);
}

void Parser::openmp_clauses(Directive& directive, Defaults& defaults) {
  const EventKind kind = directive.kind();
  const bool is_kernel = kind == EventKind::kernel;
  while (more_clauses()) {
    const auto* listing =
        std::find_if(list_clauses.begin(), list_clauses.end(), [&](const ListClause& each) {
          return tokens_.at(each.name) && each.kind == kind && (is_kernel || directive.is_region);
        });
    if (listing != list_clauses.end()) {
      tokens_.next();
      tokens_.expect("(");
      if (listing->name == "reduction") reduction_operator();
      if (listing->name == "lastprivate") tokens_.take("conditional :");
      list(directive.items, {.role = listing->role});
    } else if (tokens_.peek().is_one_of(kind == EventKind::update ? "to from" : "map")) {
      map_clause(directive.items, is_kernel || directive.is_region ? EventKind::kernel : kind);
    } else if (tokens_.take("device (")) {
      tokens_.take("device_num :");
      directive.device = expression();
      tokens_.expect(")");
    } else if (tokens_.take("if (")) {
      const bool is_others = tokens_.take("parallel :") || tokens_.take("simd :");
      if (tokens_.at("target")) {
        while (tokens_.peek().is_word()) tokens_.next();
        tokens_.expect(":");
      }
      Expression condition = expression();
      if (!is_others) directive.condition = std::move(condition);
      tokens_.expect(")");
    } else if (!directive.is_region && tokens_.take("nowait")) {
      directive.nowait = true;
    } else if (!directive.is_region && tokens_.take("depend (")) {
      // Calls are made in the order of the text, which meets every dependence.
      if (!tokens_.peek().is_one_of("in out inout inoutset mutexinoutset"))
        tokens_.expected("in, out or inout");
      tokens_.next();
      tokens_.expect(":");
      std::vector<ListItem> dependences;
      if (!tokens_.take("omp_all_memory )")) list(dependences, {.role = Role::private_});
    } else if (is_kernel && tokens_.take("defaultmap (")) {
      defaultmap_clause(defaults);
    } else if (is_kernel && tokens_.take("num_teams (")) {
      directive.gangs = expression();
      if (tokens_.take(":")) directive.gangs = expression();
      tokens_.expect(")");
    } else if (is_kernel && tokens_.take("thread_limit")) {
      directive.lanes = in_parentheses();
    } else if (is_kernel && tokens_.at("(", 1) &&
               tokens_.peek().is_one_of("collapse schedule dist_schedule num_threads shared "
                                        "default simdlen safelen order bind proc_bind aligned "
                                        "nontemporal allocate uses_allocators")) {
      tokens_.next();
      tokens_.skip_brackets();
    } else if (directive.is_region) {
      tokens_.expected("map, use_device_ptr, use_device_addr, device or if");
    } else {
      tokens_.expected(fmt::format(
          "{}, {}device, if, nowait or depend", kind == EventKind::update ? "to, from" : "map",
          is_kernel
              ? "defaultmap, firstprivate, private, reduction, is_device_ptr, has_device_addr, "
              : ""));
    }
  }
}

/// `kind` is `kernel` wherever both directions are allowed.
void Parser::map_clause(std::vector<ListItem>& items, EventKind kind) {
  const Token& clause = tokens_.next();
  tokens_.expect("(");
  ListItem like;
  const Token* mapper = nullptr;
  const Token* direction = kind == EventKind::update ? &clause : nullptr;
  // Only a colon tells modifiers from variables.
  const std::size_t start = tokens_.mark();
  while (!tokens_.peek().is_one_of(": )") && !tokens_.peek().is_stop()) {
    tokens_.peek().is_one_of("( [") ? tokens_.skip_brackets() : void(tokens_.next());
  }
  const bool has_modifiers = tokens_.at(":");
  tokens_.seek(start);
  for (; has_modifiers && !tokens_.take(":"); tokens_.take(",")) {
    if (tokens_.take("mapper (")) {
      mapper = &tokens_.word("a mapper's name");
      tokens_.expect(")");
      continue;
    }
    const MapWord* word = map_word_of(tokens_.peek());
    if (kind == EventKind::update && !tokens_.at("present")) tokens_.expected("present or mapper");
    if (word == nullptr)
      tokens_.expected(
          "to, from, tofrom, alloc, release, delete, always, close, present, ompx_hold or mapper");
    if (!has(word->type, MapType::always | MapType::close | MapType::present | MapType::hold)) {
      // In OpenMP 6.0 `delete` is a modifier, and goes with any map type.
      if (direction != nullptr && !direction->is("delete") && !tokens_.at("delete"))
        tokens_.expected("only one map type");
      if (kind == EventKind::enter && !tokens_.peek().is_one_of("to tofrom alloc storage"))
        tokens_.expected("to or alloc on 'enter data'");
      if (kind == EventKind::exit && tokens_.peek().is_one_of("to alloc"))
        tokens_.expected("from, release or delete on 'exit data'");
      if (kind == EventKind::kernel && tokens_.peek().is_one_of("release delete"))
        tokens_.expected("to, from, tofrom or alloc");
      direction = &tokens_.peek();
    }
    like.type |= word->type;
    tokens_.next();
  }
  like.type |= direction != nullptr ? map_word_of(*direction)->type : both_ways;
  if (kind == EventKind::enter) like.type = without(like.type, MapType::from);
  if (kind == EventKind::exit) like.type = without(like.type, MapType::to);
  const std::size_t first = items.size();
  list(items, like);
  choose_mappers(items, first, mapper);
}

void Parser::defaultmap_clause(Defaults& defaults) {
  std::optional<ListItem> like = ListItem{};
  if (tokens_.peek().is_one_of("to from tofrom alloc storage present")) {
    like->type = map_word_of(tokens_.peek())->type;
  } else if (tokens_.at("firstprivate")) {
    like->role = Role::firstprivate;
  } else if (tokens_.peek().is_one_of("default none")) {
    like.reset();
  } else {
    tokens_.expected("to, from, tofrom, alloc, firstprivate, present, default or none");
  }
  const bool refuses = tokens_.next().is("none");
  constexpr auto categories =
      std::to_array<std::string_view>({"scalar", "pointer", "aggregate", "allocatable", "all"});
  std::size_t category = categories.size() - 1;
  if (tokens_.take(":")) {
    category = find_word(categories, tokens_.peek().text).value_or(categories.size());
    if (category == categories.size())
      tokens_.expected("scalar, pointer, aggregate, allocatable or all");
    tokens_.next();
  }
  for (std::size_t i = 0; i < std::size(defaults.openmp); ++i) {
    if (i != category && category != categories.size() - 1) continue;
    defaults.openmp[i] = like;
    defaults.are_refused[i] = refuses;
  }
  tokens_.expect(")");
}

void Parser::declare_target() {
  in_declare_target_ = tokens_.peek().is_stop();
  while (more_clauses()) {
    if (tokens_.take("device_type ( any )") || tokens_.take("device_type ( nohost )")) continue;
    const bool is_link = tokens_.take("link");
    if (!is_link && !tokens_.take("enter")) tokens_.take("to");
    if (!tokens_.take("(")) tokens_.expected("a list in parentheses, or enter, to or link");
    std::vector<ListItem> items;
    list(items, {});
    for (const ListItem& item : items) make_resident(item, is_link);
  }
}

}  // namespace tofrom::scenario
