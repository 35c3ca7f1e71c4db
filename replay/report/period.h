#pragma once

namespace tofrom::report {

/// Since the process's first call.
struct Period {
  double begin_us = 0;
  double end_us = 0;

  double us() const { return end_us - begin_us; }
};

}  // namespace tofrom::report
