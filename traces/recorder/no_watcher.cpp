#include "traces/recorder/watcher.h"

constinit tofrom::recorder::Watcher* const tofrom::recorder::watcher = nullptr;
