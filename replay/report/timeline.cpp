#include "replay/report/timeline.h"

#include <algorithm>

#include "replay/diff/variable_name.h"

namespace tofrom::report {
namespace {

constexpr std::uint32_t device_itself = 0;

TrackKind track_for(EffectKind kind) {
  switch (kind) {
    case EffectKind::launch:
      return TrackKind::kernels;
    case EffectKind::from_device:
      return TrackKind::from_device;
    case EffectKind::within_device:
      return TrackKind::within_device;
    default:
      return TrackKind::to_device;
  }
}

}  // namespace

void Timeline::begin(const Process& process, bool is_predicted) {
  current_ = &processes.emplace_back(ProcessTimeline{process, is_predicted, Tracks(most_spans_)});
  lanes_.clear();
}

Lane& Timeline::lane_of(std::int32_t device, std::uint32_t variable) {
  const auto index = static_cast<std::size_t>(device);
  if (index >= lanes_.size()) lanes_.resize(index + 1);
  if (lanes_[index].empty()) lanes_[index].resize(variables_.size() + 2);
  std::uint32_t& lane = lanes_[index][variable];
  if (lane == 0) [[unlikely]]
    lane = add_lane(device, variable);
  return current_->lanes[lane - 1];
}

Lane& Timeline::lane_of(std::int32_t device, NameId name) {
  const auto symbol = static_cast<std::size_t>(name);
  if (symbol >= variable_of_.size()) variable_of_.resize(symbols_.size());
  std::uint32_t& variable = variable_of_[symbol];
  if (variable == 0) [[unlikely]] {
    const auto found = std::ranges::find(variables_, diff::plain_name(symbols_[name].text));
    variable = static_cast<std::uint32_t>(found - variables_.begin()) + 1;
  }
  return lane_of(device, variable);
}

std::uint32_t Timeline::add_lane(std::int32_t device, std::uint32_t variable) {
  Lane& lane = current_->lanes.emplace_back();
  lane.device = device;
  if (variable != device_itself)
    lane.variable = variable <= variables_.size() ? variables_[variable - 1] : "";
  for (std::size_t kind = 0; kind < lane.tracks.size(); ++kind)
    lane.tracks[kind] = current_->tracks.open(static_cast<TrackKind>(kind) == TrackKind::held);
  return static_cast<std::uint32_t>(current_->lanes.size());
}

void Timeline::add_work(const Work& work) {
  const TrackKind kind = track_for(work.kind);
  const auto add_to = [&](const Lane& lane) {
    current_->tracks.add(lane.track(kind), work.period, 1, work.bytes, work.site);
  };
  if (work.kind != EffectKind::merge) add_to(lane_of(work.device, device_itself));
  if (work.entry_name != NameId::none && work.kind != EffectKind::launch)
    add_to(lane_of(work.device, work.entry_name));
}

void Timeline::begin_mapping(const check::Mapped& entry, double at_us) {
  Lane& lane = lane_of(entry.device, entry.name);
  if (lane.entries++ == 0) lane.open = {{at_us, at_us}, 0, 0, 0, entry.created.site};
  lane.held_bytes += entry.host.bytes;
  ++lane.open.count;
  lane.open.bytes = std::max(lane.open.bytes, lane.held_bytes);
  if (lane.open.site != entry.created.site) lane.open.site = SiteId::none;
}

void Timeline::end_mapping(const check::Mapped& entry, double at_us) {
  Lane& lane = lane_of(entry.device, entry.name);
  lane.held_bytes -= entry.host.bytes;
  if (--lane.entries == 0) close(lane, at_us);
}

void Timeline::set_memory(std::int32_t device, std::uint64_t bytes, double at_us) {
  Lane& lane = lane_of(device, device_itself);
  if (lane.open.bytes != 0) close(lane, at_us);
  lane.open = {{at_us, at_us}, 0, 1, bytes};
}

void Timeline::close(Lane& lane, double at_us) {
  const Span& open = lane.open;
  current_->tracks.add(lane.track(TrackKind::held), {open.period.begin_us, at_us}, open.count,
                       open.bytes, open.site);
}

void Timeline::end(double at_us) {
  for (Lane& lane : current_->lanes) {
    if (!lane.variable && lane.open.bytes != 0) close(lane, at_us);
  }
  current_->end_us = at_us;
}

}  // namespace tofrom::report
