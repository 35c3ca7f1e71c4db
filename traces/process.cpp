#include "traces/process.h"

#include <fmt/ranges.h>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <array>
#include <type_traits>

#include "traces/printable.h"
#include "traces/words.h"

namespace tofrom {
namespace {

using namespace std::string_view_literals;

constexpr std::array truth_words{"none"sv, "operations"sv, "counts"sv};
constexpr std::array contents_words{"none"sv, "writes"sv, "accesses"sv};
constexpr std::array ending_words{"exited"sv,          "replaced"sv, "killed"sv, "vanished"sv,
                                  "recorder-failed"sv, "cut"sv,      "stopped"sv};
constexpr std::array answer_words{"no"sv, "yes"sv};
constexpr std::string_view environment_prefix = "env.";

template <class Subject, class Visit>
void for_each_field(Subject& subject, Visit visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Subject>, Ending>) {
    visit("how", subject.how);
    visit("code", subject.code);
  } else {
    visit("runtime", subject.runtime);
    visit("library", subject.library);
    visit("program", subject.program);
    visit("host", subject.host);
    visit("pid", subject.pid);
    visit("rank", subject.rank);
    visit("ranks", subject.ranks);
    visit("started", subject.started_us);
    visit("truth", subject.truth);
    visit("truth-asked", subject.truth_asked);
    visit("contents", subject.contents);
    visit("host-fallback", subject.host_fallback);
    visit("scenario", subject.is_scenario);
    visit("forked-from", subject.forked_from);
    visit("log", subject.log);
    visit("log-lacks", subject.gaps);
    visit("log-error", subject.log_error);
  }
}

std::string show(const std::string& value) { return value; }
std::string show(std::uint64_t value) { return std::to_string(value); }
std::string show(bool value) { return std::string(answer_words.at(value ? 1 : 0)); }
std::string show(Address value) { return fmt::format("{:#x}", number(value)); }
std::string show(Truth value) {
  return std::string(truth_words.at(static_cast<std::size_t>(value)));
}
std::string show(Contents value) {
  return std::string(contents_words.at(static_cast<std::size_t>(value)));
}
std::string show(Ending::How value) {
  return std::string(ending_words.at(static_cast<std::size_t>(value)));
}
std::string show(Gap gaps) {
  std::vector<std::string_view> words;
  for_each_gap(gaps, [&](const GapRow& row) { words.push_back(row.word); });
  return fmt::format("{}", fmt::join(words, ","));
}

void parse(std::string_view text, Gap& gaps) {
  std::vector<std::string_view> words;
  words.reserve(std::size(gap_rows));
  for (const GapRow& row : gap_rows) words.push_back(row.word);
  for (const absl::string_view word : absl::StrSplit(to_absl(text), ','))
    gaps |= static_cast<Gap>(1U << parse_word<unsigned>(words, {word.data(), word.size()}));
}
void parse(std::string_view text, std::string& value) { value = text; }
void parse(std::string_view text, std::uint64_t& value) {
  value = parse_number<std::uint64_t>(text);
}
void parse(std::string_view text, Address& value) {
  value = Address{parse_number<std::uint64_t>(text)};
}
void parse(std::string_view text, bool& value) { value = parse_word<int>(answer_words, text) != 0; }
void parse(std::string_view text, Truth& value) { value = parse_word<Truth>(truth_words, text); }
void parse(std::string_view text, Contents& value) {
  value = parse_word<Contents>(contents_words, text);
}
void parse(std::string_view text, Ending::How& value) {
  value = parse_word<Ending::How>(ending_words, text);
}

template <class Subject>
Attributes get_fields(const Subject& subject) {
  Attributes attributes;
  for_each_field(subject, [&]<class Value>(const char* key, const Value& value) {
    if (value != Value{}) attributes.emplace_back(key, show(value));
  });
  return attributes;
}

template <class Subject>
std::string get_keys(const Subject& subject) {
  std::vector<std::string_view> keys;
  for_each_field(subject, [&](const char* key, const auto& /*value*/) { keys.emplace_back(key); });
  return fmt::format("{}", fmt::join(keys, ", "));
}

template <class Subject>
bool set_field(Subject& subject, std::string_view wanted, std::string_view text) {
  bool known = false;
  for_each_field(subject, [&](const char* key, auto& value) {
    if (!same_word(key, wanted)) return;
    parse(text, value);
    known = true;
  });
  return known;
}

}  // namespace

std::string why_less_truth(const Process& process) {
  if (process.host_fallback) {
    const auto offload = process.environment.find("OMP_TARGET_OFFLOAD");
    const bool is_disabled =
        offload != process.environment.end() && same_word(offload->second, "disabled");
    return fmt::format(
        "libgomp had no device and ran the program on the host, so a replay is a prediction of "
        "what a device would do. {}",
        is_disabled ? "OMP_TARGET_OFFLOAD=disabled turned the devices off"
                    : "`tofrom record --cpu-device` maps for real without a GPU, if libgomp was "
                      "built for offloading");
  }
  if (process.truth_asked <= process.truth) return {};
  if (process.truth != Truth::none) return "this runtime does not reveal its reference counts";
  return "the runtime reported no device, so only the calls were recorded. That happens when "
         "offloading is disabled or finds no device, with OMP_TOOL=disabled, and when "
         "libomp.so is not on the library path";
}

std::string what_the_log_lacks(const Process& process) {
  if (!process.is_imported()) return {};
  std::string text = fmt::format("the {} log does not show ", process.log);
  for_each_gap(process.gaps, [&](const GapRow& row) { text += fmt::format("{}; ", row.phrase); });
  return text + "memory that routines and private variables allocate; times; or contents";
}

Attributes attributes_of(const Process& process) {
  Attributes attributes = get_fields(process);
  for (const auto& [name, value] : process.environment) {
    attributes.emplace_back(std::string(environment_prefix) + name, value);
  }
  return attributes;
}

Attributes attributes_of(const Ending& ending) { return get_fields(ending); }

std::string attribute_keys(const Process& process) {
  return fmt::format("{}, {}NAME", get_keys(process), environment_prefix);
}

std::string attribute_keys(const Ending& ending) { return get_keys(ending); }

bool set_attribute(Process& process, std::string_view key, std::string_view value) {
  if (!same_word(key.substr(0, environment_prefix.size()), environment_prefix)) {
    return set_field(process, key, value);
  }
  key.remove_prefix(environment_prefix.size());
  if (key.find_first_of(" \"=#") != std::string_view::npos || printable(key) != key) return false;
  process.environment[absl::AsciiStrToUpper(to_absl(key))] = value;
  return true;
}

bool set_attribute(Ending& ending, std::string_view key, std::string_view value) {
  return set_field(ending, key, value);
}

}  // namespace tofrom
