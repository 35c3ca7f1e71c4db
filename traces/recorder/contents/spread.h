#pragma once

#include "traces/recorder/contents/look.h"
#include "traces/recorder/contents/report.h"

namespace tofrom::recorder::contents {

/// Finds poison in what a kernel wrote.
class Spread {
 public:
  explicit Spread(const Look& look) : look_(look) {}

  void search(Extent chunk, uint64_t there, const std::byte* now, const std::byte* before) {
    constexpr uint32_t nan_bits = 0x7f80'0000;
    for (size_t at = -there % word_bytes; at + word_bytes <= chunk.bytes(); at += word_bytes) {
      const uint32_t word = word_at(now + at);
      if (word == word_at(before + at)) continue;
      written_ += word_bytes;
      if (!look_.tries_arithmetic && (word & nan_bits) != nan_bits) continue;
      classify(word, Extent::of(chunk.begin + at, word_bytes));
    }
  }

  // Among enough random words some will match by chance, but not such a share of them.
  void conclude(int device) const {
    const auto tell = [&](EvidenceKind kind, const Found& found) {
      report(
          evidence(kind, Moment::kernel, device, found.spot.hull, found.spot.count, found.source));
    };
    if (carried_.spot.count != 0 && carried_.spot.count >= written_ >> 16) {
      tell(EvidenceKind::poison_spread, carried_);
    } else if (computed_.spot.count != 0 && 2 * computed_.spot.count >= written_) {
      tell(EvidenceKind::poison_computed, computed_);
    }
  }

 private:
  struct Found {
    Spot spot;
    uint64_t source = 0;
  };

  void classify(uint32_t word, Extent place) {
    const auto note = [&](Found& found, auto matches) {
      const auto taint = std::find_if(look_.taints.begin(), look_.taints.end(), matches);
      if (taint == look_.taints.end()) return false;
      found.spot.add(word_bytes, place);
      found.source = taint->entry();
      return true;
    };
    if (note(carried_, [&](const Taint& taint) { return taint.is_carried_by(word); })) return;
    if (!look_.tries_arithmetic) return;
    note(computed_, [&](const Taint& taint) { return taint.may_have_given(word); });
  }

  const Look& look_;
  uint64_t written_ = 0;
  Found carried_;
  Found computed_;
};

}  // namespace tofrom::recorder::contents
