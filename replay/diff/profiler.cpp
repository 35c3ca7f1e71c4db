#include "replay/diff/profiler.h"

#include <algorithm>

#include "replay/diff/log_view.h"
#include "replay/diff/variable_name.h"
#include "replay/diff/visit.h"
#include "replay/either_search.h"
#include "replay/wording.h"

namespace tofrom::diff {
namespace {

/// Nothing that is left of the trace counts.
class ProfileIsDone : public std::exception {};

std::size_t items_in(const Event& event) {
  std::size_t count = 1 + event.items.size();
  for (const Item& item : event.items) count += item.components.size();
  return count;
}

/// False if none has many components.
bool shorten_mappers(Event& event) {
  bool has_long = false;
  for (Item& item : event.items) {
    std::vector<Item>& parts = item.components;
    if (std::ssize(parts) <= Sample::components + 1) continue;
    has_long = true;
    // The last may be the one that deletes a whole array.
    parts.erase(parts.begin() + Sample::components,
                parts.end() - (parts.back().member_of == 0 ? 1 : 0));
    parts.shrink_to_fit();
  }
  return has_long;
}

/// Finds each call's line, and where its process ends.
class Profiler final : public Listener {
 public:
  Profiler(const Side& side, TraceReader& trace, const Limits& limits, std::uint64_t processes,
           Sample* sample)
      : side_(side),
        trace_(trace),
        limits_(limits),
        processes_(processes),
        sample_(sample),
        visits_(profile_, trace.symbols()) {
    start_up_ = &point_at({}, {}, {EventKind::background});
    visits_.set_start_up(*start_up_);
    if (sample_ != nullptr) *sample_ = {};
  }

  Profile all(Search search) && {
    LogView view(*this, side_);
    ReplayOptions options{.listeners = {side_.log_gaps ? static_cast<Listener*>(&view) : this},
                          .on_progress = side_.on_progress,
                          .translates = side_.translates,
                          .assumed_lowering = side_.assumed_lowering,
                          .truth = side_.follows_truth ? TruthUse::follow : TruthUse::ignore,
                          .tallies = false,
                          .listeners_search = search};
    options.adjust_rules = [&](const Process& process, ChosenRules& chosen) {
      if (side_.adjust_rules) side_.adjust_rules(process, chosen);
      if (has_mapping_call_) return;
      profile_.rules = chosen;
      profile_.lowering = side_.translates || process.is_scenario
                              ? chosen.lowering
                              : recorded_lowering(process).value_or(chosen.lowering);
    };
    profile_.rules = side_.rules->choose({});
    try {
      take(replay(trace_, *side_.rules, options));
    } catch (const ProfileIsDone&) {
      end_process({});
    }
    visits_.end_trace();
    // An older runtime may be given the calls of a newer Clang.
    if (profile_.lowering == Lowering::clang_14 && has_attach_item())
      profile_.lowering = Lowering::clang_22;
    for (auto& [place, line] : profile_.lines) {
      std::erase_if(line.calls, [](const auto& call) {
        return call.second.visits == 0 && call.second.cells.empty() && call.second.mismatches == 0;
      });
    }
    if (sample_ != nullptr) sample_->is_whole &= sample_->trace.records.size() == profile_.events;
    return std::move(profile_);
  }

  void on_process(const Process& process) override {
    process_ = process;
    key_ = {process.rank == "0" ? "" : process.rank, 0};
    key_.second = ranks_[key_.first]++;
    const std::uint64_t salt = key_.first.empty() ? 0 : std::hash<std::string>{}(key_.first);
    profile_.ranks += salt;
    if (++profile_.processes == 1 && sample_ != nullptr) {
      sample_->trace.process = process;
      sample_->trace.process.truth = sample_->trace.process.truth_asked = Truth::none;
    }
    samples_ = sample_ != nullptr && profile_.processes == 1;
    visits_.start_process(salt);
    unlocated_ = 0;
    fatal_.reset();
    original_ = nullptr;
    is_over_ = false;
    limit_ = nullptr;
    if (const auto limit = limits_.find(key_); limit != limits_.end()) {
      if (const std::optional<Moment>& last = limit->second) {
        limit_ = &point_at(last->place, {}, last->step);
        limit_visit_ = last->visit;
      } else {
        stop();
      }
    }
  }

  void on_original(const Record& record) override { original_ = &record; }

  void on_call(std::uint64_t number, const Record& record) override {
    if (number > last_event_) [[unlikely]]
      throw ProfileIsDone();
    number_ = number;
    record_ = &record;
    point_ = nullptr;
    is_ignored_ = is_over_;
  }

  void on_mismatches(std::uint64_t count) override { mismatches_ += count; }

