// Private to this layer.
#pragma once

#include "replay/ranks/tally.h"
#include "replay/summary/json_parts.h"

namespace tofrom::json_parts {

inline Json json_of_ranks(const RankSet& ranks) {
  return {{"count", ranks.size()}, {"list", ranks.text()}};
}

inline Json json_of_ranks(const ranks::Tally& tally) {
  Json json = json_of_ranks(tally.ranks());
  json["typical"] = tally.typical();
  json["outliers"] = array_of(tally.outliers(), [](ranks::Tally::Amount each) {
    return Json{{"rank", each.rank}, {"amount", each.value}};
  });
  return json;
}

/// `object`, with a field for the ranks if there are any.
inline Json with_ranks(Json object, const ranks::Tally& tally) {
  if (!tally.ranks().empty()) object["ranks"] = json_of_ranks(tally);
  return object;
}

inline Json with_ranks(Json object, const Coverage& job) {
  if (!job.is_job()) return object;
  object["ranks"] = json_of_ranks(job.ranks);
  object["missing_ranks"] = json_of_ranks(job.missing);
  return object;
}

}  // namespace tofrom::json_parts
