// Calls to libgomp, for OpenMP, OpenACC or both at once.
#include <absl/algorithm/container.h>

#include "replay/fuzz/gomp_items.h"
#include "traces/rerun/script.h"

namespace tofrom::fuzz {
namespace {

class GompCaller final : public Caller {
 public:
  explicit GompCaller(Draft& draft)
      : draft_(draft),
        random_(draft.random),
        openacc_percent_(random_.pick<std::uint64_t>({0, 0, 50, 100, 100})),
        has_settings_(draft.library.release >= 13 && random_.one_in(12)),
        changes_images_(!has_settings_ && random_.one_in(4)) {}

  void start() override {
    register_image(false);
    if (has_settings_) {
      expect_settings();
    } else if (random_.one_in(3)) {
      register_image(true);
    }
    if (openacc_percent_ != 0 && !random_.one_in(5)) select_device(0);
  }

  void step() override {
    is_openacc_ = random_.percent(openacc_percent_);
    draft_.device = is_openacc_ ? openacc_device_ : any_device(random_);
    const std::uint64_t choice = random_.below(50);
    if (random_.one_in(20)) {
      use_infinite_entry();
    } else if (choice < 5) {
      end_region();
    } else if (choice < 10) {
      directive(EventKind::enter, true);
    } else if (choice < (is_openacc_ ? 30U : 40U)) {
      using enum EventKind;
      directive(random_.pick({enter, enter, enter, exit, exit, exit, update, kernel, kernel}),
                false);
    } else if (choice < 38) {
      clause_routine();
    } else if (choice < 40) {
      wait();
    } else if (choice < 47) {
      call_routine(draft_, is_openacc_);
    } else if (choice < 49 && is_openacc_) {
      random_.one_in(3) ? shut_down() : select_device(random_.pick({0, 0, 1, 1, host_device, 9}));
    } else if (changes_images_) {
      images_.empty() ? register_image(true) : unregister_image();
    }
  }

  void finish() override {
    while (end_region()) {
    }
  }

  void release(Range entry) override {
    is_openacc_ = draft_.device == openacc_device_ && random_.percent(openacc_percent_);
    with_items(draft_.call(is_openacc_ ? "GOACC_exit_data" : "GOMP_target_enter_exit_data",
                           EventKind::exit),
               [&](GompItems& items, Event&) { items.add(entry, gomp::Kind::release); });
  }

 private:
  struct Region {
    bool is_openacc;
    std::int32_t device;
  };

  template <class Fill>
  bool with_items(std::optional<Record> record, Fill fill) {
    if (!record) return false;
    GompItems items(draft_, record->event);
    fill(items, record->event);
    items.finish();
    return draft_.offer(std::move(*record));
  }

  bool offer(std::optional<Record> record) { return record && draft_.offer(std::move(*record)); }

  // The first stands for the runtime's own start. No two others declare one variable at a time.
  void register_image(bool has_variables) {
    std::optional<Record> record = draft_.call("GOMP_offload_register_ver");
    if (!record) return;
    Event& event = record->event;
    event.device_count = 2;
    event.traits = flag_if(has_settings_, Trait::device_environment);
    if (has_variables) {
      const Variables& variables = draft_.variables;
      event.handle = Address{++images_so_far_};
      if (random_.one_in(3)) event.items.push_back(draft_.item({kernel_handle, 1}, MapType::code));
      const Array& array = variables.arrays.front();
      for (const Range variable :
           {variables.declared[0], variables.declared[1], array.descriptor}) {
        if (random_.one_in(2) && !is_mapped_anywhere(variable))
          event.items.push_back(draft_.item(variable));
      }
      if (random_.one_in(2) && !is_mapped_anywhere(variables.linked))
        event.items.push_back(draft_.item(variables.linked, MapType::link));
    }
    const Address handle = event.handle;
    if (offer(std::move(record)) && has_variables) images_.push_back(handle);
  }

  // The runtime makes these by itself. It keeps the settings on its heap, above all the variables.
  void expect_settings() {
    for (const std::int32_t device : {0, 1}) {
      Record record;
      record.reset(entry_point_named("GOMP_OFFLOAD_load_image"));
      record.event.device = device;
      record.event.items = {
          draft_.item({draft_.variables.scratch.end(), rerun::gomp_settings_bytes})};
      draft_.offer(std::move(record));
    }
  }

  bool is_mapped_anywhere(Range range) const {
    return draft_.forecast().entry_in(0, range) != nullptr ||
           draft_.forecast().entry_in(1, range) != nullptr;
  }

  void unregister_image() {
    std::optional<Record> record = draft_.call("GOMP_offload_unregister_ver");
    if (!record) return;
    record->event.handle = images_.back();
    if (offer(std::move(record))) images_.pop_back();
  }

