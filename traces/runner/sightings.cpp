// Tells `tofrom fuzz` what no recording holds: the values that are written to pointers, which host
// pointers are restored, the events that order transfers, and the codes of refusals.
#include <fcntl.h>
#include <sys/uio.h>
#include <utility>

#include <cstring>
#include <set>

#include "traces/recorder/guest.h"
#include "traces/runner/runner.h"

namespace tofrom::runner {
namespace {

using rerun::Sighting;

/// Stands for the device's value of a pointer, which a download brings to the host.
constexpr std::uint64_t downloaded_word = 0xdead'dead'dead'dead;

int sightings = -1;
bool is_in_directive = false;
/// The host's words that the script has set, and those that this call has downloaded to.
std::set<std::uint64_t> known_pointers;
std::set<std::uint64_t> downloaded_pointers;

void tell(Sighting sighting, const void* contents = nullptr) {
  if (sightings < 0) return;
  const iovec parts[] = {{&sighting, sizeof sighting},
                         {const_cast<void*>(contents), sighting.contents_bytes}};
  if (writev(sightings, parts, 2) < 0) fail("cannot say what it saw of the runtime");
}

/// Sets those of `pointers` that lie wholly in the range, and returns them.
std::set<std::uint64_t> overwrite(const std::set<std::uint64_t>& pointers, const void* host,
                                  std::size_t bytes, std::uint64_t value) {
  const std::uint64_t begin = recorder::address_of(host);
  std::set<std::uint64_t> covered;
  for (auto at = pointers.lower_bound(begin);
       at != pointers.end() && *at - begin + pointer_bytes <= bytes; ++at) {
    store_word(*covered.insert(*at).first - host_address(0), value);
  }
  return covered;
}

}  // namespace

void open_sightings(const std::string& folder) {
  sightings = open((folder + '/' + rerun::sightings_file).c_str(), O_WRONLY | O_APPEND);
}

void see_call_begin(const rerun::Step& step) {
  is_in_directive = row_of(step.head.entry).kind <= EventKind::kernel;
  if (sightings < 0 || runtime.is_gcc) return;
  for (const rerun::Store& store : step.stores) {
    if (holds_host_word(host_address(store.offset)))
      known_pointers.insert(host_address(store.offset));
  }
}

void see_call_end(const rerun::Step& step, std::uint64_t result) {
  const EntryPointRow& row = row_of(step.head.entry);
  if ((row.kind == EventKind::associate || row.kind == EventKind::disassociate) &&
      !has(row.traits, Trait::openacc)) {
    tell({Sighting::Kind::result, 0, 0, static_cast<std::uint32_t>(result)});
  }
  for (const std::uint64_t pointer : std::exchange(downloaded_pointers, {})) {
    const bool is_lost =
        std::memcmp(reinterpret_cast<const void*>(pointer), &downloaded_word, pointer_bytes) == 0;
    tell({is_lost ? Sighting::Kind::lost_pointer : Sighting::Kind::restored_pointer, 0, pointer});
  }
}

// A directive gives the runtime no address beyond the zones, so what lies there is its own.
void see_upload(const void* device, const void* host, std::size_t bytes) {
  constexpr std::size_t most_bytes = 1 << 20;
  const std::uint64_t source = recorder::address_of(host);
  const bool is_readable = (bytes == pointer_bytes && holds_host_word(source)) ||
                           (is_in_directive && bytes <= most_bytes &&
                            source / rerun::zone_bytes > 3 && source >> 48 == 0);
  tell({Sighting::Kind::upload, is_readable ? static_cast<std::uint32_t>(bytes) : 0,
        recorder::address_of(device), bytes},
       host);
}

void see_download(const void* host, const void* device, std::size_t bytes) {
  tell({Sighting::Kind::download, 0, recorder::address_of(device), bytes});
  downloaded_pointers.merge(overwrite(known_pointers, host, bytes, downloaded_word));
}

void see_write_to_host(const void* host, std::size_t bytes) {
  overwrite(downloaded_pointers, host, bytes, 0);
}

// Up to release 15 the host plugin has no events, and libomptarget finds this in its place.
// NOLINTNEXTLINE(readability-identifier-naming,bugprone-reserved-identifier)
TOFROM_HOOK int __tgt_rtl_record_event() {
  tell({Sighting::Kind::signal});
  return 0;
}

}  // namespace tofrom::runner
