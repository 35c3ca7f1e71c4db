#include "traces/recorder/routine.h"

#include "traces/recorder/names.h"

namespace tofrom::recorder {

Routine::Routine(EntryPoint entry, const CallSite& site, std::int32_t device, const void* host,
                 std::size_t bytes, const void* device_address, std::uint64_t offset)
    : Call(entry, site.return_address),
      host_(const_cast<void*>(host)),
      size_(static_cast<std::int64_t>(bytes)) {
  if (!*this) return;
  const raw::Item item{address_of(host), address_of(host), bytes, 0, 0, address_of(device_address)};
  name_items(site, entry, 1, [&](std::size_t /*index*/) { return item; });
  header.device = device;
  device_offset = offset;
  if (host != nullptr) items = {1, &host_, &host_, &size_, &type_};
  begin(device, [&](Appender& log) {
    log.add(raw::Kind::item, item);
    if (watcher != nullptr) watcher->call_has_item(item, 0);
    if (offset != 0) log.add_words(&offset, sizeof offset);
  });
}

void log_copy(Call& call, const CallSite& site, Side destination, Side source, std::size_t bytes,
              int dimensions, const std::size_t* volume) {
  if (!call) return;
  const Side sides[] = {destination, source};
  const auto item_at = [&](std::size_t i) {
    const std::uint64_t start = address_of(sides[i].start);
    return raw::Item{start, start + sides[i].offset, bytes, 0, 0, 0};
  };
  name_items(site, call.header.entry, 2, item_at);
  call.header.device = destination.device;
  call.header.other = source.device;
  const std::int32_t device =
      destination.device != host_device ? destination.device : source.device;
  call.begin(device, [&](Appender& log) {
    for (std::size_t i = 0; i < 2; ++i) {
      log.add(raw::Kind::item, item_at(i));
      for (int d = 0; d < dimensions; ++d) {
        const std::uint64_t words[] = {sides[i].offsets[d], volume[d], sides[i].extents[d]};
        log.add_words(words, sizeof words);
      }
    }
  });
}

}  // namespace tofrom::recorder
