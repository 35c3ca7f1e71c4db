#include "traces/names/places.h"

#include <dwarf.h>

#include <algorithm>

#include "traces/names/subscript.h"

namespace tofrom::names {
namespace {

using Role = Place::Role;

constexpr std::size_t place_limit = 20'000;
/// For a list item whose subscript is not known, and for a search.
constexpr std::uint64_t listed_element_limit = 256;
constexpr std::uint64_t searched_element_limit = 16;

bool may_hold_pointers(const Object& object) {
  return object.is_pointer() || object.is_structure();
}

/// Visits the first elements of an array, or `assumed` of them where its length is not known.
template <class Visit>
void for_each_element(const Array& array, std::uint64_t limit, std::uint64_t assumed, Visit visit) {
  std::uint64_t count = 1;
  for (const Dimension& dimension : array.dimensions) {
    const std::uint64_t extent = dimension.stride_bytes ? dimension.count.value_or(assumed) : 1;
    count = std::min(count * std::min(extent, limit), limit);
  }
  if (!array.first.address || array.first.address == 0) return;
  for (std::uint64_t i = 0; i < count; ++i) {
    Object element = array.first;
    element.address = *array.first.address + i * array.dimensions.front().stride_bytes.value_or(0);
    visit(element);
  }
}

}  // namespace

struct Places::Path {
  std::string name;
  Dwarf_Die declaration;
  std::optional<std::size_t> origin{};
  std::optional<std::size_t> argument{};
  bool is_listed = false;
  bool is_enclosing = false;
  bool has_offset = false;

