#include "traces/launch/signal_witness.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tofrom {
namespace {

[[noreturn]] void answer_questions(int socket) {
  // It must hold no pipe or lock of ours, and `pkill tofrom` must not look like a signal to the
  // job.
  constexpr int descriptors_in_use = 256;
  for (int descriptor = 0; descriptor < descriptors_in_use; ++descriptor) {
    if (descriptor != socket) close(descriptor);
  }
  prctl(PR_SET_NAME, "signal-witness");
  for (int signal = 0; read(socket, &signal, sizeof signal) == sizeof signal;) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    const timespec patience{0, 100'000'000};
    const bool received = sigtimedwait(&wanted, nullptr, &patience) == signal;
    send(socket, &received, sizeof received, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalWitness::SignalWitness() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  pid_ = fork();
  if (pid_ == 0) {
    close(ends[0]);
    answer_questions(ends[1]);
  }
  close(ends[1]);
  socket_ = ends[0];
}

SignalWitness::~SignalWitness() {
  if (socket_ >= 0) close(socket_);
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
}

bool SignalWitness::also_received(int signal) const {
  bool received = false;
  return send(socket_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 &&
         read(socket_, &received, sizeof received) > 0 && received;
}

}  // namespace tofrom
