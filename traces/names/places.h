// The pieces of memory that an item may be, each with the name that it would then have.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "traces/names/designator.h"
#include "traces/names/scope.h"
#include "traces/names/source_text.h"

namespace tofrom::names {

struct Place {
  enum class Role {
    /// An item is all of it.
    whole,
    /// A pointer or descriptor.
    holder,
    /// An item is any section of it.
    array,
  };

  Role role;
  std::uint64_t address;
  Known bytes;
  std::string name;
  Dwarf_Die declaration;
  /// Where the list item's section starts, if its bounds could be worked out.
  Known start{};
  /// The list item or implicit variable that it comes from, which has one data item at most.
  std::optional<std::size_t> origin{};
  std::optional<std::size_t> argument{};
  /// The source lists it, and its section may overrun it.
  bool is_listed = false;
  /// It is on the way to the list item, as `s` is to `s.p`.
  bool is_enclosing = false;
  bool is_structure = false;
  /// For a pointer to structures: an item of another size is a member of one.
  std::uint64_t element_bytes = 1;
};

/// Gathers the places of a call.
class Places {
 public:
  explicit Places(const Scope& scope) : scope_(scope), inspector_(scope.inspector()) {}

  enum class Outcome {
    found,
    /// It names a variable that has no location here.
    unavailable,
    /// It is a macro, or an expression that is not understood.
    hidden,
  };
  Outcome add_list_item(const ListItem& item);
  /// For a variable that the body of a construct uses.
  void add_implicit(std::string_view name);
  /// Everything in scope, and what is `depth` members or elements away. False if some pointer
  /// there has no location.
  bool add_everything(int depth);

  const std::vector<Place>& all() const { return places_; }

 private:
  struct Path;

  /// Null if there is nothing to add.
  Place* add(Place::Role role, Known address, Known bytes, const Path& path, Known start = {});
  Object add_way_to(Object object, const Path& path);
  void add_end(const Object& object, const Path& path, const Step* section);
  bool walk(const Object& given, Path path, std::span<const Step> steps);
  void search(const Object& given, const Path& path, int depth);
  Known offset_of(const Array& array, const Step& subscripts) const;

  const Scope& scope_;
  const Inspector& inspector_;
  std::vector<Place> places_;
  std::size_t origins_ = 0;
  std::vector<std::string> listed_;
};

}  // namespace tofrom::names
