// tofrom-runner FOLDER LIBRARY RELEASE [PLUGIN]: loads a runtime, and serves requests until
// `tofrom` has gone. With a plugin the runtime is libgomp.
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "traces/recorder/loader.h"
#include "traces/runner/runner.h"

namespace tofrom::runner {
namespace {

using rerun::Report;

struct Channel {
  int requests = -1;
  int steps = -1;
  int reports = -1;

  void close_all() const {
    for (const int descriptor : {requests, steps, reports}) close(descriptor);
  }
};

const char* own_folder = nullptr;
Channel own_channel;

// Opening a pipe must not wait, in case `tofrom` has gone already.
Channel open_channel(std::uint32_t number) {
  const auto open_pipe = [&](const char* name, int flags) {
    const int descriptor =
        open(rerun::pipe_path(own_folder, number, name).c_str(), flags | O_NONBLOCK);
    if (descriptor < 0) fail(std::string("cannot open a pipe: ") + std::strerror(errno));
    fcntl(descriptor, F_SETFL, 0);
    return descriptor;
  };
  return {open_pipe("requests", O_RDONLY), open_pipe("steps", O_RDONLY),
          open_pipe("reports", O_WRONLY)};
}

void report(Report::Kind kind, int value, const std::string& text = {}) {
  Report message{kind, value};
  text.copy(message.text, sizeof message.text - 1);
  // If it fails, the next request finds that `tofrom` has gone.
  [[maybe_unused]] const ssize_t written = write(own_channel.reports, &message, sizeof message);
}

pid_t fork_or_fail() {
  const pid_t child = fork();
  if (child < 0) fail(std::string("cannot fork: ") + std::strerror(errno));
  return child;
}

// A child that hangs must not outlive `tofrom`.
int wait_for(pid_t child) {
  sigset_t waiting;
  sigprocmask(SIG_SETMASK, nullptr, &waiting);
  sigdelset(&waiting, SIGCHLD);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    pollfd hang_up{own_channel.requests, 0, 0};
    if (ppoll(&hang_up, 1, nullptr, &waiting) <= 0) continue;
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    break;
  }
  return status;
}

/// True in each child, and false in the server once there are no more requests.
bool serve() {
  for (rerun::Request request;
       read(own_channel.requests, &request, sizeof request) == sizeof request;) {
    const pid_t child = fork_or_fail();
    if (child == 0) {
      reserve_host_memory(request.host_bytes);
      return true;
    }
    report(Report::Kind::started, child);
    report(Report::Kind::ended, wait_for(child));
  }
  return false;
}

// The signals that end `tofrom` close the pipes, and leave the server time to remove its folder.
void set_up_process() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);  // A core pattern that is a pipe ignores the limit.
  std::signal(SIGCHLD, [](int /*signal*/) {});
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM}) {
    sigaddset(&blocked, signal);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

void* load(const char* path) {
  void* library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) fail(dlerror());
  return library;
}

// libomp would start over in each child, which takes longer than most scripts do, and leaves a file
// in /dev/shm if the child aborts. No thread is ever inside libomp at a fork.
void keep_libomp_across_forks() {
  int (*ignore)() = [] { return 0; };
  recorder::redirect_import("libomp.", "__register_atfork", reinterpret_cast<void*>(ignore));
}

// Given this program's handle for its host plugin, libomptarget finds the plugin's functions and
// those that this program adds.
void* open_plugin(const char* file, int flags) {
  const std::string_view name = file;
  const bool is_hosts =
      name.find(".rtl.x86_64.") != name.npos || name.find(".rtl.aarch64.") != name.npos;
  void* plugin = dlopen(file, is_hosts ? flags | RTLD_GLOBAL : flags);
  return plugin != nullptr && is_hosts ? dlopen(nullptr, flags) : plugin;
}

// Up to release 16, libomptarget leaves it to the program to bring libomp.
void load_libomptarget(const char* path) {
  const auto try_to_load = [](const std::filesystem::path& libomp) {
    return dlopen(libomp.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr;
  };
  const std::filesystem::path beside = std::filesystem::path(path).parent_path();
  if (!try_to_load(beside / "libomp.so.5") && !try_to_load(beside / "libomp.so") &&
      runtime.release <= 16 && !try_to_load("libomp.so")) {
    load("libomp.so.5");
  }
  keep_libomp_across_forks();
  runtime.library = load(path);
  if (runtime.release <= rerun::last_release_that_shows_signals)
    recorder::redirect_import("libomptarget.so", "dlopen", reinterpret_cast<void*>(&open_plugin));
  keep_libomp_across_forks();
}

}  // namespace

void fail(const std::string& cause) {
  report(Report::Kind::failed, 0, cause);
  _exit(EXIT_FAILURE);
}

// The server is the process as it was at the fork, so the recorder takes each of its children for a
// child of that fork.
int fork_server(std::uint32_t channel) {
  const Channel opened = channel != 0 ? open_channel(channel) : Channel{};
  const pid_t child = fork_or_fail();
  if (child != 0) {
    opened.close_all();
    if (channel == 0) waitpid(child, nullptr, 0);
    return -1;
  }
  own_channel.close_all();
  own_channel = opened;
  if (channel == 0 || !serve()) _exit(EXIT_SUCCESS);
  return own_channel.steps;
}

}  // namespace tofrom::runner

int main(int argc, char** argv) {
  using namespace tofrom::runner;
  if (argc != 4 && argc != 5) {
    std::fputs("tofrom-runner is started by 'tofrom rerun'\n", stderr);
    return EXIT_FAILURE;
  }
  own_folder = argv[1];
  runtime.release = static_cast<int>(std::strtol(argv[3], nullptr, 10));
  runtime.is_gcc = argc == 5;
  set_up_process();
  own_channel = open_channel(0);
  if (runtime.is_gcc) {
    runtime.library = load(argv[2]);
    runtime.plugin = load(argv[4]);
  } else {
    load_libomptarget(argv[2]);
  }
  report(Report::Kind::ready, warm_up());
  open_sightings(own_folder);
  if (serve()) run_steps(own_channel.steps);
  std::error_code ignored;
  std::filesystem::remove_all(own_folder, ignored);
  return EXIT_SUCCESS;
}
