// Pointers that lead to the wrong place, on either side.
#pragma once

#include <algorithm>

#include "replay/check/detectors/pointer_path.h"
#include "replay/check/inquiry.h"

namespace tofrom::check {

class Pointers final : public Detector {
 public:
  static constexpr Kind unattached{"unattached-pointer",
                                   "A pointer on the device still holds a host address"};
  static constexpr Kind stale{"stale-attachment",
                              "A pointer on the device is attached to an old target"};
  static constexpr Kind unmapped{"unmapped-pointer",
                                 "A kernel is given a pointer to data that is not mapped"};
  static constexpr Kind overwritten{"overwritten-pointer",
                                    "A copy back puts a device address in a host pointer"};
  static constexpr Kind shadow{"stale-shadow", "The runtime puts an old value in a host pointer"};
  static constexpr std::array kinds{&unattached, &stale, &unmapped, &overwritten, &shadow};

  using Detector::Detector;

  void on_skip(const Effect& effect, Mapped* entry) override {
    has_unified_memory_ |= effect.reason == Reason::unified_memory;
    if (effect.kind == EffectKind::skip_attach && entry != nullptr &&
        (effect.reason == Reason::nothing_new || effect.reason == Reason::attach_count)) {
      follow_skipped_attachment(effect, *entry);
    } else if (has(effect.flags, EffectFlag::gives_address) &&
               effect.reason == Reason::not_present && effect.host.begin != Address::null) {
      if (unmapped_at_.event != in_.now().event) unmapped_.clear();
      unmapped_at_ = in_.now();
      unmapped_.push_back(effect);
    } else if (effect.kind == EffectKind::skip_from_device &&
               effect.reason == Reason::not_present) {
      if (Draft draft = report_unmapped(effect.host))
        draft.note(in_.now(), "it is not copied back here, for the same reason");
    }
  }

  // The runtime that restores pointers says so later in the call.
  void on_copy(const Effect& effect, Mapped* entry) override {
    if (effect.kind == EffectKind::from_device && entry != nullptr && entry->slots &&
        !has_evidence() && entry->role == Role::data) {
      copied_back_.emplace_back(entry->link(), effect.host);
    }
  }

  void on_other(const Effect& effect, Mapped* entry) override {
    if (effect.kind == EffectKind::restore && !copied_back_.empty()) restored_.push_back(entry);
  }

  void on_launch() override {
    constexpr std::size_t few_slots = 16;
    for (Mapped* holder : in_.ledger().named()) {
      if (holder->slots && holder->slots->size() <= few_slots && holder->role == Role::data)
        look_for_dead_targets(*holder);
    }
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (in_.has_other_rules && !holds_under_other_rules(evidence, entry)) return;
    const Address slot = evidence.host.begin;
    const Address value{evidence.value};
    if (evidence.kind == EvidenceKind::kernel_touched_host) {
      follow_host_access(evidence);
    } else if (entry == nullptr) {
      return;
    } else if (evidence.kind == EvidenceKind::host_wrote && evidence.when == Moment::kernel) {
      in_.settle_suspicion(*entry, true);
    } else if (evidence.kind == EvidenceKind::pointer_unattached) {
      Mapped* target = in_.ledger().find(entry->device, {value, 0});
      // A scalar that was never set may hold anything.
      if (target != nullptr && target != entry &&
          (!is_lone_pointer(*entry) || in_.are_alike(entry->name, target->name)))
        suspect_unattached(*entry, slot, *target);
    } else if (evidence.kind == EvidenceKind::pointer_moved && evidence.when == Moment::launch) {
      moved_.push_back({entry->link(), slot, value, in_.ledger().find(entry->device, {value, 0})});
    } else if (evidence.kind == EvidenceKind::pointer_overwritten) {
      overwritten_.push_back({entry->link(), slot, value});
    }
  }

  void after_call() override {
    if (moved_.empty() && overwritten_.empty() && copied_back_.empty()) [[likely]]
      return;
    for (const Moved& moved : moved_) judge(moved);
    moved_.clear();
    for (const Moved& each : overwritten_) {
      if (Mapped* holder = each.holder.get()) report_overwritten(*holder, each.slot, each.value);
    }
    overwritten_.clear();
    if (!has(in_.call.event().phases, Phase::settle)) return;
    std::ranges::sort(restored_);
    for (const auto& [link, range] : copied_back_) {
      Mapped* holder = link.get();
      if (holder == nullptr || std::ranges::binary_search(restored_, holder)) continue;
      for (auto at = holder->slots->lower_bound(range.begin);
           at != holder->slots->end() && range.holds(at->first); ++at) {
        if (at->second->is_attached) report_overwritten(*holder, at->first, {});
      }
    }
    copied_back_.clear();
    restored_.clear();
  }

