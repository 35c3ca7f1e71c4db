#include "traces/convert.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include "traces/container/writer.h"
#include "traces/error.h"
#include "traces/text/writer.h"
#include "traces/trace_reader.h"

namespace tofrom {
namespace {

namespace fs = std::filesystem;

template <class Writer>
void copy_with(TraceReader& reader, File file) {
  Writer writer(std::move(file), reader.symbols());
  while (const std::optional<Process> process = reader.next_process()) {
    writer.begin_process(*process);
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
  writer.finish(reader.was_cut());
}

}  // namespace

void convert_trace(const fs::path& input, const fs::path& output,
                   std::optional<TraceFormat> format) {
  TraceReader reader(input, true);
  const bool as_text = format ? *format == TraceFormat::text : !reader.is_text();
  const auto copy = as_text ? &copy_with<text::Writer> : &copy_with<container::Writer>;
  if (output == "-") return copy(reader, File::standard_output());
  if (fs::is_directory(output))
    throw Error("{} is a folder; convert writes one file", output.string());
  // A device or a pipe cannot be replaced by a rename.
  if (fs::exists(output) && !fs::is_regular_file(output))
    return copy(reader, File(output, O_WRONLY));

  const fs::path target = fs::weakly_canonical(output);
  const fs::path partial = fmt::format("{}.partial{}", target.string(), getpid());
  File file(partial, O_WRONLY | O_CREAT | O_EXCL);
  const absl::Cleanup tidy = [&] { unlink(partial.c_str()); };
  copy(reader, std::move(file));
  fs::rename(partial, target);
}

}  // namespace tofrom
