#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "replay/verify/verifier.h"
#include "traces/rerun/sightings.h"

namespace tofrom {

/// Compares the model with what the runner saw of each operation: the values that pointers get,
/// the host's pointers that are restored, the events that order transfers, and refusals' codes.
class SightingCheck final : public Witness {
 public:
  struct Contradiction {
    Effect effect;
    /// Such as "value".
    const char* respect;
    std::string model;
    std::string runtime;
  };

  SightingCheck(const rerun::Sightings& sightings, const Verification& verification)
      : sightings_(sightings), verification_(verification) {}

  /// Both must last until the verifier has finished with the call.
  void begin(std::size_t call, const Record& record, std::span<const Effect> effects);
  void confirm(const Effect& effect, const Operation& operation, RealAddresses& real) override;

  /// The first.
  std::optional<Contradiction> contradiction;
  /// How many values were compared, and how many pointers that a download had overwritten.
  std::uint64_t pointers = 0;

 private:
  /// A device and an address, on it or on the host.
  using Place = std::pair<std::int32_t, Address>;
  /// A place on a device, and the model's value for it. Several entries can each keep their own
  /// value for one pointer in unified memory.
  using Written = std::tuple<std::int32_t, Address, BlockId, std::uint64_t>;

  void note_pointers(std::span<const Item> items);
  void check_upload(const Effect& upload, const Operation& operation, std::string_view contents,
                    RealAddresses& real);
  void check_merged(const Effect& chunk, std::string_view contents, RealAddresses& real);
  std::optional<Address> value_written(const Effect& write, RealAddresses& real) const;
  void check_value(const Effect& write, std::optional<Address> wanted, std::string_view contents);
  void check_restored(const Effect& download, Address pointer, bool was_restored);
  void contradict(Contradiction found);

  const rerun::Sightings& sightings_;
  const Verification& verification_;
  std::size_t call_ = 0;
  const Record* record_ = nullptr;
  std::span<const Effect> effects_;
  /// What the calls last said of each pointer on the host.
  std::map<Address, std::optional<Address>> host_values_;
  /// What each of those values really was when it was last written.
  std::map<Written, std::optional<Address>> device_values_;
  /// The block of each pointer that has been attached, by its host address.
  std::map<Place, BlockId> holders_;
};

}  // namespace tofrom
