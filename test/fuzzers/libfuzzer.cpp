// What libFuzzer calls. TOFROM_FUZZER is one of the targets of `run`.
#include <algorithm>
#include <cstdlib>

#include "test/fuzzers/entries.h"

namespace {

std::string_view target() { return std::getenv("TOFROM_FUZZER"); }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  if (target() == "container" || target() == "text" || target() == "scenario") {
    tofrom::fuzzers::try_trace({data, size});
  } else if (target() == "raw") {
    tofrom::fuzzers::try_raw({data, size});
  } else if (target() == "cray" || target() == "nvidia") {
    tofrom::fuzzers::try_log({data, size}, std::string(target()));
  } else {
    tofrom::fuzzers::try_log({data, size}, "");
  }
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  if (target() != "container" || seed % 16 == 0) return LLVMFuzzerMutate(data, size, room);
  const auto mutate = [&](std::string& column) {
    const std::size_t before = column.size();
    column.resize(before + 16);
    const std::size_t after = LLVMFuzzerMutate(column.data(), before, column.size());
    // A column of another length seldom fits the others.
    column.resize(seed % 4 == 1 ? after : before);
  };
  return tofrom::fuzzers::with_mutated_column({data, size}, seed, mutate).copy(data, room);
}
// NOLINTEND(readability-identifier-naming)
