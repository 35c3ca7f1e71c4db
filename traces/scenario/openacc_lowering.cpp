// From flag words to items, and where private storage goes. The rules are those of MLIR's `acc`
// dialect.
#include <algorithm>
#include <array>

#include "traces/scenario/lowering.h"
#include "traces/text/vocabulary.h"

namespace tofrom::scenario {
namespace {

constexpr AccFlag all_levels =
    AccFlag::gang_private | AccFlag::worker_private | AccFlag::vector_private;

// The other flags choose an item's form or size. `device_resident` data is never copied.
constexpr auto flag_meanings = std::to_array<std::pair<AccFlag, MapType>>({
    {AccFlag::to, MapType::to},
    {AccFlag::from, MapType::from},
    {AccFlag::delete_, MapType::delete_},
    {AccFlag::private_, MapType::private_},
    {AccFlag::implicit, MapType::implicit},
    {AccFlag::devptr, MapType::literal},
    {AccFlag::no_create | AccFlag::if_present, MapType::if_present},
    {AccFlag::init_zero, MapType::zero},
    {AccFlag::present, MapType::present},
});

/// The memory that one gang's threads share.
class SharedMemory {
 public:
  explicit SharedMemory(std::uint64_t budget_bytes) : budget_bytes_(budget_bytes) {}

  /// What does not fit leaves the room to later, smaller storage.
  bool take(std::uint64_t bytes) {
    constexpr std::uint64_t alignment = 16;
    const std::uint64_t end = round_up(used_bytes_, alignment) + bytes;
    if (end <= budget_bytes_) used_bytes_ = end;
    return end <= budget_bytes_;
  }

 private:
  std::uint64_t budget_bytes_;
  std::uint64_t used_bytes_ = 0;
};

bool has_constant_size(const Expression& object, const Place& place) {
  if (!place.hops.empty() && place.hops.back().type->kind == Type::Kind::descriptor) return false;
  return std::all_of(object.selectors.begin(), object.selectors.end(), [](const Selector& each) {
    return !each.is_section() ||
           std::all_of(each.bounds.begin(), each.bounds.end(),
                       [](const Expression& bound) { return !bound || fold(bound); });
  });
}

class OpenaccLowering {
 public:
  OpenaccLowering(Machine& machine, const Directive& directive, std::vector<Item>& items)
      : machine_(machine),
        directive_(directive),
        items_(items),
        shared_(machine.program.settings.shared_memory_bytes) {}

  void lower() {
    for (const ListItem& given : directive_.items) {
      const auto earlier = machine_.places_at_entry.find(given.visible);
      const bool is_known = earlier != machine_.places_at_entry.end();
      all_.push_back({&given, is_known ? earlier->second : machine_.locate(given.object)});
      if (directive_.is_region) machine_.places_at_entry[&given] = all_.back().place;
    }
    for (const Located& each : all_) add(each);
  }

 private:
  Item& add_item(Item item, AccFlag flags) {
    for (const auto& [flag, type] : flag_meanings) item.type |= flag_if(has(flags, flag), type);
    const bool is_kernel = directive_.kind() == EventKind::kernel;
    if (has(item.type, MapType::literal | MapType::private_)) {
      item.type |= flag_if(is_kernel, MapType::kernel_argument);
    } else if (directive_.kind() == EventKind::update) {
      item.type |= flag_if(!has(flags, AccFlag::if_present), MapType::present);
    } else if (!has(item.type, MapType::returns_address)) {
      item.type |= flag_if(is_kernel || directive_.is_region, MapType::hold);
    }
    // It takes no device memory, whatever its flags say.
    if (has(item.type, MapType::literal)) {
      item.type = without(item.type, MapType::private_ | MapType::to);
      item.base = item.begin = Address::null;
    }
    item.native_bits = text::acc_flags_mark | bits(flags);
    return items_.emplace_back(std::move(item));
  }

