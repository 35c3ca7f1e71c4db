// Copies of bytes that have been there before, and allocations that were.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "replay/check/detectors/storms.h"
#include "replay/check/inquiry.h"

namespace tofrom::check {

class Repeats final : public Detector {
 public:
  static constexpr WasteKind round_trip{
      {"round-trip", "Data comes back and is sent again unchanged"}, 3};
  static constexpr WasteKind repeated{
      {"repeated-upload", "Unchanged data is uploaded to one new allocation after another"}, 4};
  static constexpr WasteKind redundant{
      {"redundant-copy", "The destination of a copy has those bytes already"}, 5};
  static constexpr WasteKind reallocated{
      {"allocation-in-loop", "The same data is allocated and freed again and again"}, 6};
  static constexpr WasteKind duplicate{{"duplicate-bytes", "The same bytes have crossed before"},
                                       7};
  static constexpr std::array<const Kind*, 5> kinds{&round_trip, &repeated, &redundant,
                                                    &reallocated, &duplicate};

  using Detector::Detector;

  void on_create(Mapped& entry) override {
    if (entry.role != Role::data) return;
    WasteBook::Account& account = in_.waste.account(in_.now().site, entry.name);
    account.count(EffectKind::allocate);
    Past& past = past_of(entry.device, entry.host);
    if (std::exchange(past.was_allocated, true)) {
      // Twice is no loop, and another variable may have had the address.
      const bool is_loop = account.total(EffectKind::allocate) > 2 && past.name == entry.name;
      account.add({&reallocated,
                   EffectKind::allocate,
                   word_reallocated,
                   in_.now(),
                   entry.name,
                   {},
                   {1, entry.host.bytes},
                   !is_loop});
    }
    past.name = entry.name;
  }

  // With no evidence, only a copy back that no kernel came before is known to bring nothing new.
  void on_copy(const Effect& effect, Mapped* entry) override {
    if (has_hashes() || effect.kind != EffectKind::from_device || entry == nullptr ||
        !moves_data(effect) || !entry->uploaded || entry->role != Role::data ||
        entry->exposure == Exposure::asked_for || in_.call.is_descriptor(effect.host)) {
      return;
    }
    WasteBook::Account& account = in_.waste.account(in_.now().site, effect.name);
    account.count(effect.kind);
    if (!in_.ledger().last_use(*entry) && !entry->is_explained) {
      account.add({&round_trip,
                   effect.kind,
                   word_untouched,
                   in_.now(),
                   effect.name,
                   entry->uploaded,
                   {1, effect.host.bytes}});
    }
  }

  void on_evidence(const Observation& evidence, Mapped* entry) override {
    if (!has_hashes()) return;
    if (evidence.kind == EvidenceKind::uploaded || evidence.kind == EvidenceKind::downloaded) {
      follow_copy(evidence, entry);
    } else if (evidence.kind == EvidenceKind::device_wrote && entry != nullptr) {
      written_.push_back(entry);
    }
  }

  // A kernel's writes come after its uploads, and before its copies back.
  void after_call() override {
    if (written_.empty()) [[likely]]
      return;
    for (const Mapped* entry : written_) {
      Past& past = past_of(entry->device, entry->host);
      if (past.operation != EffectKind::from_device || past.copied.event != in_.now().event)
        past.copied = {};
    }
    written_.clear();
  }

 private:
  /// Of one host range, over all the entries that it has had.
  struct Past {
    bool was_allocated = false;
    NameId name{};
    /// The last copy that changed anything.
    EffectKind operation{};
    Stamp copied;
    std::uint64_t hash = 0;
  };
  using Key = std::pair<Range, std::int32_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const {
      const std::uint64_t hash = (number(key.first.begin) + (key.first.bytes << 32) +
                                  static_cast<std::uint64_t>(key.second)) *
                                 0x9e37'79b9'7f4a'7c15;
      return hash ^ (hash >> 32);
    }
  };

