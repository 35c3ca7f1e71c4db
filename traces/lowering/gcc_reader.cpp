// From GCC's items to clauses.
#include <algorithm>

#include "traces/gomp_abi.h"
#include "traces/lowering/clauses.h"

namespace tofrom::lowering {
namespace {

class GccReader {
 public:
  explicit GccReader(Directive& directive)
      : directive_(directive), clauses_(directive.clauses), items_(directive.event->items) {}

  void read() {
    for (std::size_t i = 0; i < items_.size(); ++i) {
      const Item& item = items_[i];
      if (is_parent(items_, i)) continue;
      if (has(item.type, MapType::descriptor) && item.member_of == 0) {
        if (!clauses_.empty()) add_descriptor(clauses_.back(), item.range());
      } else if (has(item.type, MapType::pointer | MapType::attach)) {
        add_pointer(item);
      } else if (Clause* described = described_by(item)) {
        add_descriptor(*described, item.range());
      } else if (describes_next(i)) {
        add_data(items_[++i]);
        if (!clauses_.empty()) add_descriptor(clauses_.back(), item.range());
      } else {
        add_data(item);
      }
    }
    for (Clause& clause : clauses_) {
      if (clause.via == Via::member) directive_.nest(clause);
    }
    mark_mapped_pointers();
    std::erase_if(clauses_, [](const Clause& clause) {
      const bool is_absent_argument = !has(clause.type, MapType::literal) &&
                                      clause.via == Via::none &&
                                      clause.range.begin == Address::null;
      return clause.item == nullptr || is_absent_argument;
    });
  }

 private:
  void add_data(const Item& item) {
    // gfortran's own bounds and strides, which Flang keeps in a descriptor.
    if (directive_.is_fortran && directive_.is(EventKind::kernel) && item.bytes == pointer_bytes &&
        only(item.type, motion) == MapType::to && directive_.spellings[item.name].is_label) {
      return;
    }
    Clause& clause = directive_.add(item);
    clause.type = without(clause.type, MapType::fresh | MapType::empty_object | MapType::iterated |
                                           MapType::descriptor);
    const bool is_scalar = has(item.type, MapType::private_) && item.bytes <= pointer_bytes &&
                           item.bytes == std::uint64_t{1} << item.alignment_bits;
    if (is_scalar || item.native_bits == static_cast<std::uint64_t>(gomp::Kind::deviceptr)) {
      clause.type = MapType::literal;
      clause.range.begin = clause.base = {};
    } else if (has(item.type, MapType::returns_address)) {
      clause.type = only(clause.type, MapType::returns_address | MapType::hold);
      clause.variable = clause.place;
    } else if (item.member_of - 1 < items_.size()) {
      const Item& structure = items_[item.member_of - 1];
      clause.is_member = true;
      clause.base = clause.structure = structure.base;
      clause.structure_name = structure.name;
      const Clause* sibling = directive_.recent([&](const Clause& other) {
        return &other != &clause && other.item->member_of == item.member_of &&
               (other.spelling.root != 0 || clause.spelling.root == 0);
      });
      if (sibling != nullptr) Directive::join(clause, *sibling);
    } else if (clause.is_data()) {
      // Until an attachment shows that it is what a member points at.
      clause.is_member = clause.spelling.has_member && !directive_.is(EventKind::update);
      find_link(clause);
      if (clause.is_member && directive_.is(EventKind::exit)) recall_reference(clause);
    }
  }

  void recall_reference(Clause& clause) const {
    const auto found = directive_.known.references.find(clause.range.begin);
    if (found == directive_.known.references.end()) return;
    clause.is_member = false;
    clause.set_pointer(Via::reference, {found->second, pointer_bytes}, {});
  }

  void find_link(Clause& clause) const {
    const auto& links = directive_.known.links;
    const auto found = links.upper_bound(clause.range.begin);
    if (found == links.end() || !found->second.variable.holds(clause.range.begin)) return;
    clause.is_member = false;
    clause.base = found->second.variable.begin;
    clause.set_pointer(Via::link, {found->second.pointer, pointer_bytes}, clause.base);
  }

  /// OpenMP's `exit data` has a descriptor as plain data.
  bool may_be_descriptor(const Item& item) const {
    constexpr std::uint64_t header_bytes = 40;
    constexpr std::uint64_t dimension_bytes = 24;
    return directive_.is_fortran && directive_.is(EventKind::exit) && !has(item.type, motion) &&
           item.bytes >= header_bytes && (item.bytes - header_bytes) % dimension_bytes == 0;
  }

  Clause* described_by(const Item& item) {
    if (!may_be_descriptor(item) || directive_.is_openacc()) return nullptr;
    return directive_.recent(
        [&](const Clause& data) { return data.item->name == item.name && data.via == Via::none; });
  }

