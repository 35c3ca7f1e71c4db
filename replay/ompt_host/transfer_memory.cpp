#include "replay/ompt_host/transfer_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace tofrom::ompt {

// Without MAP_FIXED the kernel takes the address if it is free, and otherwise chooses another.
TransferMemory::TransferMemory(std::uint64_t address, std::uint64_t bytes, std::uint64_t stamp)
    : address_(reinterpret_cast<void*>(address)) {
  const std::uint64_t offset = address % static_cast<std::uint64_t>(getpagesize());
  pages_bytes_ = offset + bytes < bytes ? 0 : offset + bytes;
  pages_ = mmap(reinterpret_cast<void*>(address - offset), pages_bytes_, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  // No program had memory of that size either.
  if (pages_ == MAP_FAILED) return;
  address_ = static_cast<char*>(pages_) + offset;
  if (address != 0 && reinterpret_cast<std::uint64_t>(address_) != address) ++moved;
  std::memcpy(address_, &stamp, std::min<std::uint64_t>(bytes, sizeof stamp));
}

TransferMemory::~TransferMemory() {
  if (pages_ != MAP_FAILED) munmap(pages_, pages_bytes_);
}

}  // namespace tofrom::ompt
