// The files in which a job's tasks leave their shares of an analysis.
#pragma once

#include <filesystem>
#include <vector>

#include "replay/ranks/sum.h"

namespace tofrom::ranks {

/// What is the same in all the parts of one analysis.
struct PartHeading {
  std::string release;
  std::string command;
  /// Of the job and its command line.
  std::string key;
  Coverage coverage;
  Notes notes;
};

std::filesystem::path part_path(const std::filesystem::path& folder, std::uint32_t task);
/// By task. Throws Error if there is none.
std::vector<std::filesystem::path> parts_in(const std::filesystem::path& folder);

/// The file appears only once it is whole.
void write_part(const std::filesystem::path& path, PartHeading heading, Sum sum);

/// Both throw Error if the file is damaged, or of another release.
PartHeading read_heading(const std::filesystem::path& path, const std::string& release);
/// Also throws if it does not belong with `heading`.
Sum read_part(const std::filesystem::path& path, const PartHeading& heading,
              const Analysis& analysis);

}  // namespace tofrom::ranks
