// Entries that outlive what they stand for. One is harmless until a later call finds it.
#pragma once

#include <map>

#include "replay/check/inquiry.h"

namespace tofrom::check {

/// Why an entry should be gone.
struct Ghost {
  const Kind* kind = nullptr;
  Stamp at;
  std::uint64_t since = 0;
  std::vector<Holder> holders;
};

class Lifetimes final : public Detector {
 public:
  static constexpr Kind freed{"freed-while-mapped", "Host memory is freed while it is mapped"};
  static constexpr Kind frame{"frame-ended-while-mapped",
                              "A function returns while a local variable is mapped"};
  static constexpr Kind leak{"mapper-leak", "A mapper leaves an entry behind"};
  static constexpr std::array kinds{&freed, &frame, &leak};

  using Detector::Detector;

  void on_create(Mapped& entry) override {
    if (entry.is_from_mapper) mapper_depths_[&entry] = 1;
    // GCC maps the scalars that a kernel uses.
    const bool is_kernels_scalar = in_.call.starts_kernel() && entry.host.bytes <= largest_scalar;
    if (!ghosts_.empty() && entry.role == Role::data && !is_kernels_scalar)
      last_creation_ = in_.now();
  }

  void on_reference(const Effect& effect, Mapped& entry) override {
    if (effect.reason == Reason::mapper_head) [[unlikely]]
      follow_mapper(entry);
  }

  void on_copy(const Effect& effect, Mapped* entry) override {
    const Ghost* ghost = ghost_of(entry);
    if (ghost != nullptr && ghost->kind != &leak && effect.kind == EffectKind::from_device)
      report(*entry, *ghost, in_.now(), "it is copied back here, into memory that is not its own");
  }

  void on_skip(const Effect& effect, Mapped* entry) override {
    const Ghost* ghost = ghost_of(entry);
    const bool is_upload = effect.kind == EffectKind::skip_to_device;
    if (ghost == nullptr || effect.host.bytes == 0 ||
        !(is_upload || effect.kind == EffectKind::skip_from_device)) {
      return;
    }
    // A mapper that comes again copies all the same, but for a range with a pointer in it.
    if (ghost->kind == &leak &&
        !(is_upload ? in_.saw(EvidenceKind::host_newer, effect.host, Moment::launch) ||
                          in_.saw(EvidenceKind::host_newer, effect.host, Moment::after)
                    : in_.saw(EvidenceKind::device_newer, effect.host, Moment::after))) {
      return;
    }
    report(
        *entry, *ghost, in_.now(),
        fmt::format("{} finds that entry here, and is not copied {}: {}", in_.quoted(effect.name),
                    is_upload ? "to the device" : "back", explanation(effect.reason)));
  }

  void on_other(const Effect& effect, Mapped* entry) override {
    if (effect.kind != EffectKind::abort && effect.kind != EffectKind::undefined) return;
    if (entry == nullptr || ghosts_.empty()) return;
    in_.ledger().for_each_in(effect.host, [&](Mapped& each) {
      const auto ghost = ghosts_.find(&each);
      if (ghost == ghosts_.end()) return;
      report(each, ghost->second, in_.now(),
             fmt::format("the runtime stops here, as {} overlaps that entry: {}",
                         in_.quoted(effect.name), explanation(effect.reason)));
      entry->is_explained = true;
    });
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    const bool is_freed = evidence.kind == EvidenceKind::host_freed;
    if (!is_freed && evidence.kind != EvidenceKind::frame_ended) return;
    // Compilers leave descriptors mapped in correct programs, and send them again.
    if (entry == nullptr || entry->role != Role::data) return;
    Stamp at = entry->created;
    if (is_freed && in_.is_users_line(in_.place_of(evidence))) at = in_.place_of(evidence);
    ghosts_.try_emplace(entry, Ghost{is_freed ? &freed : &frame,
                                     at,
                                     in_.now().event,
                                     {entry->holders.begin(), entry->holders.end()}});
  }

