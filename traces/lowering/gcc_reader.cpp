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
      if (has(item.type, MapType::descriptor)) {
        if (!clauses_.empty()) add_descriptor(clauses_.back(), item.range());
      } else if (has(item.type, MapType::pointer | MapType::attach)) {
        add_pointer(item);
      } else if (Clause* described = described_by(item)) {
        add_descriptor(*described, item.range());
      } else {
        add_data(item);
      }
    }
    for (Clause& clause : clauses_) {
      if (clause.via == Via::member) directive_.nest(clause);
    }
    if (directive_.is_openacc() || directive_.is_fortran) mark_mapped_pointers();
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
    clause.type = without(clause.type, MapType::fresh | MapType::empty_object | MapType::iterated);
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
      if (clause.place != 0 && clauses_[clause.place - 1].item->member_of == item.member_of) {
        Directive::join(clause, clauses_[clause.place - 1]);
      }
    } else if (clause.is_data()) {
      // Until an attachment shows that it is what a member points at.
      clause.is_member = clause.spelling.has_member && !directive_.is(EventKind::update);
      find_link(clause);
    }
  }

  void find_link(Clause& clause) const {
    const auto& links = directive_.known.links;
    const auto found = links.upper_bound(clause.range.begin);
    if (found == links.end() || !found->second.variable.holds(clause.range.begin)) return;
    clause.is_member = false;
    clause.base = found->second.variable.begin;
    clause.set_pointer(Via::link, {found->second.pointer, pointer_bytes}, clause.base);
  }

  /// OpenMP's `exit data` has a descriptor as plain data, after what it describes.
  Clause* described_by(const Item& item) {
    constexpr std::uint64_t header_bytes = 40;
    constexpr std::uint64_t dimension_bytes = 24;
    if (!directive_.is_fortran || !directive_.is(EventKind::exit) || directive_.is_openacc() ||
        has(item.type, motion) || item.bytes < header_bytes ||
        (item.bytes - header_bytes) % dimension_bytes != 0) {
      return nullptr;
    }
    return directive_.recent(
        [&](const Clause& data) { return data.item->name == item.name && data.via == Via::none; });
  }

  // Flang's is shorter by GCC's offset and span.
  void add_descriptor(Clause& data, Range storage) {
    constexpr std::uint64_t extra_bytes = 16;

    if (storage.begin == Address::null || storage.bytes < pointer_bytes) return;
    if (data.range.begin == Address::null) data.range.bytes = 0;
    if (storage.bytes > extra_bytes + pointer_bytes) storage.bytes -= extra_bytes;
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

    target->is_member = false;
    target->base = item.pointer;
    target->set_pointer(target->spelling.has_member ? Via::member : Via::variable, item.storage(),
                        item.pointer);
    if (target->via == Via::variable) directive_.find_holder(*target);
  }

  // Any other such pointer is the compiler's own, for a reference or a dummy argument.
  void point_through_member(Clause& target, const Item& pointer) {
    if (!target.spelling.has_member) return;
    target.is_member = false;
    const Clause* field = directive_.recent(
        [&](const Clause& other) { return other.is_member && other.range.begin == pointer.base; });
    if (field != nullptr && field->range.bytes > pointer_bytes) {
      add_descriptor(target, field->range);
    } else {
      target.set_pointer(Via::member, pointer.storage(), {});
    }
    target.base = target.pointer = pointer.pointer;
  }

  /// GCC lists some pointers and descriptors as members, where LLVM's compilers take them as meant.
  void mark_mapped_pointers() {
    for (std::size_t i = clauses_.size(); i-- != 0;) {
      Clause& field = clauses_[i];
      if (!field.is_member || (has(field.type, motion) && !directive_.is_fortran)) continue;
      constexpr std::size_t reach = 64;
      for (std::size_t k = i - std::min(i, reach); k < std::min(i + reach, clauses_.size()); ++k) {
        Clause& target = clauses_[k];
        if (!target.is_behind_member() || target.pointer_storage.begin != field.range.begin)
          continue;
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
