#pragma once

#include <vector>

#include "replay/fuzz/draft.h"
#include "traces/gomp_abi.h"
#include "traces/raw_log.h"

namespace tofrom::fuzz {

/// Makes a directive's items as GCC passes them, and decodes them as a recording would.
class GompItems {
 public:
  using Kind = gomp::Kind;

  /// `event` has its kind and its traits.
  GompItems(Draft& draft, Event& event);

  /// Adds the items of one clause that suits the directive.
  void add_clause();
  void add(Range range, Kind kind);
  void add_pointer(Address pointer, Address value, std::uint64_t bias, Kind kind);
  void add_descriptor(const Array& array);
  /// One of the kinds that compilers before GCC 6 had.
  void add_old_clause();
  void add_declared_clause();
  void add_host_data_clause();
  /// Puts the items in the event.
  void finish();

 private:
  bool is_structured() const;
  Kind map_kind(Range range);
  Kind exit_kind();
  void add_pointer_to(Address pointer, Range section, Kind kind);
  Range add_section(const Array& array);
  void add_members(const Structure& structure);
  void add_member_target(const Array& array);
  void add_iterator();
  void add_map_clause();
  void add_construct_clause(const Array& array);
  void add_exit_clause();
  void add_update_clause();

  Draft& draft_;
  Random& random_;
  Event& event_;
  bool is_openacc_;
  /// The release knows the kinds that GCC 13 and 14 brought.
  bool is_recent_;
  std::vector<raw::Item> items_;
};

}  // namespace tofrom::fuzz
