// From clauses to the items of GCC 12, 14 and 16, as observed of 12.2, 14.4 and 16.2. Release 14
// lowers the parts of structures anew; 16 only adds mappers.
#pragma once

#include <absl/container/inlined_vector.h>

#include "traces/lowering/clauses.h"

namespace tofrom::lowering {

/// Like `first_of`. Only a mapper makes a long list, and puts what holds a clause shortly before
/// it.
template <class Wanted>
const Clause* first_near(Clauses variable, const Clause& clause, Wanted wanted) {
  constexpr std::size_t longest_written = 4096;
  constexpr std::size_t reach = 64;
  if (variable.size() <= longest_written) return first_of(variable, wanted);
  if (wanted(variable.front())) return &variable.front();
  const Clauses before = variable.first(static_cast<std::size_t>(&clause - variable.data()));
  return first_of(before.last(std::min(before.size(), reach)), wanted);
}

class GccWriter {
 public:
  GccWriter(Directive& directive, ItemWriter& out);

  void write();

 private:
  /// Items that stay together when GCC orders its list.
  struct Step {
    enum class Kind : std::uint8_t { clause, members, whole };
    enum class Rank : std::uint8_t { implicit, present, moves, stays, implicit_last };

    Rank rank{};
    std::int64_t turn = 0;
    std::size_t number = 0;
    Kind kind{};
    const Clause* clause = nullptr;
    Clauses structure{};
    Clauses variable{};
  };

  /// What a clause adds to GCC's list of a structure's members.
  struct Member {
    const Clause* clause = nullptr;
    Range range{};
    MapType type{};
  };

  // gcc_clauses.cpp: which clauses are kept, in what order, and under which kinds.
  void keep_clauses();
  bool is_dropped(const Clause& clause, Clauses variable);
  void plan(std::span<Clause> variable);
  void plan_structure(std::span<Clause> structure, Clauses variable, Step::Rank rank);
  std::int64_t turn_after_holder(const Clause& clause, Clauses variable, std::int64_t turn);
  MapType type_of(const Clause& clause);

  // gcc_structures.cpp
  std::optional<Member> member_for(const Clause& clause, Clauses variable);
  void write_members(Clauses structure, Clauses variable);
  bool needs_whole(Clauses variable);
  bool needs_target(Clauses variable) const;
  void write_whole(Clauses variable);
  void write_behind_member(const Clause& clause);
  void write_behind_element(const Clause& clause);
  void reach(const Clause& clause, Clauses variable);

  // gcc_writer.cpp
  /// False for `use_device_ptr` with no `map` beside it.
  static bool is_mapped(const Clause& clause);
  Item& add(const Clause& clause, Range range, MapType type);
  void add_pointer(const Clause& clause, Address storage, Address value, Address target,
                   MapType type);
  void add_pointer(const Clause& clause, MapType type);
  void add_own_pointer(const Clause& clause, Address value, Address target);
  void attach(const Clause& clause, Address storage, Address value, Address target);
  void attach(const Clause& clause);
  void write_attachments();
  void write_alone(const Clause& clause, Clauses variable);
  bool attaches_variable(const Clause& clause, Clauses variable) const;
  void write_value(const Clause& clause);
  void write_capture(const Clause& capture);
  void write_data(const Clause& clause);
  void write_allocatable(const Clause& clause);
  void write_device_use(const Clause& clause);

  struct Attachment {
    const Clause* clause;
    Address storage, value, target;
  };

  Directive& directive_;
  ItemWriter& out_;
  bool is_openacc_;
  bool is_kernel_;
  bool is_update_;
  bool maps_;
  /// From release 14.
  bool is_newer_;
  MapType hold_;
  absl::InlinedVector<Step, 8> steps_;
  /// The newer releases put a kernel's last.
  absl::InlinedVector<Attachment, 4> attachments_;
};

}  // namespace tofrom::lowering
