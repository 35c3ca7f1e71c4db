// What detectors share: the call, the ledger, and the findings so far.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "replay/check/finding.h"
#include "replay/check/ledger.h"
#include "replay/check/sources.h"
#include "replay/check/waste_book.h"
#include "replay/wording.h"
#include "traces/evidence.h"
#include "traces/process.h"

namespace tofrom::check {

class Inquiry;

/// For advice: a list item with blanks, for some of what `item` names.
[[gnu::cold]] std::string part_of(const std::string& item);

/// Words a new finding. It is false if the finding is known already, and must then not be used.
class Draft {
 public:
  Draft() = default;
  Draft(Inquiry& inquiry, Finding& finding, const Stamp& at)
      : inquiry_(&inquiry), finding_(&finding), style_(at) {}

  explicit operator bool() const { return finding_ != nullptr; }

  /// The variable in quotes, or words that stand for it.
  [[gnu::cold]] std::string name() const;
  /// Whichever suits the program.
  const char* term(const char* openmp, const char* openacc) const {
    return has(style_.traits, Trait::openacc) ? openacc : openmp;
  }

  template <class... Arguments>
  [[gnu::cold, gnu::noinline]] Draft& say(fmt::format_string<Arguments...> format,
                                          Arguments&&... arguments) {
    finding_->message = fmt::format(format, std::forward<Arguments>(arguments)...);
    return *this;
  }
  /// Does nothing if there was no such call.
  template <class... Arguments>
  [[gnu::cold, gnu::noinline]] Draft& note(const Stamp& at, fmt::format_string<Arguments...> format,
                                           Arguments&&... arguments) {
    if (at) add_note(at, fmt::format(format, std::forward<Arguments>(arguments)...));
    return *this;
  }
  /// Only if that is another line than the finding's.
  template <class... Arguments>
  Draft& note_elsewhere(const Stamp& at, fmt::format_string<Arguments...> format,
                        Arguments&&... arguments) {
    return is_elsewhere(at) ? note(at, format, std::forward<Arguments>(arguments)...) : *this;
  }
  /// For the place of an access, if that is known, and is not the finding's.
  [[gnu::cold]] Draft& note_access(const Stamp& at, const char* message);
  Draft& note_holders(std::span<const Holder> holders);

  [[gnu::cold]] Draft& advise(std::string advice);
  /// With a directive in both models, less its sentinel. `{}` in it stands for `item`.
  [[gnu::cold]] Draft& advise(std::string advice, const char* openmp, const char* openacc,
                              std::string_view item);
  /// Says so if the advice's item is spelled as in another function.
  [[gnu::cold]] Draft& spelled_as_at(const Stamp& at);
  /// For a finding that is not at a directive.
  Draft& in_terms_of(const Stamp& directive) {
    style_ = directive;
    return *this;
  }
  Finding& finding() { return *finding_; }

 private:
  bool is_elsewhere(const Stamp& at) const;
  void add_note(const Stamp& at, std::string message);

  Inquiry* inquiry_ = nullptr;
  Finding* finding_ = nullptr;
  Stamp style_;
};

class Inquiry {
 public:
  explicit Inquiry(const Symbols& all_symbols) : symbols(all_symbols) {}

  void start_process(const Process& process, std::function<void(Mapped&)> on_removal);

  void note_named_device();

  Ledger& ledger() { return *ledger_; }
  const Stamp& now() const { return call.at(); }
  /// Where the program did what was seen.
  Stamp place_of(const Observation& seen) const { return {now().event, seen.site}; }
  /// Whether that is a line of the program's own, and not of a library or its headers.
  bool is_users_line(const Stamp& at) const;
  /// Whether the current call has such evidence about some of `range`. This is slow.
  bool saw(EvidenceKind kind, Range range, Moment when) const;

  /// One line, variable and kind make one finding, at the worst severity that it is given.
  [[gnu::cold]] Draft report(const Kind& kind, Severity severity, const Stamp& at, NameId name);
  /// Adds none to an entry that is explained.
  [[gnu::cold]] Draft report(const Kind& kind, Severity severity, const Stamp& at,
                             const Mapped& entry, NameId name = {});
  /// For a fault that accounts for whatever else goes wrong with the entry.
  [[gnu::cold]] Draft blame(const Kind& kind, const Stamp& at, Mapped& entry, NameId name = {},
                            Severity severity = Severity::error);
  /// For what follows from something that never happened, which an earlier fault may have
  /// prevented.
  Severity unless_cut_short() const {
    return ran_to_end && !has_error() ? Severity::error : Severity::note;
  }
  /// In the current process.
  bool has_error() const { return errors_ != 0; }

