#include "traces/convert.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include <random>

#include "traces/container/writer.h"
#include "traces/error.h"
#include "traces/source_language.h"
#include "traces/text/writer.h"
#include "traces/trace_reader.h"

namespace tofrom {
namespace {

namespace fs = std::filesystem;

bool is_standard_output(const fs::path& output) {
  std::error_code absent;
  return output == "-" || output == "/dev/stdout" || fs::equivalent(output, "/dev/stdout", absent);
}

void copy_trace(TraceReader& reader, Sink& writer) {
  while (const std::optional<Process> process = reader.next_process())
    copy_process(reader, *process, writer);
  writer.finish(reader.was_cut());
}

}  // namespace

std::unique_ptr<Sink> writer_of(TraceFormat format, File file, const Symbols& symbols) {
  if (format == TraceFormat::text) return std::make_unique<text::Writer>(std::move(file), symbols);
  if (isatty(file.descriptor()) != 0) throw Error("will not write a binary trace to a terminal");
  return std::make_unique<container::Writer>(std::move(file), symbols);
}

void copy_process(TraceReader& reader, const Process& process, Sink& writer) {
  writer.begin_process(process);
  while (const Record* record = reader.next_record()) {
    if (record->event.kind != EventKind::fork || reader.may_have_child(record->event.handle)) {
      writer.write(*record);
      continue;
    }
    // A handle obliges a reader of one file to keep a copy of the tables.
    Record childless = *record;
    childless.event.handle = Address::null;
    writer.write(childless);
  }
  writer.end_process(reader.ending());
}

void write_whole_file(const fs::path& output, absl::FunctionRef<void(File)> write) {
  if (is_standard_output(output)) return write(File::standard_output());
  if (fs::is_directory(output))
    throw Error("{} is a folder; the output is one file", output.string());
  // A device or a pipe cannot be replaced by a rename.
  if (fs::exists(output) && !fs::is_regular_file(output)) return write(File(output, O_WRONLY));

  const fs::path target = fs::weakly_canonical(output);
  // A process number would come again, in a container or on another host.
  const fs::path partial = fmt::format("{}.partial{}", target.string(), std::random_device()());
  const File file(partial, O_WRONLY | O_CREAT | O_EXCL);
  const absl::Cleanup tidy = [&] { unlink(partial.c_str()); };
  // What was private stays so, where the file system has permissions.
  std::error_code ignored;
  if (fs::exists(target)) fs::permissions(partial, fs::status(target).permissions(), ignored);
  write(file.duplicate(output));
  file.duplicate(output).sync();
  fs::rename(partial, target);
}

TraceFormat format_for(const fs::path& output) {
  constexpr std::string_view suffixes[] = {"txt"};
  return is_standard_output(output) || has_suffix(output.native(), suffixes) ? TraceFormat::text
                                                                             : TraceFormat::binary;
}

void convert_trace(const fs::path& input, const fs::path& output,
                   std::optional<TraceFormat> format) {
  protect_inputs(output, {input});
  TraceReader reader(input, true);
  const TraceFormat usual = reader.is_text() ? format_for(output) : TraceFormat::text;
  write_whole_file(output, [&](File file) {
    copy_trace(reader, *writer_of(format.value_or(usual), std::move(file), reader.symbols()));
  });
}

void save_as_text(const MemoryTrace& trace, const Symbols& symbols, const fs::path& output,
                  std::string_view preface) {
  write_whole_file(output, [&](File file) {
    file.write(preface);
    text::Writer writer(std::move(file), symbols);
    trace.write_to(writer);
    writer.finish(false);
  });
}

}  // namespace tofrom
