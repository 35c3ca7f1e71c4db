// What `tofrom` and its runner say to each other. A step is a call with its arguments spelled out,
// so that only the planner knows what each function takes. Header-only, as the runner shares it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "traces/entry_points.h"

namespace tofrom::rerun {

/// What an operand's value is counted from, or which of a call's arrays it is.
enum class Space : std::uint32_t {
  number,
  /// The synthetic host memory.
  host,
  /// The address that an earlier call handed back.
  result,
  /// The step's `words`.
  words,
  bases,
  begins,
  sizes,
  types,
  /// The types as libgomp takes them: in 16 bits, or from GCC 5 and before in 8.
  kinds,
  narrow_kinds,
  names,
  mappers,
  kernel,
  /// LLVM's structure. Its other fields are the KernelWords from the operand's value on.
  kernel_arguments,
  /// GCC 16's list for an item with an iterator: a count, then the address and size of each of that
  /// item's components.
  iterator,
  /// A list of dependences that is not met yet.
  dependences,
};

enum KernelWord : std::uint8_t { version_word, trips_word, flags_word, teams_word, threads_word };

struct Operand {
  Space space = Space::number;
  /// Which result.
  std::uint32_t slot = 0;
  std::uint64_t value = 0;
};

/// Results, images and kernels are numbered from 1.
inline constexpr std::uint32_t no_slot = 0;

/// A list item, a mapper's component, or a declared variable.
struct ListItem {
  Operand base{};
  Operand begin{};
  std::uint64_t size = 0;
  std::uint64_t type = 0;
  /// Where to keep the address that the runtime leaves in place of `base`.
  std::uint32_t result = no_slot;
  /// For an item, 1 if it has a mapper. For a component, the index of that item.
  std::uint32_t mapper = 0;
};

/// A word of host memory to set before the call.
struct Store {
  std::uint64_t offset = 0;
  Operand value{};
};

enum class Action : std::uint8_t {
  call,
  register_image,
  unregister_image,
  /// Lets a kernel return.
  resume,
  fork,
  end,
};

enum class Manner : std::uint16_t {
  none = 0,
  /// The kernel runs, and later steps with it, until a step resumes it.
  lingers = 1U << 0,
  /// The call makes a libgomp task, which is run before the next step.
  task = 1U << 1,
  /// That task must wait for another.
  deferred = 1U << 2,
  unified_memory = 1U << 3,
  device_environment = 1U << 4,
  /// The image is the first since the last one went, so the runtime starts over.
  restarts = 1U << 5,
};

inline constexpr std::size_t argument_limit = 32;

/// What libgomp uploads, from release 13, to an image that has a `device_environment`.
inline constexpr std::uint64_t gomp_settings_bytes = 16;

struct Step {
  struct Head {
    Action action = Action::call;
    EntryPoint entry{};
    Manner manner{};
    /// The runner's thread.
    std::uint32_t lane = 0;
    /// Where the result goes; or which image, which lingering kernel, or a fork's channel.
    std::uint32_t slot = no_slot;
  };

  Head head{};
  std::vector<Operand> arguments{};
  std::vector<ListItem> items{};
  /// In order of their items.
  std::vector<ListItem> components{};
  std::vector<Store> stores{};
  std::vector<std::uint64_t> words{};

  /// Writes or reads the step through `move(void* bytes, size)`.
  template <class Move>
  void transfer(Move move) {
    const auto transfer_list = [&](auto& list) {
      auto count = static_cast<std::uint32_t>(list.size());
      move(&count, sizeof count);
      list.resize(count);
      if (count != 0) move(list.data(), count * sizeof list.front());
    };
    move(&head, sizeof head);
    transfer_list(arguments);
    transfer_list(items);
    transfer_list(components);
    transfer_list(stores);
    transfer_list(words);
  }
};

/// The most host memory that a process may span. The runner's own memory, device addresses that
/// stand for declared variables, and those that stand for nothing each get this much, in a row.
inline constexpr std::uint64_t zone_bytes = std::uint64_t{1} << 44;
inline constexpr std::uint64_t host_zone = zone_bytes;
inline constexpr std::uint64_t variables_zone = 2 * zone_bytes;
inline constexpr std::uint64_t unknown_zone = 3 * zone_bytes;

/// Asks a server to fork a process, which then reads steps.
struct Request {
  std::uint64_t host_bytes = 0;
};

struct Report {
  enum class Kind : std::uint32_t { ready, started, ended, failed };

  Kind kind{};
  /// The number of devices, the pid, or the status as `wait` gives it.
  std::int32_t value = 0;
  char text[504] = {};
};

/// What the runner sees of the runtime, and no recording holds. If the runner's folder has a file
/// of this name, they are added to it, each followed by its contents.
inline constexpr const char* sightings_file = "sightings";

inline constexpr int last_release_that_shows_signals = 15;

struct Sighting {
  enum class Kind : std::uint32_t {
    /// `bytes` at the device's `address`. Only an upload of a pointer or of the runtime's own
    /// buffer has contents.
    upload,
    download,
    /// An event is recorded for the last transfer.
    signal,
    /// The last download to cover the host's pointer at `address` overwrote it, and it was put
    /// right again or not.
    restored_pointer,
    lost_pointer,
    /// `bytes` is what an association or its inverse returned.
    result,
  };

  Kind kind{};
  std::uint32_t contents_bytes = 0;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

/// A server has three named pipes in the runner's folder: `requests`, `steps` and `reports`. The
/// first server's channel is 0, and each fork that has a child leaves another.
inline std::string pipe_path(const std::string& folder, std::uint32_t channel, const char* name) {
  return folder + '/' + name + std::to_string(channel);
}

}  // namespace tofrom::rerun

template <>
inline constexpr bool tofrom::is_flags<tofrom::rerun::Manner> = true;
