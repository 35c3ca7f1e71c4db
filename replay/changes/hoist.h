#pragma once

#include <absl/container/node_hash_map.h>

#include <optional>
#include <queue>

#include "devices/range_map.h"
#include "replay/changes/edited_call.h"
#include "replay/changes/plan.h"
#include "replay/changes/relocation.h"

namespace tofrom {

/// Keeps each Stay of one process on its device, from its first entry to its last.
///
/// An upload is dropped if the device has those bytes. A copy back is put off until the host
/// changes them, which only `record --contents` shows, or else to the end of the stay.
class Hoist {
 public:
  /// The stays must outlive it. Edits are noted as those of `change`.
  Hoist(std::span<const Stay> stays, Change change) : coming_(stays), change_(change) {}

  void edit(EditedCall& call);

 private:
  /// Bytes that were the same on both sides after a copy.
  struct Copied {
    Range host;
    std::optional<std::uint64_t> hash;
    std::uint64_t life;
    /// It ended that life, so no kernel came after it.
    bool is_last;
    SiteId site;
  };
  /// A copy back that has been put off.
  struct Owed {
    Effect copy;
    SiteId site;
  };
  struct Resident {
    const Stay* stay = nullptr;
    BlockId block{};
    NameId name{};
    /// Lives count from 1.
    std::uint64_t life = 0;
    std::uint64_t created_event = 0;
    SiteId created_at{};
    /// The latest past life in which a kernel wrote it, and the lines whose lives have seen that.
    std::uint64_t written_life = 0;
    std::vector<SiteId> writers{};
    devices::RangeMap<Copied> copied{};
    devices::RangeMap<Owed> owed{};
  };
  struct Pointer {
    DeviceAddress value;
    Relocation::Generation generation;
  };
  struct Memory {
    Relocation relocation;
    absl::node_hash_map<Address, Resident> residents;
    /// The same, by their own blocks and by their ranges.
    std::vector<Resident*> owners;
    devices::RangeMap<Resident*> ranges;
    /// What the device's pointers were last set to, by their places on the host.
    devices::RangeMap<Pointer> pointers;
  };
  using Leaving = std::tuple<std::uint64_t, std::int32_t, Address>;

  Memory& memory_of(std::int32_t device);
  static Resident* resident_in(const Memory& memory, BlockId block) {
    const auto index = static_cast<std::size_t>(block);
    return index < memory.owners.size() ? memory.owners[index] : nullptr;
  }
  void admit(const Stay& stay);
  void lay_out(EditedCall& call);
  void begin_life(EditedCall& call, Resident& resident, const Effect& create);
  void follow_writes(EditedCall& call);
  void rewrite(EditedCall& call, Effect& effect);
  bool keeps_pointer_write(EditedCall& call, const Effect& write);
  bool keeps_upload(EditedCall& call, Resident& resident, const Effect& upload);
  bool keeps_download(EditedCall& call, Resident& resident, const Effect& download);
  void pay(Resident& resident, Range range);
  void dismiss(Memory& memory, Resident& resident);

  std::span<const Stay> coming_;
  Change change_;
  std::vector<Memory> devices_;
  std::priority_queue<Leaving, std::vector<Leaving>, std::greater<>> leaving_;
  std::vector<Effect> rewritten_;
};

}  // namespace tofrom
