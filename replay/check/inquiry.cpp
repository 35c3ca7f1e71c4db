#include "replay/check/inquiry.h"

#include <absl/strings/str_replace.h>

#include <algorithm>

#include "replay/diff/variable_name.h"
#include "traces/system_paths.h"
#include "traces/words.h"

namespace tofrom::check {

std::string part_of(const std::string& item) {
  const std::size_t section = item.find('[');
  const bool is_flat = item.ends_with(']') && section == item.rfind('[');
  return is_flat ? item.substr(0, section) + "[FIRST:LENGTH]" : "PART";
}

std::string Draft::name() const {
  return finding_->variable.empty() ? "unnamed data" : '\'' + finding_->variable + '\'';
}

bool Draft::is_elsewhere(const Stamp& at) const {
  const Symbol& site = inquiry_->symbols[at.site];
  const Symbol& own = finding_->site;
  return std::tie(site.line, site.offset, site.file) != std::tie(own.line, own.offset, own.file);
}

void Draft::add_note(const Stamp& at, std::string message) {
  finding_->related.push_back({inquiry_->symbols.shared(at.site), std::move(message)});
}

Draft& Draft::note_access(const Stamp& at, const char* message) {
  if (at.site == SiteId::none) return *this;
  return note_elsewhere(at, "{}{}", message,
                        is_systems(inquiry_->symbols[at.site].file) ? ", in a library" : "");
}

// The latest reference is the likeliest to have been forgotten.
Draft& Draft::note_holders(std::span<const Holder> holders) {
  for (std::size_t i = holders.size(); i-- != 0;) {
    const Holder& holder = holders[i];
    const std::string alias = inquiry_->variable(holder.name);
    note(holder.at, "{} taken here{}, and still held",
         holder.references == 1 ? "a reference was"
                                : grouped(holder.references) + " references were",
         alias.empty() || alias == finding_->variable ? "" : " through '" + alias + '\'');
  }
  return *this;
}

Draft& Draft::advise(std::string advice) {
  finding_->advice = std::move(advice);
  finding_->directive.clear();
  return *this;
}

Draft& Draft::advise(std::string advice, const char* openmp, const char* openacc,
                     std::string_view item) {
  const char* sentinel = is_fortran_file(inquiry_->symbols[style_.site].file) ? "!$" : "#pragma ";
  advise(std::move(advice));
  finding_->directive =
      fmt::format("{}{} {}", sentinel, term("omp", "acc"),
                  absl::StrReplaceAll(term(openmp, openacc), {{"{}", to_absl(item)}}));
  const auto named = inquiry_->named_devices.find(style_.site);
  const std::string_view construct = term(openmp, "");
  if (named != inquiry_->named_devices.end() && named->second != 0 &&
      (construct.starts_with("target update") || construct.starts_with("target e")))
    finding_->directive +=
        named->second < 0 ? " device(NUMBER)" : fmt::format(" device({})", named->second);
  return *this;
}

Draft& Draft::spelled_as_at(const Stamp& at) {
  const Symbol& there = inquiry_->symbols[at.site];
  if (there.text != finding_->site->text && there.line != 0)
    finding_->advice += fmt::format(", by its name here. At {} that is", place_of(there));
  return *this;
}

void Inquiry::start_process(const Process& process, std::function<void(Mapped&)> on_removal) {
  ledger_ = std::make_unique<Ledger>(symbols, call, std::move(on_removal));
  if (!sources_) sources_ = std::make_unique<Sources>(process);
  suspicions_.clear();
  named_devices.clear();
  contents = process.contents;
  log_error = process.log_error;
  ran_to_end = true;
  errors_ = 0;
}

void Inquiry::note_named_device() {
  const std::int32_t device = call.event().device;
  std::int32_t& known = named_devices.try_emplace(now().site, device).first->second;
  if (known != device) known = host_device;
}

bool Inquiry::is_users_line(const Stamp& at) const {
  return symbols[at.site].line != 0 && !is_systems(symbols[at.site].file);
}

bool Inquiry::saw(EvidenceKind kind, Range range, Moment when) const {
  return std::ranges::any_of(evidence, [&](const Observation& each) {
    return each.kind == kind && each.when == when && overlaps(each.host, range);
  });
}

Draft Inquiry::report(const Kind& kind, Severity severity, const Stamp& at, NameId name) {
  errors_ += severity == Severity::error ? 1 : 0;
  auto& [finding, latest] = known_[{&kind, at.site, name}];
  const bool is_again = std::exchange(latest, at.event) != at.event;
  if (finding != nullptr && severity >= finding->severity) {
    finding->times += severity == finding->severity && is_again ? 1 : 0;
    return {};
  }
  if (finding == nullptr) finding = &findings.emplace_back();
  *finding = {};
  finding->kind = &kind;
  finding->severity = severity;
  finding->site = symbols.shared(at.site);
  finding->variable = variable(name);
  finding->event = at.event;
  finding->times = 1;
  return {*this, *finding, at};
}

Draft Inquiry::report(const Kind& kind, Severity severity, const Stamp& at, const Mapped& entry,
                      NameId name) {
  if (name == NameId::none) name = entry.name;
  if (entry.is_explained) return {};
  return report(kind, severity, at, name);
}

Draft Inquiry::blame(const Kind& kind, const Stamp& at, Mapped& entry, NameId name,
                     Severity severity) {
  const Draft draft = report(kind, severity, at, entry, name);
  entry.is_explained |= severity == Severity::error;
  return draft;
}

void Inquiry::settle(Mapped& entry, bool is_proven) {
  auto suspicion = suspicions_.extract(&entry);
  if (suspicion && (is_proven || is_unused(entry))) suspicion.mapped()(entry);
}

std::string Inquiry::variable(NameId name) const {
  std::string plain = diff::plain_name(symbols[name].text);
  return diff::is_anonymous(plain) ? "" : plain;
}

std::string Inquiry::quoted(NameId name) const {
  const std::string plain = variable(name);
  return plain.empty() ? "unnamed data" : '\'' + plain + '\'';
}

bool Inquiry::is_indirect(NameId name) const {
  const std::string& text = symbols[name].text;
  return text.find_first_of(".>%") < text.find('[') || text.find("][") != std::string::npos ||
         text.find("].") != std::string::npos;
}

std::string Inquiry::spelling(NameId name, const Stamp& at) {
  if (variable(name).empty()) return "...";
  const std::string& text = symbols[name].text;
  if (text.find(':') != std::string::npos) return text;
  const std::string written = sources_->spelling(symbols[at.site], at.entry, text).value_or("");
  return written.empty() ? text : written;
}

std::string Inquiry::spelling(const Mapped& entry, NameId name, const Stamp& at) {
  const std::string plain = variable(name);
  if (plain.empty()) return spelling(entry);
  const std::string there = spelling(name, at);
  // An implicit pointer, or `present(p)`, has no section of its own.
  const bool is_bare = there == plain || there.ends_with("[:0]");
  return is_bare && plain == variable(entry.name) ? spelling(entry) : there;
}

// GCC does not mark OpenACC's implicit `copy`. The end of a construct may come without its items.
bool Inquiry::is_explicit(const Item* item) {
  if (item == nullptr) return true;
  if (has(item->type, MapType::implicit)) return false;
  if (now().kind != EventKind::kernel || !has(now().traits, Trait::openacc) ||
      !has_all(item->type, MapType::to | MapType::from)) {
    return true;
  }
  const auto [known, is_new] = is_listed_.try_emplace({now().site, item->name});
  if (is_new) {
    known->second = !sources_->spelling(symbols[now().site], now().entry, symbols[item->name].text)
                         .value_or("")
                         .empty();
  }
  return known->second;
}

}  // namespace tofrom::check
