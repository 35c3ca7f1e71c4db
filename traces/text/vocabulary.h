// The words of a text trace, shared by its reader and its writer. See docs/text-traces.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tofrom::text {

inline constexpr std::string_view header = "tofrom trace";
inline constexpr unsigned version = 1;

/// Marks an item's `native_bits` as the flag word of an OpenACC clause, which no runtime is given.
inline constexpr std::uint64_t acc_flags_mark = std::uint64_t{1} << 63;

/// In the order of EventKind.
inline constexpr auto call_words = std::to_array<std::string_view>(
    {"enter",        "exit",       "update",        "kernel",         "register",  "unregister",
     "require",      "allocate",   "free",          "copy",           "fill",      "associate",
     "disassociate", "is-present", "is-accessible", "mapped-address", "fork",      "background",
     "host-address", "wait",       "select-device", "shut-down",      "load-image"});

/// In the order of OperationKind.
inline constexpr auto operation_words =
    std::to_array<std::string_view>({"allocate", "free", "to-device", "from-device", "associate",
                                     "disassociate", "launch", "count", "answer", "within-device"});

/// In the order of EvidenceKind, and of Moment.
inline constexpr auto evidence_words = std::to_array<std::string_view>({"unwatched",
                                                                        "host-wrote",
                                                                        "device-wrote",
                                                                        "host-newer",
                                                                        "device-newer",
                                                                        "unset",
                                                                        "uploaded",
                                                                        "downloaded",
                                                                        "unset-downloaded",
                                                                        "poison-spread",
                                                                        "poison-computed",
                                                                        "pointer-moved",
                                                                        "pointer-unattached",
                                                                        "pointer-overwritten",
                                                                        "overrun",
                                                                        "oversized",
                                                                        "host-freed",
                                                                        "frame-ended",
                                                                        "host-read",
                                                                        "read-in-flight",
                                                                        "wrote-in-flight",
                                                                        "kernel-read-stale",
                                                                        "kernel-read-unset",
                                                                        "kernel-touched-host",
                                                                        "host-read-overwritten"});
inline constexpr auto moment_words =
    std::to_array<std::string_view>({"before", "launch", "kernel", "after", "removal"});

// Each of these names the bits of its enum, lowest first.

inline constexpr auto map_type_words = std::to_array<std::string_view>({"to",
                                                                        "from",
                                                                        "always",
                                                                        "delete",
                                                                        "pointer-and-object",
                                                                        "argument",
                                                                        "returns-address",
                                                                        "private",
                                                                        "literal",
                                                                        "implicit",
                                                                        "close",
                                                                        "present",
                                                                        "hold",
                                                                        "attach",
                                                                        "strided",
                                                                        "mapper",
                                                                        "link",
                                                                        "indirect",
                                                                        "vtable",
                                                                        "pointer",
                                                                        "descriptor",
                                                                        "if-present",
                                                                        "fresh",
                                                                        "empty-object",
                                                                        "code",
                                                                        "zero",
                                                                        "unordered",
                                                                        "iterated"});

inline constexpr auto trait_words = std::to_array<std::string_view>(
    {"nowait", "default-device", "unified-memory", "device-environment", "peer-copies", "unpooled",
     "openacc", "region", "routine", "declaration", "deferred", "sides-unknown", "finds-code",
     "starts"});

inline constexpr auto phase_words = std::to_array<std::string_view>({"map", "unmap", "settle"});

}  // namespace tofrom::text
