#pragma once

#include <filesystem>
#include <string>

#include "traces/memory_trace.h"
#include "traces/rerun/library.h"
#include "traces/symbols.h"

namespace tofrom::rerun {

/// A C program that makes the calls of a short trace on `library`, and prints after each what is
/// present and which bytes came back. Its first comment says how to build and run it. Throws Error
/// for a trace that is too large to read as a program. `file` is where it will be saved, and
/// `own_folder` the installation's `lib/tofrom`, which has a device for libgomp.
std::string c_program(const MemoryTrace& trace, const Symbols& symbols, const Library& library,
                      const std::filesystem::path& file = "program.c",
                      const std::filesystem::path& own_folder = "lib/tofrom");

}  // namespace tofrom::rerun
