#pragma once

#include <absl/container/flat_hash_map.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "traces/names/visit.h"

namespace tofrom::names {

/// Answers the requests for names that one process leaves in the mailbox of its log.
class Responder {
 public:
  /// The log's header is complete.
  Responder(const std::filesystem::path& log, pid_t pid);
  Responder(const Responder&) = delete;
  /// Tells the process not to ask again.
  ~Responder();

  void answer_if_asked();
  /// Why the process's items are going without names, or nothing.
  const std::string& problem() const { return problem_; }

 private:
  struct Site {
    /// For each item, the names that fitted on every visit at which it was there.
    std::vector<std::optional<Candidates>> candidates;
    /// What the log says of each item.
    std::vector<std::optional<Symbol>> logged;
    int visits = 0;
  };

  void answer();
  void write_changes(Site& site);
  void close();

  std::filesystem::path log_;
  pid_t pid_;
  void* header_;
  std::optional<AddressSpace> space_;
  std::optional<std::uint64_t> loader_changes_;
  SourceFiles sources_;
  /// By return address.
  absl::flat_hash_map<std::uint64_t, Site> sites_;
  std::string problem_;
};

}  // namespace tofrom::names
