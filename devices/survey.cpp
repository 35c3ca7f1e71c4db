#include "devices/survey.h"

#include <unistd.h>

#include <algorithm>

#include "devices/tuning.h"

namespace tofrom::devices {

Survey::Survey() : page_bytes_(static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE))) {}

void Survey::perform(const Command& command) {
  // Far more than any machine has, and little enough for no sum to wrap before that shows.
  constexpr std::uint64_t too_large = std::uint64_t{1} << 60;
  needs_.devices = std::max(needs_.devices, command.device + 1);
  const std::uint32_t block = command.place.block;
  if (command.kind == Command::Kind::allocate) {
    if (block >= block_bytes_.size()) block_bytes_.resize(block + std::size_t{1});
    held_bytes_ += block_bytes_[block] = std::min(command.bytes, too_large) + Device::alignment;
    needs_.device_bytes = std::max(needs_.device_bytes, held_bytes_);
  } else if (command.kind == Command::Kind::free) {
    held_bytes_ -= block_bytes_[block];
  } else if (command.kind == Command::Kind::download) {
    touch(command.host, command.bytes);
  }
  for (const Piece& piece : command.pieces) {
    if (!piece.is_pointer) touch(piece.host, piece.bytes);
  }
}

void Survey::touch(Address host, std::uint64_t bytes) {
  const std::uint64_t mask = page_bytes_ - 1;
  const Span pages{number(host) & ~mask, (number(host) + bytes + mask) & ~mask};
  if (pages != latest_) pages_.set(latest_ = pages);
  if (bytes > largest_packed_bytes) moved_bytes_[pages.begin] += bytes;
}

Needs Survey::needs() const {
  Needs needs = needs_;
  pages_.for_each_run([&](Span run) {
    needs.extents.push_back({run});
    needs.host_bytes += run.bytes();
  });
  for (const auto& [page, bytes] : moved_bytes_) {
    const auto is_before = [at = page](const Extent& each) { return each.addresses.end <= at; };
    std::partition_point(needs.extents.begin(), needs.extents.end(), is_before)->moved_bytes +=
        bytes;
  }
  return needs;
}

}  // namespace tofrom::devices
