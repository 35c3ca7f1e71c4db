#include "replay/ranks/parts.h"

#include <fcntl.h>

#include <algorithm>

#include "traces/convert.h"

namespace tofrom::ranks {
namespace {

namespace fs = std::filesystem;

constexpr const char* part_suffix = ".part";

std::string first_line_for(const std::string& release, std::string_view rest) {
  return fmt::format("tofrom {} part {}\n", release, fingerprint_of(rest));
}

std::string bytes_of_part(const fs::path& path, const std::string& release) {
  const std::string all = File(path, O_RDONLY).read_all();
  std::string rest = all.substr(all.find('\n') + 1);
  if (!all.starts_with(first_line_for(release, rest)))
    throw Error("{} is damaged, or is no part that this release of tofrom wrote", path.string());
  return rest;
}

}  // namespace

fs::path part_path(const fs::path& folder, std::uint32_t task) {
  return folder / fmt::format("task-{:07}{}", task, part_suffix);
}

std::vector<fs::path> parts_in(const fs::path& folder) {
  std::vector<fs::path> parts;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    if (path.extension() == part_suffix && !path.filename().string().starts_with('.'))
      parts.push_back(path);
  }
  if (error) throw Error("cannot open {}: {}", folder.string(), error.message());
  if (parts.empty())
    throw Error("{} holds no part; a command leaves them there with --parts", folder.string());
  std::ranges::sort(parts);
  return parts;
}

void write_part(const fs::path& path, PartHeading heading, Sum sum) {
  Archive archive;
  bool has_result = sum.result != nullptr;
  archive(heading, sum.notes, sum.ranks, has_result);
  if (has_result) sum.result->pack(archive);
  write_whole_file(path, [&](const File& file) {
    file.write(first_line_for(heading.release, archive.written()) + archive.written());
  });
}

PartHeading read_heading(const fs::path& path, const std::string& release) {
  const std::string bytes = bytes_of_part(path, release);
  PartHeading heading;
  Archive archive(bytes);
  archive(heading);
  return heading;
}

Sum read_part(const fs::path& path, const PartHeading& heading, const Analysis& analysis) {
  const std::string bytes = bytes_of_part(path, heading.release);
  Archive archive(bytes);
  PartHeading own;
  Sum sum;
  bool has_result = false;
  archive(own, sum.notes, sum.ranks, has_result);
  if (own.key != heading.key || own.command != analysis.name)
    throw Error("{} is from another job or command than the parts before it", path.string());
  if (has_result) (sum.result = analysis.make_empty())->pack(archive);
  return sum;
}

std::string command_of_parts(const Plan& plan) {
  return read_heading(parts_in(plan.merges).front(), plan.release).command;
}

}  // namespace tofrom::ranks
