// What a trace says about a process before its first record, and after its last.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/address.h"
#include "traces/evidence.h"
#include "traces/log_gaps.h"
#include "traces/operation.h"

namespace tofrom {

struct Process {
  /// Such as `llvm-22`, or just `llvm` if the release is unknown.
  std::string runtime;
  std::string library;
  std::string program;
  std::string host;
  /// 0 in a trace that was not recorded.
  std::uint64_t pid = 0;
  std::string rank;
  /// How many the job had, or 0 if that is unknown.
  std::uint64_t ranks = 0;
  /// Since 1970.
  std::uint64_t started_us = 0;
  Truth truth = Truth::none;
  /// More than `truth` if the runtime did not reveal all that the user wanted.
  Truth truth_asked = Truth::none;
  Contents contents = Contents::none;
  /// The runtime had no device. The calls name the devices that they would have used.
  bool host_fallback = false;
  /// It was written in the directives' own words, for no compiler in particular.
  bool is_scenario = false;
  /// The handle of the `fork` record whose tables this process starts with.
  Address forked_from{};
  std::map<std::string, std::string> environment;
  /// For an import, the variable that made the runtime write the log. The calls were then rebuilt
  /// so as to do what the log shows.
  std::string log;
  Gap gaps{};
  /// The message with which the runtime stopped the program, if the log has one.
  std::string log_error;

  bool is_imported() const { return !log.empty(); }
  bool operator==(const Process&) const = default;
};

/// Why `process` holds less truth than was asked for, or nothing.
std::string why_less_truth(const Process& process);
/// What the log of an imported process could not tell; nothing for any other process.
std::string what_the_log_lacks(const Process& process);

struct Ending {
  enum class How : std::uint8_t {
    exited,
    /// By exec.
    replaced,
    killed,
    /// It never reached exit, and no one saw how it ended.
    vanished,
    /// The recorder could not write, and the program went on without it.
    recorder_failed,
    /// The file stops short.
    cut,
    /// The runtime found an error in a call, and made the process exit.
    stopped,
  };

  How how = How::exited;
  /// The exit status if known, the signal, or the recorder's errno.
  std::uint64_t code = 0;

  bool is_complete() const { return how == How::exited || how == How::replaced; }
  bool operator==(const Ending&) const = default;
};

/// Both forms of a trace store these two as keys and values, leaving out what is unset.
using Attributes = std::vector<std::pair<std::string, std::string>>;

Attributes attributes_of(const Process& process);
Attributes attributes_of(const Ending& ending);

/// All that can be set, as a list for a message.
std::string attribute_keys(const Process& process);
std::string attribute_keys(const Ending& ending);

/// False for an unknown key. Throws Error for a bad value.
bool set_attribute(Process& process, std::string_view key, std::string_view value);
bool set_attribute(Ending& ending, std::string_view key, std::string_view value);

}  // namespace tofrom
