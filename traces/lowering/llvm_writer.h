// From clauses to the items of LLVM's compilers: what all of them do alike.
#pragma once

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {

/// The range of Clang's parent item, which stands for the parts of a structure that are named.
class MemberSpan {
 public:
  /// Clang compares only the outermost members, so of several parts of one it spans the first
  /// alone. `range` is what `clause` takes of the structure.
  void add(const Clause& clause, Range range);
  /// `range` is then the answer, whatever else is added.
  void settle(Range range) { settled_ = range; }
  Range range(bool is_exact) const;

 private:
  struct Edge {
    std::uint32_t outer = 0;
    Range range{};
  };

  Edge first_, last_;
  Range all_{}, settled_{};
};

class LlvmWriter {
 public:
  LlvmWriter(Directive& directive, ItemWriter& out) : directive_(directive), out_(out) {}

  void write();

 private:
  // Each writes the clauses on one variable, and has a file of its own.
  /// Also for the specification, which takes this form less its defects.
  void as_clang_22(std::span<Clause> variable);
  void as_older_clang(std::span<Clause> variable);
  void as_flang(std::span<Clause> variable);

  // clang_22_writer.cpp
  std::span<Clause> with_implicit_pointers(std::span<Clause> variable);
  void write_storage(Clauses group);
  void attach(const Clause& clause, Address target);

  // older_clang_writer.cpp
  void write_structure(Clauses structure);
  void write_chain(const Clause& clause, std::span<const Item> chain, std::uint32_t parent);
  void write_pointed_at(const Clause& clause, std::uint32_t parent);

  // flang_writer.cpp
  void write_family(Clauses family);
  void write_descriptor(const Clause& clause, Range storage, Address base, std::uint32_t parent);

  // llvm_writer.cpp
  bool follows_specification() const { return directive_.to == Lowering::openmp; }
  bool is_argument(Clauses variable) const;
  /// Clang's order among the clauses on one piece of storage.
  int rank_of(const Clause& clause) const;
  /// The clause's range as this compiler takes it; for one with gaps, its first element.
  Range range_of(const Clause& clause) const;
  bool keeps_gaps(const Clause& clause) const;
  Item& add(const Clause& clause, std::uint32_t parent = 0);
  void set_dimensions(const Clause& clause, Item& item);
  Item& add_part(const Clause& clause, Address base, Range range, MapType type,
                 std::uint32_t parent);
  static void point(Item& item, Address storage, Address value);
  /// Returns its number for `member_of`.
  std::uint32_t add_parent(Clauses members, Address base, Range span);
  /// Whether members of `whole` are named beside it, and the compiler takes them out of it.
  bool is_divided(const Clause& whole, Clauses group) const;
  void add_pieces(const Clause& whole, Clauses group, std::uint32_t parent);

  Directive& directive_;
  ItemWriter& out_;
  /// Of the variable being written.
  bool is_fortran_ = false;
  /// As `member_of` names it: the latest item that captures could belong to.
  std::uint32_t lambda_ = 0;
};

/// What the clause takes of its variable: for a Fortran allocatable or pointer, the descriptor.
Range own_storage(const Clause& clause);

// Each takes an item with a mapper.
/// Makes its list what the specification says.
void correct_mapper(Item& whole);
void update_by_components(Item& whole);
/// What its mapper pushes for all of an array, or null.
Item* storage_pushed_for(Item& whole);
void give_mapper_its_pointer(Item& whole);

}  // namespace tofrom::lowering
