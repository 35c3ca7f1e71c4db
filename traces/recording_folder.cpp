#include "traces/recording_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>

#include "traces/error.h"
#include "traces/raw/log_source.h"
#include "traces/words.h"

namespace tofrom {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view job_words = " ranks of job ";
constexpr std::string_view running_word = "running ";
constexpr std::string_view rank_prefix = "rank-";

bool is_ours(const fs::directory_entry& entry) {
  const fs::path& path = entry.path();
  return entry.is_regular_file() &&
         (path.stem() == marker_name || path.extension() == raw::suffix ||
          path.extension() == raw::trace_suffix);
}

std::vector<ProcessFile> process_files(const fs::path& folder) {
  std::vector<ProcessFile> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (!is_ours(entry) || path.stem() == marker_name) continue;
    // A log that is still there says how much of its trace counts.
    if (path.extension() == raw::suffix ||
        !fs::exists(fs::path(path).replace_extension(raw::suffix))) {
      files.push_back({.path = path});
    }
  }
  std::ranges::sort(files);
  return files;
}

struct Marker {
  /// Of processes, or of a job's ranks.
  std::optional<std::uint64_t> count;
  bool is_job = false;
  /// How the name of the program's own log begins, if the run did not end.
  std::string program_log;
};

Marker read_idle_marker(const fs::path& folder) {
  const File marker(folder / marker_name, O_RDONLY);
  if (marker.is_locked_exclusively()) throw Error("{} is still being recorded", folder.string());
  std::string text(NAME_MAX, '\0');
  text.resize(marker.read_at(0, text));
  text = text.substr(0, text.find('\n'));
  return {to_number<std::uint64_t>(text.substr(0, text.find(' '))),
          text.find(job_words) != std::string::npos,
          text.starts_with(running_word) ? text.substr(running_word.size()) : ""};
}

void read_processes(const fs::path& folder, const Marker& marker, TraceFiles& files) {
  files.processes = process_files(folder);
  const auto is_programs = [&](const ProcessFile& file) {
    return fs::path(file.path).filename().string().starts_with(marker.program_log);
  };
  files.lacks_files = marker.count ? files.processes.size() < *marker.count
                                   : std::ranges::none_of(files.processes, is_programs);
}

void survey_ranks(const fs::path& folder, std::uint64_t job_size, TraceFiles& files) {
  RankSet ranks;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const Rank rank = rank_of_entry(path);
    if (rank == no_rank) continue;
    if (entry.is_directory()) {
      if (!fs::exists(path / marker_name) || fs::exists(path.string() + raw::trace_suffix))
        continue;
      TraceFiles own;
      read_processes(path, read_idle_marker(path), own);
      if (own.lacks_files && own.processes.empty()) continue;
      files.lacks_files |= own.lacks_files;
    }
    ranks.add(rank);
  }
  files.has_named_ranks = true;
  files.coverage = Coverage::of(ranks, job_size);
}

fs::path numbered_name(const fs::path& beside, const char* label, int number) {
  return fmt::format("{}.{}{}", beside.string(), label, number);
}

fs::path unused_name(const fs::path& beside, const char* label) {
  int number = 1;
  while (fs::exists(fs::symlink_status(numbered_name(beside, label, number)))) ++number;
  return numbered_name(beside, label, number);
}

void move_folder(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw system_failure("rename", from);
}

/// Those that exist, by number. Any may have been removed, so the numbers can have gaps.
std::map<int, fs::path> places_beside(const fs::path& destination) {
  std::map<int, fs::path> places;
  std::error_code error;
  for (fs::directory_iterator at(destination.parent_path(), error), end; !error && at != end;
       at.increment(error)) {
    const std::string name = at->path().filename();
    const auto number = to_number<int>(name.substr(name.find_last_not_of("0123456789") + 1));
    if (number && at->path() == place_beside(destination, *number)) places[*number] = at->path();
  }
  return places;
}

fs::path later_run_of(const fs::path& folder) {
  fs::path latest;
  fs::file_time_type newest = fs::last_write_time(folder / marker_name);
  for (const auto& [number, run] : places_beside(fs::canonical(folder))) {
    std::error_code absent;
    const fs::file_time_type time = fs::last_write_time(run / marker_name, absent);
    if (absent || time < newest || fs::is_symlink(run)) continue;
    latest = run;
    newest = time;
  }
  return latest;
}

}  // namespace

std::string marker_of_job(std::uint32_t ranks, const std::string& job) {
  return fmt::format("{}{}{}\n", ranks, job_words, job);
}

std::string name_of_rank(Rank rank) { return fmt::format("{}{}", rank_prefix, rank); }

Rank rank_of_entry(const fs::path& path) {
  const std::string name = path.extension() == raw::trace_suffix ? path.stem() : path.filename();
  const Rank rank = rank_named(name.substr(std::min(rank_prefix.size(), name.size())));
  return name == name_of_rank(rank) ? rank : no_rank;
}

