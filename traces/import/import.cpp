#include "traces/import/import.h"

#include <fmt/ranges.h>

#include <fcntl.h>

#include "traces/convert.h"
#include "traces/import/decoration.h"
#include "traces/import/detector.h"
#include "traces/import/formats.h"
#include "traces/import/log_reader.h"
#include "traces/import/rebuilder.h"
#include "traces/text/lines.h"
#include "traces/words.h"

namespace tofrom {
namespace logs {
namespace {

/// Reading takes about this much of the time, and rebuilding the rest.
constexpr double reading_share = 0.6;

class Import {
 public:
  Import(const ImportRequest& request, File log)
      : request_(request), log_bytes_(log.size()), lines_(std::move(log), "a log") {
    for (const Format* format : formats) {
      if (request.format.empty() || format->name == request.format) wanted_.push_back(format);
    }
    if (wanted_.empty()) throw Error("there is no log format '{}'", request.format);
  }

  ImportResult all() && {
    Detector detector(wanted_);
    detect(detector);
    LogReader reader(*detector.format(), detector.style());
    for (const Detector::Line& line : detector.kept())
      read(reader, line.text, line.number, line.is_terminated);
    while (lines_.next_line()) {
      read(reader, current_line(), lines_.line_number(), lines_.is_terminated());
      if (lines_.line_number() % 65536 == 0 && log_bytes_ != 0) {
        tell(reading_share * static_cast<double>(lines_.bytes_read()) /
             static_cast<double>(log_bytes_));
      }
    }
    result_.lines = lines_.line_number();
    const std::vector<const LogReader::Rank*> ranks = reader.finish();
    describe(reader);
    if (reader.spool().size() == 0) {
      throw Error("{} has lines of {}, but none about data or kernels", lines_.name(),
                  result_.process.log);
    }
    if (ranks.front()->number) result_.process.ranks = ranks.back()->number.value_or(0) + 1;
    write_whole_file(request_.output, [&](File file) {
      const std::unique_ptr<Sink> writer = writer_of(format_for(request_.output), std::move(file),
                                                     reader.findings().words.symbols());
      for (const LogReader::Rank* rank : ranks) rebuild(reader, *rank, *writer);
      writer->finish(false);
    });
    return std::move(result_);
  }

 private:
  std::string_view current_line() { return undecorated(lines_.line(), plain_line_); }

  void detect(Detector& detector) {
    while (!detector.has_enough() && lines_.next_line())
      detector.offer(current_line(), lines_.line_number(), lines_.is_terminated());
    if (detector.format() != nullptr) return;
    std::vector<std::string_view> variables;
    variables.reserve(wanted_.size());
    for (const Format* format : wanted_) variables.push_back(format->variable);
    throw Error("{} has no line of {}. {}", lines_.name(), fmt::join(variables, " or "),
                detector.hint().empty()
                    ? "A log must be plain text, with the program's standard error"
                    : detector.hint());
  }

  void read(LogReader& reader, std::string_view line, std::uint64_t number, bool is_terminated) {
    Verdict verdict{};
    try {
      verdict = reader.read(line, is_terminated);
    } catch (const Error& error) {
      throw lines_.located_at(number, error.what());
    }
    result_.runtime_lines += verdict != Verdict::foreign ? 1 : 0;
    if (verdict == Verdict::damaged && result_.damaged_lines++ == 0)
      result_.first_damaged_line = number;
  }

  void describe(const LogReader& reader) {
    const Findings& findings = reader.findings();
    Process& process = result_.process;
    process.runtime = reader.format().runtime;
    process.program = request_.log == "-" ? "" : request_.log.filename().string();
    process.log = findings.variable.empty() ? reader.format().variable : findings.variable;
    process.gaps = reader.gaps();
    // Made-up addresses are no one's truth.
    process.truth = has(process.gaps, Gap::addresses) ? Truth::none : Truth::operations;
    result_.plugin_us = findings.plugin_us;
  }

  void rebuild(LogReader& reader, const LogReader::Rank& rank, Sink& sink) {
    Process process = result_.process;
    if (rank.number) process.rank = std::to_string(*rank.number);
    process.log_error = rank.parser->error();
    if (result_.process.log_error.empty()) result_.process.log_error = process.log_error;
    sink.begin_process(process);
    Rebuilder rebuilder(sink, reader.findings().words, process.gaps,
                        reader.has_seen(FactKind::launch));
    reader.spool().read(rank.stream, [&](std::span<Fact> facts) {
      for (Fact& fact : facts) rebuilder.take(fact);
      rebuilt_ += facts.size();
      tell(reading_share + (1 - reading_share) * static_cast<double>(rebuilt_) /
                               static_cast<double>(reader.spool().size()));
    });
    Ending ending = rebuilder.finish();
    if (rank.is_cut && ending.how != Ending::How::stopped) ending.how = Ending::How::cut;
    sink.end_process(ending);
    ++result_.processes;
    result_.calls += rebuilder.calls();
    result_.incomplete += ending.is_complete() ? 0U : 1U;
  }

  void tell(double fraction) const {
    if (request_.on_progress) request_.on_progress(fraction);
  }

  const ImportRequest& request_;
  std::uint64_t log_bytes_;
  text::Lines lines_;
  std::string plain_line_;
  std::vector<const Format*> wanted_;
  std::uint64_t rebuilt_ = 0;
  ImportResult result_;
};

}  // namespace
}  // namespace logs

std::vector<std::string> log_format_names() {
  std::vector<std::string> names;
  names.reserve(logs::formats.size());
  for (const logs::Format* format : logs::formats) names.emplace_back(format->name);
  return names;
}

ImportResult import_log(const ImportRequest& request) {
  protect_inputs(request.output, {request.log});
  return logs::Import(request, File(request.log == "-" ? "/dev/stdin" : request.log, O_RDONLY))
      .all();
}

}  // namespace tofrom
