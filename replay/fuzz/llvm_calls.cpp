// Calls to libomptarget. It takes any bits in any item, so these go well beyond what Clang emits.
#include "replay/fuzz/draft.h"

namespace tofrom::fuzz {
namespace {

class LlvmCaller final : public Caller {
 public:
  explicit LlvmCaller(Draft& draft)
      : draft_(draft),
        random_(draft.random),
        requirements_(random_.sometimes(Trait::unified_memory, 7)),
        changes_images_(random_.one_in(5)) {}

  void start() override {
    while (random_.one_in(8)) require();
    register_image();
  }

  void step() override {
    draft_.device = any_device(random_);
    const std::uint64_t choice = random_.below(21);
    if (random_.one_in(200)) {
      renew_target();
    } else if (choice < 16) {
      using enum EventKind;
      directive(random_.pick({enter, enter, enter, exit, exit, exit, update, kernel, kernel}));
    } else if (choice < 18 && draft_.end_kernel()) {
      return;
    } else if (choice < 20 || !changes_images_ || draft_.has_running_kernel()) {
      call_routine(draft_, false);
    } else {
      if (images_.size() > 1 || random_.one_in(3)) unregister_image();
      if (images_.empty() || random_.one_in(2)) register_image();
    }
  }

  void finish() override {
    while (draft_.end_kernel()) {
    }
  }

  void release(Range entry) override {
    std::optional<Record> record = draft_.call("__tgt_target_data_end_mapper");
    if (!record) return;
    record->event.items = {draft_.item(entry, random_.sometimes(MapType::hold, 4))};
    draft_.offer(std::move(*record));
  }

 private:
  using Items = std::vector<Item>;

  void require() {
    std::optional<Record> record = draft_.call("__tgt_register_requires");
    if (!record) return;
    record->event.traits = random_.one_in(3) ? Trait::unified_memory : requirements_;
    draft_.offer(std::move(*record));
  }

  void register_image() {
    constexpr std::int32_t host_plugin_devices = 4;
    std::optional<Record> record = draft_.call("__tgt_register_lib");
    if (!record) return;
    Event& event = record->event;
    event.handle = Address{++images_so_far_};
    event.device_count = host_plugin_devices;
    event.traits = requirements_;
    if (draft_.library.release >= 22)
      event.traits |= random_.sometimes(Trait::device_environment, 8);
    const Variables& variables = draft_.variables;
    const auto declare = [&](Range variable, MapType type) {
      if (random_.one_in(4)) event.items.push_back(draft_.item(variable, type));
    };
    for (const Range variable : variables.declared) declare(variable, {});
    declare({variables.linked.begin, pointer_bytes}, MapType::link);
    // Only once: the runtime knows a duplicate by the address that it fetched, and no bytes move.
    if (draft_.library.release >= 19 && images_so_far_ == 1)
      declare(variables.function_pointer, MapType::indirect);
    if (draft_.library.release >= 22) declare(variables.virtual_table, MapType::vtable);
    const Address handle = event.handle;
    if (draft_.offer(std::move(*record))) images_.push_back(handle);
  }

  void unregister_image() {
    std::optional<Record> record = draft_.call("__tgt_unregister_lib");
    if (!record || images_.empty()) return;
    const Address handle = record->event.handle = random_.any_of(images_);
    if (draft_.offer(std::move(*record))) std::erase(images_, handle);
  }

  /// Mostly the function that a current compiler would call.
  std::optional<Record> function_for(EventKind kind) {
    std::vector<Record> functions;
    for (const EntryPointRow& row : entry_points) {
      if (row.kind != kind || !row.symbol.starts_with("__tgt_target")) continue;
      if (std::optional<Record> record = draft_.call(row.symbol)) {
        if (functions.empty() && !random_.one_in(5)) return record;
        functions.push_back(std::move(*record));
      }
    }
    return functions.empty() ? std::nullopt : std::optional(random_.any_of(functions));
  }

  void directive(EventKind kind) {
    std::optional<Record> record = function_for(kind);
    if (!record) return;
    kind_ = kind;
    Event& event = record->event;
    const std::string_view symbol = row_of(record->entry).symbol;
    const bool takes_mappers = symbol.ends_with("_mapper") || symbol.find("kernel") != symbol.npos;
    for (int left = random_.pick({0, 1, 1, 1, 1, 2, 2, 3, 4, 6}); left != 0; --left)
      add_any(event.items, takes_mappers);
    if (event.device >= 0 && random_.one_in(8)) event.traits |= Trait::default_device;
    if (kind == EventKind::kernel) event.handle = kernel_handle;
    draft_.offer_or_start(std::move(*record));
  }

