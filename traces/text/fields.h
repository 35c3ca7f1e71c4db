// Parses the rest of a line, after its first word. Errors do not say where they are.
#pragma once

#include <string_view>

#include "traces/process.h"
#include "traces/record.h"
#include "traces/symbols.h"
#include "traces/text/lines.h"

namespace tofrom::text {

/// Makes `record` a call of `kind` with no items.
void parse_call(Lines& lines, Symbols& symbols, EventKind kind, Record& record);
void parse_item(Lines& lines, Symbols& symbols, Item& item);
Operation parse_operation(Lines& lines, std::int32_t device);
Observation parse_evidence(Lines& lines, Symbols& symbols, std::int32_t device);
Process parse_process(Lines& lines);
Ending parse_ending(Lines& lines);

}  // namespace tofrom::text
