#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "traces/file.h"
#include "traces/import/fact.h"

namespace tofrom::logs {

/// Keeps each rank's facts apart until the log has ended, in a temporary file if there are many.
/// Ranks take turns in a log but not in a trace, and a trace starts with what the whole log lacks.
class Spool {
 public:
  void add(std::size_t stream, std::span<const Fact> facts);
  void read(std::size_t stream, absl::FunctionRef<void(std::span<Fact>)> take);
  std::uint64_t size() const { return file_bytes_ / sizeof(Fact) + in_memory_; }

 private:
  struct Block {
    std::uint64_t offset;
    std::size_t count;
  };
  struct Stream {
    std::vector<Block> blocks;
    std::vector<Fact> latest;
  };

  void write_out();

  std::vector<Stream> streams_;
  std::size_t in_memory_ = 0;
  std::optional<File> file_;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace tofrom::logs
