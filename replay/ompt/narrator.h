#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "engine/effect.h"
#include "replay/ompt/tool_process.h"
#include "traces/record.h"

namespace tofrom::ompt {

/// Puts one process's calls into OMPT's terms.
class Narrator {
 public:
  /// With `tells_truth` the operations are those that were recorded, and otherwise the model's.
  Narrator(ToolProcess& tool, std::int32_t devices, bool tells_truth);

  /// A call's effects come first, in one part or several.
  void take(std::span<const Effect> effects);
  void tell(const Record& record);
  void finish();

 private:
  struct Device {
    bool is_running = false;
    std::set<std::uint64_t> loaded;
  };

  std::vector<Operation> operations_of(const Record& record);
  Message open_region(const Event& event, Message call);
  void tell_operations(const Record& record, std::span<const Operation> operations,
                       const Message& region);
  /// `hash` is 0 if the data is not known.
  std::uint64_t stamp_for(std::uint64_t bytes, std::uint64_t hash);
  void tell_other_call(const Record& record, const Message& call);
  bool is_device(std::int32_t number) const { return number >= 0 && number < host(); }
  std::int32_t host() const { return static_cast<std::int32_t>(devices_.size()); }
  void use_device(std::int32_t number, const Message& call);
  void unload(std::int32_t number, std::uint64_t image, const Message& call);
  void stop_device(std::int32_t number, const Message& call);
  void send(Step step, std::int32_t device, std::uint64_t id, Message call);

  ToolProcess& tool_;
  bool tells_truth_;
  std::vector<Device> devices_;
  std::vector<std::uint64_t> images_;
  /// Calls that have phases to come, by task or else by thread. Their `id` is 0 on the host.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Message>> open_;
  std::uint64_t regions_ = 0;
  /// By the transfer's size, up to a stamp's; and by size and hash.
  std::array<std::uint64_t, sizeof(Message::stamp) + 1> last_stamps_{};
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> short_stamps_;
  std::uint64_t now_ns_ = 0;

  // The current call.
  std::vector<Operation> modelled_;
  /// How many of those load an image, which comes before the target region.
  std::size_t loading_ = 0;
  /// An allocation among them that no variable has been placed in yet.
  std::pair<BlockId, std::size_t> unnamed_{};
  bool stays_on_host_ = false;
};

}  // namespace tofrom::ompt
