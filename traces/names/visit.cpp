#include "traces/names/visit.h"

#include <algorithm>

#include "traces/gomp_abi.h"
#include "traces/llvm_abi.h"
#include "traces/names/kernel.h"
#include "traces/names/unwind.h"

namespace tofrom::names {
namespace {

using Form = Clue::Form;

Form form_of(gomp::Kind kind) {
  using enum gomp::Kind;
  if (kind == by_value) return Form::by_value;
  if (kind == descriptor) return Form::descriptor;
  if (kind == structure || kind == unordered_structure) return Form::structure;
  if (kind == use_device || kind == use_device_if_present) return Form::address;
  if (kind == pointer || kind == always_pointer || kind == pointer_to_zero_length) {
    return Form::pointer;
  }
  return gomp::is_about_pointer(kind) ? Form::attachment : Form::data;
}

bool is_flangs(EntryPoint entry) { return row_of(entry).symbol.starts_with("__tgt_"); }

Clue clue_of(const raw::Item& item, EntryPoint entry, AddressSpace& space) {
  if (is_flangs(entry)) {
    // A member takes its parent's name later.
    const bool is_passed_over =
        (item.type & llvm::literal) != 0 || item.type >> llvm::member_of_shift != 0;
    return is_passed_over ? Clue{Form::by_value} : Clue{Form::data, item.begin, item.bytes};
  }
  if (row_of(entry).kind > EventKind::register_image) {
    const std::uint64_t host = item.base != 0 ? item.base : item.begin;
    return {Form::address, host != 0 ? host : item.value};
  }
  const gomp::Kind kind = gomp::kind_of(item.type);
  Clue clue{form_of(kind), item.begin, item.bytes};
  clue.may_be_implicit = kind >= gomp::Kind::implicit_alloc && kind <= gomp::Kind::implicit_tofrom;
  // GCC passes temporaries of its own to kernels, and does not always mark them.
  clue.may_be_implicit |= row_of(entry).kind == EventKind::kernel && item.bytes <= pointer_bytes &&
                          kind != gomp::Kind::zero_length;
  if (clue.form == Form::by_value) clue.address = 0;
  if (gomp::is_about_pointer(kind)) {
    clue.value = space.number_at(item.begin);
    if (clue.value) clue.section = *clue.value + item.bytes;
  }
  return clue;
}

std::vector<Clue> read_clues(const raw::NameRequest& request, AddressSpace& space) {
  std::vector<Clue> clues;
  std::uint64_t members = 0;
  for (std::uint64_t i = 0; i < std::min<std::uint64_t>(request.count, raw::named_item_limit);
       ++i) {
    raw::Item item{};
    if (!space.read(request.items + i * sizeof item, bytes_of(item))) return {};
    Clue& clue = clues.emplace_back(clue_of(item, request.entry, space));
    clue.is_member = members != 0;
    members = clue.form == Form::structure ? clue.bytes : members - (clue.is_member ? 1 : 0);
  }
  return clues;
}

void name_after_kernel(const Kernel& kernel, const Scope& scope, Visit& visit) {
  for (const auto& [index, name] : kernel.item_names) {
    if (index >= visit.clues.size() || name.starts_with("__") || name == "this") continue;
    const std::vector<Variable> variables = scope.find(name);
    const bool is_compilers = name.find('.') != std::string_view::npos ||
                              (scope.unit().is_fortran() && name.starts_with('_'));
    if (is_compilers || name.empty()) continue;
    visit.candidates[index] = {declared_at(
        std::string(name), variables.empty() ? Dwarf_Die{} : variables.front().declaration)};
  }
}

/// Matches against all that is in scope. An alias is all that may be left of a pointer that has
/// been optimised away, so without every pointer only their own addresses count.
void match_without_source(const Scope& scope, Visit& visit) {
  constexpr int depth = 3;
  Places places(scope);
  const bool is_complete = places.add_everything(depth) || !scope.unit().is_optimised();
  std::vector<Place> usable = places.all();
  if (!is_complete) {
    std::erase_if(usable, [](const Place& place) { return place.role != Place::Role::holder; });
  }
  match(visit.clues, usable, Evidence::scope, visit.candidates);
}

/// What Flang leaves unnamed is mapped implicitly, and so is a whole variable or its descriptor.
void match_whole_variables(const Scope& scope, Visit& visit) {
  Places places(scope);
  places.add_everything(0);
  for (std::size_t i = 0; i < visit.clues.size(); ++i) {
    for (const Place& place : places.all()) {
      if (place.address == visit.clues[i].address &&
          (place.role == Place::Role::holder || place.bytes == visit.clues[i].bytes)) {
        visit.candidates[i].push_back(declared_at(place.name, place.declaration));
      }
    }
  }
}

}  // namespace

Visit inspect(const raw::NameRequest& request, AddressSpace& space, SourceFiles& sources) {
  Module* module = space.module_at(request.return_address);
  if (module == nullptr || !is_known(request.entry) ||
      module->file().unit_at(request.return_address - module->load_bias() - 1) == nullptr) {
    return {};
  }
  const Frame frame = frame_of_caller(space, request);
  const std::optional<Scope> scope = Scope::at(*module, frame);
  if (!scope) return {};
  Visit visit{read_clues(request, space), {}};
  visit.candidates.resize(visit.clues.size());
  if (is_flangs(request.entry)) {
    match_whole_variables(*scope, visit);
    return visit;
  }
  const Kernel kernel = describe_kernel(space, request.kernel);
  name_after_kernel(kernel, *scope, visit);

  const bool is_optimised = scope->unit().is_optimised();
  const SourceFile& source =
      sources.read(module->file().source_path_at(frame.code), module->file().modified_ns());
  const auto list =
      list_items_at(source, scope->line().line, scope->unit().is_fortran(), request.entry);
  if (!list) {
    // After a tail call, the frame is not that of the function which made the call.
    const bool may_be_tail_call = is_optimised && is_routine(request.entry);
    if (!may_be_tail_call) match_without_source(*scope, visit);
    return visit;
  }

  Places places(*scope);
  bool is_whole = true;
  bool has_hidden = false;
  for (const ListItem& item : *list) {
    const Places::Outcome outcome = places.add_list_item(item);
    is_whole &= outcome == Places::Outcome::found;
    has_hidden |= outcome == Places::Outcome::hidden;
  }
  for (const std::string_view name : kernel.variables) places.add_implicit(name);
  // An optimiser may merge the calls of several directives, which then have the line of one.
  visit.is_certain = is_whole && !is_optimised;
  // Fortran's temporaries are of any size, and its sections come with pointers that tell them.
  const bool allows_elimination =
      visit.is_certain && (!scope->unit().is_fortran() || request.kernel == 0);
  match(visit.clues, places.all(),
        allows_elimination ? Evidence::whole_list : Evidence::partial_list, visit.candidates);
  if (has_hidden && !is_optimised && !is_routine(request.entry))
    match_without_source(*scope, visit);
  return visit;
}

}  // namespace tofrom::names
