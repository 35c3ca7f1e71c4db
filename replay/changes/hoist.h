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
    /// How many entries it has had, and the event that made the last.
    std::uint64_t lives = 0;
    std::uint64_t created_event = 0;
    Range first_entry{};
    bool was_written = false;
    /// How many copies back in a row were put off in vain.
    int paid_in_a_row = 0;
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

  template <class Visit>
  void for_each_resident(Range host, Visit visit);
  Memory& memory_of(std::int32_t device);
  static Resident* resident_in(const Memory& memory, BlockId block) {
    const auto index = static_cast<std::size_t>(block);
    return index < memory.owners.size() ? memory.owners[index] : nullptr;
  }
  void admit(const Stay& stay);
  void lay_out(EditedCall& call);
  void begin_life(EditedCall& call, Resident& resident, const Effect& create);
  void follow_host_writes(const EditedCall& call);
  void follow_device_writes(const EditedCall& call);
  void settle_others(const Effect& copy, const Resident* own);
  void rewrite(EditedCall& call, Effect& effect);
  bool keeps_pointer_write(EditedCall& call, const Effect& write);
  bool keeps_upload(EditedCall& call, Resident& resident, Effect& upload);
  bool keeps_download(EditedCall& call, Resident& resident, const Effect& download);
  void pay(Resident& resident, Range range);
  void dismiss(EditedCall& call, Memory& memory, Resident& resident);

  std::span<const Stay> coming_;
  Change change_;
  std::vector<Memory> devices_;
  std::priority_queue<Leaving, std::vector<Leaving>, std::greater<>> leaving_;
  std::vector<Effect> rewritten_;
  /// Those that the current call names.
  std::vector<Resident*> named_;
};

}  // namespace tofrom