  void add(const Located& each) {
    const auto& [given, place] = each;
    const Expression& object = given->object;
    switch (given->role) {
      case ListItem::Role::attach: {
        const Hop hop = machine_.pointer_of(object);
        Located target = each;
        if (hop.type->kind == Type::Kind::pointer) target.place.hops.push_back(hop);
        target.place.field = nullptr;
        add_notes(machine_, target, items_);
        add_item(machine_.attachment(hop, hop.target, object.name),
                 given->flags | AccFlag::ptr_and_obj);
        break;
      }
      case ListItem::Role::pointee: {
        const Address target = as_address(machine_.evaluate(object).value_or(0));
        const Hop hop{place.range(), target, place.type, 0, place.base};
        add_notes(machine_, {given, {.hops = {hop}}}, items_, facts_of(*given));
        add_item({.base = target, .begin = target, .name = object.name}, given->flags);
        break;
      }
      case ListItem::Role::use_device_address: {
        const bool is_pointer = place.type->kind == Type::Kind::pointer && place.dimensions.empty();
        const Address address = is_pointer ? machine_.pointer_of(object).target : place.begin;
        add_item({.base = address,
                  .begin = address,
                  .type = MapType::returns_address,
                  .name = object.name,
                  .device_address = Machine::on_device(address)},
                 given->flags);
        break;
      }
      case ListItem::Role::device_pointer:
        add_notes(machine_, {given, {}}, items_, Fact::variable);
        add_item({.bytes = pointer_bytes, .name = object.name}, given->flags);
        break;
      case ListItem::Role::firstprivate:
        // One copy brings the value, from which each gang's own is set.
        add_notes(machine_, {given, {}}, items_, flag_if(is_scalar(place), Fact::variable));
        add_item(place.item(flag_if(is_scalar(place), MapType::literal), object.name),
                 given->flags);
        if (!is_scalar(place)) add_private(each);
        break;
      case ListItem::Role::reduction:
        if (is_first_to_map(each)) add_data(each, without(given->flags, all_levels));
        add_private(each);
        break;
      case ListItem::Role::private_:
        add_private(each);
        break;
      default:
        add_data(each, given->flags | flag_if(has_copyout_sibling(each), AccFlag::from));
    }
  }

  static Fact facts_of(const ListItem& given) {
    return flag_if(given.visible != nullptr, Fact::visible) |
           flag_if(given.is_kernels_scalar, Fact::kernels_scalar);
  }

  static bool is_scalar(const Place& place) {
    return place.dimensions.empty() && place.type->kind != Type::Kind::structure;
  }

  static bool is_same_variable(const Located& a, const Located& b) {
    return a.place.base == b.place.base && a.place.field == b.place.field &&
           a.given->object.variable == b.given->object.variable &&
           (a.place.field == nullptr || a.place.range().holds(b.place.begin) ||
            b.place.range().holds(a.place.begin));
  }

  // Whichever of the two leaves last must copy back, so `copyin` and `create` get `from` too.
  bool has_copyout_sibling(const Located& each) const {
    constexpr AccFlag either = AccFlag::init_zero | AccFlag::implicit;
    const bool is_construct = directive_.kind() == EventKind::kernel || directive_.is_region;
    if (!is_construct || without(each.given->flags, either | AccFlag::to) != AccFlag::none)
      return false;
    return std::any_of(all_.begin(), all_.end(), [&](const Located& other) {
      return without(other.given->flags, either) == AccFlag::from && is_same_variable(each, other);
    });
  }

  /// A reduction implies `copy`, unless a clause maps the variable or makes it private.
  bool is_first_to_map(const Located& each) const {
    return std::none_of(all_.begin(), all_.end(), [&](const Located& other) {
      return is_same_variable(each, other) &&
             (other.given->role != ListItem::Role::reduction || &other < &each);
    });
  }

  void add_data(const Located& each, AccFlag flags) {
    const auto& [given, place] = each;
    const Hop* hop = place.hops.empty() || given->visible != nullptr ? nullptr : &place.hops.back();
    // A C pointer that is a variable of its own is not on the device, unless it is declared there.
    if (hop != nullptr && hop->depth == 0 && hop->type->kind == Type::Kind::pointer &&
        given->object.variable->residence == Variable::Residence::host) {
      hop = nullptr;
    }
    flags |= flag_if(hop != nullptr, AccFlag::ptr_and_obj);
    Item item = place.item({}, given->object.name);
    add_notes(machine_, each, items_, facts_of(*given));
    if (directive_.kind() == EventKind::update) {
      if (!place.is_contiguous())
        add_mistaken_range(span_in_gcc(each), item.name, items_, Fact::has_gaps);
      return add_pieces(each, item, 0, flags);
    }
    place.expect_contiguous(given->object);
    add_item(item, flags);
    if (hop == nullptr) return;
    add_item(machine_.attachment(*hop, place.begin, item.name),
             AccFlag::ptr_and_obj | flag_if(has(flags, AccFlag::delete_), AccFlag::delete_));
  }

