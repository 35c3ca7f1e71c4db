// A death inside a call, which nothing else accounts for.
#pragma once

#include "replay/check/inquiry.h"

namespace tofrom::check {

class Crashes final : public Detector {
 public:
  static constexpr Kind crash{"crash", "The program dies in a kernel or a transfer"};
  static constexpr std::array kinds{&crash};

  using Detector::Detector;

  void after_process() override {
    if (!in_.fatal_call || in_.has_error() || in_.has_other_rules) return;
    if (Draft draft = in_.report(crash, Severity::error, in_.fatal_call, NameId::none)) {
      const bool is_kernel = in_.fatal_call.kind == EventKind::kernel;
      draft.say("the program {} in this {}", describe(in_.ending), is_kernel ? "kernel" : "call");
      if (is_kernel) {
        draft.advise(
            "look for an index outside its section, or a pointer that is not attached; the cause "
            "may also be no matter of mapping");
      } else if (in_.ending.how == Ending::How::stopped) {
        draft.advise("see the runtime's own message, in the program's output");
      } else {
        draft.advise("look for a section that is longer than its host memory");
      }
    }
  }
};

}  // namespace tofrom::check
