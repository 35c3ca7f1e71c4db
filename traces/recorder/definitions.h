// Calls carry the addresses of their strings. The log gets each string once.
#pragma once

namespace tofrom::recorder {

/// Logs `text` under its address, unless it is null or has been logged.
void define_text(const char* text);

/// Logs the module that holds a return address, so that another process can find its line.
void define_caller(const void* address);

/// For when addresses may have new contents, or the log is new.
void forget_definitions();

}  // namespace tofrom::recorder
