#include "traces/rerun/sightings.h"

#include <algorithm>
#include <tuple>

#include "traces/rerun/script.h"

namespace tofrom::rerun {
namespace {

/// The runner also sees transfers that the runtime does not report, so the two are paired by what
/// they have in common, oldest first.
using SightingKey = std::tuple<Sighting::Kind, std::uint64_t, std::uint64_t>;
using Places = std::multimap<SightingKey, Sightings::key_type>;

Places places_in(const MemoryTrace& real) {
  Places places;
  for (std::size_t call = 0; call < real.records.size(); ++call) {
    const Record& record = real.records[call];
    const bool has_result = (record.event.kind == EventKind::associate ||
                             record.event.kind == EventKind::disassociate) &&
                            !has(record.event.traits, Trait::openacc);
    for (std::size_t i = 0; i < record.truth.size(); ++i) {
      const Operation& done = record.truth[i];
      const auto add = [&](Sighting::Kind kind, Address address, std::uint64_t bytes) {
        places.emplace(SightingKey{kind, number(address), bytes}, std::pair(call, i));
      };
      if (done.kind == OperationKind::to_device)
        add(Sighting::Kind::upload, done.device_address, done.host.bytes);
      if (done.kind == OperationKind::from_device)
        add(Sighting::Kind::download, done.device_address, done.host.bytes);
      if (done.kind == OperationKind::answer && has_result) add(Sighting::Kind::result, {}, 0);
    }
  }
  return places;
}

}  // namespace

Sightings read_sightings(std::string_view log, const MemoryTrace& real, const Library& library) {
  Places places = places_in(real);
  Sightings all;
  Seen unreported;
  const auto take = [&](const SightingKey& key) {
    const auto found = places.lower_bound(key);
    return found != places.end() && found->first == key
               ? all.try_emplace(places.extract(found).mapped()).first
               : all.end();
  };
  Seen* latest = &unreported;
  std::vector<std::pair<Range, Seen*>> downloads;
  for (Sighting sighting; log.size() >= sizeof sighting;) {
    log.copy(reinterpret_cast<char*>(&sighting), sizeof sighting);
    const std::string_view contents = log.substr(sizeof sighting, sighting.contents_bytes);
    log.remove_prefix(sizeof sighting + contents.size());
    switch (sighting.kind) {
      case Sighting::Kind::upload:
      case Sighting::Kind::download: {
        const auto seen = take({sighting.kind, sighting.address, sighting.bytes});
        latest = seen != all.end() ? &seen->second : &unreported;
        latest->contents = contents;
        if (!library.is_gcc && library.release <= last_release_that_shows_signals)
          latest->signals = false;
        if (sighting.kind == Sighting::Kind::download && seen != all.end()) {
          const auto [call, operation] = seen->first;
          downloads.emplace_back(real.records[call].truth[operation].host, latest);
        }
        break;
      }
      case Sighting::Kind::signal:
        latest->signals = true;
        break;
      case Sighting::Kind::restored_pointer:
      case Sighting::Kind::lost_pointer: {
        const Address pointer{sighting.address};
        const auto download = std::find_if(downloads.rbegin(), downloads.rend(), [&](auto& each) {
          return each.first.holds(pointer) && each.first.holds(pointer + pointer_bytes - 1);
        });
        if (download == downloads.rend()) break;
        download->second->pointers.emplace_back(pointer,
                                                sighting.kind == Sighting::Kind::restored_pointer);
        break;
      }
      case Sighting::Kind::result:
        if (const auto seen = take({sighting.kind, 0, 0}); seen != all.end())
          seen->second.result = static_cast<std::int32_t>(sighting.bytes);
        break;
    }
  }
  return all;
}

}  // namespace tofrom::rerun
