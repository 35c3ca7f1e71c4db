// Turns tokens into a Program. Each group of methods has its own file.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>

#include "traces/scenario/program.h"
#include "traces/symbols.h"

namespace tofrom::scenario {

class Parser {
 public:
  Parser(Tokens& tokens, std::string file, Symbols& symbols, Program& program);

  /// Whether any line is a directive or calls a routine. If none does, this is no scenario.
  bool has_calls();
  void parse();

 private:
  enum class Model : std::uint8_t { none, openmp, openacc, tofrom, classic_flang };

  /// Counts one more level of nesting while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    ~Nested() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  struct Scope {
    /// By name in lower case.
    absl::flat_hash_map<std::string, std::vector<Variable*>> variables;
    /// How many `acc declare` regions end with it.
    std::size_t regions = 0;
  };

  /// What a directive's clauses say about the variables that they do not name.
  struct Defaults {
    /// By kind: scalar, pointer, aggregate, allocatable.
    std::optional<ListItem> openmp[4];
    /// The same: `none` demands a clause. OpenACC has only the first.
    bool are_refused[4]{};
    bool are_present = false;
    bool copies_scalars = false;
    /// `finalize` or `if_present`, which hold for all items.
    AccFlag flags{};
  };

  /// An `acc loop`, or that half of a combined construct.
  struct Loop {
    AccFlag levels{};
    bool is_sequential = false;
  };

  /// A directive while it is being parsed, with what is needed if it is a kernel.
  struct Kernel {
    Directive& directive;
    Defaults defaults{};
    Loop loop{};
    bool is_loop = false;
    /// What the body declares for itself.
    std::vector<std::string> locals{};
    /// They forget the integers that it assigns.
    std::vector<Instruction> written{};
    /// The levels that the loops inside have taken.
    AccFlag inner_levels{};
    /// The counters of Fortran's loops, which Flang passes though they are private.
    std::vector<const Variable*> counters{};

    bool is_counter(const Variable& variable) const {
      return std::ranges::count(counters, &variable) != 0;
    }
  };

  // statements.cpp
  bool at_runtime_call() const;
  void statement();
  bool passive_statement();
  void simple_statement();
  void assignment();
  void block();
  void body();
  bool at_end_word();
  void expect_end(std::string_view what, Position start);
  void program_unit();
  Expression descriptor();
  void allocation(bool allocates);
  void end_statement();
  void close_scope();
  void assign(Expression target, Expression value);
  std::size_t add(Instruction::Kind kind, std::vector<Expression> operands = {});

  // control.cpp
  void c_loop();
  void fortran_loop();
  void counted_loop(std::vector<Expression> control, bool is_fortran);
  void conditional();

  // declarations.cpp
  std::int64_t constant_expression();
  void named_constant(const Token& name, std::optional<std::int64_t> value);
  static void fix_variables(const Expression& size);
  Type& structure_named(const Token& name);
  void add_field(Type& structure, const Token& name, const Type* type);
  void complete(Type& structure);
  const Type* scalar(Type::Kind kind, std::uint64_t bytes);
  const Type* pointer_to(const Type* element);
  const Type* array_of(const Type* element, std::int64_t lower, std::int64_t extent, Position at);
  Variable& declare(const Token& name, const Type* type);
  Address reserve(std::uint64_t bytes, Position at);
  Variable* find_variable(const Token& name);

  // c_declarations.cpp
  bool at_c_type(std::size_t ahead = 0);
  const Type* c_type();
  const Type* c_structure();
  const Type* c_declarator(const Type* type, const Token*& name);
  std::int64_t count_initial_values();
  void c_declaration();
  void deduced_declaration();
  void c_initialiser(const Expression& target);
  void enumeration();
  void definition();

  // fortran_declarations.cpp
  bool at_fortran_type();
  const Type* fortran_type();
  const Type* fortran_shape(const Type* element, bool is_deferred);
  void fortran_declaration(Type* structure);
  void derived_type();

  // expressions.cpp
  Expression expression(int precedence = 0);
  Expression macro_body(const Token& name);
  void check_macro(int precedence);
  Expression operand();
  Expression number();
  Expression size_of();
  Expression call();
  Expression new_object();
  Expression constant(std::int64_t value, Position at);
  Expression binary(Operator operation, Expression left, Expression right);
  Expression in_parentheses();