TraceFiles read_recording_folder(const fs::path& folder) {
  TraceFiles files = survey_recording_folder(folder);
  if (files.has_named_ranks)
    files.coverage.ranks.for_each([&](Rank rank) { add_files_of_rank(rank, files); });
  return files;
}

void add_files_of_rank(Rank rank, TraceFiles& files) {
  const fs::path folder = fs::path(files.name) / name_of_rank(rank);
  const std::string trace = folder.string() + raw::trace_suffix;
  for (ProcessFile& file :
       fs::exists(trace) ? std::vector<ProcessFile>{{.path = trace}} : process_files(folder))
    files.processes.push_back({rank, 0, std::move(file.path)});
}

TraceFiles survey_recording_folder(const fs::path& folder) {
  TraceFiles files{.name = folder, .is_folder = true};
  if (!fs::exists(folder / marker_name)) {
    files.processes = process_files(folder);
    if (!files.processes.empty()) return files;
    throw Error("{} is a folder, but not one that 'tofrom record' made", folder.string());
  }
  files.later_run = later_run_of(folder);
  const Marker marker = read_idle_marker(folder);
  if (marker.is_job) {
    survey_ranks(folder, marker.count.value_or(0), files);
  } else {
    read_processes(folder, marker, files);
  }
  return files;
}

fs::path full_destination(const fs::path& destination) {
  const fs::path full = fs::weakly_canonical(fs::absolute(destination));
  return full.has_filename() ? full : full.parent_path();
}

fs::path place_beside(const fs::path& destination, int number) {
  return numbered_name(destination, "new", number);
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("cannot create {}: {}", folder.string(), error.message());
}

void expect_only_a_recording(const fs::path& folder, bool is_glance) {
  const auto refuse = [&](const std::string& why) {
    return Error("will not replace {}: {}. Choose another name with -o", folder.string(), why);
  };
  if (!fs::is_directory(folder)) throw refuse("it is not a recording's folder");
  if (!fs::exists(folder / marker_name)) throw refuse("it is a folder with other contents");
  if (access(folder.c_str(), W_OK) != 0) throw refuse(std::strerror(errno));
  constexpr int entries_at_a_glance = 128;
  int entries = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_glance && ++entries > entries_at_a_glance) break;
    const fs::path& path = entry.path();
    if (entry.is_directory() && !entry.is_symlink() && rank_of_entry(path) != no_rank) {
      if (!fs::is_empty(path)) expect_only_a_recording(path, is_glance);
    } else if (!is_ours(entry)) {
      throw refuse("it also holds " + path.filename().string());
    } else if (!is_glance && path.extension() == raw::suffix && File(path, O_RDONLY).is_locked()) {
      throw refuse("a process of that run is still writing to it");
    }
  }
  read_idle_marker(folder);
}

fs::path replace_recording(const fs::path& destination, const fs::path& new_one, const RunEnd& end,
                           bool leaves_link) {
  // The program has been running, and may have put something there.
  fs::path old;
  if (fs::exists(destination)) {
    expect_only_a_recording(destination);
    old = unused_name(destination, "old");
    move_folder(destination, old);
  }
  move_folder(new_one, destination);
  std::error_code ignored;
  if (leaves_link) fs::create_directory_symlink(destination.filename(), new_one, ignored);
  if (!old.empty() && !end.was_interrupted) fs::remove_all(old, ignored);
  for (const auto& [number, place] : places_beside(destination)) {
    if (place != new_one && fs::read_symlink(place, ignored) == destination.filename())
      fs::remove(place);
  }
  return fs::exists(old) ? old : fs::path();
}

NewRecording::NewRecording(const fs::path& destination)
    : destination_(full_destination(destination)), folder_(destination_) {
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

std::vector<ProcessFile> NewRecording::processes() const { return process_files(folder_); }

void NewRecording::expect_processes(std::size_t count) const {
  if (!marker_) return;
  const std::string text = fmt::format("{} processes\n", count);
  marker_->write_at(0, text);
  fs::resize_file(folder_ / marker_name, text.size());
}

// On a disk that is too full for this, the program's log fails too, and that is reported.
void NewRecording::expect_program(const std::string& log_prefix) const {
  if (marker_)
    dprintf(marker_->descriptor(), "%s\n", (std::string(running_word) + log_prefix).c_str());
}

fs::path NewRecording::publish(const RunEnd& end) {
  expect_processes(processes().size() + (end.lacks_a_process ? 1 : 0));
  fs::path earlier;
  if (would_replace() && !end.is_spoilt) {
    earlier = replace_recording(destination_, folder_, end);
    folder_ = destination_;
  }
  marker_.reset();
  return earlier;
}

void NewRecording::discard() {
  // NFS keeps a file that is open under another name.
  marker_.reset();
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
    if (is_ours(entry)) fs::remove(entry, ignored);
  }
  if (made_folder_) fs::remove(folder_, ignored);
}

}  // namespace tofrom
