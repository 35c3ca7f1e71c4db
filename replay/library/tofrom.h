// The whole library, but for the GoogleTest matchers of testing.h. Bad input throws a
// std::runtime_error whose message is meant for the user.
#pragma once

#include "replay/library/session.h"
#include "replay/library/trace.h"