  /// The current kernel seems meant to use `entry`, but cannot reach it. `confirm` is called when
  /// the entry ends, unless some kernel has used it: it was then mapped for nothing else.
  template <class Confirm>
  void suspect(Mapped& entry, Confirm confirm) {
    if (is_unused(entry) && !is_suspected(entry)) suspicions_[&entry] = std::move(confirm);
  }
  bool is_suspected(const Mapped& entry) const { return suspicions_.contains(&entry); }
  /// With `is_proven`, even if a kernel has used it.
  void settle_suspicion(Mapped& entry, bool is_proven = false) {
    if (!suspicions_.empty()) settle(entry, is_proven);
  }

  [[gnu::cold]] std::string variable(NameId name) const;
  [[gnu::cold]] std::string quoted(NameId name) const;
  /// Whether they are known to name the same variable.
  bool are_alike(NameId a, NameId b) const {
    return !variable(a).empty() && variable(a) == variable(b);
  }
  /// Whether the name is that of something reached through another variable: `s.p` or `rows[i]`.
  bool is_indirect(NameId name) const;
  /// As the directive at `at` writes it, with its section.
  [[gnu::cold]] std::string spelling(NameId name, const Stamp& at);
  [[gnu::cold]] std::string spelling(const Mapped& entry) {
    return spelling(entry.name, entry.created);
  }
  /// For a directive at `at`, which calls the entry `name`.
  [[gnu::cold]] std::string spelling(const Mapped& entry, NameId name, const Stamp& at);
  std::optional<Declarator> declarator(NameId name) {
    return sources_->declarator(symbols[name], variable(name));
  }
  /// Whether the programmer wrote the clause that `item` comes from.
  bool is_explicit(const Item* item);

  const Symbols& symbols;
  Call call;
  /// Of the current call.
  std::span<const Observation> evidence;
  Contents contents = Contents::none;
  /// The rules are not those that the program ran under, so evidence of states means nothing.
  bool has_other_rules = false;
  // Valid at the end of a process.
  Ending ending;
  /// What the runtime said as it stopped the program, if this is an import.
  std::string log_error;
  /// The program ended by its own choice, and not in a call.
  bool ran_to_end = true;
  /// The call that it crashed in, if any.
  Stamp fatal_call;
  /// By the OpenMP directive that names one; or `host_device` if it has named several.
  absl::flat_hash_map<SiteId, std::int32_t> named_devices;
  WasteBook waste;
  std::deque<Finding> findings;

 private:
  using Key = std::tuple<const Kind*, SiteId, NameId>;

  bool is_unused(const Mapped& entry) const {
    return ledger_->last_use(entry).event < std::max(entry.created.event, entry.uploaded.event);
  }
  void settle(Mapped& entry, bool is_proven);

  std::unique_ptr<Ledger> ledger_;
  std::unique_ptr<Sources> sources_;
  /// With the event at which it last showed.
  absl::flat_hash_map<Key, std::pair<Finding*, std::uint64_t>> known_;
  std::uint64_t errors_ = 0;
  std::map<const Mapped*, std::function<void(Mapped&)>> suspicions_;
  std::map<std::pair<SiteId, NameId>, bool> is_listed_;
};

/// A detector overrides those of these that it needs, and lists what it reports as `kinds`. One is
/// made for each process. Entries are as they were before the effect.
class Detector {
 public:
  explicit Detector(Inquiry& inquiry) : in_(inquiry) {}
  virtual ~Detector() = default;

  virtual void on_create(Mapped& /*entry*/) {}
  /// An item found its entry, as it came or as it went.
  virtual void on_reference(const Effect& /*effect*/, Mapped& /*entry*/) {}
  virtual void on_copy(const Effect& /*effect*/, Mapped* /*entry*/) {}
  /// Anything that was left undone, but for a copy that nobody asked for.
  virtual void on_skip(const Effect& /*effect*/, Mapped* /*entry*/) {}
  virtual void on_launch() {}
  /// The effects that are none of those.
  virtual void on_other(const Effect& /*effect*/, Mapped* /*entry*/) {}
  /// Before the call's effects if it was true before them, and else after them all.
  virtual void on_evidence(const Observation& /*evidence*/, Mapped* /*entry*/) {}
  virtual void after_call() {}
  virtual void on_removal(Mapped& /*entry*/) {}
  /// For each entry that outlasts the process, and then once.
  virtual void on_remaining(Mapped& /*entry*/) {}
  virtual void after_process() {}

 protected:
  Inquiry& in_;
};

}  // namespace tofrom::check
