#include "replay/ranks/commands.h"
#include "replay/ranks/fold.h"
#include "replay/ranks/merge_alike.h"

namespace tofrom::ranks {
namespace {

using explain::History;

struct RankExplanation {
  explain::Explanation explanation;
  /// Why there is no history.
  std::string refusal;
  Notes notes;
};

/// Leaves out sizes and how often a step was taken, in which ranks seldom agree.
std::string course_of(const History& history) {
  std::string course = history.still_mapped != 0 ? "stays" : "goes";
  for (const explain::Step& step : history.steps) {
    course += fmt::format("\n{}:{}", step.site->file, step.site->line + step.site->offset);
    for (const explain::Action& action : step.actions)
      course +=
          fmt::format(" {}.{}", static_cast<int>(action.kind), static_cast<int>(action.reason));
  }
  return course;
}

void merge_explanations(RankExplanation& into, RankExplanation&& later) {
  // The longest has the most to offer instead.
  if (later.refusal.size() > into.refusal.size()) into.refusal = later.refusal;
  if (into.explanation.histories.empty()) {
    into.explanation = std::move(later.explanation);
    return;
  }
  merge_alike(into.explanation.histories, std::move(later.explanation.histories), course_of,
              [](History& sum, const History& more) {
                sum.processes += more.processes;
                sum.ranks.merge(more.ranks);
              });
}

}  // namespace

std::optional<explain::Explanation> explain_all(const std::filesystem::path& trace,
                                                const RuleChoice& rules, const std::string& subject,
                                                const Plan& plan) {
  const auto explain_rank = [&](const RankFiles& rank, const Progress& on_progress) {
    TraceReader reader(rank.files);
    RankExplanation own;
    try {
      own.explanation =
          explain::explain(reader, rules, explain::Subject::parse(subject), {on_progress});
    } catch (const explain::NoSuchSubject& refusal) {
      own.refusal = refusal.what();
      if (reader.was_cut()) own.notes.add("the trace was cut short before it came to that");
      return own;
    }
    for (History& history : own.explanation.histories)
      history.ranks = {rank.rank, history.totals.moved_bytes()};
    own.notes = own.explanation.notes;
    return own;
  };
  auto folded =
      fold<RankExplanation>("explain", plan.open(trace), plan, explain_rank, &merge_explanations);
  if (!folded) return std::nullopt;
  auto& [explanation, refusal, notes] = folded->result;
  if (explanation.histories.empty()) throw Error("{}", refusal);
  explanation.notes = notes;
  explanation.job = folded->coverage;
  return std::move(explanation);
}

}  // namespace tofrom::ranks
