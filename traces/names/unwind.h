#pragma once

#include "traces/names/expression.h"

namespace tofrom::names {

/// The frame that made the call, but for its `base`. Optimised code keeps variables in registers,
/// which the recorder and libgomp's Fortran wrappers have saved somewhere on the stack.
Frame frame_of_caller(AddressSpace& space, const raw::NameRequest& request);

}  // namespace tofrom::names
