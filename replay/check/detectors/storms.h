// Many small copies that the runtime makes for one variable.
#pragma once

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Storms final : public Detector {
 public:
  static constexpr WasteKind mapper{{"mapper-storm", "A mapper copies member by member"}, 0, true};
  static constexpr WasteKind descriptor{
      {"descriptor-storm", "A Fortran descriptor is copied again and again"}, 0, true};
  static constexpr WasteKind attachment{
      {"attachment-storm", "Pointers are set on the device one by one"}, 0, true};
  static constexpr WasteKind stride{
      {"stride-storm", "A strided update copies piece by piece"}, 0, true};
  static constexpr std::array<const Kind*, 4> kinds{&mapper, &descriptor, &attachment, &stride};

  /// Latency outweighs bandwidth far beyond this.
  static constexpr std::uint64_t small_bytes = 1024;

  using Detector::Detector;

  // A merged upload costs no operation of its own.
  void on_copy(const Effect& effect, Mapped* entry) override {
    if (entry == nullptr || effect.kind == EffectKind::merge || effect.host.bytes > small_bytes ||
        effect.reason == Reason::lambda_capture || effect.reason == Reason::private_copy) {
      follows_descriptor_ = false;
      return;
    }
    const bool is_pointer = !moves_data(effect);
    // The runtime sends all of a structure's pointers again after any descriptor in it.
    const bool is_descriptor = in_.call.is_descriptor(effect.host) ||
                               (effect.reason == Reason::reattached && follows_descriptor_);
    if (!is_pointer) follows_descriptor_ = is_descriptor;
    if (is_descriptor) {
      // A lone pointer is gfortran's own, for any array argument.
      if (entry->host.bytes == pointer_bytes) return;
      const bool is_resident = entry->created.event != in_.now().event &&
                               entry->counts.total() != 0 && !entry->holders.empty();
      const bool stays = is_resident || entry->role == Role::declared;
      add(descriptor, stays ? word_resident : word_descriptor, effect, described_by(*entry, effect),
          stays);
    } else if (const Item* whole = in_.call.mapper_of(effect.host)) {
      add(mapper, word_mapper, effect, whole->name);
    } else if (effect.reason == Reason::word_by_word) {
      add(attachment, word_words, effect, effect.name);
    } else if (is_pointer) {
      add(attachment, word_attachment, effect, effect.name);
    } else if (in_.call.is_strided(effect.name)) {
      add(stride, word_stride, effect, effect.name);
    }
  }

 private:
  void add(const WasteKind& kind, Waste::Wording* word, const Effect& copy, NameId name,
           bool is_only_note = false) {
    in_.waste.add(
        {&kind, copy.kind, word, in_.now(), name, {}, {1, copy.host.bytes}, is_only_note});
  }

  // Flang does not name an assumed-shape argument, but the array behind it may have a name.
  NameId described_by(const Mapped& entry, const Effect& effect) {
    if (effect.name != NameId::none) return effect.name;
    const Item* pointer = in_.call.item_setting(entry.host.begin);
    const Mapped* array =
        pointer != nullptr ? in_.ledger().find(entry.device, {pointer->begin, 0}) : nullptr;
    return array != nullptr ? array->name : NameId::none;
  }

  [[gnu::cold]] static std::string word_mapper(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      const bool is_update = waste.at.kind == EventKind::update;
      const char* advice =
          "a type with no pointers needs no mapper, and moves in one copy without it; else keep "
          "what the pointers lead to in one array";
      head->advise(advice);
      if (is_update) {
        head->advise(advice,
                     waste.operation == EffectKind::to_device ? "target update to({})"
                                                              : "target update from({})",
                     "", in.spelling(waste.name, waste.at));
      }
    }
    return fmt::format("a mapper moves {} member by member, in {}", in.quoted(waste.name),
                       amount_of(waste));
  }

  [[gnu::cold]] static std::string word_descriptor(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->advise(
          "give the dummy argument an explicit shape, such as x(n), which has no descriptor; or "
          "map "
          "the descriptor once, outside the loop");
    }
    return fmt::format("the descriptor of {} is mapped anew each time, with {}",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_resident(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr)
      head->advise(
          "only an explicit-shape dummy argument, such as x(n), has no descriptor to send");
    return fmt::format("the compiler refreshes the descriptor of {}, with {}",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_attachment(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->advise(
          "attach each pointer once, outside the loop; or keep the pieces in one array, and index "
          "it");
    }
    return fmt::format("setting the device's pointers for {} takes {}", in.quoted(waste.name),
                       amount_of(waste));
  }

  [[gnu::cold]] static std::string word_words(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr)
      head->advise("keep bulk data out of a structure that has attached pointers");
    return fmt::format("{} moves in {}: {}", in.quoted(waste.name), amount_of(waste),
                       explanation(Reason::word_by_word));
  }

  [[gnu::cold]] static std::string word_stride(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) head->advise("pack the elements into a buffer, or update the whole range");
    return fmt::format("the strided section of {} moves in {}", in.quoted(waste.name),
                       amount_of(waste));
  }

  bool follows_descriptor_ = false;
};

}  // namespace tofrom::check
