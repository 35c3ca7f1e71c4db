// The JSON of what a change assumes, which `replay` and `whatif` share. Private to this layer.
#pragma once

#include "replay/changes/notebook.h"
#include "replay/summary/json_parts.h"

namespace tofrom::json_parts {

inline Json json_of_assumption(const Assumption& each) {
  return at(each.from, {{"variable", or_null(each.variable)},
                        {"host_may_read", !has(each.forbids, Access::read)},
                        {"host_may_write", !has(each.forbids, Access::write)},
                        {"copies", each.copies},
                        {"until", at(each.until, Json::object())}});
}

}  // namespace tofrom::json_parts
