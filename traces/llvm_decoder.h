// Turns what LLVM's compilers and runtime say into the engine's vocabulary.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/event.h"
#include "traces/operation.h"
#include "traces/symbols.h"

namespace tofrom::llvm {

/// Sets the item's type, parent and native bits from a directive's type word.
void decode_type(std::uint64_t word, Item& item);
/// The same from the flags of a declared variable's entry.
void decode_entry_flags(std::uint64_t flags, Item& item);

/// From `;file;function;line;column;;`. What the compiler left unknown stays empty.
Symbol decode_location(std::string_view text);
/// From `;expression;file;line;column;;`, Flang's variant of that, or a bare symbol.
Symbol decode_name(std::string_view text);
/// The function and line in `__omp_offloading_DEVICE_FILE_function_lLINE`.
Symbol decode_kernel_name(std::string_view text);

/// The change of counts that a line of info output reports, if it reports one.
std::optional<Operation> decode_count_message(std::int32_t device, std::string_view line);

/// Such as `llvm-22`, from the path of a libomptarget.
std::string runtime_of_library(std::string_view path);

}  // namespace tofrom::llvm
