#include "replay/changes/plan.h"

#include <algorithm>
#include <map>
#include <memory>
#include <optional>

#include "devices/range_map.h"
#include "replay/changes/edited_call.h"
#include "replay/check/ledger.h"
#include "replay/diff/variable_name.h"

namespace tofrom {
namespace {

using CopyCounts = ByIds<std::uint64_t, SiteId, NameId, EffectKind>;

class Planning final : public Pass {
 public:
  Planning(Change changes, std::span<const explain::Subject> only, const Symbols& symbols)
      : symbols_(symbols),
        limit_(only, symbols),
        finds_stays_(has(changes, Change::hoist | Change::unified)) {}

  Plan plan;
  CopyCounts copies;
  bool may_flatten = false;
  absl::flat_hash_set<std::pair<SiteId, NameId>> mapped;

 private:
  void begin(const Process& process, const ChosenRules& /*chosen*/) override {
    plan.has_contents |= has_contents_ = process.contents != Contents::none;
    plan.stays.emplace_back();
    ledger_ = std::make_unique<check::Ledger>(symbols_, call_,
                                              [this](check::Mapped& entry) { end_life(entry); });
  }

  void take(const WholeCall& call) override {
    call_.start(call.number, *call.record);
    const SiteId site = call_.at().site;
    for (const Item& item : call.record->event.items) may_flatten |= !item.components.empty();
    for (const Effect& effect : call.effects) {
      if (limit_.is_set()) mapped.emplace(site, effect.name);
      if (!check::is_news(effect)) continue;
      if (is_copy(effect) && check::moves_data(effect))
        ++copies.at(site, effect.name, direction_of(effect));
      if (effect.kind == EffectKind::create) may_flatten |= call_.is_descriptor(effect.host);
      if (!finds_stays_) continue;
      check::Mapped* entry = ledger_->entry_of(effect);
      if (entry != nullptr && entry->created.event == call.number &&
          (effect.kind == EffectKind::create || entry->role > check::Role::descriptor))
        begin_life(*entry);
      ledger_->apply(effect, entry);
      if (effect.kind == EffectKind::reset) close_all();
    }
    ledger_->end_call();
  }

  void end() override {
    close_all();
    std::ranges::sort(plan.stays.back(), {}, &Stay::first_event);
  }

  // The host most likely changes a scalar between two kernels, unless it is seen not to.
  bool may_stay(const check::Mapped& entry) {
    const bool is_steady =
        entry.role == check::Role::data &&
        (entry.host.bytes > check::largest_scalar || (has_contents_ && is_named(entry)));
    return (is_steady || entry.role == check::Role::descriptor) && !entry.is_explained &&
           limit_.covers(entry.created.site, entry.name);
  }

  bool is_named(const check::Mapped& entry) const {
    const std::string& name = symbols_[entry.name].text;
    return !name.empty() && name.find('#') == std::string::npos;
  }

  bool is_same_array(const Stay& stay, const check::Mapped& entry) const {
    return stay.base == entry.base ||
           (is_named(entry) && diff::plain_name(symbols_[stay.name].text) ==
                                   diff::plain_name(symbols_[entry.name].text));
  }

  void begin_life(const check::Mapped& entry) {
    devices::RangeMap<Stay>& open = open_[entry.device];
    if (may_stay(entry) && open.find(devices::Span::of(entry.host)) != nullptr) return;
    std::optional<Stay> widened;
    others_.clear();
    open.for_each(devices::Span::of(entry.host), [&](devices::Span /*part*/, const Stay& stay) {
      const bool is_akin =
          may_stay(entry) && (stay.host == entry.host || is_same_array(stay, entry));
      if (is_akin && check::encloses(stay.host, entry.host)) return;
      others_.push_back(stay);
      if (is_akin && !widened && check::encloses(entry.host, stay.host)) {
        widened = stay;
      } else {
        close(stay);
      }
    });
    for (const Stay& stay : others_) open.erase(devices::Span::of(stay.host));
    if (!widened) return;
    widened->host = entry.host;
    widened->goes_up_whole = false;
    open.set(devices::Span::of(entry.host), *widened);
  }