  /// A target and another block of its size come and go twice. Whether the pointer is written the
  /// second time shows which block the target got, and so whether that size is pooled.
  void renew_target() {
    const Range target{draft_.variables.scratch.begin, random_.pick({64U, 4097U, 8192U, 8193U})};
    const Address pointer = draft_.pointer_to(target);
    for (const bool enters : {true, false, true, false}) {
      std::optional<Record> record =
          draft_.call(enters ? "__tgt_target_data_begin_mapper" : "__tgt_target_data_end_mapper");
      if (!record) return;
      Items& items =
          record->event.items = {draft_.item(target), draft_.item({target.end(), target.bytes})};
      enters ? go_through_pointer(items[0], pointer) : std::swap(items[0], items[1]);
      draft_.offer(std::move(*record));
    }
  }

  void add_any(Items& list, bool takes_mappers) {
    const bool is_kernel = kind_ == EventKind::kernel;
    const MapType argument = flag_if(is_kernel && !random_.one_in(4), MapType::kernel_argument);
    const std::uint64_t shape = random_.below(24);
    if (shape < 1) {
      add_attach(list, draft_.any_section(),
                 argument != MapType::none ? random_.sometimes(argument | MapType::private_, 2)
                                           : MapType::none);
    } else if (shape < 4) {
      add_mapped(list, draft_.section_of(draft_.any_array().data), argument);
      add_attach(list, list.back().range(), {});
    } else if (shape < 5) {
      list.push_back({.bytes = pointer_bytes, .type = MapType::literal | argument});
    } else if (shape < 7 && takes_mappers) {
      add_mapper(list, argument);
    } else if (shape < 10) {
      add_structure(list, argument);
    } else if (shape < (is_kernel ? 15U : 11U)) {
      for (int left = random_.pick({1, 1, 2, 4}); left != 0; --left) add_private(list, argument);
    } else if (shape < 17 && is_kernel) {
      add_lambda(list);
    } else if (shape < 16 && kind_ == EventKind::update) {
      add_strided(list);
    } else {
      add_mapped(list, draft_.any_section(), argument);
      if (list.size() > 1 && draft_.is_wild())
        list.back().member_of = static_cast<std::uint32_t>(1 + random_.below(list.size() - 1));
    }
  }

  MapType any_type() {
    using enum MapType;
    const bool leaves = kind_ == EventKind::exit;
    MapType type = random_.pick({none, to, from, to | from});
    type |= random_.sometimes(always, 6);
    type |= random_.sometimes(delete_, leaves ? 4 : 20);
    type |= random_.sometimes(implicit, 6);
    type |= random_.sometimes(close, requirements_ != Trait::none ? 2 : 20);
    type |= random_.sometimes(present, 12);
    type |= random_.sometimes(hold, leaves ? 6 : 12);
    if (kind_ == EventKind::enter) type |= random_.sometimes(returns_address, 8);
    return type;
  }

  Address base_of(Range range) {
    if (draft_.is_wild()) return range.begin - random_.below(40);
    return random_.one_in(3) ? range.begin : draft_.variables.base_of(range.begin);
  }

  void go_through_pointer(Item& item, Address pointer) {
    item.pointer = draft_.point(pointer, item.base);
    item.base = pointer;
    item.type |= MapType::pointer_and_object;
  }

  void add_mapped(Items& list, Range range, MapType more) {
    if (random_.one_in(10)) range = {range.begin - random_.sometimes(pointer_bytes, 3), 0};
    if (random_.one_in(500)) range.bytes = 0 - pointer_bytes;
    Item& item = list.emplace_back(draft_.item(range, any_type() | more));
    item.base = base_of(range);
    if (random_.one_in(5)) go_through_pointer(item, draft_.pointer_to(range));
  }

  // The first item spans the members, some of which are pointers that bring their targets.
  void add_structure(Items& list, MapType argument) {
    const Structure& structure = draft_.any_structure();
    const std::size_t first = random_.below(structure.members.size());
    const std::size_t last = first + random_.below(structure.members.size() - first);
    const Address begin = structure.members[first].begin;
    Item& head = list.emplace_back(draft_.item({begin, structure.members[last].end() - begin},
                                               random_.one_in(3) ? any_type() : MapType::none));
    head.base = structure.whole.begin;
    head.type |= argument;
    const auto parent = static_cast<std::uint32_t>(list.size());
    for (std::size_t i = first; i <= last; ++i) {
      if (i != first && i != last && random_.one_in(2)) continue;
      const bool has_target = i % 2 == 1 && random_.one_in(2);
      const Range range =
          has_target ? draft_.section_of(draft_.any_array().data) : structure.members[i];
      Item& member = list.emplace_back(draft_.item(range, any_type()));
      member.base = has_target ? base_of(range) : structure.whole.begin;
      member.member_of = parent;
      if (has_target) go_through_pointer(member, structure.members[i].begin);
    }
  }

