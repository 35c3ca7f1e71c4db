#include "traces/rerun/issue.h"

#include <sys/wait.h>

#include <csignal>
#include <ctime>
#include <deque>
#include <fstream>

#include "traces/raw/assembler.h"

namespace tofrom::rerun {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

void copy_names(const std::vector<Item>& from, std::vector<Item>& to) {
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    to[i].name = from[i].name;
    copy_names(from[i].components, to[i].components);
  }
}

/// Tells a process that hangs from one that is slow, or is kept waiting by a busy machine.
class Watchdog {
 public:
  Watchdog(pid_t pid, Patience patience) : pid_(pid), patience_(patience) {}

  /// Call it at intervals, and make a new one whenever the process has got further.
  bool is_hung() {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &time) != 0) return false;
    const auto used = std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    first_used_ = std::min(first_used_, used);
    if (std::exchange(last_used_, used) != used || !is_asleep()) awake_at_ = Clock::now();
    return used - first_used_ > patience_.busy || Clock::now() - awake_at_ > patience_.asleep;
  }

 private:
  bool is_asleep() const {
    std::error_code error;
    fs::directory_iterator thread(fmt::format("/proc/{}/task", pid_), error);
    for (; !error && thread != fs::directory_iterator(); thread.increment(error)) {
      std::string status;
      std::getline(std::ifstream(thread->path() / "stat"), status);
      if (status.find(") S ") == std::string::npos) return false;
    }
    return !error;
  }

  pid_t pid_;
  Patience patience_;
  std::chrono::nanoseconds first_used_ = std::chrono::nanoseconds::max();
  std::chrono::nanoseconds last_used_{};
  Clock::time_point awake_at_ = Clock::now();
};

class Issuing {
 public:
  explicit Issuing(const Job& job) : job_(job), channel_(job.server.channel(job.channel)) {}
  Issuing(const Issuing&) = delete;

  // After an exception the server must be ready for the next request.
  ~Issuing() {
    try {
      if (pid_ == 0) return;
      if (!status_) kill(pid_, SIGKILL);
      while (!status_) await();
      if (find_log()) fs::remove(log_path_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first one says why.
    }
  }

  Issued all() {
    plan_ahead();
    channel_.request({job_.needs.host.bytes()});
    channel_.send(unsent_);
    while (pid_ == 0) await();
    Issued issued;
    for (Watchdog watchdog(pid_, job_.patience); !status_;) {
      plan_ahead();
      channel_.send(unsent_);
      await();
      if (read_log()) {
        watchdog = {pid_, job_.patience};
      } else if (!status_ && !issued.hung && watchdog.is_hung()) {
        issued.hung = kill(pid_, SIGKILL) == 0;
      }
    }
    while (read_log()) {
    }
    if (!log_ || !assembler_) throw Error("the runner could not start its log");
    if (const Ending ending = log_->ending(); ending.how == Ending::How::recorder_failed) {
      throw Error("cannot record in {}: {}", job_.server.folder().string(),
                  std::strerror(static_cast<int>(ending.code)));
    }
    assembler_->finish([&](const Record& record) { write(record); });
    issued.finished = has_planned_all_ && latest_ == first_kept_ + kept_.size() - 1;
    const int status = status_.value_or(0);
    if (WIFSIGNALED(status)) {
      issued.ending = {Ending::How::killed, static_cast<unsigned>(WTERMSIG(status))};
    } else if (!issued.finished) {
      issued.ending = {Ending::How::stopped, static_cast<unsigned>(WEXITSTATUS(status))};
    }
    return issued;
  }

 private:
  void plan_ahead() {
    constexpr std::size_t ahead_bytes = std::size_t{64} << 10;
    while (!has_planned_all_ && unsent_.size() < ahead_bytes) {
      const std::optional<std::span<PlannedStep>> steps = job_.next_steps();
      PlannedStep end{{.head = {.action = Action::end}}};
      has_planned_all_ = !steps;
      for (PlannedStep& planned : steps.value_or(std::span(&end, 1))) {
        planned.step.transfer([&](const void* bytes, std::size_t size) {
          unsent_.append(static_cast<const char*>(bytes), size);
        });
        kept_.push_back(std::move(planned));
      }
    }
  }

  void await() {
    const bool has_more = pid_ != 0 && (!unsent_.empty() || !has_planned_all_);
    if (const std::optional<Report> report = channel_.await(10ms, has_more)) {
      if (report->kind == Report::Kind::started) pid_ = report->value;
      if (report->kind == Report::Kind::ended) status_ = report->value;
    }
  }

  bool find_log() {
    if (!log_path_.empty()) return true;
    const std::string infix = fmt::format("-{}-", pid_);
    for (const fs::directory_entry& entry : fs::directory_iterator(job_.server.folder())) {
      const std::string name = entry.path().filename();
      if (name.substr(0, name.rfind('-') + 1).ends_with(infix)) log_path_ = entry.path();
    }
    return !log_path_.empty();
  }

  /// Whether there was anything new.
  bool read_log() {
    if (!log_ && find_log()) log_.emplace(log_path_, true);
    if (!log_) return false;
    if (!assembler_) {
      if (!log_->is_ready()) return false;
      assembler_.emplace(log_->header(), unused_symbols_);
      job_.begin(log_->process());
    }
    const raw::Position before = log_->position();
    constexpr int parts_at_a_time = 1 << 14;
    int parts = 0;
    for (std::optional<raw::Part> part; parts < parts_at_a_time && (part = log_->next()); ++parts) {
      if (part->kind == raw::Kind::mark) {
        latest_ = part->as<raw::Value>().value;
      } else if (part->kind >= raw::Kind::begin) {
        assembler_->feed(*part, [&](const Record& record) { write(record); });
        if (part->kind == raw::Kind::begin) begun_ = latest_;
      }
    }
    for (; first_kept_ < begun_; ++first_kept_) kept_.pop_front();
    if (const raw::Position now = log_->position(); now.sequence > std::max(before.sequence, 1UL)) {
      log_->save({0, now, now});
    }
    return parts != 0;
  }

  // The start of a kernel becomes a record only once something else is logged.
  void write(const Record& record) {
    const bool is_start =
        record.event.kind == EventKind::kernel && record.event.phases == Phase::map;
    const PlannedStep& planned = kept_.at((is_start ? begun_ : latest_) - first_kept_);
    labelled_ = record;
    Event& event = labelled_.event;
    if (is_mapping_call(event.kind)) event.site = planned.site;
    if (event.kind == EventKind::kernel) event.handle = planned.handle;
    copy_names(planned.items, event.items);
    job_.write(labelled_);
  }

  const Job& job_;
  const Channel& channel_;
  pid_t pid_ = 0;
  std::optional<int> status_;

  std::string unsent_;
  bool has_planned_all_ = false;
  /// The steps that the log may still speak of. They are numbered from 1.
  std::deque<PlannedStep> kept_;
  std::uint64_t first_kept_ = 1;
  /// The last step that the runner took, and the last in which a call began.
  std::uint64_t latest_ = 0;
  std::uint64_t begun_ = 0;

  fs::path log_path_;
  std::optional<raw::LogFile> log_;
  Symbols unused_symbols_;
  std::optional<raw::Assembler> assembler_;
  Record labelled_;
};

}  // namespace

Issued issue(const Job& job) { return Issuing(job).all(); }

}  // namespace tofrom::rerun