  void after_process() override {
    if (in_.has_error() || !in_.fatal_call || in_.fatal_call.event != unmapped_at_.event) return;
    for (const Effect& given : unmapped_) {
      if (Draft draft = report_unmapped({given.host.begin, 1}))
        draft.note(in_.fatal_call, "the program {} in this kernel", describe(in_.ending));
    }
  }

 private:
  struct Moved {
    Link holder;
    Address slot{};
    Address value{};
    const Mapped* target = nullptr;
  };

  /// Enough of an entry to speak of a pointer in it.
  struct Holding {
    NameId name{};
    Stamp created;
    std::uint64_t offset = 0;
    bool is_lone = false;
  };

  bool has_evidence() const { return in_.contents != Contents::none && !in_.has_other_rules; }

  // What the host's pointers held, and which of them a kernel follows, are the program's own doing.
  bool holds_under_other_rules(const Observation& seen, const Mapped* entry) {
    const bool is_followed = seen.kind == EvidenceKind::kernel_touched_host && seen.value != 0;
    const Address address = is_followed ? Address{seen.value} : seen.host.begin;
    if (is_followed) entry = in_.ledger().find(seen.device, {address, 0});
    if (entry == nullptr) return false;
    const Slot* slot = slot_of(*entry, address);
    const bool is_attached = slot != nullptr && slot->is_attached;
    if (seen.kind == EvidenceKind::pointer_moved)
      return is_attached && slot->value != Address{seen.value};
    return !is_attached && (is_followed || seen.kind == EvidenceKind::pointer_unattached);
  }

  static Holding holding(const Mapped& entry, Address slot) {
    return {entry.name, entry.created, slot - entry.base, is_lone_pointer(entry)};
  }

  static const Slot* slot_of(const Mapped& holder, Address address) {
    if (!holder.slots) return nullptr;
    const auto found = holder.slots->find(address);
    return found != holder.slots->end() ? found->second.get() : nullptr;
  }

  // A kernel that lists the pointer uses the device's copy of it.
  void follow_skipped_attachment(const Effect& effect, Mapped& holder) {
    if (!in_.call.starts_kernel() || holder.role != Role::data) return;
    const Item* item = in_.call.item_setting(effect.host.begin);
    Mapped* target = item != nullptr ? in_.ledger().find(holder.device, {item->begin, 0}) : nullptr;
    if (target == nullptr || !in_.is_indirect(item->name)) return;
    const Slot* slot = slot_of(holder, item->base);
    if (slot != nullptr && slot->is_attached) {
      if (slot->value != item->pointer || slot->target.get() == nullptr) {
        if (Draft draft = report_stale(in_.now(), holder, *slot, Severity::error))
          draft.note(in_.now(), "it is not attached again here: {}", explanation(effect.reason));
      }
    } else if (has_evidence()
                   ? in_.saw(EvidenceKind::pointer_unattached, effect.host, Moment::launch)
                   : holder.exposure == Exposure::none && target->exposure == Exposure::none &&
                         !holder.named) {
      if (Draft draft = in_.blame(unattached, in_.now(), *target, item->name)) {
        word_unattached(draft, holding(holder, item->base), item->name, target);
        draft.note(in_.now(), "it is not attached here: {}", explanation(effect.reason));
      }
    }
  }

  void look_for_dead_targets(Mapped& holder) {
    for (const auto& [address, kept] : *holder.slots) {
      const Slot& slot = *kept;
      if (!slot.is_attached || slot.target.life == 0 || slot.target.get() != nullptr) continue;
      Mapped* successor = in_.ledger().find(holder.device, {slot.value, 0});
      if (successor == nullptr) continue;
      in_.suspect(*successor, [this, kernel = in_.now(), old = slot](Mapped& unused) {
        if (Draft draft = in_.blame(stale, kernel, unused, old.name)) {
          draft.say("on the device, {} still points at a copy that has been unmapped", draft.name())
              .note(unused.created, "the data was mapped again here, but not through that pointer")
              .note(old.at, "the pointer was attached here");
          advise_attaching(draft, old.name);
        }
      });
    }
  }

  void suspect_unattached(const Mapped& holder, Address slot, Mapped& target) {
    const Slot* known = slot_of(holder, slot);
    in_.suspect(target, [this, kernel = in_.now(), place = holding(holder, slot),
                         uploaded = holder.uploaded,
                         old = known != nullptr ? *known : Slot{}](Mapped& unused) {
      if (Draft draft = in_.blame(unattached, kernel, unused, old.at ? old.name : place.name)) {
        word_unattached(draft, place, old.name, &unused);
        explain_loss(draft, old, uploaded);
        draft.note(unused.created, "it points to {}, which is mapped here",
                   in_.quoted(unused.name));
      }
    });
  }