  // designators.cpp
  Expression designator();
  Expression whole(Variable& variable, Position at);
  void select_member(Expression& object, const Field& field);
  void select(Expression& object, Selector selector);
  Selector subscript(bool is_fortran);
  const Field& field_of(const Type& structure);
  void name(Expression& object);
  SiteId site_at(Position at);

  // directives.cpp
  Model model_here(std::size_t& length);
  void directive();
  Directive& new_directive(EntryPoint entry, Position at);
  void run(const Directive& directive);
  void forget_stale_values(const Directive& directive);
  void data_region(Directive& directive, std::string_view name, bool is_pragma);
  bool take_end_directive(std::string_view name);
  bool at_closing();
  bool more_clauses();
  void list(std::vector<ListItem>& items, const ListItem& like,
            std::span<const std::string> ignored = {});
  ListItem list_item(Expression object, ListItem like);
  void reduction_operator();
  void settings();
  void make_resident(const ListItem& item, bool is_link);

  // openmp_clauses.cpp
  void openmp_directive(Position at, bool is_pragma);
  void classic_flang_call(Position at);
  void openmp_clauses(Directive& directive, Defaults& defaults);
  void map_clause(std::vector<ListItem>& items, EventKind kind);
  void defaultmap_clause(Defaults& defaults);
  void declare_target();

  // mapper_choice.cpp
  void declare_mapper();
  void choose_mappers(std::vector<ListItem>& items, std::size_t first, const Token* name);
  const Mapper* find_mapper(const Type& type, std::string_view name) const;
  bool holds_mapped_type(const Type& type) const;
  void add_mapped_members(std::vector<ListItem>& items, const ListItem& parent);
  const Mapper* implicit_mapper(const Type& type, Position at);

  // openacc_clauses.cpp
  void openacc_directive(Position at, bool is_pragma);
  void openacc_kernel(Position at);
  void openacc_declare(Position at);
  void openacc_clauses(Kernel& parsed, std::string_view construct, Loop& loop);
  bool data_clause(Kernel& parsed, std::string_view construct);
  bool loop_clause(Directive& directive, Loop& loop);
  void wait_list(Directive& directive);

  // kernels.cpp
  void kernel(Kernel& parsed, std::string_view name);
  bool has_end_ahead(std::string_view name, Position start);
  bool at_inner_directive();
  void scan_statement(Kernel& parsed, AccFlag levels);
  void scan_until_end(Kernel& parsed, AccFlag levels);
  void scan_directive(Kernel& parsed, AccFlag levels);
  void note_write(Kernel& parsed, Variable& variable);
  void note_uses(Kernel& parsed, std::size_t mark);
  void scan_loop(Kernel& parsed, Loop loop, std::size_t first_item, AccFlag levels, bool has_body);

  // implicit_clauses.cpp
  void add_openmp_defaults(Kernel& parsed, Variable& variable);
  void add_openacc_defaults(Kernel& parsed, Variable& variable);

  Tokens& tokens_;
  std::string file_;
  Symbols& symbols_;
  Program& program_;
  std::vector<Scope> scopes_;
  /// A macro with operators outside any parentheses.
  struct OpenMacro {
    /// That of the loosest.
    int precedence = 0;
    bool divides = false;
  };
  absl::flat_hash_map<std::string, OpenMacro> open_macros_;
  /// The words of each macro's body, but for its parameters. A kernel that uses it uses those.
  absl::flat_hash_map<std::string, std::set<std::string>> macro_words_;
  /// By name in lower case.
  absl::flat_hash_map<std::string, const Type*> type_names_;
  absl::flat_hash_map<std::string, Type*> structures_;
  absl::flat_hash_map<const Type*, const Mapper*> implicit_mappers_;
  absl::flat_hash_map<std::string, bool> has_end_directive_;
  /// The data constructs around this point, outermost first.
  std::vector<const Directive*> regions_;
  const Type* integer_;
  const Type* real_;
  const Type* any_pointer_;
  std::uint64_t reserved_bytes_ = 0;
  std::size_t depth_ = 0;
  std::size_t loops_ = 0;
  /// Fortran's `if ... then`.
  int open_blocks_ = 0;
  bool in_declare_target_ = false;
  /// A data construct around this point has `default(present)`.
  bool data_is_present_ = false;
};

/// Adds `value` unless `list` has it.
template <class Value>
void add_once(std::vector<Value>& list, Value value) {
  if (std::find(list.begin(), list.end(), value) == list.end()) list.push_back(value);
}

std::string lower_case(std::string_view text);

}  // namespace tofrom::scenario
