#pragma once

#include <string>

#include "traces/import/import.h"

namespace tofrom {

std::string import_text(const ImportResult& result, bool colour);
std::string import_json(const ImportResult& result);

}  // namespace tofrom
