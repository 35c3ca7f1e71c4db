#include "traces/recorder/contents/look.h"

#include "traces/recorder/contents/digest.h"
#include "traces/recorder/contents/limits.h"
#include "traces/recorder/contents/pool.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/spread.h"
#include "traces/recorder/gomp/plugins.h"

namespace tofrom::recorder::contents {
namespace {

constexpr size_t chunk_bytes = 1024;
/// Of one kind in one look. Later writes are joined to the last, and later pointers left out.
constexpr int most_reports = 32;

alignas(64) constinit std::byte host_scratch[piece_bytes]{};
alignas(64) constinit std::byte device_scratch[piece_bytes]{};

/// A Spot within a chunk.
struct Tally {
  std::uint16_t count = 0;
  std::uint16_t begin = 0;
  std::uint16_t end = 0;
  std::uint16_t words = 0;
};

struct Tallies {
  Tally host_newer;
  Tally device_newer;
  Tally unset;
};

/// As of the last look. A side that equals its base has the hash 0. While neither hash changes,
/// the tallies hold.
struct Chunk {
  uint64_t host_hash;
  uint64_t device_hash;
  Tallies tallies;
};

size_t chunks_in(const Entry& entry) {
  return (entry.host.bytes() + chunk_bytes - 1) / chunk_bytes;
}

size_t bytes_of_copies(const Entry& entry) {
  return chunks_in(entry) * sizeof(Chunk) + 2 * entry.host.bytes();
}

std::byte* host_base_of(const Entry& entry) {
  return entry.copies + chunks_in(entry) * sizeof(Chunk);
}
std::byte* device_base_of(const Entry& entry) { return host_base_of(entry) + entry.host.bytes(); }

/// One side of a chunk: as it is, and as of its last transfer.
struct Side {
  const std::byte* now;
  std::byte* base;
};

Tally tally_of(size_t count, size_t begin, size_t end) {
  return {static_cast<std::uint16_t>(count), static_cast<std::uint16_t>(begin),
          static_cast<std::uint16_t>(end)};
}

Tally newer_bytes(Side own, Side other, size_t begin, size_t end) {
  if (std::memcmp(own.now + begin, own.base + begin, end - begin) == 0) return {};
  const auto is_newer = [&](size_t i) {
    return static_cast<std::uint16_t>(static_cast<int>(own.now[i] != own.base[i]) &
                                      static_cast<int>(own.now[i] != other.now[i]));
  };
  std::uint16_t count = 0;
  for (size_t i = begin; i < end; ++i) count += is_newer(i);
  // Another thread may be writing, so these cannot count on finding one.
  while (count != 0 && begin + 1 < end && is_newer(begin) == 0) ++begin;
  while (count != 0 && begin + 1 < end && is_newer(end - 1) == 0) --end;
  Tally tally = tally_of(count, begin, end);
  for (size_t at = begin / word_bytes * word_bytes; at + word_bytes <= end; at += word_bytes) {
    const uint32_t now = word_at(own.now + at);
    tally.words += static_cast<std::uint16_t>(static_cast<int>(now != word_at(own.base + at)) &
                                              static_cast<int>(now != word_at(other.now + at)));
  }
  return tally;
}

/// Joins the changed chunks of one side into ranges.
class Writes {
 public:
  explicit Writes(raw::Evidence seen) : seen_(seen) {}
  Writes(const Writes&) = delete;
  ~Writes() { flush(); }

  void add(Extent chunk, Side side) {
    size_t begin = 0;
    size_t end = chunk.bytes();
    if (std::memcmp(side.now, side.base, end) != 0) {
      while (begin + 1 < end && side.now[begin] == side.base[begin]) ++begin;
      while (begin + 1 < end && side.now[end - 1] == side.base[end - 1]) --end;
    }
    if (chunk.begin != last_chunk_end_ && reports_ < most_reports) flush();
    if (seen_.bytes == 0) seen_.host = chunk.begin + begin;
    seen_.bytes = chunk.begin + end - seen_.host;
    last_chunk_end_ = chunk.end;
  }

 private:
  void flush() {
    if (seen_.bytes == 0) return;
    report(seen_);
    ++reports_;
    seen_.bytes = 0;
  }

  raw::Evidence seen_;
  uint64_t last_chunk_end_ = 0;
  int reports_ = 0;
};

/// One pass over the chunks that a look touches.
class Pass {
 public:
  enum class Start : std::uint8_t { no, as_it_is, began_equal };

  Pass(Entry& entry, const Look& look, Start start)
      : entry_(entry),
        look_(look),
        start_(start),
        host_writes_(evidence(EvidenceKind::host_wrote, look.writes, entry.device, {})),
        device_writes_(evidence(EvidenceKind::device_wrote, look.writes, entry.device, {})),
        spread_(look) {}

