#pragma once

#include "replay/by_ids.h"
#include "replay/changes/edited_call.h"
#include "replay/whatif/prediction.h"

namespace tofrom::whatif {

/// Sums time by line, variable and cause.
class CostBook {
 public:
  /// The runtime takes `us` over a call's bookkeeping.
  void begin_call(const WholeCall& call, double us);
  void add(const Effect& effect, double us);
  /// A wait at the end of a call goes with its last operation.
  void end_call(double us) { latest_->us += us; }

  std::vector<Cost> costs(const Symbols& symbols) const;

 private:
  struct Sum {
    Transfers amount;
    double us = 0;
  };

  Cause cause_of(const Effect& copy);
  Sum& sum_for(NameId name, Cause cause) {
    return *(latest_ = &sums_.at(call_.at().site, name, cause));
  }

  check::Call call_;
  ByIds<Sum, SiteId, NameId, Cause> sums_;
  Sum* runtime_ = nullptr;
  Sum* latest_ = nullptr;
  /// Of the merged upload to come, with their bytes.
  std::vector<std::pair<Sum*, double>> parts_;
};

}  // namespace tofrom::whatif