  void on_effects(std::span<const Effect> effects) override {
    if (is_ignored_) [[unlikely]]
      return;
    const Record& record = *record_;
    const Event& event = record.event;
    const bool is_first = point_ == nullptr;
    const bool is_end = event.kind == EventKind::kernel && !has(event.phases, Phase::map);
    if (is_first) {
      point_ = &point_of({event.kind, is_end});
      if (number_ <= point_->samples_until) [[unlikely]]
        keep_sample();
    }
    if (!record.returned || (!effects.empty() && effects.back().kind >= EffectKind::skip))
        [[unlikely]] {
      if (comes_to_nothing(effects, is_first)) return;
    }
    if (is_first) start(has(event.phases, is_end ? Phase::unmap : Phase::map));
    while (visits_.add(effects) && start_kernel_end()) {
    }
  }

  void after_call(std::uint64_t /*number*/, const Engine& /*engine*/) override {
    count_mismatches(is_over_ ? nullptr : point_);
    end_call();
  }

  [[gnu::flatten]] void on_whole_call(std::uint64_t number, const Record& record,
                                      std::span<const Effect> effects,
                                      const Engine& /*engine*/) override {
    on_call(number, record);
    on_effects(effects);
    end_call();
  }

  void after_process(const Engine& /*engine*/) override {
    count_mismatches(is_over_ ? nullptr : start_up_);
    if (samples_) sample_->trace.ending = trace_.ending();
    end_process(trace_.ending());
  }

 private:
  using Point = Visits::Point;

  /// A site makes one kind of call, or two that open and close something.
  using SitePoints = std::array<Point*, 2>;

  Point& point_of(Step step) {
    const Event& event = record_->event;
    const auto site = static_cast<std::size_t>(event.site);
    const std::size_t half = step.is_leaving() ? 1 : 0;
    if (site < by_site_.size()) [[likely]] {
      Point* point = by_site_[site][half];
      if (point != nullptr && point->step.kind == step.kind) [[likely]]
        return *point;
    }
    return find_point(event, step, half);
  }

  [[gnu::noinline]] Point& find_point(const Event& event, Step step, std::size_t half) {
    if (!is_mapping_call(event.kind)) return *start_up_;
    has_mapping_call_ = true;
    const Symbol& site = trace_.symbols()[event.site];
    Place place{site.file, site.line, site.offset, 0};
    if (place == Place{}) {
      constexpr std::uint64_t most_apart = 1024;
      const bool is_whole = event.phases == Phase::all;
      if (is_whole && !step.is_end) ++unlocated_;
      place.ordinal = is_whole ? std::min(unlocated_, most_apart) : most_apart;
      if (unlocated_ < most_apart) return point_at(place, {}, step);
      Point*& pooled = pooled_[static_cast<std::size_t>(step.kind)][half];
      return *(pooled = pooled != nullptr ? pooled : &point_at(place, {}, step));
    }
    if (side_.parts_ends && step.kind == EventKind::exit) place.ordinal = 1;
    const auto index = static_cast<std::size_t>(event.site);
    if (index >= by_site_.size()) by_site_.resize(index + 1);
    return *(by_site_[index][half] = &point_at(place, site, step));
  }

  Point& point_at(const Place& place, const Symbol& site, Step step) {
    auto& [kept_place, line] = *profile_.lines.try_emplace(place).first;
    if (line.first_event == 0 && (site != Symbol{} || place.ordinal != 0)) {
      line.site = site;
      line.first_event = number_;
    }
    Call& call = line.calls[step];
    return points_.try_emplace(&call, Point{&call, &kept_place, step}).first->second;
  }

  void start(bool is_visit) {
    visits_.start(*point_, record_->event, number_, is_visit && point_ != start_up_);
  }

  void finish() {
    visits_.finish();
    if (point_ == limit_ && point_->visit == limit_visit_) [[unlikely]]
      stop();
  }

  void end_call() {
    if (!is_ignored_ && (point_->step.kind != EventKind::kernel || start_kernel_end())) finish();
  }

  /// Nothing more of this process counts.
  void stop() {
    is_over_ = is_ignored_ = true;
    if (profile_.processes == processes_) last_event_ = 0;
  }

  /// Does nothing but at the start of a kernel that also ends here. False if the limit is reached.
  [[gnu::noinline]] bool start_kernel_end() {
    const Event& event = record_->event;
    if (event.kind != EventKind::kernel || point_->step.is_end || !has(event.phases, Phase::unmap))
      return true;
    finish();
    if (is_over_) return false;
    point_ = &point_of({event.kind, true});
    start(true);
    return true;
  }