  void follow_host_access(const Observation& evidence) {
    if (has_unified_memory_) return;
    const Address slot{evidence.value};
    if (slot == Address::null) {
      if (Draft draft = report_unmapped(evidence.host))
        draft.finding().message += ", and uses the host's memory through it";
      if (Mapped* target = in_.ledger().find(evidence.device, evidence.host))
        report_host_address(*target);
      return;
    }
    Mapped* holder = in_.ledger().find(evidence.device, {slot, 0});
    if (holder == nullptr) return;
    Mapped* target = in_.ledger().find(evidence.device, evidence.host);
    const Slot* known = slot_of(*holder, slot);
    const NameId name = known != nullptr ? known->name : NameId::none;
    if (target != nullptr && target->is_explained) return;
    Draft draft = in_.report(unattached, Severity::error, in_.now(), *holder, name);
    if (target != nullptr) target->is_explained = true;
    if (!draft) return;
    word_unattached(draft, holding(*holder, slot), name, target);
    if (known != nullptr) explain_loss(draft, *known, holder->uploaded);
    if (target != nullptr && !in_.are_alike(name, target->name))
      draft.note(target->created, "it points to {}, which is mapped here",
                 in_.quoted(target->name));
  }

  [[gnu::cold]] void report_host_address(Mapped& target) {
    if (!in_.call.has_literal()) return;
    if (Draft draft = in_.blame(unattached, in_.now(), target)) {
      draft.say("the kernel is given the host's address of {} for a device pointer", draft.name())
          .advise("take its device address, in a construct around the kernel",
                  "target data use_device_ptr({})", "host_data use_device({})",
                  in_.variable(target.name))
          .spelled_as_at(target.created);
    }
  }

  static const char* section(Draft& draft) {
    return is_fortran_file(draft.finding().site->file) ? "" : "[0:LENGTH]";
  }

  /// `target` is null if that is not mapped.
  [[gnu::cold]] void word_unattached(Draft& draft, const Holding& holder, NameId pointer,
                                     const Mapped* target) {
    PointerPath path{PointerPath::Form::member, in_.variable(pointer)};
    if (pointer == NameId::none) path = path_in(in_, holder.name, holder.created, holder.is_lone);
    const bool is_own_target =
        holder.is_lone && target != nullptr && in_.are_alike(holder.name, target->name);
    if (pointer == NameId::none && (is_own_target || path.form == PointerPath::Form::itself)) {
      draft.say("the kernel is given a copy of the pointer {}, with its host address",
                in_.quoted(holder.name));
      const std::string item = is_own_target ? in_.spelling(*target) : path.text + section(draft);
      if (target != nullptr) {
        draft.advise("list its section on the kernel", "target map(alloc: {})",
                     "parallel present({})", item);
      } else {
        draft.advise("map what it points to", "target map({})", "parallel copy({})", item);
      }
      return;
    }
    draft
        .say("on the device, {} holds a host address: it is not attached",
             pointer != NameId::none ? in_.quoted(pointer)
                                     : fmt::format("the pointer at byte {} of {}", holder.offset,
                                                   in_.quoted(holder.name)))
        .note(holder.created, "{} was mapped here, with the host's value of the pointer",
              in_.quoted(holder.name));
    if (pointer != NameId::none && target != nullptr) {
      advise_attaching(draft, pointer);
    } else {
      advise_mapping(draft, path, target != nullptr);
    }
  }

  // GCC 12 attaches no element of an array by a clause.
  [[gnu::cold]] static void advise_mapping(Draft& draft, const PointerPath& path, bool is_mapped) {
    if (path.form == PointerPath::Form::unknown) {
      draft.advise("map what each pointer leads to, through that pointer, once it is present");
    } else if (path.form == PointerPath::Form::element) {
      draft.advise(fmt::format(
          "keep the rows in one array, and index it; or after the pointers, map each {}{}{}",
          path.text, section(draft),
          draft.term("", ", and call acc_attach with the address of its pointer")));
    } else if (is_mapped) {
      draft.advise(draft.term("map the data through the pointer, once the structure is present",
                              "attach it, once both are present"),
                   "target enter data map(to: {})", "enter data attach({})",
                   path.text + draft.term(section(draft), ""));
    } else {
      draft.advise("map what it points to as well, through the pointer", "target map({})",
                   "parallel copy({})", path.text + section(draft));
    }
  }

  [[gnu::cold]] static void explain_loss(Draft& draft, const Slot& slot, const Stamp& uploaded) {
    if (slot.is_attached && uploaded.event > slot.at.event) {
      draft.note(uploaded, "this copy to the device overwrote the attached pointer")
          .advise("update only the members that are not pointers");
    } else if (!slot.is_attached) {
      draft.note(slot.at, "it lost its attachment here, or was set while its target was absent");
    }
  }

