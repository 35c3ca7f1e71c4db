#include "traces/raw/compactor.h"

#include <fcntl.h>

#include <csignal>

#include "traces/raw/log_source.h"

namespace tofrom::raw {

bool Compactor::advance() {
  if (!process_) {
    if (!log_.is_ready()) return false;
    process_ = log_.process();
    assembler_ = std::make_unique<Assembler>(log_.header(), symbols_);
    writer_ = std::make_unique<container::Writer>(
        File(trace_path_of(path_), O_WRONLY | O_CREAT | O_TRUNC), symbols_);
    writer_->begin_process(*process_);
  }
  constexpr int parts_at_a_time = 1 << 16;
  for (int i = 0; i < parts_at_a_time; ++i) {
    const std::optional<Part> part = log_.next();
    if (!part) return false;
    assembler_->feed(*part, [&](const Record& record) { hold(record); });
    if (writer_->flush_if_full()) {
      const Position now = log_.position();
      log_.save({writer_->bytes_written(), assembler_->oldest_open(now), now});
    }
  }
  return true;
}

void Compactor::hold(const Record& record) {
  if (starts_mapping_call(record.event)) ++mapping_calls_;
  writer_->hold(record);
}

bool Compactor::is_abandoned() {
  if (!process_) return false;
  if (log_.header().is_locked != 0) return !log_.has_writer();
  return kill(log_.header().pid, 0) != 0 && errno == ESRCH;
}

Ending Compactor::finish(std::optional<Ending> seen) {
  while (advance()) {
  }
  Ending ending = log_.ending();

  const bool stopped = ending.how == Ending::How::recorder_failed;
  if (!stopped) assembler_->finish([&](const Record& record) { hold(record); });
  if (seen && ending.how == Ending::How::stopped && seen->how == Ending::How::exited) {
    ending.code = seen->code;
  } else if (seen && !stopped && ending.how != Ending::How::replaced) {
    ending = *seen;
  }
  if (ending.how == Ending::How::cut) ending = {Ending::How::vanished};
  writer_->end_process(ending);
  writer_->finish(false);
  std::filesystem::remove(path_);
  return ending;
}

}  // namespace tofrom::raw
