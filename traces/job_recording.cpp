#include "traces/job_recording.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include "traces/error.h"
#include "traces/patience.h"
#include "traces/raw/log_source.h"

namespace tofrom {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Several tasks may find that they are the last. The one that creates this moves the folder.
constexpr const char* claim_name = "tofrom-recording.claim";

/// Only one of all who try succeeds.
bool create_new(const fs::path& path, std::string_view text) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  close(descriptor);
  if (!text.empty()) File(path, O_WRONLY).write(text);
  return true;
}

std::string marker_in(const fs::path& folder) {
  return fs::is_regular_file(folder / marker_name) ? File(folder / marker_name, O_RDONLY).read_all()
                                                   : "";
}

bool has_only_marker(const fs::path& folder) {
  std::error_code error;
  fs::directory_iterator entry(folder, error);
  return entry != end(entry) && entry->path().filename() == marker_name &&
         entry.increment(error) == end(entry);
}

/// Not a link to one.
bool is_own_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

struct Attendance {
  RankSet ended;
  bool is_running = false;
  bool has_failure = false;
};

// The folder changes meanwhile, and may be moved away.
Attendance attendance_in(const fs::path& folder) {
  Attendance found;
  try {
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      const Rank rank = rank_of_entry(entry.path());
      if (rank != no_rank && entry.is_directory()) {
        if (marker_in(entry.path()).empty()) return {.ended = {}, .is_running = true};
        found.has_failure |= read_recording_folder(entry.path()).lacks_files;
      }
      found.ended.add(rank);
    }
  } catch (const std::runtime_error&) {
    found.is_running = true;
  }
  return found;
}

}  // namespace

JobRecording::JobRecording(const fs::path& destination, Task task)
    : destination_(full_destination(destination)), folder_(destination_), task_(std::move(task)) {
  if (joins(destination_)) return;
  if (!is_repeat_) expect_only_a_recording(destination_, /*looks_for_writers=*/false);
  for (int number = 1; !joins(folder_ = place_beside(destination_, number));) ++number;
}

bool JobRecording::joins(const fs::path& folder) {
  const std::string own = marker_of_job(task_.size, task_.job);
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) {
    make_folder(folder);
    if (create_new(folder / marker_name, own)) return true;
    if (errno != EEXIST) throw system_failure("create", folder / marker_name);
  }
  // Another task may have created the marker, and have yet to write it.
  wait_until(10s, [&] { return !marker_in(folder).empty() || !has_only_marker(folder); });
  if (marker_in(folder) != own) return false;
  const fs::path rank = folder / name_of_rank(task_.rank);
  if (fs::exists(rank) || fs::exists(rank.string() + raw::trace_suffix)) {
    is_repeat_ = true;
    return false;
  }
  // With no name to go by, a job that this rank never got to join is known by its age.
  return task_.is_job_unique ||
         fs::file_time_type::clock::now() - fs::last_write_time(folder / marker_name) < 1min;
}

fs::path JobRecording::rank_trace() const {
  return fs::exists(rank_folder()) ? rank_folder() : rank_folder() += raw::trace_suffix;
}

void JobRecording::finish(NewRecording& rank, bool is_whole, bool program_failed) {
  const std::vector<ProcessFile> files = rank.processes();
  if (is_whole && files.size() == 1 && files.front().path.ends_with(raw::trace_suffix)) {
    fs::rename(files.front().path, rank_folder() += raw::trace_suffix);
    rank.discard();
  } else {
    rank.publish(/*lacks_a_process=*/!is_whole && would_replace());
  }
  if (!would_replace()) return;
  const fs::path beside = folder_;
  if (is_own_folder(beside) && ((program_failed && is_whole) || has_all_ranks()))
    publish(program_failed);
  follow_move();
  if (fs::is_symlink(beside) && !attendance_in(folder_).is_running) unlink(beside.c_str());
}

bool JobRecording::has_all_ranks() const {
  const Attendance now = attendance_in(folder_);
  if (now.is_running || now.has_failure) return false;
  // A user who records only some ranks chooses the same ones again.
  return now.ended.size() == task_.size ||
         (marker_in(destination_).starts_with(fmt::format("{} ranks", task_.size)) &&
          attendance_in(destination_).ended == now.ended);
}

void JobRecording::publish(bool others_may_run) {
  if (!create_new(folder_ / claim_name, "")) return;
  const absl::Cleanup release = [&] {
    for (const fs::path& folder : {folder_, destination_}) unlink((folder / claim_name).c_str());
  };
  if (!is_own_folder(folder_)) return;
  replace_recording(destination_, folder_, /*leaves_link=*/others_may_run);
}

void JobRecording::follow_move() {
  if (!is_own_folder(folder_)) folder_ = destination_;
}

void JobRecording::withdraw() const {
  std::error_code busy;
  if (has_only_marker(folder_)) fs::remove(folder_ / marker_name, busy);
  if (would_replace()) fs::remove(folder_, busy);
}

bool JobRecording::await_others(std::chrono::duration<double> patience, bool waits_for_running) {
  Attendance now;
  const auto is_over = [&] {
    follow_move();
    now = attendance_in(folder_);
    return !now.is_running && now.ended.size() == task_.size &&
           (!would_replace() || now.has_failure);
  };
  while (!wait_until(patience, is_over) && now.is_running && waits_for_running) {
  }
  return !now.is_running;
}

}  // namespace tofrom
