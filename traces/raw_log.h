// The file that the recorder appends to inside the program; docs/trace-format.md describes it.
// Header-only, as the recorder shares it. Later releases read these logs: add kinds at the end, and
// change no structure.
#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "traces/entry_points.h"
#include "traces/evidence.h"
#include "traces/operation.h"

namespace tofrom::raw {

// How `tofrom record` tells the recorder what to do.
inline constexpr const char* folder_variable = "TOFROM_RECORDING";
/// A Truth, as a digit.
inline constexpr const char* truth_variable = "TOFROM_TRUTH";

/// The path of the CPU device's plugin, after a `+` if libgomp is to use it and a `-` if not.
inline constexpr const char* cpu_device_variable = "TOFROM_CPU_DEVICE_PLUGIN";

/// For `--contents`: the microseconds from and until which to watch, then any variables' names.
inline constexpr const char* contents_variable = "TOFROM_CONTENTS";

inline constexpr const char* suffix = ".raw";
/// "TOFRAW01", little-endian.
inline constexpr std::uint64_t magic = 0x3130'5741'5246'4f54;

/// Both are multiples of the largest page size in use, 64 KiB on Arm and POWER.
inline constexpr std::size_t header_bytes = std::size_t{64} << 10;
inline constexpr std::size_t segment_bytes = std::size_t{256} << 10;
/// The recorder reuses these first segments once they are released; later ones only once.
inline constexpr std::uint32_t reusable_segments = 128;

constexpr std::uint64_t segment_offset(std::uint32_t index) {
  return header_bytes + std::uint64_t{index} * segment_bytes;
}

/// The log's checksum. It shows any one flipped bit, and can go on from one commit to the next.
/// `bytes` is a multiple of four.
inline std::uint32_t sum_of_words(const void* start, std::size_t bytes) {
  std::uint32_t sum = 0;
  for (std::size_t at = 0; at < bytes; at += sizeof sum) {
    std::uint32_t word = 0;
    std::memcpy(&word, static_cast<const char*>(start) + at, sizeof word);
    sum += word;
  }
  return sum;
}

/// A place in the log.
struct Position {
  std::uint64_t sequence = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const Position&) const = default;
};

/// How far the `tofrom` parent has turned the log into a finished trace.
struct Checkpoint {
  std::uint64_t trace_bytes = 0;
  /// Where the oldest call begins that was still open.
  Position resume;
  /// Everything that ends before here is in the trace.
  Position done;
  /// The segments before `resume` that hold definitions.
  std::uint32_t kept_segments = 0;
  std::uint32_t sum = 0;

  std::uint32_t right_sum() const { return sum_of_words(this, offsetof(Checkpoint, sum)); }
};

/// `stopped`: the runtime ended the process from within a call. Any two differ in two bits.
enum class State : std::uint32_t { running = 0, exited = 3, replaced = 5, stopped = 6 };

enum class Family : std::uint8_t { llvm, gcc };

/// The runtime whose calls a log holds.
struct Runtime {
  Family family;
  Truth truth;
  /// It found no device, and runs everything on the host.
  std::uint8_t falls_back;
  /// The major version, or 0 if it is unknown.
  std::uint8_t release;
};

struct Header {
  /// Written last.
  std::uint64_t magic;
  Checkpoint checkpoint;
  State state;
  /// The errno that stopped the recording, or 0.
  std::int32_t failure;
  /// Of the fields that follow, which never change.
  std::uint32_t sum;
  std::int32_t pid;
  Runtime runtime;
  Truth truth_asked;
  /// The process holds a lock on the file for as long as it may write to it.
  std::uint8_t is_locked;
  Contents contents;
  std::uint64_t started_us;
  /// The clock of the records at that moment.
  std::uint64_t started_ns;
  std::uint64_t forked_from;
  char host[256];
  char rank[16];
  char ranks[16];
  char program[4096];
  char library[4096];
  /// NAME=value lines.
  char environment[4096];

  std::uint32_t right_sum() const {
    constexpr std::size_t first = offsetof(Header, pid);
    return sum_of_words(reinterpret_cast<const char*>(this) + first, sizeof(Header) - first);
  }
};

/// Stored at once, after all that it covers.
struct alignas(8) Commit {
  /// The bytes of the segment that hold its header and whole records.
  std::uint32_t used : 31;
  /// It gets no more records, and its `next` is set.
  std::uint32_t is_full : 1;
  /// Of the word above, the segment's `sequence`, its records, and its `next` if it is full.
  std::uint32_t sum;

