#include "traces/names/responder.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "traces/error.h"

namespace tofrom::names {
namespace {

/// Visits with new addresses, after which a name that has always fitted is trusted; and visits in
/// all, the rest being for items that have so far been null.
constexpr int checking_visits = 8;
constexpr int visit_limit = 16;

bool is_null(const Clue& clue) {
  return (clue.address == 0 && clue.form != Clue::Form::by_value) || clue.value == 0;
}

void narrow(std::optional<Candidates>& kept, const Candidates& found) {
  const auto has = [](const Candidates& names, std::string_view text) {
    return std::any_of(names.begin(), names.end(),
                       [&](const Symbol& name) { return name.text == text; });
  };
  if (!kept || (has(*kept, "") && !found.empty())) {
    kept = found;
  } else if (!has(found, "")) {
    std::erase_if(*kept, [&](const Symbol& name) { return !has(found, name.text); });
  }
}

}  // namespace

Responder::Responder(const std::filesystem::path& log, pid_t pid)
    : log_(log),
      pid_(pid),
      header_(mmap(nullptr, raw::header_bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                   File(log, O_RDWR).descriptor(), 0)) {
  if (header_ == MAP_FAILED) throw system_failure("map", log);
}

// A file that someone has cut has no mailbox left to write to.
Responder::~Responder() {
  std::error_code error;
  if (std::filesystem::file_size(log_, error) >= raw::header_bytes) close();
  munmap(header_, raw::header_bytes);
}

void Responder::close() {
  raw::Mailbox& mailbox = raw::mailbox_of(header_);
  mailbox.close();
  raw::wake_waiters(mailbox.state);
}

void Responder::answer_if_asked() {
  raw::Mailbox& mailbox = raw::mailbox_of(header_);
  if (mailbox.current() == raw::Mailbox::closed && problem_.empty()) {
    problem_ = "a process could not wait for the names of its variables, so some have labels";
  }
  if (mailbox.current() != raw::Mailbox::asked) return;
  try {
    answer();
    mailbox.change(raw::Mailbox::asked, raw::Mailbox::answered);
    raw::wake_waiters(mailbox.state);
  } catch (const std::exception&) {
    problem_ = "the memory of a process could not be read, so only its static variables have names";
    close();
  }
}

void Responder::answer() {
  raw::Mailbox& mailbox = raw::mailbox_of(header_);
  if (!space_) space_.emplace(pid_, log_);
  space_->forget_memory();
  raw::NameRequest request{};
  if (!space_->read(mailbox.request, bytes_of(request))) throw Error("its request is unreadable");
  if (loader_changes_.value_or(request.loader_changes) != request.loader_changes) {
    space_->find_modules();
  }
  loader_changes_ = request.loader_changes;

  const Visit visit = inspect(request, *space_, sources_);
  Site& site = sites_[request.return_address];
  if (request.is_first != 0) site = {};
  site.candidates.resize(std::max(site.candidates.size(), visit.clues.size()));
  bool awaits_item = false;
  bool may_change = false;
  for (std::size_t i = 0; i < visit.clues.size(); ++i) {
    std::optional<Candidates>& kept = site.candidates[i];
    if (!is_null(visit.clues[i]) || !visit.candidates[i].empty()) narrow(kept, visit.candidates[i]);
    awaits_item |= !kept;
    may_change |= kept && kept->size() > (visit.is_certain ? 1 : 0);
  }
  ++site.visits;
  mailbox.watch = may_change && site.visits < checking_visits ? raw::Watch::addresses
                  : awaits_item && site.visits < visit_limit  ? raw::Watch::nulls
                                                              : raw::Watch::nothing;
  write_changes(site);
}

// Names that are taken back come first, since there may not be room for everything.
void Responder::write_changes(Site& site) {
  raw::Mailbox& mailbox = raw::mailbox_of(header_);
  mailbox.answer_bytes = 0;
  site.logged.resize(site.candidates.size());
  for (const bool takes_back : {true, false}) {
    for (std::size_t i = 0; i < site.logged.size(); ++i) {
      const Candidates names = site.candidates[i].value_or(Candidates());
      const Symbol name = names.size() == 1 ? names.front() : Symbol{};
      if (name.text.empty() != takes_back || name == site.logged[i]) continue;
      const std::string text =
          fmt::format("{}\n{}\n{}\n{}\n{}", i, name.text, name.line, name.column, name.file);
      if (text.size() >= sizeof mailbox.answer - mailbox.answer_bytes) return;
      std::memcpy(mailbox.answer + mailbox.answer_bytes, text.c_str(), text.size() + 1);
      mailbox.answer_bytes += static_cast<std::uint32_t>(text.size() + 1);
      site.logged[i] = name;
    }
  }
}

}  // namespace tofrom::names