  States run() {
    const uint64_t origin = entry_.host.begin;
    const uint64_t begin = (look_.host.begin - origin) / chunk_bytes * chunk_bytes;
    const uint64_t end = (look_.host.end - origin + chunk_bytes - 1) / chunk_bytes * chunk_bytes;
    const Extent all = entry_.host.shared_with({origin + begin, origin + end});
    for (uint64_t at = all.begin; at < all.end; at += piece_bytes) {
      one_piece(all.shared_with(Extent::of(at, piece_bytes)));
    }
    spread_.conclude(entry_.device);
    return states_;
  }

 private:
  // What cannot be read counts as unchanged.
  void one_piece(Extent piece) {
    const uint64_t offset = piece.begin - entry_.host.begin;
    const Side host{host_scratch, host_base_of(entry_) + offset};
    Side device{
        view_device(entry_.device, entry_.there_of(piece), entry_.block == nullptr, device_scratch),
        device_base_of(entry_) + offset};
    const size_t got = read_host_side(piece);
    if (start_ != Start::no) std::memset(host.base + got, 0, piece.bytes() - got);
    std::memcpy(host_scratch + got, host.base + got, piece.bytes() - got);
    if (device.now == nullptr) device.now = device.base;
    if (start_ != Start::no) {
      set_first_bases(host, device, piece.bytes());
    } else if (entry_.has_pointers) {
      hide_pointers(piece, host, device);
    }
    for (size_t at = 0; at < piece.bytes(); at += chunk_bytes) {
      one_chunk(piece.shared_with(Extent::of(piece.begin + at, chunk_bytes)),
                {host.now + at, host.base + at}, {device.now + at, device.base + at});
    }
  }

  // While the CPU device runs a kernel, only it knows where a declared variable's host value is.
  size_t read_host_side(Extent piece) const {
    if (entry_.there != entry_.host) return read_host(host_scratch, piece.begin, piece.bytes());
    gomp::copy_to_device(entry_.device, host_scratch, bytes_at(piece.begin), piece.bytes());
    return piece.bytes();
  }

  // The two sides of a declared variable begin with different addresses in them.
  void set_first_bases(Side host, Side device, size_t bytes) const {
    std::memmove(device.base, device.now, bytes);
    std::memcpy(host.base, start_ == Start::began_equal ? device.now : host.now, bytes);
    for (size_t at = 0; start_ == Start::began_equal && at + pointer_bytes <= bytes;
         at += pointer_bytes) {
      if (word_at<uint64_t>(device.now + at) >> 40 != 0 &&
          may_be_address(word_at<uint64_t>(device.now + at)))
        std::memcpy(host.base + at, host.now + at, pointer_bytes);
    }
  }

  // A pointer has another value on each side by design, and its own kinds of evidence.
  void hide_pointers(Extent piece, Side host, Side& device) {
    std::memmove(device_scratch, device.now, piece.bytes());
    device.now = device_scratch;
    tables[entry_.device]->pointers.for_each_in(piece, [&](const Pointer& pointer) {
      const bool is_named = look_.host.covers(pointer.place);
      if (!piece.covers(pointer.place) || (is_named && look_.after == Look::After::upload)) return;
      const uint64_t at = pointer.place.begin - piece.begin;
      const auto now = word_at<uint64_t>(host.now + at);
      const auto was = word_at<uint64_t>(host.base + at);
      if (now != was && is_named && look_.now != Moment::before && !entry_.is_lost &&
          is_pointer_value(now) && is_pointer_value(was) && moves_++ < most_reports) {
        report(evidence(EvidenceKind::pointer_moved, look_.now, entry_.device, pointer.place, was,
                        now));
      }
      std::memcpy(host_scratch + at, host.base + at, pointer_bytes);
      std::memcpy(device_scratch + at, device.base + at, pointer_bytes);
    });
  }

