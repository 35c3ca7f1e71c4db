#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <span>
#include <vector>

#include "devices/device.h"
#include "devices/machine.h"
#include "devices/range_map.h"
#include "devices/totals.h"

namespace tofrom::devices {

/// A Device that moves nothing, and works out when a Machine would have done each thing.
///
/// The host has a clock. Work starts once the host has issued it, its stream has done what came
/// before, and the engine that it needs is free.
class ModelDevice final : public Device {
 public:
  /// Each copy and block also takes the runtime's `costs`. If memory `is_unified`, allocation is
  /// free and a copy is a migration. `machine` must outlive it.
  ModelDevice(const Machine& machine, const RuntimeCosts& costs, bool is_unified);

  /// The host's clock.
  double now_us() const { return now_us_; }
  /// What all calls so far took, were nothing to overlap; less the program's kernels.
  double work_us() const { return work_us_; }
  /// A launch that moves packed copies counts as one copy.
  const Totals& asked() const { return asked_; }

  /// The host is busy with other things.
  void pass(double us) { now_us_ += us; }
  /// The same, for what counts as work.
  void work(double us) {
    now_us_ += us;
    work_us_ += us;
  }
  /// The next launch without tasks runs so long.
  void expect_kernel(double us) { kernel_us_ = us; }

  bool has_memory() const override { return false; }
  void assemble(std::size_t bytes) override;
  int cards() override { return device_limit; }
  Card start(int /*card*/) override { return {}; }

  Byte* allocate(int card, std::size_t bytes) override;
  void free(Byte* memory) noexcept override;
  Byte* allocate_pinned(std::size_t bytes) override;
  void free_pinned(Byte* /*memory*/) noexcept override {}
  void pin(Byte* memory, std::size_t bytes) override;
  void unpin(Byte* /*memory*/) noexcept override {}

  Stream open_stream(int card) override;
  void copy(Stream stream, Direction direction, Byte* to, const Byte* from,
            std::size_t bytes) override;
  void fill(Stream stream, Byte* to, Byte value, std::size_t bytes) override;
  void launch(Stream stream, const Task* tasks, std::uint32_t count, unsigned levels) override;

  Mark new_mark(int card) override;
  void set_mark(Stream stream, Mark mark) override;
  void wait(Stream stream, Mark mark) override;
  void await(Stream stream) override;

 private:
  struct CardState {
    /// When each is free. They go by Direction, and the last also runs kernels.
    std::array<double, 3> engines_us{};
    /// A runtime's image keeps one small block alive.
    std::uint64_t small_bytes = 1;
  };
  struct Lane {
    std::size_t card = 0;
    double done_us = 0;
    /// From then until a waiting host would know.
    double latency_us = 0;
  };
  struct Block {
    std::size_t card = 0;
    std::uint64_t bytes = 0;
  };
  /// The C library's heap, if that is where the device's memory comes from.
  struct Heap {
    std::uint64_t live_bytes = 0;
    std::uint64_t kept_bytes = 0;
    RangeSet fresh;
  };

  Lane& lane(Stream stream) { return lanes_[static_cast<std::size_t>(stream)]; }
  CardState& card_at(std::size_t card);
  void run(Lane& lane, Direction engine, double us);
  double transfer_us(const CostTable& table, const Byte* host, double bytes);
  double fault_us(std::uint64_t bytes) const;
  void touch(const Byte* memory, std::uint64_t bytes);
  void pack(std::span<const Task> tasks);

  const Machine& machine_;
  RuntimeCosts costs_;
  bool is_unified_;
  /// The driver cuts blocks up to this size from ones of twice the size.
  std::uint64_t largest_small_ = 0;

  double now_us_ = 0;
  double work_us_ = 0;
  double kernel_us_ = 0;
  Totals asked_;
  std::vector<CardState> cards_;
  std::vector<Lane> lanes_;
  std::vector<double> marks_us_;
  absl::flat_hash_map<const Byte*, Block> blocks_;
  std::uint64_t next_offset_ = 0;
  std::vector<Byte> staging_;
  RangeSet pinned_;
  Heap heap_;
  /// How many bytes the host has copied in all, and how many it had when it last copied from each
  /// of the latest addresses.
  double copied_bytes_ = 0;
  std::array<std::pair<const Byte*, double>, 1024> recent_{};
};

}  // namespace tofrom::devices
