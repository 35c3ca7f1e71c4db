#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <functional>
#include <span>
#include <vector>

#include "devices/batch.h"
#include "devices/command.h"
#include "devices/host_memory.h"
#include "devices/memory_pool.h"
#include "devices/tuning.h"

namespace tofrom::devices {

struct Setup {
  /// The program's device `d` is the card at `d`, counting round and round.
  std::span<const int> cards;
  Habits habits;
  Tuning tuning{};
};

/// Does the commands of one process on a Device, as its runtime would or with some Tuning. Whatever
/// the streams, every byte gets the value that doing them one after another would give it.
class Executor final : public Worker {
 public:
  /// The arguments must outlive it. It gives back all that it took, even after a failure.
  Executor(Device& device, Calls& calls, const Needs& needs, const Setup& setup);
  Executor(const Executor&) = delete;
  ~Executor() override;

  void perform(const Command& command) override;
  void tune(bool is_tuned) override { tuning_ = flag_if(is_tuned, setup_.tuning); }
  void end_call() override;
  /// Completes all work, and undoes the pinning.
  void finish();

  /// Completes all work.
  void drain();
  /// Called in each `drain`, while what tasks saw is still there to read.
  std::function<void()> on_drained;
  /// Called for each command that a Tuning changes, with that one.
  std::function<void(const Command&, Tuning)> on_tuned;

  // For a run that checks contents.
  const HostMemory& host() const { return host_; }
  /// Waits until the host may write `range`.
  Byte* reach_host(Range range);
  /// Whether no download to `range` is left undone.
  bool has_arrived(Range range);
  /// The value of a pointer to `place`.
  std::uint64_t address_of(Place place) const;
  /// Launches a kernel that consists of the calls to `look` that `body` makes.
  void launch(const Command& command, absl::FunctionRef<void()> body);
  /// Adds a task that copies from `place`, which lacks only its `to` and `from`. Returns where the
  /// bytes will be in the next `on_drained`.
  Byte* look(Place place, Task task);

 private:
  using Stream = Streams::Stream;

  struct CardState {
    CardState(Executor& executor, int card);

    /// The runtime's own, and that of `Tuning::pool`.
    std::array<MemoryPool, 2> pools;
    /// For work outside any queue. Each step on another stream comes after all that it has.
    Stream& main;
    absl::flat_hash_map<std::uint32_t, Stream*> others;
  };
  struct Block {
    CardState* card = nullptr;
    MemoryPool* pool = nullptr;
    Byte* allocation = nullptr;
    std::uint64_t bytes = 0;
    Byte* start = nullptr;
  };

  bool uses(Tuning tuning) const { return has(tuning_, tuning); }
  void tell(const Command& command, Tuning tuning) const {
    if (on_tuned) on_tuned(command, tuning);
  }
  bool packs(std::uint64_t bytes) const {
    return uses(Tuning::batch) && bytes <= largest_packed_bytes;
  }
  CardState& card_of(std::int32_t device) {
    return *cards_by_device_[static_cast<std::size_t>(device) % cards_by_device_.size()];
  }
  Byte* at(Place place) const { return blocks_[place.block].start + place.offset; }

  void allocate(const Command& command);
  void free(const Command& command);
  void release_if_idle();

  void upload(const Command& command);
  void pack(const Command& command, const Piece& piece);
  const Byte* assemble(const Command& command);
  void download(const Command& command);
  void transfer(const Command& command, Direction direction, Address host);
  bool pin(Address host);
  void copy_within(const Command& command);
  void fill(const Command& command);
  void wait(const Command& command);

  Stream& stream_for(CardState& card, Queue queue);
  Stream& other_stream(CardState& card, std::uint32_t key);
  /// Readies a stream for a step that is not packed.
  Stream& begin_step(CardState& card, Stream& stream);
  Stream& begin_step(const Command& command);
  void end_step(CardState& card, Stream& stream);
  void make_room(CardState& card, std::uint64_t bytes);
  void await_host(const Byte* memory, std::uint64_t bytes, bool for_writing);
  void unpin_all() noexcept;

  Device& device_;
  Calls& calls_;
  Setup setup_;
  /// For the current command.
  Tuning tuning_ = setup_.tuning;
  HostMemory host_;
  Streams streams_;
  Batch batch_;
  absl::node_hash_map<int, CardState> cards_;
  std::vector<CardState*> cards_by_device_;
  std::vector<Block> blocks_;
  /// Some pool has blocks to release.
  bool has_freed_ = false;
  /// By extent.
  std::vector<bool> is_pinned_;
  /// Where uploads of several pieces are put together, one after another.
  std::vector<Byte> assembly_;
  std::size_t assembled_bytes_ = 0;
  /// The streams that the current call must await.
  std::vector<Stream*> owed_;
  /// The stream of the kernel that is being put together.
  Stream* kernel_stream_ = nullptr;
};

}  // namespace tofrom::devices
