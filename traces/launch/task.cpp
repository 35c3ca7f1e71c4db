#include "traces/launch/task.h"

#include <unistd.h>
#include <xxhash.h>

#include <fstream>

#include "traces/launchers.h"
#include "traces/words.h"

namespace tofrom {
namespace {

// What a launcher sets for a task, it does not have itself.
bool parent_has(const std::string& setting) {
  std::ifstream environment(fmt::format("/proc/{}/environ", getppid()));
  for (std::string each; std::getline(environment, each, '\0');) {
    if (each == setting) return true;
  }
  return false;
}

// The tasks of an srun that is typed there inherit the variable, but get no terminal.
bool is_in_slurm_shell(const Launcher& launcher) {
  return launcher_value("SLURM_PTY_PORT") != nullptr && launcher.rank != launchers[0].rank &&
         std::ifstream("/dev/tty").is_open();
}

}  // namespace

std::optional<Task> own_task() {
  const Launcher* launcher = own_launcher();
  if (launcher == nullptr) return std::nullopt;
  const char* rank = launcher_value(launcher->rank);
  const char* size = launcher_value(launcher->size);
  Task task{rank_named(rank), size != nullptr ? to_number<std::uint32_t>(size).value_or(0) : 0};
  std::string job;
  for (const char* name : launcher->job) {
    if (const char* value = launcher_value(name)) job += fmt::format("{}={} ", name, value);
  }
  const bool is_slurm = launcher == std::end(launchers) - 1;
  const bool has_company = task.size != 0 ? task.size > 1 && task.rank < task.size
                                          : !is_slurm && !job.empty() && task.rank != no_rank;
  if (!has_company) return std::nullopt;
  task.job = fingerprint_of(job);
  task.is_job_unique = !job.empty();
  task.is_direct = !parent_has(fmt::format("{}={}", launcher->rank, rank));
  if (!task.is_direct && is_in_slurm_shell(*launcher)) return std::nullopt;
  return task;
}

std::string fingerprint_of(std::string_view bytes) {
  return fmt::format("{:016x}", XXH3_64bits(bytes.data(), bytes.size()));
}

}  // namespace tofrom