  /// A place for each of the latest hashes, which another may take. The place holds some of its
  /// bits.
  struct Crossing {
    std::uint32_t hash = 0;
    SiteId site{};
  };

  bool has_hashes() const { return in_.contents != Contents::none && !in_.has_other_rules; }

  // What has not been needed for two generations is forgotten.
  Past& past_of(std::int32_t device, Range range) {
    constexpr std::size_t generation = 50'000;
    const Key key{range, device};
    if (latest_ != nullptr && latest_->first == key) return latest_->second;
    if (young_.size() == generation) [[unlikely]] {
      old_.swap(young_);
      young_.erase(young_.begin(), young_.end());
    }
    const auto [past, is_new] = young_.try_emplace(key);
    if (is_new && !old_.empty()) {
      if (const auto found = old_.find(key); found != old_.end()) past->second = found->second;
    }
    latest_ = &*past;
    return past->second;
  }

  NameId name_of_copy(const Observation& evidence, const Mapped* entry) {
    const std::vector<Item>& items = in_.call.event().items;
    if (in_.now().kind == EventKind::copy)
      return (evidence.kind == EvidenceKind::uploaded ? items.back() : items.front()).name;
    const Call::Listed listed = in_.call.item_for(evidence.host);
    if (listed.item != nullptr && listed.item->name != NameId::none) return listed.item->name;
    return entry != nullptr ? entry->name : NameId::none;
  }

  /// Whether the copy is the runtime's own, or part of a storm.
  bool is_incidental(Range range, const Mapped& entry, NameId name) {
    return entry.role == Role::descriptor || entry.is_explained || in_.call.is_descriptor(range) ||
           (entry.slots && range.bytes == pointer_bytes) ||
           (range.bytes <= Storms::small_bytes &&
            (in_.call.mapper_of(range) != nullptr || in_.call.is_strided(name)));
  }

  void follow_copy(const Observation& evidence, const Mapped* entry) {
    const Range range = evidence.host;
    const NameId name = name_of_copy(evidence, entry);
    if (range.bytes == 0 || (entry == nullptr ? in_.now().kind != EventKind::copy
                                              : is_incidental(range, *entry, name))) {
      return;
    }
    const bool is_upload = evidence.kind == EvidenceKind::uploaded;
    const EffectKind operation = is_upload ? EffectKind::to_device : EffectKind::from_device;
    WasteBook::Account& account = in_.waste.account(in_.now().site, name);
    account.count(operation);
    const auto add = [&](const WasteKind& kind, Waste::Wording* word, const Stamp& cause) {
      account.add(
          {&kind, operation, word, in_.now(), name, cause, {1, range.bytes}, &kind == &duplicate});
    };
    Past& past = past_of(evidence.device, range);
    const bool is_same = past.copied && past.hash == evidence.value;
    const bool is_in_new_entry = entry != nullptr && entry->created.event > past.copied.event;
    const bool is_idle = evidence.count == 0;
    const Stamp crossed = cross(evidence);
    if (is_upload && is_same && (is_idle || is_in_new_entry) &&
        past.operation == EffectKind::from_device) {
      add(round_trip, word_round_trip, past.copied);
    } else if (is_idle) {
      const bool is_recomputed = entry != nullptr && !entry->uploaded;
      add(redundant,
          is_upload ? word_redundant_upload
                    : (is_recomputed ? word_recomputed : word_redundant_download),
          is_same ? past.copied : Stamp{});
    } else if (is_upload && is_same && is_in_new_entry) {
      add(repeated, word_repeated, past.copied);
    } else if (crossed) {
      add(duplicate, word_duplicate, crossed);
    }
    if (is_upload || !is_idle || !is_same) {
      past.operation = operation;
      past.copied = in_.now();
      past.hash = evidence.value;
    }
  }

  /// Where these bytes last went between the host and this device, either way.
  Stamp cross(const Observation& evidence) {
    constexpr std::size_t places = 1 << 15;
    if (crossings_.empty()) crossings_.resize(places);
    const std::uint64_t hash = evidence.value + static_cast<std::uint64_t>(evidence.device);
    const Crossing now{static_cast<std::uint32_t>(hash >> 32) | 1U, in_.now().site};
    const Crossing last = std::exchange(crossings_[hash % places], now);
    return last.hash == now.hash ? Stamp{in_.now().event, last.site} : Stamp{};
  }

