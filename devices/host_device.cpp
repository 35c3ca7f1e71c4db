#include <malloc.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <deque>
#include <variant>
#include <vector>

#include "devices/backends.h"

namespace tofrom::devices {
namespace {

class HostDevice final : public Device {
 public:
  bool is_host() const override { return true; }
  int cards() override { return 64; }
  // A card's memory does not go back to the system between two uses, so this one's must not.
  Card start(int /*card*/) override {
    mallopt(M_MMAP_THRESHOLD, static_cast<int>(largest_in_heap));
    mallopt(M_TRIM_THRESHOLD, -1);
    malloc_trim(0);
    return {"host memory",
            static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
  }

  // posix_memalign cannot always use its own freed blocks again.
  Byte* allocate(int /*card*/, std::size_t bytes) override {
    auto* block =
        static_cast<Byte*>(bytes < SIZE_MAX / 2 ? std::malloc(bytes + alignment) : nullptr);
    if (block == nullptr) return nullptr;
    const std::size_t lead = alignment - reinterpret_cast<std::uintptr_t>(block) % alignment;
    block[lead - 1] = static_cast<Byte>(lead - 1);
    return block + lead;
  }
  void free(Byte* memory) noexcept override { std::free(memory - 1 - memory[-1]); }
  Byte* allocate_pinned(std::size_t bytes) override {
    Byte* memory = allocate(0, bytes);
    if (memory == nullptr) throw DeviceError("the host is out of memory");
    return memory;
  }
  void free_pinned(Byte* memory) noexcept override { free(memory); }
  void pin(Byte* /*memory*/, std::size_t /*bytes*/) override {}
  void unpin(Byte* /*memory*/) noexcept override {}

  Stream open_stream(int /*card*/) override {
    queues_.emplace_back();
    return Stream{static_cast<std::uint32_t>(queues_.size() - 1)};
  }
  void copy(Stream stream, Direction /*direction*/, Byte* to, const Byte* from,
            std::size_t bytes) override {
    add(stream, Copy{to, from, bytes});
  }
  void fill(Stream stream, Byte* to, Byte value, std::size_t bytes) override {
    add(stream, Fill{to, value, bytes});
  }
  void launch(Stream stream, const Task* tasks, std::uint32_t count, unsigned levels) override {
    add(stream, Launch{tasks, count, levels});
  }

  Mark new_mark(int /*card*/) override {
    marks_.emplace_back();
    return Mark{static_cast<std::uint32_t>(marks_.size() - 1)};
  }
  void set_mark(Stream stream, Mark mark) override {
    marks_[static_cast<std::size_t>(mark)] = end_of(stream);
  }
  void wait(Stream stream, Mark mark) override {
    add(stream, marks_[static_cast<std::size_t>(mark)]);
  }
  void await(Stream stream) override { run(end_of(stream)); }

 private:
  struct Copy {
    Byte* to;
    const Byte* from;
    std::size_t bytes;
  };
  struct Fill {
    Byte* to;
    Byte value;
    std::size_t bytes;
  };
  struct Launch {
    const Task* tasks;
    std::uint32_t count;
    unsigned levels;
  };
  /// The end of a stream's first `steps`. As a step, a wait for that.
  struct Point {
    Stream stream{};
    std::uint64_t steps = 0;
  };
  using Step = std::variant<Copy, Fill, Launch, Point>;
  struct Queue {
    std::deque<Step> waiting;
    std::uint64_t done = 0;
  };

  static constexpr std::size_t longest_queue = 1024;

  Queue& queue(Stream stream) { return queues_[static_cast<std::size_t>(stream)]; }
  Point end_of(Stream stream) {
    return {stream, queue(stream).done + queue(stream).waiting.size()};
  }

  void add(Stream stream, const Step& step) {
    if (queue(stream).waiting.size() == longest_queue) await(stream);
    queue(stream).waiting.push_back(step);
  }

  // A wait is for earlier work only, so it never leads back to a step that has begun.
  void run(Point point) {
    for (Queue& own = queue(point.stream); own.done < point.steps; ++own.done) {
      std::visit([this](const auto& step) { run(step); }, own.waiting.front());
      own.waiting.pop_front();
    }
  }
  static void run(const Copy& copy) { std::memcpy(copy.to, copy.from, copy.bytes); }
  static void run(const Fill& fill) { std::memset(fill.to, fill.value, fill.bytes); }
  static void run(const Launch& launch) {
    for (unsigned level = 0; level < launch.levels; ++level) {
      for (std::uint32_t i = launch.count; i-- != 0;) {
        if (launch.tasks[i].level == level) perform(launch.tasks[i], 0, 1);
      }
    }
  }

  std::vector<Queue> queues_;
  std::vector<Point> marks_;
};

}  // namespace

std::unique_ptr<Device> make_host_device() { return std::make_unique<HostDevice>(); }

}  // namespace tofrom::devices
