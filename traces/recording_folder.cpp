#include "traces/recording_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "traces/error.h"
#include "traces/raw/log_source.h"
#include "traces/words.h"

namespace tofrom {
namespace {

namespace fs = std::filesystem;

/// Empty while the run lasts, or if its parent was killed; then the number of processes.
constexpr const char* marker_name = "tofrom-recording";

bool is_ours(const fs::directory_entry& entry) {
  const fs::path& path = entry.path();
  return entry.is_regular_file() &&
         (path.filename() == marker_name || path.extension() == raw::suffix ||
          path.extension() == raw::trace_suffix);
}

std::vector<fs::path> process_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (!is_ours(entry) || path.filename() == marker_name) continue;
    // A log that is still there says how much of its trace counts.
    if (path.extension() == raw::suffix ||
        !fs::exists(fs::path(path).replace_extension(raw::suffix))) {
      files.push_back(path);
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

File open_idle_marker(const fs::path& folder) {
  File marker(folder / marker_name, O_RDONLY);
  if (marker.is_locked()) throw Error("{} is still being recorded", folder.string());
  return marker;
}

/// Throws unless `folder` can be replaced without losing anything but a recording.
void expect_only_a_recording(const fs::path& folder) {
  const auto refuse = [&](const std::string& why) {
    return Error("will not replace {}: {}. Choose another name with -o", folder.string(), why);
  };
  if (!fs::is_directory(folder)) throw refuse("it is not a recording's folder");
  if (!fs::exists(folder / marker_name)) throw refuse("it is a folder with other contents");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!is_ours(entry)) throw refuse("it also holds " + entry.path().filename().string());
    if (entry.path().extension() == raw::suffix && File(entry.path(), O_RDONLY).is_locked()) {
      throw refuse("a process of that run is still writing to it");
    }
  }
  open_idle_marker(folder);
}

fs::path numbered_name(const fs::path& beside, const char* label, int number) {
  return fmt::format("{}.{}{}", beside.string(), label, number);
}

fs::path unused_name(const fs::path& beside, const char* label) {
  int number = 1;
  while (fs::exists(fs::symlink_status(numbered_name(beside, label, number)))) ++number;
  return numbered_name(beside, label, number);
}

fs::path later_run_of(const fs::path& folder) {
  const fs::path name = fs::canonical(folder);
  fs::path latest;
  for (int number = 1; fs::exists(numbered_name(name, "new", number) / marker_name); ++number) {
    const fs::path run = numbered_name(name, "new", number);
    if (fs::last_write_time(run / marker_name) >= fs::last_write_time(name / marker_name))
      latest = run;
  }
  return latest;
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("cannot create {}: {}", folder.string(), error.message());
}

}  // namespace

FolderContents read_recording_folder(const fs::path& folder) {
  FolderContents contents{process_files(folder)};
  if (!fs::exists(folder / marker_name)) {
    if (!contents.processes.empty()) return contents;
    throw Error("{} is a folder, but not one that 'tofrom record' made", folder.string());
  }
  contents.later_run = later_run_of(folder);
  std::string text(32, '\0');
  text.resize(open_idle_marker(folder).read_at(0, text));
  const auto expected = to_number<std::size_t>(text.substr(0, text.find(' ')));
  contents.lacks_files =
      expected ? contents.processes.size() < *expected : contents.processes.empty();
  return contents;
}

NewRecording::NewRecording(const fs::path& destination)
    : destination_(fs::weakly_canonical(fs::absolute(destination))) {
  if (!destination_.has_filename()) destination_ = destination_.parent_path();
  folder_ = destination_;
  if (fs::is_directory(destination_) && fs::is_empty(destination_)) {
    made_folder_ = false;
  } else if (fs::exists(destination_)) {
    expect_only_a_recording(destination_);
    folder_ = unused_name(destination_, "new");
  }
  make_folder(folder_);
  // Of two runs that start together, only one can create the marker.
  marker_.emplace(folder_ / marker_name, O_WRONLY | O_CREAT | O_EXCL);
  flock(marker_->descriptor(), LOCK_EX);
}

void NewRecording::expect_processes(std::size_t count) const {
  if (!marker_) return;
  const std::string text = fmt::format("{} processes\n", count);
  marker_->write_at(0, text);
  fs::resize_file(folder_ / marker_name, text.size());
}

void NewRecording::publish(bool lacks_a_process) {
  expect_processes(process_files(folder_).size() + (lacks_a_process ? 1 : 0));
  if (would_replace()) {
    // The program has been running, and may have put something there.
    fs::path old;
    if (fs::exists(destination_)) {
      expect_only_a_recording(destination_);
      old = unused_name(destination_, "old");
      fs::rename(destination_, old);
    }
    fs::rename(folder_, destination_);
    if (!old.empty()) fs::remove_all(old);
    folder_ = destination_;
  }
  marker_.reset();
}

void NewRecording::discard() {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (is_ours(entry)) fs::remove(entry, ignored);
  }
  if (made_folder_) fs::remove(folder_, ignored);
}

}  // namespace tofrom