  Path operator+(std::string_view more) const {
    Path longer = *this;
    longer.name += more;
    return longer;
  }
};

Place* Places::add(Role role, Known address, Known bytes, const Path& path, Known start) {
  if (!address || address == 0 || places_.size() >= place_limit) return nullptr;
  places_.push_back({role, *address, bytes, path.name, path.declaration, start, path.origin,
                     path.argument, path.is_listed, path.is_enclosing});
  return &places_.back();
}

/// Adds the pointers that the source does not spell, and returns what they lead to.
Object Places::add_way_to(Object object, const Path& path) {
  add(Role::holder, object.holder, pointer_bytes, path);
  constexpr int step_limit = 4;
  for (int steps = 0; steps < step_limit; ++steps) {
    const std::optional<Object> next = inspector_.referent(object);
    if (!next) break;
    add(Role::holder, object.address, inspector_.bytes_of(object), path);
    object = *next;
  }
  return object;
}

Known Places::offset_of(const Array& array, const Step& subscripts) const {
  if (subscripts.words.size() != array.dimensions.size()) return std::nullopt;
  std::uint64_t offset = 0;
  for (std::size_t i = 0; i < array.dimensions.size(); ++i) {
    if (subscripts.words[i].empty()) continue;
    const Dimension& dimension = array.dimensions[i];
    const Known index = value_of_subscript(subscripts.words[i], scope_);
    if (!index || !dimension.lower) return std::nullopt;
    if (index == dimension.lower) continue;
    if (!dimension.stride_bytes) return std::nullopt;
    offset += (*index - *dimension.lower) * *dimension.stride_bytes;
  }
  return offset;
}

/// Adds an object that needs no further step, or a section of it.
void Places::add_end(const Object& object, const Path& path, const Step* section) {
  const std::optional<Array> array = inspector_.as_array(object);
  if (!array) {
    const bool is_string = object.tag() == DW_TAG_string_type;
    Place* place =
        add(is_string && !path.is_enclosing ? Role::array : Role::whole, object.address,
            inspector_.bytes_of(object), path, section != nullptr ? std::nullopt : object.address);
    if (place != nullptr) place->is_structure = object.is_structure();
    return;
  }
  if (object.is_pointer()) add(Role::holder, object.address, pointer_bytes, path);
  if (array->descriptor_bytes != 0)
    add(Role::holder, object.address, array->descriptor_bytes, path);
  if (object.is_pointer() && path.origin && section == nullptr && !path.argument) {
    // A pointer that is listed by itself or not at all stands for a section of no length.
    if (!path.is_enclosing) add(Role::whole, array->first.address, 0, path);
    return;
  }
  const Known offset = section != nullptr ? offset_of(*array, *section) : 0;
  Known start;
  if (array->first.address && offset && !path.has_offset) start = *array->first.address + *offset;
  Place* place = add(Role::array, array->low, array->bytes, path, start);
  if (place != nullptr && object.is_pointer() && array->first.is_structure() && !path.is_listed) {
    place->element_bytes =
        std::max<std::uint64_t>(inspector_.bytes_of(array->first).value_or(1), 1);
  }
}

/// False if the steps do not fit the type.
bool Places::walk(const Object& given, Path path, std::span<const Step> steps) {
  const auto is_subscripts = [](const Step& step) { return step.kind == Step::Kind::subscripts; };
  const bool only_subscripts = std::all_of(steps.begin(), steps.end(), is_subscripts);
  const bool ends_here =
      steps.empty() || (only_subscripts && (inspector_.is_fortran() || steps.front().is_section));
  path.is_enclosing = !ends_here;
  const Object object = add_way_to(given, path);
  const std::optional<Array> array = inspector_.as_array(object);
  if (ends_here) {
    // The later subscripts of `a[1:1][2:4]` move its start as well.
    path.has_offset |= steps.size() > 1 && !steps.back().words.front().empty() &&
                       steps.back().words.front() != "0";
    add_end(object, path, steps.empty() ? nullptr : &steps.front());
    return steps.empty() || array || inspector_.is_fortran();
  }
  add_end(object, path, nullptr);

  const Step& step = steps.front();
  bool fits = false;
  const auto go_on = [&](const Object& next) {
    fits |= walk(next, path + step.text, steps.subspan(1));
  };
  if (step.kind == Step::Kind::member) {
    if (array) add_end(array->first, path, nullptr);
    inspector_.for_each_member(array ? array->first : object,
                               [&](std::string_view name, const Object& member) {
                                 if (name == step.words.front()) go_on(member);
                               });
    return fits;
  }
  if (!array) return false;
  if (const Known offset = offset_of(*array, step)) {
    Object element = array->first;
    if (element.address) element.address = *element.address + *offset;
    go_on(element);
  } else {
    for_each_element(*array, listed_element_limit, searched_element_limit, go_on);
  }
  return fits;
}

Places::Outcome Places::add_list_item(const ListItem& item) {
  std::optional<Designator> designator = parse_designator(item.text, inspector_.is_fortran());
  if (!designator) return Outcome::hidden;
  std::vector<Step>& steps = designator->steps;
  if (designator->takes_address && !item.is_attached && !steps.empty())
    steps.back().is_section = true;
  if (std::none_of(steps.begin(), steps.end(),
                   [](const Step& step) { return step.kind == Step::Kind::member; })) {
    listed_.emplace_back(designator->root);
  }
  Path path{std::string(designator->spelling), {}, origins_++, item.argument, true};
  path.has_offset = designator->has_offset;
  const std::vector<Variable> variables = scope_.find(designator->root);
  Outcome outcome = variables.empty() ? Outcome::hidden : Outcome::unavailable;
  for (const Variable& variable : variables) {
    if (path.declaration.addr == nullptr) path.declaration = variable.declaration;
    if (!variable.object.is_available() || outcome == Outcome::hidden) continue;
    if (walk(variable.object, path, steps)) outcome = Outcome::found;
  }
  return outcome;
}

void Places::add_implicit(std::string_view name) {
  if (std::find(listed_.begin(), listed_.end(), name) != listed_.end()) return;
  listed_.emplace_back(name);
  const std::size_t origin = origins_++;
  for (const Variable& variable : scope_.find(name)) {
    const Path path{std::string(name), variable.declaration, origin};
    add_end(add_way_to(variable.object, path), path, nullptr);
    const std::optional<Array> self = inspector_.as_array(variable.object);
    if (name != "this" || !self) continue;
    add_end(self->first, {path.name, path.declaration, origins_++}, nullptr);
    // Only the items that attach them tell which members the body uses.
    inspector_.for_each_member(self->first, [&](std::string_view member, const Object& object) {
      if (object.is_pointer())
        add(Role::holder, object.address, pointer_bytes, {std::string(member), {}});
    });
  }
}

void Places::search(const Object& given, const Path& path, int depth) {
  if (places_.size() >= place_limit) return;
  const Object object = add_way_to(given, path);
  add_end(object, path, nullptr);
  if (depth == 0) return;
  const auto search_members = [&](const Object& structure, const char* sign) {
    inspector_.for_each_member(structure, [&](std::string_view name, const Object& member) {
      // Such names are the compiler's and the standard library's, and not in the user's source.
      if (!name.starts_with('_')) search(member, path + sign + name, depth - 1);
    });
  };
  const std::optional<Array> array = inspector_.as_array(object);
  if (!array) {
    if (object.address != 0) search_members(object, inspector_.is_fortran() ? "%" : ".");
  } else if (object.is_pointer() && array->first.is_structure()) {
    if (array->first.address == 0) return;
    add_end(array->first, path, nullptr);
    search_members(array->first, "->");
  } else if (may_hold_pointers(array->first)) {
    const Path element = path + (inspector_.is_fortran() ? "()" : "[]");
    for_each_element(*array, searched_element_limit, 1,
                     [&](const Object& next) { search(next, element, depth - 1); });
  }
}

bool Places::add_everything(int depth) {
  bool is_complete = true;
  for (const Variable& variable : scope_.all()) {
    const Object& object = variable.object;
    if (object.is_available()) {
      search(object, {std::string(variable.name), variable.declaration}, depth);
    } else if (may_hold_pointers(object) || object.is_array()) {
      Dwarf_Die declaration = variable.declaration;
      is_complete &=
          declaration.addr != nullptr && dwarf_hasattr_integrate(&declaration, DW_AT_external) != 0;
    }
  }
  return is_complete;
}

}  // namespace tofrom::names