  void one_chunk(Extent extent, Side host, Side device) {
    Chunk& chunk =
        reinterpret_cast<Chunk*>(entry_.copies)[(extent.begin - entry_.host.begin) / chunk_bytes];
    const uint64_t there = entry_.there_of(extent).begin;
    const Extent part = extent.shared_with(look_.host);
    const size_t begin = part.begin - extent.begin;
    const size_t end = part.end - extent.begin;
    const auto has_changed = [&](uint64_t& hash, Side side) {
      const bool is_as_base = std::memcmp(side.now, side.base, extent.bytes()) == 0;
      const uint64_t now = is_as_base ? 0 : hash_of(side.now, extent.bytes());
      return std::exchange(hash, now) != now;
    };
    const bool is_plain = start_ == Start::no && look_.after == Look::After::nothing;
    const bool host_changed = is_plain && has_changed(chunk.host_hash, host);
    // The source of a download was looked at just before it, but a GPU may not have been done.
    const bool device_changed = (is_plain || look_.after == Look::After::download) &&
                                has_changed(chunk.device_hash, device);
    if (host_changed) host_writes_.add(extent, host);
    if (device_changed) device_writes_.add(extent, device);
    if (device_changed && !look_.taints.empty())
      spread_.search(extent, there, device.now, device.base);
    if (look_.after != Look::After::nothing) take_as_base(host, device, there, begin, end);
    if (!is_plain) {
      has_changed(chunk.host_hash, host);
      has_changed(chunk.device_hash, device);
    }
    if (!is_plain || host_changed || device_changed)
      chunk.tallies = measure(host, device, there, 0, extent.bytes());
    const Tallies found = part == extent ? chunk.tallies : measure(host, device, there, begin, end);
    const auto add = [&](Spot& spot, Tally tally) {
      spot.add(tally.count, {extent.begin + tally.begin, extent.begin + tally.end});
      spot.in_words += uint64_t{tally.words} * word_bytes;
    };
    add(states_.host_newer, found.host_newer);
    add(states_.device_newer, found.device_newer);
    add(states_.unset, found.unset);
  }

  void take_as_base(Side host, Side device, uint64_t there, size_t begin, size_t end) {
    if (look_.after == Look::After::download) {
      for_each_poisoned(device.now + begin, there + begin, end - begin, entry_.filled(),
                        [&](size_t at) {
                          const uint32_t old = word_at(host.base + begin + at);
                          if (old != 0 && !is_poison(old)) states_.data_replaced += word_bytes;
                        });
    }
    std::memcpy(host.base + begin, host.now + begin, end - begin);
    std::memmove(device.base + begin, device.now + begin, end - begin);
  }

  Tallies measure(Side host, Side device, uint64_t there, size_t begin, size_t end) const {
    Spot unset;
    for_each_poisoned(
        device.now + begin, there + begin, end - begin, entry_.filled(),
        [&](size_t at) { unset.add(word_bytes, Extent::of(begin + at, word_bytes)); });
    return {newer_bytes(host, device, begin, end), newer_bytes(device, host, begin, end),
            tally_of(unset.count, unset.hull.begin, unset.hull.end)};
  }

  Entry& entry_;
  const Look& look_;
  Start start_;
  Writes host_writes_;
  Writes device_writes_;
  Spread spread_;
  States states_;
  int moves_ = 0;
};

}  // namespace

void start_watching(Entry& entry, bool began_equal) {
  const size_t bytes = bytes_of_copies(entry);
  if (!reserve_memory(bytes)) return;
  entry.copies = static_cast<std::byte*>(take_memory(bytes));
  if (entry.copies == nullptr) return release_memory(bytes);
  const Look whole{entry.host};
  Pass(entry, whole, began_equal ? Pass::Start::began_equal : Pass::Start::as_it_is).run();
}

void stop_watching(Entry& entry) {
  if (entry.copies == nullptr) return;
  release_memory(bytes_of_copies(entry));
  give_back(std::exchange(entry.copies, nullptr), bytes_of_copies(entry));
}

States look_at(Entry& entry, const Look& look) { return Pass(entry, look, Pass::Start::no).run(); }

uint64_t newer_on_host_after(Entry& entry, const Spot& newer, uint64_t before) {
  for (uint64_t offset = (newer.hull.begin - entry.host.begin) / chunk_bytes * chunk_bytes;
       entry.host.begin + offset < newer.hull.end; offset += chunk_bytes) {
    const Tally tally =
        reinterpret_cast<const Chunk*>(entry.copies)[offset / chunk_bytes].tallies.host_newer;
    if (before >= tally.count) {
      before -= tally.count;
      continue;
    }
    const uint64_t chunk = entry.host.begin + offset;
    const uint64_t skipped = before * (uint64_t{tally.end} - tally.begin) / tally.count;
    const Extent rest = newer.hull.shared_with({chunk + tally.begin + skipped, chunk + tally.end});
    return rest.empty() ? 0 : look_at(entry, {rest}).host_newer.hull.begin;
  }
  return 0;
}

bool has_changed_on_device(const Entry& entry, Extent there) {
  there = there.shared_with(entry.there);
  return entry.copies != nullptr && !there.empty() &&
         std::memcmp(bytes_at(there.begin),
                     device_base_of(entry) + (there.begin - entry.there.begin), there.bytes()) != 0;
}

PointerValues bases_at(const Entry& entry, uint64_t place) {
  const uint64_t offset = place - entry.host.begin;
  return {word_at<uint64_t>(host_base_of(entry) + offset),
          word_at<uint64_t>(device_base_of(entry) + offset)};
}

}  // namespace tofrom::recorder::contents
