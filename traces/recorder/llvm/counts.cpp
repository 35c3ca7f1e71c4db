// libomptarget reveals counts only in its info output. It prints each line with two calls to
// fprintf: "omptarget device %d info: ", then the message.
#include "traces/recorder/llvm/counts.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "traces/recorder/call.h"
#include "traces/recorder/loader.h"

namespace tofrom::recorder {

TOFROM_HOOK void __tgt_set_info_flag(std::uint32_t level);

namespace {

constexpr std::uint32_t info_exists = 0x2;
constexpr std::uint32_t info_changed = 0x8;

constinit std::atomic<std::uint32_t> users_level{0};
constinit bool capturing = false;

/// The first half of a line, held until the second shows whether the user asked for it.
struct HeldPrefix {
  const char* format = nullptr;
  int device = 0;
};
TOFROM_THREAD_LOCAL HeldPrefix held_prefix;

std::uint32_t info_bit_of(std::string_view format) {
  if (format.starts_with("Mapping exists")) return info_exists;
  const bool changed = format.starts_with("Creating new map entry") ||
                       format.starts_with("Removing map entry") ||
                       format.starts_with("Return HstPtrBegin");
  return changed ? info_changed : 0;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
void print_held_prefix() {
  const HeldPrefix prefix = std::exchange(held_prefix, {});
  if (prefix.format != nullptr) std::fprintf(stderr, prefix.format, prefix.device);
}

int print(std::FILE* stream, const char* format, std::va_list arguments) {
  if (stream == stderr && std::string_view(format).ends_with(" device %d info: ")) {
    held_prefix = {format, va_arg(arguments, int)};
    return 0;
  }
  const std::uint32_t bit = held_prefix.format != nullptr ? info_bit_of(format) : 0;
  if (bit != 0 && working_call() != nullptr && is_recording() && !is_watchers_work) {
    char line[320];
    std::va_list copy;
    va_copy(copy, arguments);
    std::vsnprintf(line, sizeof line, format, copy);
    va_end(copy);
    Appender().add(raw::Kind::message,
                   raw::Value{static_cast<std::uint64_t>(held_prefix.device), 0}, line);
  }
  if (bit != 0 && ((bit & users_level) == 0 || is_watchers_work)) {
    held_prefix = {};
    return 0;
  }
  print_held_prefix();
  return std::vfprintf(stream, format, arguments);
}
#pragma GCC diagnostic pop

int runtime_fprintf(std::FILE* stream, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int result = print(stream, format, arguments);
  va_end(arguments);
  return result;
}

// What fprintf becomes with _FORTIFY_SOURCE.
int runtime_fprintf_chk(std::FILE* stream, int /*flag*/, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int result = print(stream, format, arguments);
  va_end(arguments);
  return result;
}

// What fprintf becomes with a constant message.
std::size_t runtime_fwrite(const void* data, std::size_t size, std::size_t count,
                           std::FILE* stream) {
  print_held_prefix();
  return std::fwrite(data, size, count, stream);
}

}  // namespace

bool capture_counts() {
  if (TOFROM_REAL(__tgt_set_info_flag) == nullptr) return false;
  redirect_import("libomptarget.", "fprintf", reinterpret_cast<void*>(&runtime_fprintf));
  redirect_import("libomptarget.", "__fprintf_chk", reinterpret_cast<void*>(&runtime_fprintf_chk));
  redirect_import("libomptarget.", "fwrite", reinterpret_cast<void*>(&runtime_fwrite));
  capturing = true;
  const char* level = std::getenv("LIBOMPTARGET_INFO");
  __tgt_set_info_flag(level != nullptr ? static_cast<std::uint32_t>(std::strtol(level, nullptr, 10))
                                       : 0);
  return true;
}

TOFROM_HOOK void __tgt_set_info_flag(std::uint32_t level) {
  users_level = level;
  TOFROM_REAL(__tgt_set_info_flag)(capturing ? level | info_exists | info_changed : level);
}

}  // namespace tofrom::recorder
