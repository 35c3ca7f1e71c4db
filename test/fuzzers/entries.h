// One entry for each parser, for libFuzzer and for the seeded tests.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace tofrom::fuzzers {

// Each is true if the input was accepted, and false if it was refused with an Error. What was
// accepted has been replayed, and throws unless it reads the same once converted.

/// A binary trace, a text trace or a scenario.
bool try_trace(std::string_view bytes);
/// What `raw_log_of` takes.
bool try_raw(std::string_view bytes);
/// `format` is empty to detect it.
bool try_log(std::string_view bytes, const std::string& format);

/// Puts a valid header and checksums around a raw::Runtime and the records that follow it.
std::string raw_log_of(std::string_view bytes);

/// Has `mutate` change one column of a binary trace, and puts valid frames and checksums around
/// the result. If `trace` is already damaged, `mutate` is given all of it.
std::string with_mutated_column(std::string trace, std::uint32_t seed,
                                const std::function<void(std::string&)>& mutate);

}  // namespace tofrom::fuzzers
