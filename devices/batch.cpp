#include "devices/batch.h"

#include <cstring>
#include <span>
#include <utility>

namespace tofrom::devices {

bool Batch::has_room(std::uint64_t bytes) const {
  return used_bytes_ + wide_bytes + bytes <= data_bytes &&
         added_tasks_ + bytes / largest_task_bytes < most_tasks;
}

void Batch::aim_at(Streams::Stream& stream, bool is_followed) {
  if (&stream != stream_) flush();
  stream_ = &stream;
  is_followed_ = is_followed;
}

Byte* Batch::buffer() {
  if (buffer_ == nullptr) {
    ++calls_.pins;
    buffer_ = device_.allocate_pinned(data_bytes + most_tasks * sizeof(Task));
  }
  return buffer_;
}

Byte* Batch::stage(const Byte* other, std::uint64_t bytes) {
  used_bytes_ += (reinterpret_cast<std::uintptr_t>(other) - used_bytes_) % wide_bytes;
  return buffer() + std::exchange(used_bytes_, used_bytes_ + bytes);
}

void Batch::upload(Byte* to, const Byte* from, std::uint64_t bytes) {
  Byte* staged = stage(to, bytes);
  if (has_memory_) std::memcpy(staged, from, bytes);
  add({.to = to, .from = staged, .bytes = static_cast<std::uint32_t>(bytes)},
      {.written = Span::at(to, bytes)});
}

bool Batch::forward(Byte* to, const Byte* from, std::uint64_t bytes) {
  const Delivery* source = nullptr;
  owed_.for_each(Span::at(from, bytes), [&](Span part, std::size_t index) {
    if (part.bytes() == bytes) source = &deliveries_[index];
  });
  if (source == nullptr || source->stream != stream_) return false;
  add({.to = to,
       .from = source->from + (from - source->to),
       .bytes = static_cast<std::uint32_t>(bytes)},
      {.written = Span::at(to, bytes)}, source->flush == flushes_ ? source->level + 1 : 0);
  return true;
}

void Batch::download(Byte* to, Byte* from, std::uint64_t bytes) {
  Byte* staged = stage(from, bytes);
  add({.to = staged, .from = from, .bytes = static_cast<std::uint32_t>(bytes)},
      {.read = Span::at(from, bytes)});
  owed_.set(Span::at(to, bytes), deliveries_.size());
  deliveries_.push_back({to, staged, bytes, stream_, flushes_, latest_level_});
}

void Batch::add(const Task& task, Touches touches, std::size_t least_level) {
  const auto clashes = [&](const Level& level) {
    return level.written.meets(touches.written) || level.read.meets(touches.written) ||
           level.written.meets(touches.read) ||
           (task.via != nullptr && level.written.meets(Span::at(task.via, sizeof task.via)));
  };
  std::size_t index = levels_used_;
  while (index > least_level && !clashes(levels_[index - 1])) --index;
  if (index == levels_.size()) {
    flush();
    index = 0;
  }
  latest_level_ = index;
  levels_used_ = std::max(levels_used_, index + 1);
  Level& level = levels_[index];
  level.read.set(touches.read);
  level.written.set(touches.written);
  if (task.via != nullptr) level.read.set(Span::at(task.via, sizeof task.via));
  for (std::uint32_t offset = 0; offset < task.bytes;
       offset += largest_task_bytes, ++added_tasks_) {
    Task& part = level.tasks.emplace_back(task);
    part.bytes = std::min(largest_task_bytes, task.bytes - offset);
    part.to += offset;
    if (task.kind == Task::Kind::fill) continue;
    part.from += offset;
    part.value += offset;
  }
}

bool Batch::flush() {
  if (!has_tasks()) return false;
  const std::span<Level> levels(levels_.data(), levels_used_);
  const auto for_each_span = [&](auto visit) {
    for (const Level& level : levels) {
      level.read.for_each_run(visit);
      level.written.for_each_run(visit);
    }
  };
  if (streams_.may_need_to_follow(*stream_))
    for_each_span([&](Span span) { streams_.follow(*stream_, span); });
  const std::size_t at_once = added_tasks_ - launched_tasks_ <= tasks_per_block ? levels.size() : 1;
  for (std::size_t first = 0; first < levels.size(); first += at_once)
    launch(first, first + at_once);
  if (!is_followed_) for_each_span([&](Span span) { streams_.note(*stream_, span); });
  for (Level& level : levels) {
    level.tasks.clear();
    level.read.clear();
    level.written.clear();
  }
  levels_used_ = 0;
  ++flushes_;
  return true;
}

void Batch::launch(std::size_t first_level, std::size_t end_level) {
  Task* const tasks = reinterpret_cast<Task*>(buffer() + data_bytes) + launched_tasks_;
  std::uint32_t count = 0;
  for (std::size_t level = first_level; level < end_level; ++level) {
    for (Task task : levels_[level].tasks) {
      task.level = static_cast<std::uint8_t>(level - first_level);
      tasks[count++] = task;
    }
  }
  launched_tasks_ += count;
  streams_.launch(*stream_, tasks, count, static_cast<unsigned>(end_level - first_level));
}

void Batch::deliver() {
  for (const Delivery& delivery : deliveries_) {
    if (has_memory_) std::memcpy(delivery.to, delivery.from, delivery.bytes);
  }
  deliveries_.clear();
  owed_.clear();
  used_bytes_ = added_tasks_ = launched_tasks_ = 0;
}

void Batch::release() noexcept {
  if (buffer_ != nullptr) device_.free_pinned(std::exchange(buffer_, nullptr));
}

}  // namespace tofrom::devices
