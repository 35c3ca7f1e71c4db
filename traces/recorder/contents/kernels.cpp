// What a kernel can reach, and what it does with it.
#include "traces/recorder/contents/guards.h"
#include "traces/recorder/contents/heap.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/visit.h"
#include "traces/recorder/runtime.h"

namespace tofrom::recorder::contents {
namespace {

/// Which bytes get the watchpoints first.
enum class Suspicion : std::uint8_t {
  stale,
  unset,
  mapped_host_data,
  other_host_data,
  unset_output,
  inner_stale
};

constexpr size_t most_suspects = 64;
constexpr size_t most_taints = 16;
/// Of each entry, for pointers that no item has named.
constexpr size_t searched_bytes = 4096;

void suspect(Visit& visit, Suspicion suspicion, EvidenceKind kind, uint64_t host, Extent bytes,
             bool has_gaps, uint64_t value = 0) {
  if (!visit.arms || !is_cpu(visit.device) || visit.suspects.size() == most_suspects ||
      std::ranges::any_of(visit.suspects,
                          [&](const Suspect& other) { return other.bytes.begin == bytes.begin; })) {
    return;
  }
  visit.suspects.add({evidence(kind, Moment::kernel, visit.device, Extent::of(host, 1), 0, value),
                      bytes, static_cast<uint64_t>(suspicion),
                      kind == EvidenceKind::kernel_touched_host ? Suspect::Sought::any_access
                                                                : Suspect::Sought::load,
                      has_gaps});
}

void reach(Visit& visit, Entry& entry, Extent host) {
  if (entry.reached_in == visit.number) return;
  if (host == entry.host) entry.reached_in = visit.number;
  visit.reach.add(host);
}

/// False if it is not in the device's memory.
bool reach_address(Visit& visit, uint64_t there) {
  Entry* entry = visit.table->entries_there.holding(there);
  if (entry != nullptr) reach(visit, *entry, entry->host);
  return entry != nullptr || visit.table->blocks.holding(there) != nullptr;
}

// A CPU device's kernels name declared variables by their host addresses.
void suspect_host_pointer(Visit& visit, uint64_t place, uint64_t target, bool is_mapped) {
  if (!visit.arms || visit.suspects.size() == most_suspects) return;
  char byte = 0;
  constexpr uint64_t stack_reach = 8 << 20;
  const bool is_in_dead_frame = address_of(&byte) + 4096 - target < stack_reach;
  if (is_in_dead_frame || is_near_guarded_block(target) || !read_host(byte, target) ||
      was_allocated_by_kernel(target) || (!runtime.is_llvm && is_declared(target)))
    return;
  suspect(visit, is_mapped ? Suspicion::mapped_host_data : Suspicion::other_host_data,
          EvidenceKind::kernel_touched_host, target, Extent::of(target, 1), /*has_gaps=*/false,
          place);
}

void search_for_pointers(Visit& visit, Entry& entry) {
  static constinit std::byte scratch[searched_bytes];
  const uint64_t first = -entry.host.begin % pointer_bytes;
  const Extent host = entry.host.shared_with(Extent::of(entry.host.begin + first, searched_bytes));
  const std::byte* words = host.empty() ? nullptr
                                        : view_device(entry.device, entry.there_of(host),
                                                      entry.block == nullptr, scratch);
  int tries = 0;
  for (size_t at = 0; words != nullptr && at + pointer_bytes <= host.bytes(); at += pointer_bytes) {
    const auto word = word_at<uint64_t>(words + at);
    if (!may_be_address(word) || reach_address(visit, word)) continue;
    // A pointer that was set for a section may point anywhere outside it.
    if (word != bases_at(entry, host.begin + at).host) continue;
    const Entry* target = visit.table->entries.holding(word);
    constexpr int most_tries = 16;
    if (++tries > most_tries) continue;
    const Extent place = Extent::of(host.begin + at, pointer_bytes);
    if (target != nullptr)
      report(
          evidence(EvidenceKind::pointer_unattached, Moment::launch, entry.device, place, 0, word));
    suspect_host_pointer(visit, place.begin, word, target != nullptr);
  }
}

void follow_pointers(Visit& visit, Entry& entry) {
  if (std::exchange(entry.followed_in, visit.number) == visit.number) return;
  search_for_pointers(visit, entry);
  if (!entry.has_pointers) return;
  visit.table->pointers.for_each_in(entry.host, [&](const Pointer& pointer) {
    reach_address(visit, bases_at(entry, pointer.place.begin).device + pointer.bias);
  });
}

bool is_output(const Visit& visit, const Entry& entry) {
  return std::ranges::any_of(visit.items, [&](const Named& item) {
    return item.downloads && item.host.overlaps(entry.host);
  });
}

// No stencil reads the corners of a boundary, where it starts and ends. A third of the way through
// is on an edge, whether that is one of one, two or four. A host that has changed much more may
// only be working on what it has fetched.
void look_inside_boundary(Visit& visit, Entry& entry, const Spot& stale) {
  constexpr uint64_t element = 8;
  if (!visit.arms || visit.inner_stale != 0 || !is_sparse(stale.count, entry.host.bytes())) return;
  const uint64_t inner = newer_on_host_after(entry, stale, stale.count / 3);
  if (inner >= stale.hull.begin + element) visit.inner_stale = inner;
}

void look_before_launch(Visit& visit, Entry& entry, Extent host) {
  note_pointers(visit, entry, host);
  if (!ensure_watched(visit, entry)) return;
  const States states = look(visit, entry, host, Moment::launch);
  report_state(EvidenceKind::host_newer, Moment::launch, entry, states.host_newer);
  report_state(EvidenceKind::unset, Moment::launch, entry, states.unset);
  follow_pointers(visit, entry);
  const auto there = [&](const Spot& spot) { return entry.there_of(spot.hull); };
  const bool is_unset_first =
      states.unset.count != 0 && states.unset.hull.holds(states.host_newer.hull.begin);
  if (states.host_newer.count != 0 && !is_unset_first) {
    suspect(visit, Suspicion::stale, EvidenceKind::kernel_read_stale, states.host_newer.hull.begin,
            there(states.host_newer), states.host_newer.has_gaps());
    look_inside_boundary(visit, entry, states.host_newer);
  }
  if (states.unset.count == 0 || visit.taints.size() == most_taints) return;
  if (entry.poison != 0) visit.taints.add({entry.poison, entry.host.begin});
  suspect(visit, is_output(visit, entry) ? Suspicion::unset_output : Suspicion::unset,
          EvidenceKind::kernel_read_unset, states.unset.hull.begin, there(states.unset),
          states.unset.has_gaps());
}

void check_block(Visit& visit, Block& block) {
  if (std::exchange(block.checked_in, visit.number) == visit.number) return;
  const std::optional<Overrun> overrun = find_overrun(block.there, block.poison);
  if (!overrun) return;
  const Entry* nearest = nullptr;
  visit.table->entries_there.for_each_in(block.there, [&](const Entry& entry) {
    if (nearest == nullptr || overrun->bytes_past != 0) nearest = &entry;
  });
  report(evidence(EvidenceKind::overrun, Moment::kernel, visit.device, nearest->host,
                  overrun->bytes_past, overrun->is_write ? 1 : 0));
}

// libgomp leaves no room for a guard between the variables of a construct. But if a section stops
// short of its allocation, and an input has changed just as far as the rest would reach, the
// kernel has written the whole array.
void check_for_spill(const Visit& visit, const Entry& entry) {
  const uint64_t allocated = size_of_allocation_at(entry.host.begin);
  if (allocated <= entry.host.bytes()) return;
  const uint64_t end = entry.there.begin + allocated;
  const Entry* input = visit.table->entries_there.holding(end);
  constexpr uint64_t element = 8;
  if (input != nullptr && input->block == entry.block && input->is_input &&
      has_changed_on_device(entry, {entry.there.end - element, entry.there.end}) &&
      has_changed_on_device(*input, {end - element, end}) &&
      !has_changed_on_device(*input, Extent::of(end, 8 * element))) {
    report(evidence(EvidenceKind::overrun, Moment::kernel, visit.device, entry.host,
                    end - entry.there.end, 1));
  }
}

/// False if there is none to add. Next to others, it waits for a loop's later turns.
bool add_inner_suspect(Visit& visit) {
  if (visit.suspects.size() > 1 && visit.round == 0) return false;
  const Suspect* first = std::ranges::find_if(visit.suspects, [&](const Suspect& each) {
    return each.seen.kind == EvidenceKind::kernel_read_stale &&
           Extent::of(each.seen.host, each.bytes.bytes()).holds(visit.inner_stale);
  });
  if (first == visit.suspects.end()) return false;
  Suspect inner = first->from(first->bytes.begin + (visit.inner_stale - first->seen.host));
  inner.rank = static_cast<uint64_t>(Suspicion::inner_stale);
  visit.suspects.add(inner);
  return true;
}

// With watchpoints to spare, they go where a loop that leaves out the first element would come.
void add_further_suspects(Visit& visit) {
  const size_t count = visit.suspects.size();
  if (add_inner_suspect(visit) || count > watchpoint_count / 2) return;
  for (size_t i = 0; i < count; ++i) {
    const Suspect first = visit.suspects[i];
    if (first.sought != Suspect::Sought::any_access) {
      if (count == 1 && first.bytes.bytes() > 1)
        visit.suspects.add(first.from(first.bytes.end - 1));
    } else if (visit.suspects[0].sought == visit.suspects[count - 1].sought) {
      const Extent block = Extent::of(first.bytes.begin, size_of_allocation_at(first.bytes.begin));
      if (block.empty()) continue;
      for (const uint64_t offset : {uint64_t{pointer_bytes}, block.bytes() / 2}) {
        Suspect further = first;
        further.bytes.begin += offset;
        further.bytes.end = further.bytes.begin + 1;
        further.rank = static_cast<uint64_t>(Suspicion::unset_output) + offset;
        visit.suspects.add(further);
      }
    }
  }
}

}  // namespace

void before_kernel(Visit& visit) {
  if (!visit.looks) return;
  for (const Named& item : visit.items) {
    const bool is_value = item.role == Named::Role::value;
    if (is_value ||
        (item.host.empty() && visit.table->entries.holding(item.host.begin) == nullptr)) {
      if (!may_be_address(item.host.begin) || reach_address(visit, item.host.begin)) continue;
      const bool is_mapped = visit.table->entries.holding(item.host.begin) != nullptr;
      if (is_mapped || !is_value) suspect_host_pointer(visit, 0, item.host.begin, is_mapped);
      continue;
    }
    visit.table->entries.for_each_in(
        item.sought(), [&](Entry& entry) { reach(visit, entry, item.part_of(entry)); });
  }
  for (const Extent host : declared_variables()) {
    visit.table->entries.for_each_in(host, [&](Entry& entry) { reach(visit, entry, entry.host); });
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (size_t i = 0; i < visit.reach.size(); ++i) {
    const Extent host = visit.reach[i];
    look_before_launch(visit, *visit.table->entries.first_in(host), host);
  }
  visit.writes = Moment::kernel;
  add_further_suspects(visit);
}

void check_guards(Visit& visit) {
  for (const Extent host : visit.reach) {
    const Entry* entry = visit.table->entries.first_in(host);
    if (entry == nullptr || entry->block == nullptr || !entry->block->has_guards) continue;
    check_block(visit, *entry->block);
    check_for_spill(visit, *entry);
  }
}

}  // namespace tofrom::recorder::contents
