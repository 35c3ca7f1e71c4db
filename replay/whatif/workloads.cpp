#include "replay/whatif/workloads.h"

#include <fcntl.h>

#include "traces/container/writer.h"

namespace tofrom::whatif {

void write_workload(const Workload& workload, const std::filesystem::path& path) {
  using Shape = Workload::Shape;
  const Symbols symbols;
  container::Writer writer(File(path, O_WRONLY | O_CREAT | O_TRUNC), symbols);
  Process process;
  process.runtime = workload.runtime;
  writer.begin_process(process);
  Record record;
  const auto call = [&](EventKind kind, std::uint64_t first, std::uint64_t count, MapType type) {
    constexpr Address heap{0x5555'0000'0010};
    record.reset(default_entry_point(kind));
    for (std::uint64_t i = 0; i < count; ++i) {
      const Address begin = heap + (first + i) % workload.arrays * (workload.bytes + 16);
      const bool comes_back = workload.shape == Shape::round_trips && i == 0;
      record.event.items.push_back(
          {begin, begin, workload.bytes,
           type | flag_if(comes_back, MapType::from) |
               flag_if(kind == EventKind::kernel, MapType::kernel_argument)});
    }
    writer.write(record);
  };
  const Shape shape = workload.shape;
  for (std::uint64_t i = 0; i < workload.arrays && shape != Shape::round_trips; ++i)
    call(EventKind::enter, i, 1, MapType::none);
  for (std::uint64_t i = 0; i < workload.calls; ++i) {
    if (shape == Shape::updates) {
      call(EventKind::update, i / 2 * workload.items, workload.items,
           i % 2 == 0 ? MapType::to : MapType::from);
    } else {
      call(EventKind::kernel, i * workload.items, workload.items, MapType::to);
    }
  }
  writer.end_process({});
  writer.finish(false);
}

}  // namespace tofrom::whatif
