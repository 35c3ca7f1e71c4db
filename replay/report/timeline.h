#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "replay/report/picture.h"
#include "replay/report/tracks.h"

namespace tofrom::report {

enum class TrackKind : std::uint8_t { held, kernels, to_device, from_device, within_device };
inline constexpr std::array<std::string_view, 5> track_names{"held", "kernels", "to_device",
                                                             "from_device", "within_device"};

/// A device, or one variable on it. What a device holds is memory, and what a variable does is
/// entries: its spans last from the first of them until none is left.
struct Lane {
  std::int32_t device = 0;
  /// None for the device itself, and empty for all that have no lane of their own.
  std::optional<std::string> variable;
  /// By kind.
  std::array<std::size_t, track_names.size()> tracks{};

  std::uint64_t held_bytes = 0;
  std::uint64_t entries = 0;
  /// The `held` span that has yet to end.
  Span open{};

  std::size_t track(TrackKind kind) const { return tracks[static_cast<std::size_t>(kind)]; }
};

struct ProcessTimeline {
  Process process;
  bool is_predicted = false;
  Tracks tracks;
  std::vector<Lane> lanes{};
  double end_us = 0;
};

/// The page's picture.
class Timeline final : public Picture {
 public:
  /// Each of `variables` gets a lane. The first two arguments must outlive it.
  Timeline(const Symbols& symbols, std::span<const std::string> variables,
           std::size_t spans_for_a_process)
      : symbols_(symbols), variables_(variables), most_spans_(spans_for_a_process) {}

  void begin(const Process& process, bool is_predicted) override;
  void add_work(const Work& work) override;
  void begin_mapping(const check::Mapped& entry, double at_us) override;
  void end_mapping(const check::Mapped& entry, double at_us) override;
  void set_memory(std::int32_t device, std::uint64_t bytes, double at_us) override;
  void end(double at_us) override;

  std::deque<ProcessTimeline> processes;

 private:
  /// `variable` counts from 1, and goes one past `variables_` for the rest.
  Lane& lane_of(std::int32_t device, std::uint32_t variable);
  Lane& lane_of(std::int32_t device, NameId name);
  std::uint32_t add_lane(std::int32_t device, std::uint32_t variable);
  void close(Lane& lane, double at_us);

  const Symbols& symbols_;
  std::span<const std::string> variables_;
  std::size_t most_spans_;
  /// By symbol, or 0 if it is not known yet.
  std::vector<std::uint32_t> variable_of_;

  ProcessTimeline* current_ = nullptr;
  /// By device and variable, one more than a lane's index.
  std::vector<std::vector<std::uint32_t>> lanes_;
};

}  // namespace tofrom::report