  // A call that aborts counts for nothing, as runtimes get more or less far in it.
  [[gnu::noinline]] bool comes_to_nothing(std::span<const Effect> effects, bool is_first) {
    // For a false `if`, Clang makes no call where GCC makes one for the host.
    if (is_first && effects.size() == 1 && effects[0].reason == Reason::device_is_host &&
        record_->event.kind <= EventKind::kernel && record_->returned) {
      return is_ignored_ = true;
    }
    const bool aborts = !effects.empty() && effects.back().kind == EffectKind::abort;
    if (!aborts && record_->returned) return false;
    if (record_->returned && side_.follows_truth && process_.pid != 0) return false;
    if (!fatal_ || fatal_->event != number_)
      fatal_ = {*point_->place, point_->step, point_->visit + 1, number_, {}, {}, 0};
    if (!aborts) return false;
    fatal_->reason = effects.back().reason;
    fatal_->variable = plain_name(trace_.symbols()[effects.back().name].text);
    fatal_->status = effects.back().value.offset;
    if (!is_first) visits_.finish();
    visits_.list(*point_, record_->event);
    stop();
    return true;
  }

  void count_mismatches(Point* point) {
    const std::uint64_t count = std::exchange(mismatches_, 0);
    if (point == nullptr || count == 0) return;
    point->call->mismatches += count;
    profile_.mismatches += count;
  }

  [[gnu::noinline]] void keep_sample() {
    constexpr std::size_t most_items = 1 << 18;
    if (!samples_ || sampled_items_ > most_items) {
      point_->samples_until = 0;
      return;
    }
    if (number_ > Sample::leading_events && record_->event.kind == EventKind::background) return;
    const Record& record = original_ != nullptr ? *original_ : *record_;
    if (point_ != start_up_ && ++point_->sampled == Sample::visits)
      point_->samples_until = Sample::leading_events;
    Record& kept = sample_->trace.records.emplace_back(record);
    kept.truth = {};
    if (shorten_mappers(kept.event)) sample_->is_whole = false;
    sampled_items_ += items_in(kept.event);
  }

  void end_process(const Ending& ending) {
    std::vector<Point*>& visited = visits_.end_process();
    profile_.events = number_;
    const bool aborted = fatal_ && fatal_->reason;
    if (!aborted && (ending.is_complete() || is_over_)) {
      if (!is_over_ && !process_.is_imported()) profile_.statuses[key_] = ending.code;
      return;
    }
    EarlyEnd& end = profile_.early_ends[key_];
    end = {describe(process_), ending, fatal_, {}, number_, 0};
    for (const Point* point : visited) end.visits += point->visit;
    constexpr std::size_t most_moments = 32;
    std::sort(visited.begin(), visited.end(), [](const Point* a, const Point* b) {
      return std::tie(a->latest_event, a->step) > std::tie(b->latest_event, b->step);
    });
    for (const Point* point : std::span(visited).first(std::min(visited.size(), most_moments)))
      end.moments.push_back({*point->place, point->step, point->visit});
  }

  bool has_attach_item() const {
    return std::any_of(points_.begin(), points_.end(), [](const auto& each) {
      const auto& cells = each.first->cells;
      return std::any_of(cells.begin(), cells.end(),
                         [](const auto& cell) { return has(cell.second.asked, MapType::attach); });
    });
  }

  void take(const ReplayResult& result) {
    profile_.notes = result.notes;
    profile_.is_complete = result.is_complete();
    const Symbols& symbols = trace_.symbols();
    for (const Untranslated& doubt : result.untranslated) {
      profile_.untranslated.push_back(
          {symbols[doubt.site], plain_name(symbols[doubt.name].text), std::string(doubt.cause)});
    }
  }

  const Side& side_;
  TraceReader& trace_;
  const Limits& limits_;
  std::uint64_t processes_;
  Sample* sample_;
  std::uint64_t last_event_ = side_.last_event;
  Profile profile_;
  Visits visits_;
  std::map<const Call*, Point> points_;
  std::vector<SitePoints> by_site_;
  /// By kind of call: those with no location, after the first.
  std::array<SitePoints, 32> pooled_{};
  Point* start_up_ = nullptr;
  std::map<std::string, std::size_t> ranks_;
  bool has_mapping_call_ = false;
  std::size_t sampled_items_ = 0;

  // The current process.
  Process process_;
  ProcessKey key_;
  bool samples_ = false;
  bool is_over_ = false;
  std::uint64_t unlocated_ = 0;
  const Point* limit_ = nullptr;
  std::uint64_t limit_visit_ = 0;
  std::optional<FatalCall> fatal_;

  // The current call.
  std::uint64_t number_ = 0;
  const Record* record_ = nullptr;
  const Record* original_ = nullptr;
  Point* point_ = nullptr;
  bool is_ignored_ = false;
  std::uint64_t mismatches_ = 0;
};

}  // namespace

Profile profile_of(const Side& side, const Limits& limits, std::uint64_t processes,
                   Sample* sample) {
  std::unique_ptr<TraceReader> trace = side.trace->open();
  Profile profile = with_either_search(*trace, [&](Search search) {
    return Profiler(side, *trace, limits, processes, sample).all(search);
  });
  if (sample != nullptr) sample->reader = std::move(trace);
  return profile;
}

}  // namespace tofrom::diff