  static Commit of(std::size_t used, bool is_full, std::uint32_t sum_of_rest) {
    constexpr std::uint32_t used_mask = UINT32_MAX >> 1;
    const std::uint32_t bytes = static_cast<std::uint32_t>(used);
    return {bytes & used_mask, is_full, sum_of_rest + bytes + (is_full ? used_mask + 1 : 0)};
  }
};

struct Segment {
  /// Counts from 1 in the order of use.
  std::uint64_t sequence;
  Commit commit;
  /// The index of the segment that follows.
  std::uint32_t next;
  std::uint8_t in_use;
  /// Later records refer to something defined here, so the segment is never released.
  std::uint8_t has_definitions;
};

enum class Kind : std::uint8_t {
  // Definitions: a Definition, then text.
  /// The string at this address.
  text,
  /// The name of the kernel with this id.
  kernel_name,
  /// The path of the module that holds this return address.
  module,
  /// The name of an item of the call with this return address: its index, its name, and its
  /// declaration's line, column and file, on a line each. An empty name takes one back.
  item_names,

  // The parts of a call, which go to the latest open call of their thread.
  begin,
  item,
  mapper_item,
  /// The item's mapper runs; a Value with its index, and whether this is a kernel's second run.
  expansion,
  component,
  /// Words for the latest item or component.
  words,
  /// A Value: a Queue that the call waits for.
  wait,
  /// A kernel starts, or has returned or been queued. Values, with the time.
  launch,
  resume,
  /// A Value: an item's index and the device address that the program got for it.
  result,
  operation,
  /// A Value with the device, then a line of the runtime's info output.
  message,
  /// A Value, with the time; and a task, if this was only the start of a kernel.
  end,
  /// An Operation outside any call.
  background,
  /// A Value from the runner of `tofrom rerun`: the number of the step that it takes next.
  mark,
  /// An Evidence, then the return addresses that tell its site, from the innermost on.
  evidence,
  evidence_between_calls,
};

/// Starts every record. Records are padded to a multiple of 8 bytes.
struct Prefix {
  Kind kind;
  /// Of what follows, before padding.
  std::uint16_t bytes;
  std::uint32_t thread;
};

inline constexpr std::size_t payload_limit = 8192;

constexpr std::size_t record_bytes(std::size_t payload_bytes) {
  return sizeof(Prefix) + ((payload_bytes + 7) & ~std::size_t{7});
}

struct Definition {
  std::uint64_t key;
  // For a module: where it is loaded, and what tells whether its file has changed since.
  std::uint64_t load_bias;
  std::uint64_t modified_ns;
};

inline std::uint64_t modified_ns(const struct stat& file) {
  return static_cast<std::uint64_t>(file.st_mtim.tv_sec) * 1'000'000'000 +
         static_cast<std::uint64_t>(file.st_mtim.tv_nsec);
}

struct Begin {
  EntryPoint entry;
  /// None for the whole call.
  Phase phases;
  Trait traits;
  std::int32_t device;
  /// A copy's source device, or the number of devices after an image is registered.
  std::int32_t other;
  std::int32_t teams;
  std::int32_t thread_limit;
  Queue queue;
  std::uint32_t task;
  std::uint64_t trip_count;
  std::uint64_t caller;
  std::uint64_t location;
  std::uint64_t handle;
  std::uint64_t time_ns;
};

struct Item {
  std::uint64_t base;
  std::uint64_t begin;
  std::uint64_t bytes;
  std::uint64_t type;
  std::uint64_t name;
  /// The pointer's value for a directive, the device address for a routine.
  std::uint64_t value;
};

struct Value {
  std::uint64_t value;
  std::uint64_t index;
};

struct Operation {
  OperationKind kind;
  std::int32_t device;
  std::uint64_t host;
  std::uint64_t bytes;
  std::uint64_t device_address;
  std::uint64_t begin_ns;
  std::uint64_t end_ns;
};

struct Evidence {
  EvidenceKind kind;
  Moment when;
  std::int32_t device;
  std::uint64_t host;
  std::uint64_t bytes;
  std::uint64_t count;
  std::uint64_t value;
};

}  // namespace tofrom::raw