  // A trace does not say which device a thread has in a region that stays on the host. libgomp
  // looks for the host under the number in use, and there is only a host 0.
  void select_device(std::int32_t device) {
    const bool changes_type = device == host_device || openacc_device_ == host_device;
    const auto is_on_host = [](const Region& region) {
      return region.is_openacc && region.device == host_device;
    };
    if (absl::c_any_of(regions_, is_on_host) ||
        (changes_type && std::max(device, openacc_device_) > 0)) {
      return;
    }
    std::string_view symbol = changes_type ? "acc_set_device_type" : "acc_set_device_num";
    if (!changes_type && device == openacc_device_)
      symbol = random_.pick({"acc_init", "acc_set_device_type", "acc_set_device_num"});
    draft_.device = device;
    if (!offer(draft_.call(symbol))) return;
    openacc_device_ = device;
    has_chosen_ = true;
  }

  // libgomp cannot load an image's settings twice.
  void shut_down() {
    if (openacc_device_ == host_device || has_settings_ || !offer(draft_.call("acc_shutdown")))
      return;
    has_chosen_ = false;
    if (random_.one_in(8)) offer(draft_.call("acc_shutdown"));
    if (!random_.one_in(3)) select_device(openacc_device_);
  }

  Queue any_queue() {
    constexpr int bad_queue = -7;
    return queue_numbered(random_.one_in(100) ? bad_queue : random_.pick({-1, 0, 1, 2}));
  }

  // In a `wait` clause the default queue stands for all. A kernel would take any queue after that
  // for another argument.
  void add_waits(Event& event) {
    for (int left = random_.pick({1, 1, 2}); left != 0; --left) {
      const Queue queue = any_queue();
      event.waits.push_back(queue == Queue::default_ ? Queue::all : queue);
      if (queue == Queue::default_ && event.kind == EventKind::kernel) break;
    }
  }

  // A wait for one queue notices a bad queue of its own only if that one's work is not done yet.
  static void avoid_race(Event& event) {
    const bool may_not_notice = event.kind == EventKind::wait || event.kind == EventKind::update;
    if (may_not_notice && event.queue < Queue::none &&
        absl::c_any_of(event.waits, [](Queue queue) { return queue > Queue::none; })) {
      event.queue = Queue::none;
    }
  }

  std::string_view function_for(EventKind kind, bool is_region) {
    if (is_openacc_) {
      if (is_region) return "GOACC_data_start";
      if (kind == EventKind::kernel) return "GOACC_parallel_keyed";
      if (kind == EventKind::update) return "GOACC_update";
      if (random_.one_in(8)) return "GOACC_declare";
      return kind == EventKind::enter ? "GOACC_enter_data" : "GOACC_exit_data";
    }
    const bool is_old = !has_settings_ && random_.one_in(25);
    if (is_region) return is_old ? "GOMP_target_data" : "GOMP_target_data_ext";
    if (kind == EventKind::kernel) return is_old ? "GOMP_target" : "GOMP_target_ext";
    if (kind == EventKind::update) return is_old ? "GOMP_target_update" : "GOMP_target_update_ext";
    return "GOMP_target_enter_exit_data";
  }

  void directive(EventKind kind, bool is_region) {
    const std::string_view symbol = function_for(kind, is_region);
    const bool is_old =
        symbol == "GOMP_target" || symbol == "GOMP_target_data" || symbol == "GOMP_target_update";
    const bool is_declare = symbol == "GOACC_declare";
    auto add = &GompItems::add_clause;
    if (is_old) add = &GompItems::add_old_clause;
    if (is_declare) add = &GompItems::add_declared_clause;
    if (is_openacc_ && is_region && random_.one_in(5)) add = &GompItems::add_host_data_clause;
    if (is_openacc_ && has_chosen_ && !is_declare && random_.one_in(30))
      draft_.device = host_device;

    const bool is_kept = with_items(draft_.call(symbol, kind), [&](GompItems& items, Event& event) {
      if (kind == EventKind::kernel) event.handle = kernel_handle;
      if (!is_openacc_ && event.device >= 0 && random_.one_in(8))
        event.traits |= Trait::default_device;
      if (!is_region && !is_old && !is_declare) choose_timing(event);
      int left = random_.pick({1, 1, 1, 1, 2, 2, 3, 4, 7});
      if (!is_declare && random_.one_in(40)) left = 0;
      for (; left != 0; --left) (items.*add)();
    });
    if (is_kept && is_region) regions_.push_back({is_openacc_, draft_.device});
  }

  void choose_timing(Event& event) {
    if (is_openacc_) {
      if (random_.one_in(3)) event.queue = any_queue();
      if (random_.one_in(5)) add_waits(event);
      avoid_race(event);
    } else if (random_.one_in(8)) {
      event.traits |= Trait::nowait;
      if (event.kind != EventKind::kernel) event.traits |= random_.sometimes(Trait::deferred, 2);
    }
  }

