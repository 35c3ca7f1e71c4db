#include "replay/diff/gate.h"

#include <algorithm>

namespace tofrom {

std::vector<Measure> measures_of(const Comparison& comparison) {
  const Totals& a = comparison.sides[0].totals;
  const Totals& b = comparison.sides[1].totals;
  return {{"to device", true, {a.to_device.bytes, b.to_device.bytes}},
          {"uploads", false, {a.to_device.count, b.to_device.count}},
          {"from device", true, {a.from_device.bytes, b.from_device.bytes}},
          {"downloads", false, {a.from_device.count, b.from_device.count}},
          {"allocated", true, {a.allocated.bytes, b.allocated.bytes}},
          {"allocations", false, {a.allocated.count, b.allocated.count}},
          {"peak memory", true, {comparison.sides[0].peak_bytes, comparison.sides[1].peak_bytes}}};
}

Severity failing_severity(const Comparison& comparison, const Gate& gate) {
  const Severity serious = gate.allows_risks ? Severity::result : Severity::risk;
  if (gate.fails_only_on_results) return serious;
  if (!gate.tolerance) return Severity::state;
  const std::vector<Measure> measures = measures_of(comparison);
  const bool is_exceeded = std::any_of(measures.begin(), measures.end(), [&](const Measure& each) {
    return each.exceeds(*gate.tolerance);
  });
  return is_exceeded ? Severity::state : serious;
}

bool DiffCase::passes(const Gate& gate) const {
  if (!comparison) return false;
  const Difference* worst = comparison->worst();
  return worst == nullptr || worst->severity > failing_severity(*comparison, gate);
}

}  // namespace tofrom
