#pragma once

#include <sys/types.h>

namespace tofrom {

/// Tells a signal for us alone from one for the whole process group or job, which has reached the
/// program already and must not reach it twice. Nothing in a signal says which it is, so an idle
/// process stands beside the program to see what arrives there.
class SignalWitness {
 public:
  /// The signals to be asked about must be blocked.
  SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  ~SignalWitness();

  /// Waits a moment for it. False if there is no witness.
  bool also_received(int signal) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace tofrom