  /// What random calls seldom do to a declared or associated variable: map a part of it or its
  /// descriptor's data, and unmap it.
  void use_infinite_entry() {
    if (random_.one_in(2)) associate_memory(draft_, is_openacc_ && !random_.one_in(3));
    std::vector<Mapping> entries = draft_.entries();
    std::erase_if(entries, [&](const Mapping& entry) {
      return entry.device != draft_.device || entry.counts.dynamic != Counts::infinite;
    });
    if (entries.empty()) return;
    const Range variable = random_.any_of(entries).host;
    const Array& array = draft_.variables.arrays.front();
    const bool is_region = variable != array.descriptor && !random_.one_in(4);
    const auto fill = [&](GompItems& items, Event&) {
      variable == array.descriptor ? items.add_descriptor(array)
                                   : items.add(draft_.part_of(variable), gomp::Kind::to);
    };
    const char* enter_data = is_openacc_ ? "GOACC_enter_data" : "GOMP_target_enter_exit_data";
    const char* data = is_openacc_ ? "GOACC_data_start" : "GOMP_target_data_ext";
    if (with_items(draft_.call(is_region ? data : enter_data, EventKind::enter), fill) && is_region)
      regions_.push_back({is_openacc_, draft_.device});
    if (std::optional<Record> record = draft_.call("acc_unmap_data"); record && is_openacc_) {
      record->event.items = {draft_.item({variable.begin, 0})};
      offer(std::move(record));
    }
  }

  bool end_region() {
    if (regions_.empty()) return false;
    draft_.device = regions_.back().device;
    if (!offer(draft_.call(regions_.back().is_openacc ? "GOACC_data_end" : "GOMP_target_end_data")))
      return false;
    regions_.pop_back();
    return true;
  }

  /// A routine that does what a directive with one item would.
  void clause_routine() {
    using enum gomp::Kind;
    struct Routine {
      const char* symbol;
      gomp::Kind kind;
    };
    const Routine routine = random_.pick<Routine>({{"acc_copyin", to},
                                                   {"acc_copyin", to},
                                                   {"acc_pcopyin", to},
                                                   {"acc_create", alloc},
                                                   {"acc_present_or_create", alloc},
                                                   {"acc_copyout", from},
                                                   {"acc_copyout_finalize", force_from},
                                                   {"acc_delete", release},
                                                   {"acc_delete_finalize", delete_},
                                                   {"acc_update_device", force_to},
                                                   {"acc_update_self", force_from},
                                                   {"acc_attach", attach},
                                                   {"acc_attach", attach},
                                                   {"acc_detach", detach},
                                                   {"acc_detach_finalize", force_detach}});
    const bool is_async = random_.one_in(4);
    with_items(draft_.call(routine.symbol + std::string(is_async ? "_async" : "")),
               [&](GompItems& items, Event& event) {
                 if (is_async) event.queue = any_queue();
                 Range range = random_.one_in(40) ? Range{} : draft_.any_section();
                 if (random_.one_in(30)) range.bytes = 0;
                 if (!gomp::is_about_pointer(routine.kind)) return items.add(range, routine.kind);
                 range = draft_.section_of(draft_.any_array().data);
                 items.add_pointer(draft_.pointer_to(range), range.begin, 0, routine.kind);
               });
  }

  void wait() {
    const std::string_view symbol = !has_chosen_
                                        ? "GOACC_wait"
                                        : random_.pick({"GOACC_wait", "acc_wait", "acc_wait_async",
                                                        "acc_wait_all", "acc_wait_all_async"});
    std::optional<Record> record = draft_.call(symbol);
    if (!record) return;
    Event& event = record->event;
    if (symbol == "GOACC_wait") {
      add_waits(event);
    } else {
      event.waits = {symbol.starts_with("acc_wait_all") ? Queue::all : any_queue()};
    }
    if (symbol.ends_with("_async") || (symbol == "GOACC_wait" && random_.one_in(2)))
      event.queue = any_queue();
    avoid_race(event);
    offer(std::move(record));
  }

  Draft& draft_;
  Random& random_;
  std::uint64_t openacc_percent_;
  /// Its one image is like a GPU's.
  bool has_settings_;
  bool changes_images_;
  bool is_openacc_ = false;
  std::int32_t openacc_device_ = 0;
  /// Until then, an event does not show enough of two calls: that a construct on the host starts a
  /// device, and whether a wait is the directive, which also does.
  bool has_chosen_ = false;
  std::vector<Region> regions_;
  std::uint64_t images_so_far_ = 0;
  std::vector<Address> images_;
};

}  // namespace

std::unique_ptr<Caller> gomp_caller(Draft& draft) { return std::make_unique<GompCaller>(draft); }

}  // namespace tofrom::fuzz
