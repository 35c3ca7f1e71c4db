#include "test/fuzzers/entries.h"

#include <fcntl.h>

#include <random>

#include "replay/replay.h"
#include "traces/container/chunk.h"
#include "traces/convert.h"
#include "traces/error.h"
#include "traces/import/import.h"
#include "traces/raw_log.h"
#include "traces/scratch_folder.h"

namespace tofrom::fuzzers {
namespace {

std::filesystem::path scratch_file(const char* name) {
  static const ScratchFolder folder;
  return folder.path() / name;
}

File created(const std::filesystem::path& path) { return {path, O_WRONLY | O_CREAT | O_TRUNC}; }

std::filesystem::path saved(std::string_view bytes) {
  std::filesystem::path path = scratch_file("input");
  created(path).write(bytes);
  return path;
}

/// A scenario may loop for as long as it likes, but the fuzzer has better things to do.
class LongEnough : public std::exception {};

std::string outline_of(TraceReader& trace, const std::string& rules, bool translates) {
  ReplayOptions options;
  options.translates = translates;
  options.on_progress = [reports = 0](double) mutable {
    if (++reports > 4) throw LongEnough();
  };
  const ReplayResult result = replay(trace, RuleChoice(rules), options);
  return fmt::format("{} events, {} kernels, {} bytes, {} aborts, complete: {}", result.events,
                     result.kernels, result.peak_bytes, result.aborts, result.is_complete());
}

/// `choice` spreads inputs over the rule sets and the slower checks.
bool replays(const std::filesystem::path& path, std::size_t choice) {
  const std::string rules(choice % 2 == 0 ? "" : rule_sets()[choice / 4 % rule_sets().size()].name);
  const bool translates = choice % 4 == 3;
  const bool converts = choice % 5 == 0;
  std::string outline;
  try {
    TraceReader trace(path, /*with_times=*/converts);
    outline = outline_of(trace, rules, translates);
  } catch (const LongEnough&) {
    return true;
  } catch (const Error&) {
    return false;
  }
  if (!converts) return true;
  const std::filesystem::path other = scratch_file("converted");
  convert_trace(path, other, std::nullopt);
  TraceReader converted(other);
  try {
    if (const std::string again = outline_of(converted, rules, translates); again != outline)
      throw std::logic_error(outline + ", but once converted " + again);
  } catch (const LongEnough&) {
    return true;
  }
  return true;
}

}  // namespace

bool try_trace(std::string_view bytes) { return replays(saved(bytes), bytes.size()); }

bool try_raw(std::string_view bytes) { return replays(saved(raw_log_of(bytes)), bytes.size()); }

std::string raw_log_of(std::string_view bytes) {
  raw::Header header{};
  header.magic = raw::magic;
  bytes.remove_prefix(bytes.copy(bytes_of(header.runtime).data(), sizeof header.runtime));
  header.contents = Contents::accesses;
  header.sum = header.right_sum();
  bytes.remove_suffix(bytes.size() % sizeof(raw::Prefix));
  raw::Segment segment{};
  segment.sequence = segment.in_use = 1;
  segment.commit = raw::Commit::of(sizeof segment + bytes.size(), /*is_full=*/false,
                                   1 + raw::sum_of_words(bytes.data(), bytes.size()));
  std::string log(bytes_of(header).data(), sizeof header);
  log.resize(raw::header_bytes);
  return log.append(bytes_of(segment).data(), sizeof segment).append(bytes);
}

bool try_log(std::string_view bytes, const std::string& format) {
  const std::filesystem::path trace = scratch_file("imported");
  try {
    import_log({.log = saved(bytes), .output = trace, .format = format});
  } catch (const Error&) {
    return false;
  }
  // What `import` writes must be readable.
  for (TraceReader reader(trace, true); reader.next_process();) {
    while (reader.next_record() != nullptr) continue;
  }
  return replays(trace, bytes.size());
}

std::string with_mutated_column(std::string trace, std::uint32_t seed,
                                const std::function<void(std::string&)>& mutate) {
  using namespace container;
  std::vector<std::pair<ChunkKind, std::vector<Column>>> chunks;
  try {
    ChunkReader reader(File(saved(trace), O_RDONLY), UINT64_MAX);
    while (const std::optional<ChunkKind> kind = reader.next()) {
      std::vector<Column>& all = chunks.emplace_back(*kind, std::vector<Column>()).second;
      while (all.size() < (kind == ChunkKind::records ? columns::total : 1))
        all.emplace_back(reader.column(all.size()));
    }
  } catch (const Error&) {
    chunks.clear();
  }
  if (chunks.empty()) {
    mutate(trace);
    return trace;
  }

  std::minstd_rand random(seed);
  if (random() % 32 == 0) {
    const auto copy = chunks[random() % chunks.size()];
    chunks.insert(chunks.begin() + static_cast<std::ptrdiff_t>(random() % chunks.size()), copy);
  }
  std::vector<Column*> all;
  std::vector<std::size_t> weights;
  for (auto& chunk : chunks) {
    for (Column& column : chunk.second) {
      all.push_back(&column);
      weights.push_back(4 + column.size());
    }
  }
  mutate(*all[std::discrete_distribution<std::size_t>(weights.begin(), weights.end())(random)]);
  const std::filesystem::path path = scratch_file("mutated");
  ChunkWriter writer(created(path));
  for (const auto& [kind, its_columns] : chunks) writer.write(kind, its_columns);
  return File(path, O_RDONLY).read_all();
}

}  // namespace tofrom::fuzzers
