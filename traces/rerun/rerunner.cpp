#include "traces/rerun/rerunner.h"

#include "traces/rerun/issue.h"

namespace tofrom::rerun {

struct Rerunner::State {
  struct Loaded {
    std::unique_ptr<Server> server;
    std::uint32_t runs = 0;
  };

  Server& server_for(Start start) {
    start.wants_sightings = wants_sightings;
    // Its own log grows with each fork.
    constexpr std::uint32_t runs_for_each_server = 100'000;
    Loaded& loaded = servers[start];
    if (loaded.server == nullptr || ++loaded.runs == runs_for_each_server) {
      loaded = {std::make_unique<Server>(library, own_folder, start, true)};
    }
    return *loaded.server;
  }

  Library library;
  std::filesystem::path own_folder;
  Truth truth;
  bool wants_sightings;
  std::map<Start, Loaded> servers{};
  std::string messages{};
  Sightings sightings{};
  bool hung = false;
};

Rerunner::Rerunner(const Library& library, const std::filesystem::path& own_folder, Truth truth,
                   bool wants_sightings)
    : state_(std::make_unique<State>(State{library, own_folder, truth, wants_sightings})) {
  state_->server_for(start_for({}, {HostLayout(host_granule_bytes)}, library, truth));
}

Rerunner::~Rerunner() = default;

MemoryTrace Rerunner::run(const MemoryTrace& trace) {
  using namespace std::chrono_literals;
  Needs needs{HostLayout(host_granule_bytes)};
  for (const Record& record : trace.records) needs.add(record.event);
  needs.host.settle();
  Server& server =
      state_->server_for(start_for(trace.process, needs, state_->library, state_->truth));
  Notes unread;
  Planner planner({state_->library, needs, unread, server.device_count(), trace.process.pid != 0});

  MemoryTrace result;
  result.records.reserve(trace.records.size() + 1);
  auto next = trace.records.begin();
  const auto next_steps = [&]() -> std::optional<std::span<PlannedStep>> {
    if (next == trace.records.end()) return std::nullopt;
    return planner.plan(*next++);
  };
  const auto begin = [&](const Process& process) { result.process = process; };
  const auto write = [&](const Record& record) { result.records.push_back(record); };
  const Issued issued = issue({server, 0, needs, {15ms, 1s}, next_steps, begin, write});
  result.process.program = trace.process.program;
  result.process.forked_from = Address::null;
  result.ending = issued.ending;
  state_->hung = issued.hung;
  state_->messages = server.take_messages();
  if (state_->wants_sightings)
    state_->sightings = read_sightings(server.take_sightings(), result, state_->library);
  return result;
}

std::string Rerunner::messages() const { return state_->messages; }

const Sightings& Rerunner::sightings() const { return state_->sightings; }

bool Rerunner::hung() const { return state_->hung; }

}  // namespace tofrom::rerun
