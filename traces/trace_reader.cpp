#include "traces/trace_reader.h"

#include <fcntl.h>

#include <algorithm>

#include "traces/error.h"
#include "traces/raw/log_source.h"
#include "traces/recording_folder.h"
#include "traces/scenario/reader.h"
#include "traces/text/reader.h"

namespace tofrom {

namespace fs = std::filesystem;

TraceReader::TraceReader(const fs::path& path, bool with_times)
    : with_times_(with_times), is_folder_(fs::is_directory(path)) {
  if (is_folder_) {
    FolderContents contents = read_recording_folder(path);
    files_ = std::move(contents.processes);
    was_cut_ = contents.lacks_files;
    later_run_ = contents.later_run;
    if (files_.size() > 1) order_by_start();
  } else {
    if (!fs::exists(path)) throw Error("cannot open {}: No such file or directory", path.string());
    if (!fs::is_regular_file(path)) throw Error("{} is not a file or a folder", path.string());
    if (fs::is_empty(path)) throw Error("{} is empty, not a tofrom trace", path.string());
    files_ = {path};
  }
  for (const fs::path& file : files_) total_bytes_ += fs::file_size(file);
  rewind();
}

TraceReader::TraceReader(const MemoryTrace& trace, const Symbols& symbols)
    : in_memory_(&trace), given_symbols_(&symbols) {
  rewind();
}

void TraceReader::rewind() {
  if (in_memory_ != nullptr) current_ = std::make_unique<MemorySource>(*in_memory_);
  next_file_ = 0;
  bytes_of_earlier_files_ = 0;
  if (!files_.empty()) open(files_[next_file_++]);
}

void TraceReader::order_by_start() {
  std::vector<std::pair<std::uint64_t, fs::path>> started;
  for (const fs::path& file : files_) {
    open(file);
    const Process process = current_->next_process().value_or(Process{});
    started.emplace_back(process.started_us, file);
    forks_.insert(process.forked_from);
  }
  std::sort(started.begin(), started.end());
  for (std::size_t i = 0; i < files_.size(); ++i) files_[i] = started[i].second;
}

// In a recording's folder a file that is too short to tell was cut.
void TraceReader::open(const fs::path& path) {
  File file(path, O_RDONLY);
  std::uint64_t first_word = 0;
  const std::size_t length = file.read_at(0, bytes_of(first_word));
  const std::string_view start(bytes_of(first_word).data(), length);
  binary_ = nullptr;
  if (first_word == raw::magic || (is_folder_ && path.extension() == raw::suffix)) {
    current_ = std::make_unique<raw::LogSource>(path, symbols_, with_times_);
  } else if (is_folder_ || container::magic.starts_with(start)) {
    auto reader = std::make_unique<container::Reader>(std::move(file), symbols_, with_times_);
    binary_ = reader.get();
    current_ = std::move(reader);
  } else if (auto text = std::make_unique<text::Reader>(std::move(file), symbols_);
             text->has_header()) {
    current_ = std::move(text);
    is_text_ = true;
  } else {
    current_ = scenario::open(path, symbols_);
  }
}

std::optional<Process> TraceReader::next_process() {
  while (current_ != nullptr) {
    if (std::optional<Process> process = current_->next_process()) return process;
    was_cut_ |= current_->was_cut();
    if (next_file_ == files_.size()) break;
    bytes_of_earlier_files_ += current_->bytes_read();
    open(files_[next_file_++]);
  }
  return std::nullopt;
}

std::uint64_t TraceReader::bytes_read() const {
  return bytes_of_earlier_files_ + (current_ != nullptr ? current_->bytes_read() : 0);
}

}  // namespace tofrom
