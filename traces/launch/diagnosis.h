#pragma once

#include <string>

namespace tofrom {

/// The likely reason why the recorder never met an offload runtime in `program`, which is a path
/// or a name on PATH.
std::string why_no_runtime(const std::string& program);

}  // namespace tofrom
