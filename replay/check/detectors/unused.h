// Uploads and allocations that no kernel could use.
#pragma once

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Unused final : public Detector {
 public:
  static constexpr WasteKind copy{{"unused-copy", "Data is uploaded, and no kernel uses it"}, 1};
  static constexpr WasteKind allocation{
      {"unused-allocation", "Data is mapped, and no kernel uses it"}, 2};
  static constexpr std::array<const Kind*, 2> kinds{&copy, &allocation};

  using Detector::Detector;

  void on_create(Mapped& entry) override { pending_[entry].resize(0); }

  // A kernel names all that it uploads.
  void on_copy(const Effect& effect, Mapped* entry) override {
    if (effect.kind == EffectKind::from_device || in_.now().kind == EventKind::kernel ||
        entry == nullptr || !moves_data(effect) || !may_go_unused(*entry) ||
        in_.call.is_descriptor(effect.host)) {
      return;
    }
    auto& uploads = pending_[*entry];
    forget_used(*entry, uploads);
    Upload* own = nullptr;
    for (Upload& earlier : uploads) {
      if (earlier.amount.count != 0 && encloses(effect.host, earlier.hull))
        add(std::exchange(earlier, {earlier.at, earlier.name, {}, {}}), word_replaced, in_.now());
      if (earlier.at.site == in_.now().site && earlier.name == effect.name) own = &earlier;
    }
    if (own == nullptr) own = &uploads.emplace_back();
    const Range range = effect.host;
    if (own->amount.count == 0) *own = {in_.now(), effect.name, range, {}};
    const Address begin = std::min(own->hull.begin, range.begin);
    own->hull = {begin, std::max(own->hull.end(), range.end()) - begin};
    own->amount.add({1, range.bytes});
  }

  void on_removal(Mapped& entry) override { end(entry, in_.now()); }
  void on_remaining(Mapped& entry) override {
    if (in_.ran_to_end) end(entry, {});
  }

 private:
  /// Those of one line since the last kernel.
  struct Upload {
    Stamp at;
    NameId name{};
    Range hull;
    Transfers amount;
  };
  using Uploads = absl::InlinedVector<Upload, 1>;

  static bool may_go_unused(const Mapped& entry) {
    return entry.role != Role::descriptor && entry.exposure != Exposure::asked_for &&
           !entry.is_explained;
  }

  void forget_used(const Mapped& entry, Uploads& uploads) {
    if (!uploads.empty() && in_.ledger().last_use(entry).event > uploads.front().at.event)
      uploads.resize(0);
  }

  void add(const Upload& upload, Waste::Wording* word, const Stamp& cause) {
    in_.waste.add(
        {&copy, EffectKind::to_device, word, upload.at, upload.name, cause, upload.amount});
  }

  void end(const Mapped& entry, const Stamp& at) {
    if (!may_go_unused(entry)) return;
    Uploads& uploads = pending_[entry];
    forget_used(entry, uploads);
    const bool is_idle = !in_.ledger().last_use(entry);
    // A structure may be there only to hold pointers, or to give its members a place.
    if (entry.slots || entry.is_member) uploads.resize(0);
    for (const Upload& upload : uploads) {
      if (upload.amount.count != 0) add(upload, word_unused, at);
    }
    uploads.resize(0);
    if (is_idle && entry.role == Role::data && !entry.slots) {
      in_.waste.add({&allocation,
                     EffectKind::allocate,
                     word_idle,
                     entry.created,
                     entry.name,
                     at,
                     {1, entry.host.bytes}});
    }
  }

  [[gnu::cold]] static std::string word_replaced(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->note_elsewhere(waste.cause, "the next copy is made here");
      if (waste.at.kind == EventKind::enter) {
        head->advise("allocate it without a copy", "target enter data map(alloc: {})",
                     "enter data create({})", in.spelling(waste.name, waste.at));
      } else {
        head->advise("copy it once, just before the kernel that needs it");
      }
    }
    return fmt::format("{} is copied to the device, and again before any kernel can use it ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_unused(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr)
      head->note_elsewhere(waste.cause, "it is unmapped here").advise("leave this copy out");
    return fmt::format("{} is copied to the device, and no kernel uses it afterwards ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_idle(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr)
      head->note_elsewhere(waste.cause, "it is unmapped here").advise("do not map it");
    return fmt::format("{} is allocated on the device, and no kernel uses it ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  PerEntry<Uploads> pending_;
};

}  // namespace tofrom::check
