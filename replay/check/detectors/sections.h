// Ranges that do not fit what is present, or what a kernel uses; and all else that stops a call.
#pragma once

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Sections final : public Detector {
 public:
  static constexpr Kind partial{"partly-present", "Only part of a section is present"};
  static constexpr Kind overlap{"overlapping-sections", "Two sections of one directive overlap"};
  static constexpr Kind absent{"not-present", "Data that must be present is not"};
  static constexpr Kind pieces{"adjacent-pieces",
                               "Pieces that were mapped one by one are used as one array"};
  static constexpr Kind outside{"outside-section", "A kernel goes outside the mapped section"};
  static constexpr Kind oversized{"oversized-section", "A section is longer than its host memory"};
  static constexpr Kind stop{"runtime-error", "The runtime or the specification forbids a call"};
  static constexpr std::array kinds{&partial, &overlap,   &absent, &pieces,
                                    &outside, &oversized, &stop};

  using Detector::Detector;

  void on_reference(const Effect& effect, Mapped& entry) override {
    if (effect.kind == EffectKind::retain && in_.now().kind == EventKind::kernel &&
        (effect.host.bytes == 0 || effect.reason == Reason::partly_present_implicit)) {
      through_base_.push_back(&entry);
    }
  }

  void on_launch() override {
    for (Mapped* entry : through_base_) look_for_pieces(*entry);
    through_base_.clear();
  }

  void on_skip(const Effect& effect, Mapped* entry) override {
    if (effect.kind > EffectKind::skip_from_device || effect.host.bytes == 0) return;
    const char* way = effect.kind == EffectKind::skip_to_device ? "to the device" : "back";
    if (effect.reason == Reason::partly_present && entry != nullptr) {
      report_partial(effect, *entry, fmt::format("nothing is copied {}", way));
    } else if (effect.reason == Reason::not_present && !in_.call.is_descriptor(effect.host)) {
      const Item* item = in_.call.item_for(effect.host).item;
      if (item != nullptr && has(item->type, MapType::if_present)) return;
      if (Draft draft = in_.report(absent, Severity::note, in_.now(), effect.name)) {
        draft.say("{} is not copied {}: {}", draft.name(), way, explanation(effect.reason));
        explain_absence(draft, effect);
      }
    }
  }

  void on_other(const Effect& effect, Mapped* entry) override {
    if (effect.kind != EffectKind::abort && effect.kind != EffectKind::undefined) return;
    const char* result =
        effect.kind == EffectKind::abort ? "the runtime stops" : "the behaviour is undefined";
    const Reason reason = effect.reason;
    const bool is_absent = reason == Reason::present_modifier || reason == Reason::not_present;
    // libgomp makes the entry before it sees that it should have been there.
    if (is_absent && entry != nullptr && entry->created.event == in_.now().event) entry = nullptr;
    if (entry != nullptr && entry->is_explained) return;
    if (entry != nullptr && (is_absent || reason == Reason::extension ||
                             reason == Reason::partly_present || reason == Reason::spans_entries)) {
      report_partial(effect, *entry, result);
    } else if (Draft draft =
                   in_.report(is_absent ? absent : stop, Severity::error, in_.now(), effect.name)) {
      if (is_absent) {
        draft.say("{} must be present here, and is not, so {}", draft.name(), result);
        explain_absence(draft, effect);
      } else {
        draft.say("{}{}: {}", result, effect.name != NameId::none ? " at " + draft.name() : "",
                  explanation(reason));
        if (entry != nullptr && entry->role != Role::declared)
          draft.note(entry->created, "{} was mapped here", in_.quoted(entry->name));
      }
    }
    through_base_.clear();
  }

  // A log may have the runtime's last words, and too little for the model to stop as well.
  void after_process() override {
    if (in_.log_error.empty() || in_.has_error() || in_.has_other_rules) return;
    if (Draft draft = in_.report(stop, Severity::error, in_.fatal_call, NameId::none))
      draft.say("the runtime stops: {}", in_.log_error);
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (evidence.kind == EvidenceKind::oversized) report_oversized(evidence);
    if (evidence.kind != EvidenceKind::overrun || entry == nullptr || in_.has_other_rules) return;
    const bool is_after = evidence.count != 0;
    Mapped* next = is_after ? in_.ledger().after(*entry) : in_.ledger().before(*entry);
    if (next != nullptr && are_pieces(*entry, *next)) {
      report_pieces(in_.now(), entry->name, entry->created, *next, Severity::error);
      entry->is_explained = true;
    } else if (Draft draft = in_.blame(outside, in_.now(), *entry)) {
      draft
          .say("the kernel {} {} the {} of {} that are mapped",
               evidence.value != 0 ? "writes" : "goes", is_after ? "past" : "before",
               byte_size(entry->host.bytes), draft.name())
          .advise("map all the elements that the kernel uses");
      draft.note_elsewhere(entry->created, "{} was mapped here", in_.spelling(*entry));
      if (const std::string others = fellows_of(*entry); is_after && !others.empty())
        draft.say(
            "the kernel goes past the mapped section of {} or {}, which share a block on the "
            "device",
            others, draft.name());
    }
  }

  void after_call() override {
    if (oversized_ != Range{}) [[unlikely]] {
      in_.ledger().for_each_in(std::exchange(oversized_, {}),
                               [](Mapped& entry) { entry.is_explained = true; });
    }
  }

 private:
  [[gnu::cold]] void report_partial(const Effect& effect, Mapped& entry,
                                    const std::string& result) {
    if (oversized_ != Range{}) return;
    const bool is_own = entry.created.event == in_.now().event;
    Draft draft = in_.blame(is_own ? overlap : partial, in_.now(), entry, effect.name);
    if (!draft) return;
    const std::string wanted = in_.spelling(effect.name, in_.now());
    if (is_own) {
      draft
          .say("{} overlaps {} on the same directive, so {}: {}", wanted, in_.spelling(entry),
               result, explanation(effect.reason))
          .advise("map one section that holds both");
      return;
    }
    constexpr int most_notes = 4;
    int found = 0;
    std::uint64_t present = 0;
    in_.ledger().for_each_in(effect.host, [&](Mapped& each) {
      if (each.device != entry.device) return;
      each.is_explained = true;
      present += std::min(each.host.end(), effect.host.clipped_end()) -
                 std::max(each.host.begin, effect.host.begin);
      if (++found <= most_notes)
        draft.note(each.created, "{} was mapped here, with {}", in_.spelling(each),
                   byte_size(each.host.bytes));
    });
    if (present == effect.host.bytes && found > 1) {
      draft.say("{} is present only as {} separate pieces, so {}", draft.name(), found, result);
    } else {
      draft.say("only {} of the {} of {} are present, so {}",
                byte_size_beside(present, effect.host.bytes),
                byte_size_beside(effect.host.bytes, present), draft.name(), result);
    }
    // Two whole variables overlap only if they lived at different times.
    const auto is_whole = [&](NameId name, const Stamp& at) {
      return in_.spelling(name, at) == in_.variable(name);
    };
    if (in_.contents == Contents::none && !is_fortran_file(draft.finding().site->file) &&
        in_.variable(entry.name) != in_.variable(effect.name) &&
        is_whole(entry.name, entry.created) && is_whole(effect.name, in_.now())) {
      draft.advise(
          fmt::format("if {} no longer exists, unmap it before its end", in_.quoted(entry.name)),
          "target exit data map(release: {})", "exit data delete({})", in_.spelling(entry));
    } else if (encloses(effect.host, entry.host)) {
      draft.advise("an entry never grows: map the whole range first, and in one piece",
                   "target enter data map(to: {})", "enter data copyin({})", wanted);
    } else {
      draft.advise("an entry never grows: map one section that holds both, before either is used");
    }
  }

  [[gnu::cold]] void explain_absence(Draft& draft, const Effect& effect) {
    if (const Mapped* old = in_.ledger().last_removed(effect.device, effect.host))
      draft.note(old->created, "{} was unmapped here", in_.quoted(old->name));
    in_.ledger().for_each_in(effect.host, [&](Mapped& other) {
      if (other.device != effect.device)
        draft.note(other.created, "it was mapped here, but on device {}", other.device);
    });
    draft.advise("map it first, and keep it mapped until here", "target enter data map(to: {})",
                 "enter data copyin({})", in_.spelling(effect.name, in_.now()));
  }

  [[gnu::cold]] void report_oversized(const Observation& evidence) {
    const Item* item = in_.call.item_for(evidence.host).item;
    oversized_ = evidence.host;
    const Mapped* entry = in_.ledger().find(evidence.device, evidence.host);
    if (entry != nullptr && entry->is_explained) return;
    if (Draft draft = in_.report(oversized, Severity::error, in_.now(),
                                 item != nullptr ? item->name : NameId::none)) {
      draft
          .say("the section of {} has {}, but its host memory ends after {}", draft.name(),
               byte_size_beside(evidence.host.bytes, evidence.count),
               byte_size_beside(evidence.count, evidence.host.bytes))
          .advise(is_fortran_file(draft.finding().site->file)
                      ? "correct the section's bounds"
                      : "correct the section: it is [first:length], in elements");
    }
  }

  // libgomp puts a construct's data in one block, which has one guard zone. This is slow.
  std::string fellows_of(const Mapped& last) {
    std::string names;
    bool is_last = true;
    in_.ledger().for_each([&](const Mapped& each) {
      if (&each == &last || each.device != last.device || each.where.block != last.where.block)
        return;
      is_last &= each.where.offset < last.where.offset;
      if (each.host.bytes > largest_scalar && each.role == Role::data)
        names += (names.empty() ? "" : " or ") + in_.quoted(each.name);
    });
    return is_last ? names : "";
  }

  bool are_pieces(const Mapped& a, const Mapped& b) const {
    const bool touch = a.host.end() == b.host.begin || b.host.end() == a.host.begin;
    const bool is_in_step = a.where + (b.host.begin - a.host.begin) == b.where;
    return a.role == Role::data && b.role == Role::data && !a.is_member && !b.is_member &&
           !is_in_step &&
           (a.base == b.base || (touch && may_be_one(in_.variable(a.name), in_.variable(b.name))));
  }
  static bool may_be_one(const std::string& a, const std::string& b) {
    return a.empty() != b.empty() || (!a.empty() && a == b);
  }

  // The kernel has one address for the whole array, which is right for only one piece.
  void look_for_pieces(Mapped& entry) {
    for (Mapped* other : {in_.ledger().after(entry), in_.ledger().before(entry)}) {
      if (other == nullptr || other->named.event == in_.now().event || !are_pieces(entry, *other))
        continue;
      // A guard page would have shown a step into the next piece.
      const bool is_likely = other->host.end() == entry.host.begin ||
                             (entry.host.end() == other->host.begin &&
                              (in_.contents != Contents::accesses || in_.has_other_rules));
      in_.suspect(*other, [this, kernel = in_.now(), name = entry.name, created = entry.created,
                           is_likely](Mapped& unused) {
        report_pieces(kernel, name, created, unused, is_likely ? Severity::error : Severity::note);
      });
    }
  }

  [[gnu::cold]] void report_pieces(const Stamp& kernel, NameId name, const Stamp& created,
                                   Mapped& other, Severity severity) {
    Draft draft = in_.blame(pieces, kernel, other, name, severity);
    if (!draft) return;
    draft
        .say(
            "the kernel has one address for {}, but that was mapped in pieces, which lie apart on "
            "the "
            "device",
            draft.name())
        .note(other.created, "another piece was mapped here, which the kernel cannot reach")
        .note(created, "the piece that the kernel is given was mapped here");
    const std::string whole =
        in_.variable(name) + (is_fortran_file(draft.finding().site->file) ? "" : "[0:LENGTH]");
    draft.advise("map the whole array as one section, before any piece",
                 "target enter data map(to: {})", "enter data copyin({})", whole);
  }

  /// The current kernel's entries that it may index beyond.
  std::vector<Mapped*> through_base_;
  Range oversized_;
};

}  // namespace tofrom::check