  void end_life(const check::Mapped& entry) {
    constexpr std::size_t most_open = std::size_t{1} << 20;
    if (!may_stay(entry)) return;
    devices::RangeMap<Stay>& open = open_[entry.device];
    const auto prolong = [&](Stay& stay) {
      stay.last_event = call_.at().event;
      ++stay.lives;
      stay.goes_up_whole |= entry.host == stay.host && entry.uploaded;
    };
    if (Stay* same = open.find(devices::Span::of(entry.host))) return prolong(*same);
    Stay stay{
        entry.device, entry.host, entry.created.event, 0, 0, entry.role == check::Role::descriptor,
        entry.base,   entry.name};
    open.for_each(devices::Span::of(entry.host),
                  [&](devices::Span /*part*/, const Stay& known) { stay = known; });
    prolong(stay);
    open.set(devices::Span::of(stay.host), stay);
    if (open.size() > most_open) close_all();
  }

  void close(const Stay& stay) {
    if (stay.lives > 1) plan.stays.back().push_back(stay);
  }

  void close_all() {
    for (auto& [device, open] : open_) {
      open.for_each([&](devices::Span /*part*/, const Stay& stay) { close(stay); });
      open.clear();
    }
  }

  const Symbols& symbols_;
  Limit limit_;
  bool finds_stays_;
  bool has_contents_ = false;
  check::Call call_;
  std::unique_ptr<check::Ledger> ledger_;
  /// By device.
  std::map<std::int32_t, devices::RangeMap<Stay>> open_;
  std::vector<Stay> others_;
};

void add_useless(const check::Checked& checked, const CopyCounts& copies, const Symbols& symbols,
                 Plan& plan) {
  using Key = std::tuple<std::string_view, std::uint64_t, std::string, EffectKind>;
  const auto key_of = [](const Symbol& site, const std::string& variable, EffectKind direction) {
    return Key{site.file, site.line + site.offset, diff::is_anonymous(variable) ? "" : variable,
               direction};
  };
  const auto key_for = [&](const CopyCounts::Key& copy) {
    const auto [site, name, direction] = copy;
    return key_of(symbols[site], diff::plain_name(symbols[name].text), direction);
  };
  // Copies made, less those that were of no use.
  absl::flat_hash_map<Key, std::uint64_t> needed;
  for (const auto& [copy, count] : copies) needed[key_for(copy)] += count;
  for (const check::Finding& finding : checked.findings) {
    for (const check::Cost& cost : finding.costs) {
      const std::string_view id = cost.kind->id;
      if (id == "unused-copy" || (id == "round-trip" && cost.operation == EffectKind::from_device))
        needed[key_of(cost.site, cost.variable, cost.operation)] -= cost.amount.count;
    }
  }
  for (const auto& [copy, count] : copies) {
    if (needed[key_for(copy)] == 0) plan.useless.insert(copy);
  }
}

}  // namespace

Plan plan_for(Change changes, std::span<const explain::Subject> only, Passes& passes,
              const PlanOptions& options) {
  if (!needs_plan(changes, only)) return {};
  const Symbols& symbols = passes.trace.symbols();
  std::unique_ptr<Planning> planning;
  check::Checked checked;
  std::vector<Passes::Job> jobs{[&](Passes& own) {
    own.run([&] {
      planning = std::make_unique<Planning>(changes, only, symbols);
      std::vector<Pass*> started{planning.get()};
      if (options.companion) started.push_back(options.companion());
      return started;
    });
  }};
  const bool trims = has(changes, Change::trim | Change::unified);
  if (trims && !options.checked.valid()) {
    jobs.emplace_back([&](Passes& own) {
      own.trace.rewind();
      checked = check::check(own.trace, own.rules, {own.next_progress()});
    });
  }
  passes.share_out(jobs, /*with_times=*/false);
  std::vector<std::string>* refusals = options.refusals;
  for (const explain::Subject& subject : only) {
    Limit limit({&subject, 1}, symbols);
    if (refusals != nullptr) refusals->emplace_back();
    if (std::ranges::any_of(planning->mapped, [&](const auto& each) {
          return limit.covers(each.first, each.second);
        }))
      continue;
    if (refusals == nullptr) throw explain::no_such_subject(passes.trace, passes.rules, subject);
    refusals->back() = explain::no_such_subject(passes.trace, passes.rules, subject).what();
  }
  if (trims) {
    add_useless(options.checked.valid() ? options.checked.get() : checked, planning->copies,
                symbols, planning->plan);
  }
  Plan& plan = planning->plan;
  plan.idle = flag_if(std::ranges::all_of(plan.stays, &std::vector<Stay>::empty), Change::hoist) |
              flag_if(plan.useless.empty() && !plan.has_contents, Change::trim) |
              flag_if(!planning->may_flatten, Change::flatten);
  return std::move(plan);
}

}  // namespace tofrom
