#include "traces/raw/log_source.h"

#include <fcntl.h>

namespace tofrom::raw {

std::filesystem::path trace_path_of(const std::filesystem::path& log) {
  return std::filesystem::path(log).replace_extension(trace_suffix);
}

LogSource::LogSource(const std::filesystem::path& log, Symbols& symbols, bool with_times)
    : log_(log, false) {
  if (!log_.is_ready()) return;
  assembler_ = std::make_unique<Assembler>(log_.header(), symbols);
  if (const std::uint64_t bytes = log_.header().checkpoint.trace_bytes; bytes != 0) {
    compressed_.emplace(File(trace_path_of(log), O_RDONLY), symbols, with_times, bytes);
  }
}

std::optional<Process> LogSource::next_process() {
  if (std::exchange(began_, true) || !assembler_) return std::nullopt;
  if (compressed_) compressed_->next_process();
  return log_.process();
}

const Record* LogSource::next_record() {
  if (compressed_) {
    if (const Record* record = compressed_->next_record()) return record;
    // The log no longer holds what a cut file has lost, and what follows the gap would mislead.
    if (compressed_->bytes_read() != log_.header().checkpoint.trace_bytes) {
      ending_ = {Ending::How::cut};
      ended_ = true;
    }
    compressed_.reset();
  }
  try {
    while (ready_.empty() && !ended_) assemble_more();
  } catch (const Error& error) {
    // A recording that is still going reuses its segments.
    const Position resumed_at = log_.header().checkpoint.resume;
    if (!log_.is_ready() || log_.header().checkpoint.resume == resumed_at)
      throw Error("{} is damaged: {}", log_.name(), error.what());
    ending_ = {Ending::How::cut};
    ended_ = true;
  }
  if (ready_.empty()) return nullptr;
  current_ = std::move(ready_.front());
  ready_.pop_front();
  return &current_;
}

void LogSource::assemble_more() {
  const auto keep = [&](const Record& record) { ready_.push_back(record); };
  if (const std::optional<Part> part = log_.next()) {
    assembler_->feed(*part, keep);
    return;
  }
  ending_ = log_.ending();
  // Only after a death are the open calls whole, up to their last item.
  if (ending_.how != Ending::How::cut && ending_.how != Ending::How::recorder_failed) {
    assembler_->finish(keep);
  }
  ended_ = true;
}

std::uint64_t LogSource::bytes_read() const {
  return compressed_ ? compressed_->bytes_read()
                     : log_.header().checkpoint.trace_bytes + log_.bytes_read();
}

}  // namespace tofrom::raw
