#include "replay/check/report.h"
#include "replay/check/sources.h"
#include "replay/summary/labelled.h"
#include "replay/wording.h"

namespace tofrom::check {
namespace {

class TextReport {
 public:
  TextReport(const Checked& checked, Style style)
      : checked_(checked), style_(style), sources_(checked.process) {}

  std::string all() && {
    constexpr std::uint64_t most_notes = 5;
    std::uint64_t notes = 0;
    std::uint64_t left_out = 0;
    for (const Finding& finding : checked_.findings) {
      if (finding.severity != Severity::note || style_.all_notes) {
        whole(finding);
      } else if (finding.costs.empty() && ++notes <= most_notes) {
        headline(finding);
      } else {
        ++left_out;
      }
    }
    if (notes != 0) out_ += '\n';
    if (left_out != 0) {
      line(Colour::cyan, "note",
           fmt::format("--notes shows {} more, on small waste{}", grouped(left_out),
                       notes > most_notes ? " and doubtful cases" : ""));
    }
    for (const std::string& note : checked_.notes) line(Colour::cyan, "note", note);
    verdict();
    return std::move(out_);
  }

 private:
  using Colour = fmt::terminal_color;

  void line(Colour colour, std::string_view label, const std::string& text) {
    out_ += labelled(label, printable(text), style_.colour ? std::optional(colour) : std::nullopt);
  }

  void headline(const Finding& finding) {
    constexpr std::array colours{Colour::red, Colour::magenta, Colour::cyan};
    const std::uint64_t ranks = finding.ranks.ranks().size();
    std::string extent = finding.ranks.share_of(checked_.job);
    if (finding.times > std::max<std::uint64_t>(ranks, 1) && finding.costs.empty())
      extent = fmt::format("{} times{}{}", grouped(finding.times), ranks != 0 ? ", " : "", extent);
    out_ += place_of(finding.site) + ": ";
    line(colours[static_cast<std::size_t>(finding.severity)], name_of(finding.severity),
         fmt::format("{}{} [{}]", finding.message, extent.empty() ? "" : " (" + extent + ')',
                     finding.kind->id));
  }

  void which_ranks(const Finding& finding) {
    const RankSet& ranks = finding.ranks.ranks();
    const bool is_waste = !finding.costs.empty();
    std::string text = ranks.phrase();
    if (ranks.size() > 1) {
      if (is_waste) text += fmt::format(" waste {} in all", byte_size(finding.wasted().bytes));
      text += fmt::format("; the figures above are rank {}'s", ranks.first());
    }
    if (is_waste || ranks != checked_.job.ranks) line(Colour::cyan, "where", text);
    const auto times = [](std::uint64_t count) { return counted(count, "time", "times"); };
    const std::string outliers = finding.ranks.outliers_text(is_waste ? byte_size : +times);
    if (!outliers.empty()) line(Colour::yellow, "outliers", outliers);
  }

  void whole(const Finding& finding) {
    headline(finding);
    std::vector<std::string> shown{place_of(finding.site)};
    out_ += sources_.excerpt(finding.site);
    for (const Related& related : finding.related) {
      const std::string place = place_of(related.site);
      out_ += place + ": ";
      line(Colour::cyan, "note", related.message);
      if (std::ranges::find(shown, place) == shown.end()) out_ += sources_.excerpt(related.site);
      shown.push_back(place);
    }
    if (!finding.ranks.ranks().empty()) which_ranks(finding);
    if (!finding.advice.empty())
      line(Colour::green, "fix", finding.advice + (finding.directive.empty() ? "" : ":"));
    if (!finding.directive.empty())
      out_ += fmt::format("      | {}\n", printable(finding.directive));
    out_ += '\n';
  }

  void verdict() {
    const std::uint64_t errors = checked_.count(Severity::error);
    const std::uint64_t wastes = checked_.count(Severity::waste);
    std::string calls = counted(checked_.calls, "call", "calls");
    if (checked_.job.is_job()) calls += " on " + ranks::size_of(checked_.job);
    std::string text = fmt::format("{}, {} and {} in {}", counted(errors, "error", "errors"),
                                   counted(wastes, "case of waste", "cases of waste"),
                                   counted(checked_.count(Severity::note), "note", "notes"), calls);
    if (!checked_.runtime.empty()) text += ", under " + checked_.runtime;
    if (checked_.suppressed != 0)
      text += fmt::format("; {} suppressed", grouped(checked_.suppressed));
    const Shortfall shortfall = checked_.why_inconclusive();
    const bool fails = errors != 0 || shortfall != Shortfall::none;
    line(fails ? Colour::red : (wastes != 0 ? Colour::magenta : Colour::green), "checked", text);
    constexpr std::array causes{"", "there was nothing to check",
                                "the run failed, so part of the program may have gone unchecked",
                                "directives that reach no device cannot be checked"};
    if (shortfall != Shortfall::none)
      line(Colour::red, "inconclusive", causes[static_cast<std::size_t>(shortfall)]);
  }

  const Checked& checked_;
  Style style_;
  Sources sources_;
  std::string out_;
};

}  // namespace

std::string findings_text(const Checked& checked, Style style) {
  return TextReport(checked, style).all();
}

}  // namespace tofrom::check
