// The stack frames that mapped variables lie in.
#pragma once

#include <span>

#include "traces/recorder/contents/table.h"

namespace tofrom::recorder::contents {

/// The return addresses that led into the recorder. Valid until this thread asks again.
std::span<const uint64_t> callers();

/// Errs towards yes.
bool may_be_on_a_stack(uint64_t address);

/// For a new entry that outlasts its call, on the thread that made it.
void note_frame(Entry& entry);
void report_ended_frames();

}  // namespace tofrom::recorder::contents