  [[gnu::cold]] static std::string word_round_trip(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->note_elsewhere(waste.cause, "it came back here");
      if (waste.at.kind == EventKind::update || waste.at.kind == EventKind::copy) {
        head->advise("leave this copy out, and the copy back too unless the host reads it");
      } else {
        head->advise(
            "keep it on the device, with a data region around all its uses, and update "
            "the host only where that reads it",
            "target data map(tofrom: {})", "data copy({})", in.spelling(waste.name, waste.at));
      }
    }
    return fmt::format("{} is sent to the device just as it came back from there ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_untouched(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr)
      head->note_elsewhere(waste.cause, "it was sent here").advise("leave this copy out");
    return fmt::format("{} is copied back, though no kernel could have changed it ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_repeated(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->note_elsewhere(waste.cause, "it was first sent here");
      head->advise("keep it on the device, with a data region around the loop",
                   "target data map(to: {})", "data copyin({})", in.spelling(waste.name, waste.at));
    }
    return fmt::format("{} has not changed, but is copied to the device again ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_redundant_upload(Inquiry& in, const Waste& waste,
                                                         Draft* head) {
    if (head != nullptr) {
      head->note_elsewhere(waste.cause, "they were sent here");
      head->advise("copy it only when the host has changed it");
    }
    return fmt::format("{} is copied to the device, which has those bytes already ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_redundant_download(Inquiry& in, const Waste& waste,
                                                           Draft* head) {
    if (head != nullptr) {
      const bool is_own = waste.cause.site == waste.at.site || has(waste.at.traits, Trait::region);
      if (!is_own) head->note(waste.cause, "they last crossed here");
      const char* advice = "if no kernel writes it, do not copy it back";
      const std::string item = in.spelling(waste.name, waste.at);
      if (waste.at.kind == EventKind::kernel) {
        head->advise(advice, "target map(to: {})", "parallel copyin({})", item);
      } else if (waste.at.kind != EventKind::exit) {
        head->advise("copy it only when a kernel has changed it");
      } else if (is_own) {
        head->advise(advice, "target data map(to: {})", "data copyin({})", item);
      } else {
        head->advise(advice, "target exit data map(release: {})", "exit data delete({})", item);
      }
    }
    return fmt::format("{} is copied back, but the host has those bytes already ({})",
                       in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_recomputed(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr)
      head->advise("keep it on the device, and copy it back only when the host needs it");
    return fmt::format(
        "a kernel computes {} anew, and it comes back with the bytes that the host has ({})",
        in.quoted(waste.name), amount_of(waste));
  }

  [[gnu::cold]] static std::string word_reallocated(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->advise("allocate it once, around the loop, and update it where it changes",
                   "target data map(alloc: {})", "data create({})",
                   in.spelling(waste.name, waste.at));
    }
    return fmt::format("{} is allocated again after it was freed ({})", in.quoted(waste.name),
                       amount_of(waste));
  }

  [[gnu::cold]] static std::string word_duplicate(Inquiry& in, const Waste& waste, Draft* head) {
    if (head != nullptr) {
      head->note_elsewhere(waste.cause, "they last crossed here");
      head->advise("a constant or a copy of other data can be made on the side that needs it");
    }
    return fmt::format(
        "{} is copied {} with bytes that have crossed before ({})", in.quoted(waste.name),
        waste.operation == EffectKind::to_device ? "to the device" : "back", amount_of(waste));
  }

  absl::flat_hash_map<Key, Past, Hash> young_;
  absl::flat_hash_map<Key, Past, Hash> old_;
  std::pair<const Key, Past>* latest_ = nullptr;
  std::vector<Crossing> crossings_;
  std::vector<const Mapped*> written_;
};

}  // namespace tofrom::check
