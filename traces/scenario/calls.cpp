#include "traces/scenario/calls.h"

namespace tofrom::scenario {
namespace {

constexpr Address image_handle{0x40'0000};

}  // namespace

void Calls::add_image(EntryPoint entry, SiteId site) {
  Event& event = machine_.emit(entry, site).event;
  event.handle = image_handle;
  if (event.kind != EventKind::register_image) return;
  event.device_count = static_cast<std::int32_t>(machine_.program.settings.devices);
  event.traits |= flag_if(machine_.program.has_unified_memory, Trait::unified_memory);
  event.items = machine_.program.declared;
}

// OpenACC 3.3, 2.13.2.
void Calls::follow_host(const Expression& descriptor, std::string_view symbol) {
  const Hop hop = machine_.pointer_of(descriptor);
  if (!descriptor.variable->follows_host || hop.depth != 0) return;
  const Place place = machine_.locate(descriptor);
  Event& event = machine_.emit(entry_point_named(symbol), descriptor.site).event;
  event.device = machine_.openacc_device;
  const MapType type = flag_if(event.kind == EventKind::exit, MapType::delete_);
  const ListItem given{.object = descriptor, .owner = descriptor.name};
  add_notes(machine_, {&given, place}, event.items);
  event.items.push_back(place.item(type, descriptor.name));
  event.items.emplace_back(machine_.attachment(hop, hop.target, descriptor.name)).type |= type;
}

void Calls::call(const Directive& directive) {
  const EventKind kind = directive.kind();
  if (kind == EventKind::register_image || kind == EventKind::unregister_image)
    return add_image(directive.entry, directive.site);
  if (directive.is_region) regions_.emplace_back();
  if (directive.condition && machine_.require(directive.condition) == 0) return;
  // Expressions may make calls of their own, which come first.
  Record record;
  record.reset(directive.entry);
  record.event.site = directive.site;
  record.event.traits = row_of(directive.entry).traits | flag_if(directive.nowait, Trait::nowait) |
                        flag_if(directive.is_region, Trait::region);
  if (kind == EventKind::kernel)
    record.event.handle = image_handle + std::uint64_t{16} * directive.at.line;
  MapperUses mappers;
  if (directive.is_openacc()) {
    fill_openacc(directive, record.event);
  } else {
    mappers = fill_openmp(directive, record);
  }
  if (directive.is_region) start_region(directive, record.event, std::move(mappers));
  machine_.emit(directive.entry, directive.site) = std::move(record);
}

MapperUses Calls::fill_openmp(const Directive& directive, Record& record) {
  Event& event = record.event;
  event.device =
      directive.device ? machine_.device_named(directive.device) : machine_.openmp_device;
  event.traits |= flag_if(!directive.device, Trait::default_device);
  if (event.kind == EventKind::kernel)
    record.teams = directive.gangs ? machine_.require_int(directive.gangs) : -1;
  if (directive.lanes) record.thread_limit = machine_.require_int(directive.lanes);
  MapperUses mappers = lower_openmp(machine_, directive, event.items);
  mappers_.run(mappers, event.items);
  return mappers;
}

void Calls::fill_openacc(const Directive& directive, Event& event) {
  event.device =
      directive.device ? machine_.require_int(directive.device) : machine_.openacc_device;
  if (event.kind == EventKind::select_device) machine_.openacc_device = event.device;
  if (directive.queue) event.queue = queue_numbered(machine_.require_int(directive.queue));
  if (directive.waits_for_all) event.waits.push_back(Queue::all);
  for (const Expression& queue : directive.waits)
    event.waits.push_back(queue_numbered(machine_.require_int(queue)));
  lower_openacc(machine_, directive, event.items);
}

void Calls::start_region(const Directive& directive, const Event& start, MapperUses mappers) {
  Region& region = regions_.back() = {&directive, start, std::move(mappers)};
  for (const ListItem& item : directive.items) {
    const bool wants_pointer = item.role == ListItem::Role::use_device_pointer;
    if (!wants_pointer && item.role != ListItem::Role::use_device_address) continue;
    const Place place = machine_.locate(item.object);
    const bool is_pointer = (wants_pointer || directive.is_openacc()) &&
                            item.object.type->kind == Type::Kind::pointer &&
                            place.dimensions.empty();
    if (is_pointer || !place.hops.empty()) {
      const Hop hop = is_pointer ? machine_.pointer_of(item.object) : place.hops.back();
      region.pointers.emplace_back(hop.pointer.begin, as_value(hop.target));
      machine_.store(hop.pointer.begin, as_value(Machine::on_device(hop.target)), directive.at);
    } else if (machine_.moved.try_emplace(item.object.variable, Machine::on_device(place.base))
                   .second) {
      region.moved.push_back(item.object.variable);
    }
  }
}

void Calls::end_region() {
  Region region = std::move(regions_.back());
  regions_.pop_back();
  if (region.directive == nullptr) return;
  const Directive& directive = *region.directive;
  for (; !region.pointers.empty(); region.pointers.pop_back()) {
    machine_.store(region.pointers.back().first, region.pointers.back().second, directive.at);
  }
  for (const Variable* variable : region.moved) machine_.moved.erase(variable);
  std::vector<Item>& items = region.start.items;
  if (region.mappers.empty()) items.clear();
  mappers_.run(region.mappers, items);
  constexpr EntryPoint openacc_end = entry_point_named("GOACC_data_end");
  constexpr EntryPoint openmp_end = entry_point_named("__tgt_target_data_end_mapper");
  Event& end =
      machine_.emit(directive.is_openacc() ? openacc_end : openmp_end, directive.site).event;
  end = std::move(region.start);
  end.kind = EventKind::exit;
  end.waits.clear();
}

}  // namespace tofrom::scenario
