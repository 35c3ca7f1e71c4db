// A directive as its author wrote it, which is what every compiler's items have in common. Each
// compiler has a reader, from its items to clauses, and a writer.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "traces/lowering/notes.h"
#include "traces/lowering/spellings.h"
#include "traces/lowering/translator.h"

namespace tofrom::lowering {

/// What points at a list item.
enum class Via : std::uint8_t {
  /// Nothing, or nothing whose address is known.
  none,
  /// For a member, any pointer to its structure.
  variable,
  member,
  /// A member that is one of C++'s references.
  reference,
  /// An element of an array of pointers.
  element,
  descriptor,
  /// The pointer that LLVM's compilers make for a `link` variable.
  link,
};

/// One list item. Its type may also be `literal`, `private_`, `attach` for one that does nothing
/// else, or `literal` and `pointer_and_object` for what a lambda captures.
struct Clause {
  /// For what passes through unchanged.
  const Item* item = nullptr;
  Range range{};
  /// The start of its array or structure.
  Address base{};
  MapType type{};
  Via via = Via::none;
  /// The range lies in a structure of which the directive maps only parts.
  bool is_member = false;
  /// The kernel's body names the variable.
  bool is_used = false;
  /// It is there only because a lambda captures it by reference.
  bool is_captured = false;
  /// Where the pointer or descriptor is, and where it points.
  Range pointer_storage{};
  Address pointer{};
  /// The structure that the member, or the pointer, is in; if the compiler gave it.
  Address structure{};
  NameId structure_name{};
  Spelling spelling{};
  /// The places in the list of the first clause on the same variable, and of this one.
  std::uint32_t variable = 0;
  std::uint32_t place = 0;
  /// For a writer to sort by.
  std::int64_t turn = 0;
  // Only a scenario has these.
  std::span<const Item> notes{};
  Fact facts{};

  /// Only calls that map are recorded with the pointer's value.
  void set_pointer(Via kind, Range storage, Address value) {
    via = kind;
    pointer_storage = storage;
    pointer = value != Address::null ? value : range.begin;
  }
  bool is_data() const { return !has(type, MapType::literal | MapType::private_); }
  bool is_capture() const { return has_all(type, MapType::literal | MapType::pointer_and_object); }
  /// Whether its pointer or descriptor is part of a structure.
  bool is_behind_member() const {
    return via == Via::member || via == Via::reference ||
           (via == Via::descriptor && spelling.has_member);
  }
  /// Whether it stands for all of a variable that a kernel uses, as no clause does.
  bool is_implied() const {
    return has(type, MapType::implicit) && is_data() && !is_member && via == Via::none;
  }
  bool holds_pointer_of(const Clause& other) const {
    return this != &other && is_data() && range.holds(other.pointer_storage.begin);
  }
  /// Whether the notes show that its variable is a pointer or descriptor, which it follows.
  bool starts_at_pointer() const {
    return !notes.empty() && has(facts_of(notes.front()), Fact::followed);
  }
  /// The notes on the pointers that lead to it.
  std::span<const Item> route() const;
  /// Its range, unless a note gives another.
  Range mistaken_range() const;
};

using Clauses = std::span<const Clause>;

/// What earlier calls of a process have shown.
struct Knowledge {
  /// The pointers through which some data is mapped now.
  struct Pointers {
    Address member{};
    Address variable{};
    std::uint32_t variable_path = 0;
    std::uint32_t references = 0;
  };
  struct Link {
    Range variable;
    Address pointer{};
  };

  /// By their value. Clang 22 does not name them again on `exit data`.
  absl::flat_hash_map<Address, Pointers> pointers;
  /// The reference members, by what they refer to. GCC 12 does not mark them on `exit data`.
  absl::flat_hash_map<Address, Address> references;
  absl::flat_hash_set<Address> declared;
  absl::flat_hash_set<Address> link_pointers;
  /// GCC's `link` variables, by their end.
  std::map<Address, Link> links;
};

/// The places that could not be translated.
class Gaps {
 public:
  /// `cause` is a literal, which its address identifies.
  void add(SiteId site, NameId name, const char* cause) {
    if (seen_.emplace(site, name, cause).second) list_.push_back({site, name, cause});
  }
  /// For a cause that holds all over the program, and is told at its first place only.
  void add_general(SiteId site, NameId name, const char* cause) {
    if (general_.insert(cause).second) list_.push_back({site, name, cause});
  }
  std::span<const Untranslated> list() const { return list_; }

 private:
  absl::flat_hash_set<std::tuple<SiteId, NameId, const void*>> seen_;
  absl::flat_hash_set<const void*> general_;
  std::vector<Untranslated> list_;
};

/// Fills a list of items again and again, and keeps the memory of the lists inside them.
class ItemWriter {
 public:
  explicit ItemWriter(std::vector<Item>& items) : items_(items) {}

  void start() { size_ = 0; }
  Item& add(const Item& item);
  /// Adds those of `items` that are `wanted`, each with its parent's new place.
  void add_some(std::span<const Item> items, absl::FunctionRef<bool(std::size_t)> wanted);
  void finish();

