#include "traces/import/spool.h"

#include <fcntl.h>

#include <algorithm>

#include "traces/scratch_folder.h"

namespace tofrom::logs {
namespace {

std::span<char> bytes_in(std::vector<Fact>& facts) {
  return {reinterpret_cast<char*>(facts.data()), facts.size() * sizeof(Fact)};
}

}  // namespace

void Spool::add(std::size_t stream, std::span<const Fact> facts) {
  if (stream >= streams_.size()) streams_.resize(stream + 1);
  for (const Fact& fact : facts) streams_[stream].latest.push_back(fact);
  in_memory_ += facts.size();
  if (in_memory_ >= std::max<std::size_t>(8192, 64 * streams_.size())) write_out();
}

void Spool::write_out() {
  if (!file_) {
    // The file stays open as its folder goes, so nothing is left however the command ends.
    file_.emplace(ScratchFolder().path() / "facts", O_RDWR | O_CREAT | O_EXCL);
  }
  for (Stream& stream : streams_) {
    if (stream.latest.empty()) continue;
    stream.blocks.push_back({file_bytes_, stream.latest.size()});
    file_->write(bytes_in(stream.latest));
    file_bytes_ += bytes_in(stream.latest).size();
    // A rank that had the log to itself for a while must not keep the room.
    if (stream.latest.capacity() > 4 * in_memory_ / streams_.size())
      stream.latest = std::vector<Fact>();
    stream.latest.clear();
  }
  in_memory_ = 0;
}

void Spool::read(std::size_t stream, absl::FunctionRef<void(std::span<Fact>)> take) {
  if (stream >= streams_.size()) return;
  std::vector<Fact> facts;
  for (const Block& block : streams_[stream].blocks) {
    facts.resize(block.count);
    if (file_) file_->read_at(block.offset, bytes_in(facts));
    take(facts);
  }
  take(streams_[stream].latest);
}

}  // namespace tofrom::logs
