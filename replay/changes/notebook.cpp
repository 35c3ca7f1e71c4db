#include "replay/changes/notebook.h"

#include "replay/changes/by_line.h"

namespace tofrom {

void Notebook::begin_call(SiteId site) {
  for (const auto& [name, forbids] : deferred_) ++unfinished_.at(site_, name, forbids);
  deferred_.clear();
  site_ = site;
}

void Notebook::complete() {
  for (const auto& [copy, count] : unfinished_)
    assume(std::get<SiteId>(copy), site_, std::get<NameId>(copy), std::get<Access>(copy), count);
  unfinished_.clear();
  deferred_.clear();
}

std::vector<Edit> Notebook::edits(const Symbols& symbols) const {
  std::vector<Edit> all;
  all.reserve(edits_.size());
  for (const auto* each : edits_.in_order()) {
    const auto [change, site, name] = each->first;
    all.push_back({change, symbols.shared(site), symbols[name].text, each->second});
  }
  const auto key_of = [](const Edit& edit) {
    return std::tuple(edit.change, line_of(edit.site), std::string_view(edit.variable));
  };
  sum_by(all, key_of, std::mem_fn(&Edit::add));
  sort_by(all, &Edit::weight, std::greater());
  return all;
}

std::vector<Assumption> Notebook::assumptions(const Symbols& symbols) const {
  std::vector<Assumption> all;
  all.reserve(assumed_.size());
  for (const auto* each : assumed_.in_order()) {
    const auto [from, until, name, forbids] = each->first;
    all.push_back(
        {symbols.shared(from), symbols.shared(until), symbols[name].text, forbids, each->second});
  }
  const auto key_of = [](const Assumption& one) {
    return std::tuple(line_of(one.from), line_of(one.until), std::string_view(one.variable));
  };
  sum_by(all, key_of, std::mem_fn(&Assumption::add));
  sort_by(all, &Assumption::copies, std::greater());
  return all;
}

}  // namespace tofrom