  [[gnu::cold]] void advise_attaching(Draft& draft, NameId pointer) {
    draft.advise(draft.term("map the data through the pointer when it is first mapped, or use a "
                            "local copy of the pointer in the kernel",
                            "attach it, after detaching any old target"),
                 "target enter data map(to: {})", "enter data attach({})",
                 has(in_.now().traits, Trait::openacc) ? in_.variable(pointer)
                                                       : in_.spelling(pointer, in_.now()));
  }

  // The kernel may have the new target by another name, or be there to set the pointer.
  void judge(const Moved& moved) {
    Mapped* holder = moved.holder.get();
    const Slot* slot = holder != nullptr ? slot_of(*holder, moved.slot) : nullptr;
    if (slot == nullptr || moved.value == Address::null || holder->named.event != in_.now().event ||
        in_.saw(EvidenceKind::device_wrote, {moved.slot, pointer_bytes}, Moment::kernel)) {
      return;
    }
    if (holder->role == Role::descriptor) return judge_descriptor(*holder, *slot, moved.target);
    const bool is_in_doubt =
        moved.target == nullptr || moved.target->named.event == in_.now().event;
    report_stale(in_.now(), *holder, *slot, is_in_doubt ? Severity::note : Severity::error);
  }

  // A kernel reaches an array only through its descriptor, and libgomp sends none that is present.
  void judge_descriptor(Mapped& descriptor, const Slot& slot, const Mapped* target) {
    if (slot.at.event == in_.now().event || target == nullptr || target->is_explained ||
        target == slot.target.get() || target->named.event != in_.now().event)
      return;
    if (Draft draft = report_stale(in_.now(), descriptor, slot, Severity::error))
      draft.advise("move the kernel to a procedure, and pass the array as an argument");
  }

  [[gnu::cold]] Draft report_stale(const Stamp& at, Mapped& holder, const Slot& slot,
                                   Severity severity) {
    Draft draft = in_.blame(stale, at, holder, slot.name, severity);
    if (severity == Severity::error) {
      for (const auto& [address, each] : *holder.slots) {
        if (Mapped* target = each->target.get()) target->is_explained = true;
      }
    }
    if (!draft) return draft;
    draft
        .say("{} has changed on the host, but on the device it still points at its old target",
             draft.name())
        .note(slot.at, "it was attached here")
        .advise(draft.term("copy the pointer to a local variable, and use that in the kernel",
                           "detach the pointer before it changes, and attach it again afterwards"));
    if (has(at.traits, Trait::openacc))
      draft.advise(draft.finding().advice, "", "enter data attach({})", in_.variable(slot.name));
    return draft;
  }

  [[gnu::cold]] void report_overwritten(Mapped& holder, Address address, Address value) {
    const Slot* slot = slot_of(holder, address);
    if (slot == nullptr) return;
    const bool is_shadow = value != Address::null && value == slot->value;
    Draft draft = in_.blame(is_shadow ? shadow : overwritten, in_.now(), holder, slot->name);
    if (!draft) return;
    if (is_shadow) {
      draft
          .say("the host's {} gets back an old value here, which the program had replaced",
               draft.name())
          .note(slot->at, "it had that value when it was attached here")
          .advise("unmap the structure before its pointer changes, and map it again afterwards");
    } else {
      draft
          .say("copying {} back puts a device address in the host's {}", in_.quoted(holder.name),
               draft.name())
          .note(slot->at, "the pointer was attached here")
          .advise("copy back only the members that are not pointers, or first detach it",
                  "target exit data map(release: {})", "exit data detach({})",
                  has(in_.now().traits, Trait::openacc) ? in_.variable(slot->name)
                                                        : in_.spelling(slot->name, slot->at));
    }
  }

  /// If the last kernel with such pointers had one to `range`.
  [[gnu::cold]] Draft report_unmapped(Range range) {
    if (has_unified_memory_) return {};
    const auto given = std::ranges::find_if(
        unmapped_, [&](const Effect& effect) { return range.holds(effect.host.begin); });
    if (given == unmapped_.end()) return {};
    Draft draft = in_.report(unmapped, Severity::error, unmapped_at_, given->name);
    if (!draft) return draft;
    draft.say("the kernel is given {}, which points to data that is not mapped", draft.name());
    if (const Mapped* old = in_.ledger().last_removed(given->device, range))
      draft.note(old->created, "{} was unmapped here", in_.quoted(old->name));
    draft.advise("map what it points to", "target map(tofrom: {})", "parallel copy({})",
                 in_.variable(given->name) + section(draft));
    return draft;
  }

  bool has_unified_memory_ = false;
  std::vector<Effect> unmapped_;
  Stamp unmapped_at_;
  // The current call.
  std::vector<Moved> moved_;
  std::vector<Moved> overwritten_;
  std::vector<std::pair<Link, Range>> copied_back_;
  std::vector<const Mapped*> restored_;
};

}  // namespace tofrom::check
