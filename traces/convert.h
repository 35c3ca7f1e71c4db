#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "traces/file.h"
#include "traces/memory_trace.h"
#include "traces/symbols.h"

namespace tofrom {

/// `symbols` may grow between records.
std::unique_ptr<Sink> writer_of(TraceFormat format, File file, const Symbols& symbols);

class TraceReader;

/// Copies the process that `reader` has just begun.
void copy_process(TraceReader& reader, const Process& process, Sink& writer);

/// Has `write` fill a file that replaces `output` only once it is complete. `-` is standard output.
void write_whole_file(const std::filesystem::path& output, absl::FunctionRef<void(File)> write);

/// Text for standard output and for a name that ends in `.txt`, and else binary.
TraceFormat format_for(const std::filesystem::path& output);

/// Writes a whole trace as such a file. With no `format`, text gets the `format_for` the output,
/// and all else becomes text.
void convert_trace(const std::filesystem::path& input, const std::filesystem::path& output,
                   std::optional<TraceFormat> format);

/// Readers skip the `preface`, which is whole lines.
void save_as_text(const MemoryTrace& trace, const Symbols& symbols,
                  const std::filesystem::path& output, std::string_view preface);

}  // namespace tofrom