  void after_call() override {
    if (!turned_.empty()) [[unlikely]]
      find_leaks();
  }

  void on_removal(Mapped& entry) override {
    if (entry.is_from_mapper) mapper_depths_.erase(&entry);
    if (const Ghost* ghost = ghost_of(&entry)) {
      // A kernel may go on using the device's copy, so long as nothing takes the host's address.
      if (ghost->kind != &leak) report(entry, *ghost, {}, {}, Severity::note);
      ghosts_.erase(&entry);
    }
  }

  void on_remaining(Mapped& entry) override {
    const Ghost* ghost = ghost_of(&entry);
    if (ghost == nullptr) return;
    if (ghost->kind != &leak && last_creation_.event >= ghost->since) {
      report(entry, *ghost, last_creation_,
             "the program goes on to map other data here, and any of it could have that address");
    } else {
      report(entry, *ghost, {}, {}, Severity::note);
    }
  }

 private:
  const Ghost* ghost_of(const Mapped* entry) const {
    if (ghosts_.empty()) return nullptr;
    const auto found = ghosts_.find(entry);
    return found != ghosts_.end() ? &found->second : nullptr;
  }

  void follow_mapper(Mapped& entry) {
    const auto depth = mapper_depths_.find(&entry);
    if (depth == mapper_depths_.end()) return;
    if (in_.now().kind == EventKind::enter || (in_.call.starts_kernel() && !has_launched())) {
      if (depth->second++ == 0) turned_.push_back(&entry);
    } else if (depth->second != 0) {
      if (--depth->second == 0) turned_.push_back(&entry);
    }
  }
  bool has_launched() {
    return in_.ledger().last_kernel(in_.call.event().device).event == in_.now().event;
  }

  // What the mapper mapped through pointers stays too, if they no longer lead to it.
  void find_leaks() {
    const auto stays = [&](const Mapped& entry) {
      if (entry.is_leaving || !entry.is_from_mapper || entry.counts.total() != 1) return;
      ghosts_[&entry] = {&leak, in_.now(), in_.now().event, {}};
    };
    for (const Mapped* entry : turned_) {
      if (mapper_depths_[entry] != 0) {
        ghosts_.erase(entry);
        continue;
      }
      stays(*entry);
      if (!entry->slots) continue;
      for (const auto& [address, slot] : *entry->slots) {
        if (const Mapped* target = slot->target.get()) stays(*target);
      }
    }
    turned_.clear();
  }

  [[gnu::cold]] void report(Mapped& entry, const Ghost& ghost, const Stamp& later,
                            const std::string& result, Severity severity = Severity::error) {
    Draft draft = in_.blame(*ghost.kind, ghost.at, entry, {}, severity);
    if (!draft) return;
    draft.in_terms_of(entry.created).note(later, "{}", result);
    const char* openmp = "target exit data map(release: {})";
    const char* openacc = "exit data delete({})";
    if (ghost.kind == &leak) {
      draft.say("the mapper leaves {} mapped after its end", draft.name());
      draft.note_elsewhere(entry.created, "it was mapped here");
      draft.advise(
          "list the members in the directive, in place of the mapper; or unmap the bytes under a "
          "type that has no mapper");
    } else if (ghost.kind == &frame) {
      draft.say("{} is still mapped when its function returns", draft.name())
          .advise("unmap it before the function returns", openmp, openacc, in_.spelling(entry));
    } else {
      draft.say("{} is freed while it is still mapped", draft.name())
          .note_holders(ghost.holders)
          .advise("unmap it before it is freed", openmp, openacc, in_.spelling(entry));
    }
  }

  std::map<const Mapped*, Ghost> ghosts_;
  Stamp last_creation_;
  /// How often a mapper's list has entered and not left, which the runtime does not count.
  std::map<const Mapped*, std::uint32_t> mapper_depths_;
  /// Those for which that began or ceased to be 0 in the current call.
  std::vector<const Mapped*> turned_;
};

}  // namespace tofrom::check
