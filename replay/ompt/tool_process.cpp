#include "replay/ompt/tool_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <utility>

#include "traces/error.h"

namespace tofrom::ompt {

ToolProcess::ToolProcess(std::vector<std::string> command, bool sends_output_to_stderr) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw system_failure("make a socket for", command.front());
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  if (sends_output_to_stderr)
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  std::fflush(stdout);
  const int error = posix_spawn(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  socket_ = ends[0];
  if (error == 0) return;
  close(socket_);
  throw Unavailable("cannot run {}: {}", command.front(), std::strerror(error));
}

// A tool must not report on part of a trace as if that were all.
ToolProcess::~ToolProcess() {
  if (pid_ != 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(socket_);
}

void ToolProcess::send(const Message& message) {
  constexpr std::size_t batch = 512;
  unsent_.push_back(message);
  if (unsent_.size() < batch || flush()) return;
  finish();
  throw Error("the OMPT tool stopped before the end of the trace");
}

bool ToolProcess::flush() {
  std::string_view rest(reinterpret_cast<const char*>(unsent_.data()),
                        unsent_.size() * sizeof(Message));
  while (!rest.empty()) {
    const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    rest.remove_prefix(static_cast<std::size_t>(sent));
  }
  unsent_.clear();
  return true;
}

void ToolProcess::finish() {
  flush();
  shutdown(socket_, SHUT_WR);
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  char buffer[4096];
  const ssize_t size = recv(socket_, buffer, sizeof buffer, MSG_DONTWAIT);
  const std::string_view answer(buffer, size > 0 ? static_cast<std::size_t>(size) : 0);
  if (WIFSIGNALED(status)) {
    throw Error("the OMPT tool was killed by signal {} ({})", WTERMSIG(status),
                strsignal(WTERMSIG(status)));
  }
  if (!answer.empty() && answer != all_went_well) throw Error("{}", answer);
  if (answer.empty() || WEXITSTATUS(status) != 0)
    throw Error("the OMPT tool exited with status {}", WEXITSTATUS(status));
}

}  // namespace tofrom::ompt