  /// It comes first in a member, and from GCC 14 with `delete`.
  bool describes_next(std::size_t i) const {
    return may_be_descriptor(items_[i]) && !directive_.is_openacc() && i + 1 < items_.size() &&
           items_[i + 1].name == items_[i].name && !may_be_descriptor(items_[i + 1]) &&
           items_[i + 1].bytes != pointer_bytes;
  }

  // Flang's is shorter by GCC's offset and span.
  void add_descriptor(Clause& data, Range storage) {
    constexpr std::uint64_t extra_bytes = 16;

    if (storage.begin == Address::null || storage.bytes < pointer_bytes) return;
    if (data.range.begin == Address::null) data.range.bytes = 0;
    if (storage.bytes > extra_bytes + pointer_bytes && !is_gcc(directive_.to))
      storage.bytes -= extra_bytes;
    data.set_pointer(Via::descriptor, storage, {});
    data.is_member = false;
    directive_.is_fortran = true;
  }

  void add_pointer(const Item& item) {
    if (!clauses_.empty() && clauses_.back().via == Via::descriptor &&
        clauses_.back().pointer_storage.holds(item.base)) {
      clauses_.back().base = clauses_.back().pointer = item.pointer;
      return;
    }
    Clause* target = directive_.recent([&](const Clause& clause) {
      return clause.is_data() && clause.via == Via::none && clause.range.begin == item.begin &&
             clause.item->member_of == 0 && clause.item->name == item.name;
    });
    if (has(item.type, MapType::pointer)) {
      if (target != nullptr) point_through_member(*target, item);
      return;
    }
    if (has(item.type, MapType::if_present)) {
      directive_.gaps.add(directive_.event->site, item.name,
                          "GCC attaches this pointer unasked, in a way that Clang does not");
      return;
    }
    if (target == nullptr && !clauses_.empty() && clauses_.back().range.begin == item.begin &&
        clauses_.back().via == Via::none && clauses_.back().spelling.root == 0) {
      target = &clauses_.back();
    }
    if (target == nullptr) {
      target = &directive_.add(item);
      target->range.bytes = 0;
    }

    // GCC's names leave a section out, so one that ends in a subscript is a pointer's.
    const bool is_element = target->spelling.ends_in_subscripts && !target->spelling.is_section &&
                            !directive_.is_fortran;
    target->is_member = false;
    target->base = item.pointer;
    target->set_pointer(is_element ? Via::element : Via::variable, item.storage(), item.pointer);
    if (!is_element) point_through_member(*target, item);
    if (target->via == Via::variable) directive_.find_holder(*target);
  }

  // Any other such pointer is the compiler's own, for a reference or a dummy argument.
  void point_through_member(Clause& target, const Item& pointer) {
    if (!target.spelling.has_member) return;
    target.is_member = false;
    const Clause* field = directive_.recent(
        [&](const Clause& other) { return other.is_member && other.range.begin == pointer.base; });
    if (field != nullptr && field->range.bytes > pointer_bytes && directive_.is_fortran) {
      add_descriptor(target, field->range);
      target.type = without(target.type, MapType::implicit);
    } else if (has(pointer.type, MapType::pointer) && directive_.maps() && !directive_.is_fortran) {
      target.set_pointer(Via::reference, pointer.storage(), {});
      directive_.known.references[target.range.begin] = pointer.base;
    } else {
      target.set_pointer(Via::member, pointer.storage(), {});
    }
    target.base = target.pointer = pointer.pointer;
  }

  /// Whether GCC lists `field` for the sake of `target`, and no clause did.
  bool is_listed_for(const Clause& field, const Clause& target) const {
    if (!target.is_behind_member() || target.pointer_storage.begin != field.range.begin)
      return false;
    if (!field.is_member) return field.range.bytes == 0 && directive_.is(EventKind::exit);
    return directive_.is_fortran ||
           (!has(field.type, motion) && field.range.bytes <= pointer_bytes &&
            (directive_.is_openacc() || directive_.is(EventKind::kernel) ||
             field.range.bytes == 0 || target.via == Via::reference));
  }

  void mark_mapped_pointers() {
    for (std::size_t i = clauses_.size(); i-- != 0;) {
      Clause& field = clauses_[i];
      if (field.via != Via::none || (!field.is_member && field.range.bytes != 0)) continue;
      constexpr std::size_t reach = 64;
      for (std::size_t k = i - std::min(i, reach); k < std::min(i + reach, clauses_.size()); ++k) {
        Clause& target = clauses_[k];
        if (!is_listed_for(field, target)) continue;
        target.structure = field.structure;
        target.structure_name = field.structure_name;
        field.item = nullptr;
      }
    }
  }

  Directive& directive_;
  std::vector<Clause>& clauses_;
  std::span<const Item> items_;
};

}  // namespace

void read_gcc(Directive& directive) { GccReader(directive).read(); }

}  // namespace tofrom::lowering
