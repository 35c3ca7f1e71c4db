#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "replay/ompt/message.h"

namespace tofrom::ompt {

/// The process that holds a tool. A tool expects to see one program from start to end, keeps its
/// state in globals and may crash, so it is never loaded into tofrom itself.
class ToolProcess {
 public:
  ToolProcess(std::vector<std::string> command, bool sends_output_to_stderr);
  ToolProcess(const ToolProcess&) = delete;
  ~ToolProcess();

  void send(const Message& message);
  /// Lets the tool finalize. Throws Error if it did not get that far.
  void finish();

 private:
  bool flush();

  std::vector<Message> unsent_;
  int socket_ = -1;
  pid_t pid_ = 0;
};

}  // namespace tofrom::ompt
