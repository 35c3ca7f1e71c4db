#include "replay/report/tracks.h"

#include <algorithm>
#include <bit>

namespace tofrom::report {
namespace {

constexpr std::size_t most_samples = 32;

}  // namespace

// The samples get up to a quarter of the room.
Tracks::Tracks(std::size_t most_spans)
    : most_spans_(most_spans), sample_spans_(std::bit_floor(most_spans / (4 * most_samples))) {}

void Tracks::add(std::size_t track, Period period, std::uint64_t count, std::uint64_t bytes,
                 SiteId site) {
  const Span span{period, period.us(), count, bytes, site, added_++};
  end_us_ = std::max(end_us_, period.end_us);
  if (is_sampled(span)) extend_samples(span);
  Track& own = tracks_[track];
  if (!own.spans.empty() && absorb(own, own.spans.back(), span)) return;
  own.spans.push_back(span);
  if (++spans_ > most_spans_) coarsen();
}

// A span is added as it ends, and may have begun long before.
void Tracks::extend_samples(const Span& span) {
  if (span.number % stride_ != 0) {
    samples_.back().end_us = std::max(samples_.back().end_us, span.period.end_us);
    return;
  }
  if (samples_.size() == most_samples) {
    for (std::size_t i = 0; i < most_samples / 2; ++i) samples_[i] = samples_[2 * i];
    samples_.resize(most_samples / 2);
    stride_ *= 2;
  }
  samples_.push_back({span.period.end_us, span.period.end_us});
}

bool Tracks::absorb(const Track& track, Span& into, const Span& next) const {
  const Period both{std::min(into.period.begin_us, next.period.begin_us),
                    std::max(into.period.end_us, next.period.end_us)};
  if (both.us() >= resolution_us_ || is_sampled(into) || is_sampled(next)) return false;
  into.period = both;
  into.busy_us += next.busy_us;
  into.count += next.count;
  into.bytes = track.is_level ? std::max(into.bytes, next.bytes) : into.bytes + next.bytes;
  if (into.site != next.site) into.site = SiteId::none;
  return true;
}

void Tracks::coarsen() {
  constexpr double finest_us = 0.001;
  constexpr double growth = 1.5;
  do {
    resolution_us_ = std::max(
        {resolution_us_ * growth, finest_us, end_us_ / static_cast<double>(most_spans_) / 4});
    spans_ = 0;
    for (Track& track : tracks_) {
      std::size_t kept = 0;
      for (const Span& span : track.spans) {
        if (kept == 0 || !absorb(track, track.spans[kept - 1], span)) track.spans[kept++] = span;
      }
      track.spans.resize(kept);
      spans_ += kept;
    }
  } while (spans_ > most_spans_ / 4 * 3 && resolution_us_ <= end_us_);
  // Thousands of tracks need more room, however coarse.
  most_spans_ = std::max(most_spans_, spans_ / 3 * 4);
}

}  // namespace tofrom::report
