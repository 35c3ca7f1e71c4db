#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <deque>
#include <vector>

#include "devices/contents.h"
#include "devices/executor.h"

namespace tofrom::devices {

/// Passes commands to an Executor, does them one after another on memory of its own, and compares.
///
/// Each kernel reads and changes what has been allocated or copied since the last, and follows the
/// pointers in it. A download is compared once it should have arrived, a block when it is freed,
/// and everything at the end. The work is in proportion to the bytes allocated and copied.
class Checker final : public Worker {
 public:
  /// `now` is kept up by the caller.
  Checker(Executor& executor, Contents& contents, const Moment& now);

  void perform(const Command& command) override;
  void tune(bool is_tuned) override { executor_.tune(is_tuned); }
  void end_call() override;
  void finish();

 private:
  struct Pointer {
    Place target;
    /// Of the target's block, which may have been freed since.
    std::uint64_t serial;
  };
  struct Block {
    std::vector<Byte> bytes;
    std::int32_t device = 0;
    NameId name{};
    /// 0 once it is freed.
    std::uint64_t serial = 0;
    /// What the next kernel will read, by the variable that was last copied there.
    RangeMap<NameId> unseen;
    /// By offset.
    absl::btree_map<std::uint64_t, Pointer> pointers;
  };
  /// Bytes that a task will have copied by the next drain.
  struct Sighting {
    const Byte* seen;
    std::size_t bytes;
    WrongBytes if_wrong;
  };
  struct Download {
    Range host;
    WrongBytes if_wrong;
  };

  Byte* model_of(Place place) { return blocks_[place.block].bytes.data() + place.offset; }
  Byte* model_of(Address host) {
    return host_.data() + (executor_.host().at(host) - executor_.host().all().data());
  }

  void allocate(const Command& command);
  void upload(const Command& command);
  void download(const Command& command);
  void restore(const Command& command);
  void change_host(Range range);
  void make_copy_matter(Range host, Place place);
  void overwrite(Place place, std::uint64_t bytes, NameId name);
  void leave_for_kernel(Place place, std::uint64_t bytes, NameId name);

  void run_kernel(std::int32_t device);
  void visit(std::uint32_t number, Span span, NameId name);
  void follow(Place slot, const Pointer& pointer, NameId name);
  void look(Place place, std::uint64_t bytes, Task task, WrongBytes::Seen seen, NameId name);
  void look_at_block(std::uint32_t number, WrongBytes::Seen seen);
  void compare_sightings();
  void compare(const Byte* seen, const Byte* expected, std::size_t bytes,
               const WrongBytes& if_wrong);
  std::uint32_t next_seed() { return seed_ = seed_ * 747796405U + 2891336453U; }

  Executor& executor_;
  Contents& contents_;
  const Moment& now_;
  std::vector<Byte> host_;
  std::vector<Block> blocks_;
  std::uint64_t serials_ = 0;
  /// The blocks with something unseen, after their devices.
  absl::btree_set<std::pair<std::int32_t, std::uint32_t>> unseen_blocks_;
  std::vector<Sighting> sightings_;
  /// What they should be, one after another.
  std::vector<Byte> expected_;
  std::deque<Download> downloads_;
  std::uint32_t seed_ = 0;
};

}  // namespace tofrom::devices