  /// gfortran takes a whole step of the outermost dimension for each of its elements.
  static Range span_in_gcc(const Located& each) {
    Range span{each.place.begin, each.place.type->bytes};
    for (const Dimension& dimension : each.place.dimensions) {
      const std::uint64_t step_bytes = dimension.stride * dimension.element_bytes;
      if (each.given->object.variable->is_fortran)
        return {span.begin, dimension.count * step_bytes};
      span.bytes += (dimension.count - 1) * step_bytes;
    }
    return span;
  }

  /// An update of a section with gaps moves each contiguous piece.
  void add_pieces(const Located& each, Item item, std::size_t first_dimension, AccFlag flags) {
    Place rest = each.place;
    rest.dimensions.erase(rest.dimensions.begin(),
                          rest.dimensions.begin() + static_cast<std::ptrdiff_t>(first_dimension));
    if (items_.size() >= item_limit)
      fail(each.given->object.at, "an update can have at most 262,144 pieces");
    if (rest.is_contiguous()) return void(add_item(item, flags));
    const Dimension& outer = rest.dimensions.front();
    item.bytes /= outer.count;
    for (std::uint64_t i = 0; i < outer.count; ++i) {
      add_pieces(each, item, first_dimension + 1, flags);
      item.begin = item.begin + outer.stride * outer.element_bytes;
    }
  }

  std::uint64_t launch_size(const Expression& given, std::uint64_t usual) {
    return std::max<std::uint64_t>(given ? machine_.require_size(given) : usual, 1);
  }

  void add_private(const Located& each) {
    const auto& [given, place] = each;
    const Settings& settings = machine_.program.settings;
    const Position at = given->object.at;
    AccFlag levels = without(all_levels, without(all_levels, given->flags));
    if (levels == AccFlag::none) levels = AccFlag::gang_private;
    const bool by_gang = has(levels, AccFlag::gang_private);
    const bool by_worker = has(levels, AccFlag::worker_private);
    const bool by_lane = has(levels, AccFlag::vector_private);
    const bool accumulates = given->role == ListItem::Role::reduction;
    std::uint64_t bytes = place.bytes;
    if (by_worker)
      bytes = bytes_of_all(launch_size(directive_.workers, settings.workers), bytes, at);
    // The copies of one gang may share its memory if the compiler knows their size, and they are
    // the gang's own, or its workers' arrays.
    const bool is_whole_gangs =
        by_gang ? !by_worker || accumulates : !is_scalar(place) && !accumulates;
    const bool is_known = has_constant_size(given->object, place) &&
                          (!by_worker || !directive_.workers || fold(directive_.workers));
    const bool is_shared = !by_lane && is_whole_gangs && is_known && shared_.take(bytes);
    // Any other scalar is in a register.
    const bool needs_block = !is_shared && !is_scalar(place) && bytes != 0;
    if (needs_block && by_lane)
      bytes = bytes_of_all(launch_size(directive_.lanes, settings.lanes), bytes, at);
    if (needs_block && by_gang)
      bytes = bytes_of_all(launch_size(directive_.gangs, settings.gangs), bytes, at);
    add_item(place.item(flag_if(!needs_block, MapType::literal), given->object.name),
             AccFlag::private_ | levels)
        .bytes = bytes;
  }

  Machine& machine_;
  const Directive& directive_;
  std::vector<Item>& items_;
  std::vector<Located> all_;
  SharedMemory shared_;
};

}  // namespace

void lower_openacc(Machine& machine, const Directive& directive, std::vector<Item>& items) {
  OpenaccLowering(machine, directive, items).lower();
}

}  // namespace tofrom::scenario
