#include "replay/whatif/sweep.h"

#include <absl/strings/str_split.h>

#include "replay/whatif/machine_file.h"
#include "traces/words.h"

namespace tofrom::whatif {
namespace {

std::pair<std::string, std::string> key_and_value(std::string_view request) {
  if (request.find('=') == request.npos)
    throw Error("expected KEY=VALUE, such as bandwidth=2; found '{}'", request);
  return absl::StrSplit(to_absl(request), absl::MaxSplits('=', 1));
}

}  // namespace

void apply_setting(devices::Machine& machine, std::string_view request) {
  const auto [key, value] = key_and_value(request);
  set_parameter(machine, key, value);
  // What was measured was for the machine as it is.
  if (!key.ends_with("memory_bytes")) {
    machine.name += fmt::format(" with {}", request);
    machine.error = {};
  }
}

Sweep::Sweep(const devices::Machine& machine, std::string_view request) {
  constexpr std::size_t most_values = 100;
  std::string list;
  std::tie(key, list) = key_and_value(request);
  std::vector<std::string> texts = absl::StrSplit(list, ',');
  if (const std::vector<std::string> range = absl::StrSplit(list, ':'); range.size() == 3) {
    devices::Machine trial = machine;
    const double first = set_parameter(trial, key, range[0]);
    const double last = set_parameter(trial, key, range[1]);
    texts.resize(std::min(parse_number<std::size_t>(range[2]), most_values + 1));
    for (std::size_t i = 0; i < texts.size(); ++i) {
      const double part =
          i == 0 ? 0 : static_cast<double>(i) / static_cast<double>(texts.size() - 1);
      texts[i] = fmt::format("{:.12g}", first + (last - first) * part);
    }
  }
  if (texts.empty() || texts.size() > most_values)
    throw Error("a sweep has from 1 to {} values", most_values);
  for (const std::string& text : texts)
    values.push_back(set_parameter(machines.emplace_back(machine), key, text));
  absl::StripAsciiWhitespace(&key);
}

}  // namespace tofrom::whatif
