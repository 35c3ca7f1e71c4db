#include "traces/recorder/watcher.h"

tofrom::recorder::Watcher* const tofrom::recorder::watcher = nullptr;
