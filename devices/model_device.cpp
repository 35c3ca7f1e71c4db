#include "devices/model_device.h"

#include <utility>

#include "devices/backends.h"

namespace tofrom::devices {
namespace {

/// Above every program's addresses, and below the runtime's own buffer.
constexpr std::uint64_t cards_memory = std::uint64_t{1} << 60;
/// Up to here a driver stages an upload from pageable memory, and returns without waiting.
constexpr std::uint64_t staged_bytes = std::uint64_t{64} << 10;

std::uint64_t aligned(std::uint64_t bytes) {
  return (std::min(bytes, cards_memory) / Device::alignment + 1) * Device::alignment;
}

}  // namespace

ModelDevice::ModelDevice(const Machine& machine, const RuntimeCosts& costs, bool is_unified)
    : machine_(machine), costs_(costs), is_unified_(is_unified) {
  for (const auto& [bytes, us] : machine.alloc_beside_small.points) {
    if (4 * us < machine.alloc_and_free(bytes)) largest_small_ = static_cast<std::uint64_t>(bytes);
  }
}

ModelDevice::CardState& ModelDevice::card_at(std::size_t card) {
  if (card >= cards_.size()) cards_.resize(card + 1);
  return cards_[card];
}

// Memory. The cost of giving it back is paid in advance.

Byte* ModelDevice::allocate(int card, std::size_t bytes) {
  const Block block{static_cast<std::size_t>(card), aligned(bytes)};
  auto* memory = reinterpret_cast<Byte*>(cards_memory + next_offset_);
  next_offset_ = (next_offset_ + block.bytes) % (2 * cards_memory);
  blocks_[memory] = block;
  asked_.allocated.add({1, bytes});
  if (is_unified_) return memory;

  bool is_cut = false;
  if (block.bytes <= aligned(largest_small_) && largest_small_ != 0) {
    std::uint64_t& held = card_at(block.card).small_bytes;
    is_cut = held / (2 * largest_small_) == (held + block.bytes) / (2 * largest_small_);
    held += block.bytes;
  }
  const CostTable& table = is_cut ? machine_.alloc_beside_small : machine_.alloc_and_free;
  work(costs_.block + table(static_cast<double>(bytes)) * machine_.latency);

  if (machine_.fresh_memory.empty()) return memory;
  std::uint64_t fresh_bytes = block.bytes;
  if (block.bytes < largest_in_heap) {
    heap_.live_bytes += block.bytes;
    const std::uint64_t kept = std::max(heap_.kept_bytes, heap_.live_bytes);
    fresh_bytes = kept - std::exchange(heap_.kept_bytes, kept);
  }
  heap_.fresh.set(Span::at(memory, fresh_bytes));
  return memory;
}

void ModelDevice::free(Byte* memory) noexcept {
  const auto found = blocks_.find(memory);
  if (found == blocks_.end()) return;
  const auto [card, bytes] = found->second;
  blocks_.erase(found);
  if (is_unified_) return;
  if (bytes <= aligned(largest_small_) && largest_small_ != 0) cards_[card].small_bytes -= bytes;
  if (machine_.fresh_memory.empty()) return;
  heap_.fresh.erase(Span::at(memory, bytes));
  if (bytes < largest_in_heap) heap_.live_bytes -= bytes;
}

Byte* ModelDevice::allocate_pinned(std::size_t bytes) {
  work(machine_.pin_and_unpin(static_cast<double>(bytes)));
  staging_.resize(bytes);
  return staging_.data();
}

void ModelDevice::pin(Byte* memory, std::size_t bytes) {
  work(machine_.pin_and_unpin(static_cast<double>(bytes)));
  pinned_.set(Span::at(memory, bytes));
}

double ModelDevice::fault_us(std::uint64_t bytes) const {
  if (machine_.fresh_memory.empty()) return 0;
  const auto [largest, us] = machine_.fresh_memory.points.back();
  return us * static_cast<double>(bytes) / largest;
}

void ModelDevice::touch(const Byte* memory, std::uint64_t bytes) {
  if (heap_.fresh.empty()) return;
  const Span span = Span::at(memory, bytes);
  heap_.fresh.for_each(span,
                       [&](Span part, std::monostate /*value*/) { work(fault_us(part.bytes())); });
  heap_.fresh.erase(span);
}

void ModelDevice::assemble(std::size_t bytes) {
  work(machine_.host_copy(static_cast<double>(bytes)));
}

// Work.

Device::Stream ModelDevice::open_stream(int card) {
  card_at(static_cast<std::size_t>(card));
  lanes_.push_back({static_cast<std::size_t>(card)});
  return Stream{static_cast<std::uint32_t>(lanes_.size() - 1)};
}

void ModelDevice::run(Lane& lane, Direction engine, double us) {
  if (machine_.copy_engines == 0) return pass(us);
  const bool is_shared = engine == Direction::from_device && machine_.copy_engines < 2;
  double& free_us = cards_[lane.card].engines_us[is_shared ? 0 : static_cast<std::size_t>(engine)];
  free_us = lane.done_us = std::max({now_us_, lane.done_us, free_us}) + us;
}

// A processor copies at the speed of the cache that still holds the bytes. The tables come from
// loops over one buffer, so that is the speed at the size of all that was copied since.
double ModelDevice::transfer_us(const CostTable& table, const Byte* host, double bytes) {
  const double least_us = table(0);
  double us = std::max(table(bytes) - least_us, 0.0);
  if (machine_.copy_engines == 0 && !table.empty()) {
    const std::uint64_t hash = reinterpret_cast<std::uintptr_t>(host) * 0x9e37'79b9'7f4a'7c15;
    auto& [address, copied_then] = recent_[(hash >> 32U) % recent_.size()];
    copied_bytes_ += bytes;
    // Another address in its place was copied later.
    const double since = address == nullptr
                             ? table.points.back().first
                             : (copied_bytes_ - copied_then) * (address == host ? 1 : 2);
    us = std::max(us, (table(since) - least_us) * bytes / std::max(since, bytes));
    address = host;
    copied_then = copied_bytes_;
  }
  return us / machine_.bandwidth;
}

void ModelDevice::copy(Stream stream, Direction direction, Byte* to, const Byte* from,
                       std::size_t bytes) {
  const bool goes_up = direction == Direction::to_device;
  const bool crosses = direction != Direction::within_device;
  const Byte* host = goes_up ? from : to;
  const auto way = static_cast<std::size_t>(direction);
  const bool migrates = is_unified_ && crosses;
  const bool is_pageable = migrates || (crosses && !pinned_.meets(Span::at(host, bytes)));
  const CostTable& table = migrates && !machine_.migration.empty() ? machine_.migration
                           : is_pageable || !crosses               ? machine_.pageable[way]
                                                                   : machine_.pinned[way];
  if (crosses) (goes_up ? asked_.to_device : asked_.from_device).add({1, bytes});
  const double issue_us = std::min(machine_.copy_queued, table(0));
  double us = transfer_us(table, host, static_cast<double>(bytes));
  if (migrates && machine_.migration.empty()) us += fault_us(bytes);
  work((migrates ? 0 : costs_.copy) + issue_us * machine_.latency);
  touch(to, bytes);

  Lane& own = lane(stream);
  own.latency_us = (table(0) - issue_us) * machine_.latency;
  const bool is_staged = is_pageable && goes_up && bytes <= staged_bytes && !migrates;
  if (is_staged) {
    // The host does the part that a pinned copy would not need.
    const CostTable& link = machine_.pinned[way];
    const double link_us =
        std::clamp((link(static_cast<double>(bytes)) - link(0)) / machine_.bandwidth, 0.0, us);
    work(std::exchange(us, link_us) - link_us);
  }
  run(own, direction, us);
  work_us_ += us;
  if (!is_pageable || is_staged) return;
  now_us_ = std::max(now_us_, own.done_us);
  if (!goes_up || migrates) await(stream);
}

void ModelDevice::fill(Stream stream, Byte* to, Byte /*value*/, std::size_t bytes) {
  copy(stream, Direction::within_device, to, to, bytes);
}

// The tables of packed copies include the kernel's part, which is the lesser.
void ModelDevice::pack(std::span<const Task> tasks) {
  const Span staging = Span::at(staging_.data(), staging_.size());
  std::array<bool, 2> moves{};
  for (std::size_t i = 0; i < tasks.size();) {
    const Task& first = tasks[i];
    std::uint64_t bytes = first.bytes;
    for (++i; i < tasks.size() && tasks[i - 1].bytes == largest_task_bytes &&
              tasks[i].to == first.to + bytes;
         ++i)
      bytes += tasks[i].bytes;
    const bool goes_down = Span::at(first.to, 0).begin - staging.begin < staging.bytes();
    const std::size_t way = goes_down ? 1 : 0;
    moves[way] = true;
    work(machine_.packed[way](static_cast<double>(bytes)));
    touch(first.to, bytes);
  }
  asked_.to_device.count += moves[0] ? 1U : 0U;
  asked_.from_device.count += moves[1] ? 1U : 0U;
}

void ModelDevice::launch(Stream stream, const Task* tasks, std::uint32_t count,
                         unsigned /*levels*/) {
  pack({tasks, count});
  const double issue_us = std::min(machine_.launch_queued, machine_.launch_and_wait);
  work(issue_us * machine_.latency);
  Lane& own = lane(stream);
  own.latency_us = (machine_.launch_and_wait - issue_us) * machine_.latency;
  // What was recorded includes a launch.
  const double us = count == 0 ? std::exchange(kernel_us_, 0) - machine_.launch_and_wait : 0;
  run(own, Direction::within_device, std::max(us, 0.0));
}

// Order.

Device::Mark ModelDevice::new_mark(int /*card*/) {
  marks_us_.push_back(0);
  return Mark{static_cast<std::uint32_t>(marks_us_.size() - 1)};
}

void ModelDevice::set_mark(Stream stream, Mark mark) {
  marks_us_[static_cast<std::size_t>(mark)] = lane(stream).done_us;
}

void ModelDevice::wait(Stream stream, Mark mark) {
  const double us =
      std::max(machine_.launch_after_event - machine_.launch_queued, 0.0) * machine_.latency;
  work(us);
  Lane& own = lane(stream);
  own.done_us = std::max(own.done_us, marks_us_[static_cast<std::size_t>(mark)] + us);
}

void ModelDevice::await(Stream stream) {
  Lane& own = lane(stream);
  now_us_ = std::max(now_us_, own.done_us);
  work(std::exchange(own.latency_us, 0));
}

}  // namespace tofrom::devices