  void add_attach(Items& list, Range target, MapType more) {
    Range pointer{draft_.pointer_to(target), pointer_bytes};
    if (random_.one_in(4)) pointer = draft_.any_array().descriptor;
    Item& item = list.emplace_back(
        draft_.item(pointer, MapType::attach | random_.sometimes(MapType::always, 3) | more));
    item.begin = target.begin;
    item.pointer = draft_.point(pointer.begin, base_of(target));
    for (Address word = pointer.begin + pointer_bytes; word < pointer.end();
         word = word + pointer_bytes)
      item.words.push_back(number(draft_.point(word, Address{random_.one_in(12) ? 1U : 0U})));
    // Otherwise a pointer is seldom present.
    if (kind_ != EventKind::exit && random_.one_in(3))
      list.insert(list.end() - 1, draft_.item(pointer, random_.sometimes(MapType::to, 2)));
  }

  void add_private(Items& list, MapType argument) {
    const Range scratch = draft_.variables.scratch;
    std::uint64_t bytes =
        random_.one_in(6) ? random_.pick({512U, 1020U}) + random_.below(9) : 1 + random_.below(40);
    if (random_.one_in(100)) bytes = 0;
    list.push_back(
        draft_.item({scratch.begin + random_.below(64), bytes},
                    MapType::private_ | flag_if(!random_.one_in(4), MapType::to) | argument));
  }

  /// A lambda object, mapped or firstprivate, and one address that it captured.
  void add_lambda(Items& list) {
    using enum MapType;
    const Structure& object = draft_.any_structure();
    list.push_back(draft_.item(object.whole,
                               kernel_argument | to | implicit | random_.sometimes(private_, 2)));
    const auto parent = static_cast<std::uint32_t>(list.size());
    Item& capture = list.emplace_back(draft_.item(draft_.any_section(), literal | implicit));
    capture.member_of = parent;
    go_through_pointer(capture, object.members[random_.pick({1U, 3U})].begin);
  }

  void add_strided(Items& list) {
    const MapType motion = random_.pick({MapType::to, MapType::from, MapType::to | MapType::from});
    const std::uint64_t dimensions = 1 + random_.below(4);
    Item& item = list.emplace_back(
        draft_.item({draft_.any_entry().begin, dimensions},
                    motion | MapType::strided | random_.sometimes(MapType::present, 12)));
    item.words.resize(3 * dimensions);
    std::uint64_t stride = std::uint64_t{1} << random_.below(3);
    for (std::uint64_t d = dimensions; d-- != 0;) {
      const std::uint64_t count = random_.one_in(30) ? 0 : 1 + random_.below(3);
      item.words[3 * d] = random_.below(2);
      item.words[3 * d + 1] = count;
      item.words[3 * d + 2] = stride;
      stride *= count + random_.below(2);  // Without a gap, the runtime merges the dimensions.
    }
  }

  // What a mapper pushes need have nothing to do with its item.
  void add_mapper(Items& list, MapType argument) {
    Items pushed;
    for (int left = random_.pick({0, 1, 1, 2, 3}); left != 0; --left) {
      const std::uint64_t shape = random_.below(8);
      if (shape < 1) {
        add_attach(pushed, draft_.any_section(), {});
      } else if (shape < 4) {
        add_structure(pushed, {});
      } else {
        add_mapped(pushed, draft_.any_section(), {});
      }
    }
    const Range range = pushed.empty() ? draft_.any_section() : pushed.front().storage();
    list.push_back(
        draft_.item(range, random_.sometimes(MapType::to, 2) | MapType::mapper | argument));
    list.back().components = std::move(pushed);
  }

  Draft& draft_;
  Random& random_;
  Trait requirements_;
  bool changes_images_;
  EventKind kind_{};
  std::uint64_t images_so_far_ = 0;
  std::vector<Address> images_;
};

}  // namespace

std::unique_ptr<Caller> llvm_caller(Draft& draft) { return std::make_unique<LlvmCaller>(draft); }

}  // namespace tofrom::fuzz