  std::uint32_t size() const { return size_; }
  Item& operator[](std::size_t i) { return items_[i]; }

 private:
  std::vector<Item>& items_;
  std::vector<Item> spare_;
  std::vector<std::uint32_t> places_;
  std::uint32_t size_ = 0;
};

/// The directive being translated. One object serves them all, so that its lists keep their memory.
class Directive {
 public:
  explicit Directive(const Symbols& symbols) : spellings(symbols) {}

  void start(const Event& call, bool in_region);
  /// A clause with the item's own range, type and name.
  Clause& add(const Item& item);
  /// Puts `clause` with the variable and structure of `other`.
  static void join(Clause& clause, const Clause& other);
  /// With no name to go by, a pointer is a member if it lies in something larger that is mapped.
  void find_holder(Clause& clause);
  /// A member pointer that lies in another's target is in a structure of its own, though a name
  /// does not show it where a reference leads there.
  void nest(Clause& clause);
  /// Sorts the clauses by variable, and then by structure from the outside in.
  void group();

  /// The latest clause that is `wanted`. Compilers keep related items close, so the search is
  /// short.
  template <class Wanted>
  Clause* recent(Wanted wanted) {
    constexpr std::size_t reach = 64;
    for (std::size_t back = 1; back <= std::min(reach, clauses.size()); ++back) {
      if (Clause& clause = clauses[clauses.size() - back]; wanted(clause)) return &clause;
    }
    return nullptr;
  }

  bool is(EventKind kind) const { return event->kind == kind; }
  bool maps() const { return is(EventKind::enter) || is(EventKind::kernel) || is_region; }
  bool is_openacc() const { return has(event->traits, Trait::openacc); }
  void report(const Clause& clause, const char* cause) {
    gaps.add(event->site, clause.item->name, cause);
  }
  void report_general(const Clause& clause, const char* cause) {
    gaps.add_general(event->site, clause.item->name, cause);
  }

  Lowering from{};
  Lowering to{};
  /// A compiler made the items, so what they leave out means something too.
  bool is_compiled = false;
  bool is_scenario = false;
  Knowledge known;
  Spellings spellings;
  Gaps gaps;

  const Event* event = nullptr;
  bool is_region = false;
  bool is_fortran = false;
  std::vector<Clause> clauses;
  /// For a writer's own use.
  std::vector<Clause> scratch;

 private:
  struct Sighting {
    std::uint64_t directive = 0;
    std::uint32_t place = 0;
  };

  std::uint64_t number_ = 0;
  /// By the number of a root.
  std::vector<Sighting> sightings_;
};

/// Calls `visit` for each run of clauses that are `alike`.
template <class Each, class Alike, class Visit>
void for_each_run(std::span<Each> clauses, Alike alike, Visit visit) {
  while (!clauses.empty()) {
    std::size_t size = 1;
    while (size < clauses.size() && alike(clauses.front(), clauses[size])) ++size;
    visit(clauses.first(size));
    clauses = clauses.subspan(size);
  }
}

inline bool same_variable(const Clause& a, const Clause& b) { return a.variable == b.variable; }
inline bool same_structure(const Clause& a, const Clause& b) {
  return a.spelling.holder == b.spelling.holder;
}

/// The first of `clauses` that is `wanted`, or null.
template <class Wanted>
const Clause* first_of(Clauses clauses, Wanted wanted) {
  const auto found = std::ranges::find_if(clauses, wanted);
  return found != clauses.end() ? &*found : nullptr;
}

/// Sorts `clauses` by `key`, and then by their places.
template <class Key>
void sort_by(std::span<Clause> clauses, Key key) {
  const auto before = [&](const Clause& a, const Clause& b) {
    return std::pair(key(a), a.place) < std::pair(key(b), b.place);
  };
  if (!std::is_sorted(clauses.begin(), clauses.end(), before)) {
    std::sort(clauses.begin(), clauses.end(), before);
  }
}

/// The clause that maps all of the structure whose parts the others are about, or null.
const Clause* whole_of(Clauses structure);

/// The least range that holds both. An empty `span` at null holds nothing yet.
Range covering(Range span, Range more);

/// Whether `items[i]` stands for the structure whose members follow it.
inline bool is_parent(std::span<const Item> items, std::size_t i) {
  return i + 1 < items.size() && items[i + 1].member_of == i + 1 &&
         !has(items[i + 1].type, MapType::literal);
}

/// Reads `event` with the reader of `directive.from`, and writes it with the writer of `to`.
void lower(Directive& directive, const Event& event, bool is_region, ItemWriter& out);

/// Takes the items of any Clang, or of Flang.
void read_llvm(Directive& directive);
void read_gcc(Directive& directive);
void read_scenario(Directive& directive);
/// Adds the clauses that GCC has in place of `whole`, which has a mapper.
void write_out_mapper(Directive& directive, Clause whole);

void write_llvm(Directive& directive, ItemWriter& out);
void write_gcc(Directive& directive, ItemWriter& out);

}  // namespace tofrom::lowering
