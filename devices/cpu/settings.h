// What the user chose through the environment.
#pragma once

namespace tofrom::cpu_device {

constexpr int max_devices = 16;

struct Settings {
  int devices = 1;
  /// Whether OpenACC's queued work waits until something needs it.
  bool late_async = false;
};

/// Written once, while libgomp loads the plugin.
inline constinit Settings settings;

/// Ends the program if a value is bad.
Settings settings_from_environment();

}  // namespace tofrom::cpu_device
