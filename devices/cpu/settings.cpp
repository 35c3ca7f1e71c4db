#include "devices/cpu/settings.h"

#include "devices/cpu/guest.h"

namespace tofrom::cpu_device {
namespace {

const char* value_of(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && value[0] != '\0' ? value : nullptr;
}

[[noreturn]] void reject(const char* variable, const char* expected) {
  char message[200];
  std::snprintf(message, sizeof message, "%s is '%.40s'; expected %s", variable, value_of(variable),
                expected);
  fail(message);
}

}  // namespace

Settings settings_from_environment() {
  Settings chosen;
  if (const char* value = value_of("TOFROM_CPU_DEVICES")) {
    char* end = nullptr;
    const long count = std::strtol(value, &end, 10);
    static_assert(max_devices == 16);
    if (*end != '\0' || count < 1 || count > max_devices) {
      reject("TOFROM_CPU_DEVICES", "a number from 1 to 16");
    }
    chosen.devices = static_cast<int>(count);
  }
  if (const char* value = value_of("TOFROM_CPU_DEVICE_ASYNC")) {
    chosen.late_async = std::strcmp(value, "late") == 0;
    if (!chosen.late_async && std::strcmp(value, "immediate") != 0) {
      reject("TOFROM_CPU_DEVICE_ASYNC", "'immediate' or 'late'");
    }
  }
  return chosen;
}

}  // namespace tofrom::cpu_device
