// Each analysis, over all the ranks of a trace. They give nothing in a task that leaves the result
// to another.
#pragma once

#include <optional>

#include "replay/check/check.h"
#include "replay/diff/diff.h"
#include "replay/explain/explain.h"
#include "replay/ranks/plan.h"
#include "replay/summary/summary.h"
#include "replay/whatif/study.h"

namespace tofrom::ranks {

struct Replayed {
  /// Events are numbered within their ranks.
  ReplayResult result;
  Symbols symbols;
  RankSummary by_rank;
  /// Its time is the slowest rank's, and the rest are sums.
  std::optional<DeviceResult> on_device{};
};

/// Where each rank is replayed besides. With either, a task takes its ranks in turn.
struct Targets {
  /// Drives an OMPT tool.
  std::function<void(const TraceFiles&)> tool{};
  devices::Device* device = nullptr;
  DeviceOptions device_options{};
};

/// `options` has no listeners.
std::optional<Replayed> replay_all(const std::filesystem::path& trace, const RuleChoice& rules,
                                   const ReplayOptions& options, Plan plan,
                                   const Targets& targets = {});

/// Sees each rank's result before it is folded, on any thread.
using AmendCheck = std::function<void(Rank, check::Checked&)>;
std::optional<check::Checked> check_all(const std::filesystem::path& trace, const RuleChoice& rules,
                                        const Plan& plan, const AmendCheck& amend = {});

std::optional<explain::Explanation> explain_all(const std::filesystem::path& trace,
                                                const RuleChoice& rules, const std::string& subject,
                                                const Plan& plan);

/// One for each machine.
std::optional<std::vector<whatif::Study>> study_all(const std::filesystem::path& trace,
                                                    const RuleChoice& rules,
                                                    std::span<const devices::Machine> machines,
                                                    const whatif::Options& options,
                                                    const Plan& plan);

/// `b` is empty if one trace is compared with itself. Two jobs are compared rank by rank if they
/// had the same ranks, and else as wholes.
using Compare = std::function<Comparison(const TraceInput& a, const TraceInput& b, Progress)>;
std::optional<Comparison> diff_all(const std::filesystem::path& a, const std::filesystem::path& b,
                                   const Compare& compare, const Plan& plan);

}  // namespace tofrom::ranks
