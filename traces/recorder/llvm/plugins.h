#pragma once

namespace tofrom::recorder {

/// Before `file` is opened. If it is a plugin of a libomptarget that has no OMPT device callbacks,
/// the recorder comes between the two.
void watch_llvm_plugin(const char* file);

/// LLVM's major version, for the libomptarget that holds `function`; or 0.
int llvm_release(const void* function);

}  // namespace tofrom::recorder
