// Keeps any number of periods in bounded room, and still lets a reader zoom in.
#pragma once

#include <cstdint>
#include <vector>

#include "engine/event.h"
#include "replay/report/period.h"

namespace tofrom::report {

/// One thing that happened, or the sum of some neighbours.
struct Span {
  Period period;
  double busy_us = 0;
  std::uint64_t count = 1;
  std::uint64_t bytes = 0;
  /// None if the neighbours differ.
  SiteId site{};
  /// Of the first, among all that were added to any track.
  std::uint64_t number = 0;
};

struct Track {
  /// Its bytes are held and not moved, so a sum has their most.
  bool is_level = false;
  std::vector<Span> spans;
};

/// While there is room every span is kept. After that, neighbours that fit in `resolution_us` are
/// summed, so that what is long or alone stays exact; so do all in some evenly spaced samples.
class Tracks {
 public:
  explicit Tracks(std::size_t most_spans);

  std::size_t open(bool is_level) {
    tracks_.push_back({is_level, {}});
    return tracks_.size() - 1;
  }
  void add(std::size_t track, Period period, std::uint64_t count, std::uint64_t bytes, SiteId site);

  const Track& operator[](std::size_t track) const { return tracks_[track]; }
  /// 0 if nothing was summed.
  double resolution_us() const { return resolution_us_; }
  const std::vector<Period>& samples() const { return samples_; }

 private:
  bool is_sampled(const Span& span) const { return (span.number & (stride_ - 1)) < sample_spans_; }
  void extend_samples(const Span& span);
  bool absorb(const Track& track, Span& into, const Span& next) const;
  void coarsen();

  std::size_t most_spans_;
  /// A sample starts at each multiple of the stride. Both are powers of two, so that doubling the
  /// stride drops every other sample.
  std::uint64_t sample_spans_;
  std::uint64_t stride_ = sample_spans_;
  std::vector<Period> samples_;
  std::vector<Track> tracks_;
  std::size_t spans_ = 0;
  std::uint64_t added_ = 0;
  double resolution_us_ = 0;
  double end_us_ = 0;
};

}  // namespace tofrom::report
