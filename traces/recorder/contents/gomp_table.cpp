// The layouts are those of libgomp.h in releases 12, 14 and 16. A wrong guess reads no memory that
// is not there, and yields entries that lie in no block, which are ignored.
#include "traces/recorder/contents/gomp_table.h"

#include <span>

#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/table.h"
#include "traces/recorder/gomp/plugins.h"
#include "traces/recorder/gomp/runtime.h"
#include "traces/recorder/loader.h"

namespace tofrom::recorder::contents {
namespace {

/// `splay_tree_node_s`.
struct GompNode {
  Extent host;
  uint64_t mapping;
  uint64_t offset;
  uint64_t count;
  uint64_t dynamic_count;
  uint64_t extras;
  uint64_t left;
  uint64_t right;
};

/// `REFCOUNT_LINK`: a `link` variable that is not mapped.
constexpr uint64_t unmapped_link = ~uint64_t{7} | 1;
constexpr int deepest_search = 4096;
constexpr uint64_t not_found = 1;

constinit uint64_t root_places[watched_devices]{};

// Some static variable of libgomp's points to its array of `gomp_device_descr`. Each of those holds
// the recorder's own `can_run` for its plugin, and a few words on the tree's root.
uint64_t find_root_place(int device) {
  const auto [can_run, ordinal] = gomp::landmark_of(device);
  const uint64_t words_to_root = gomp::library.release >= 15 ? 8 : 3;
  static constinit uint64_t words[8192];
  const auto [begin, end] = variables_beside(gomp::library.inside);
  for (uint64_t at = begin & ~uint64_t{7}; at < end; at += sizeof at) {
    uint64_t array = 0;
    if (!read_host(array, at) || !may_be_address(array)) continue;
    const std::span read(words, read_host(words, array, sizeof words) / sizeof at);
    // The first descriptor starts the array, so a pointer to some neighbour of it will not do.
    constexpr size_t first_descriptor_words = 40;
    if (std::none_of(
            words, words + std::min(read.size(), first_descriptor_words),
            [](uint64_t word) { return word == address_of(gomp::landmark_of(0).can_run); })) {
      continue;
    }
    int met = 0;
    for (size_t i = 0; i < read.size(); ++i) {
      if (read[i] == address_of(can_run) && met++ == ordinal)
        return array + (i + words_to_root) * sizeof at;
    }
  }
  return not_found;
}

}  // namespace

std::optional<GompEntry> first_gomp_entry_in(int device, Extent host) {
  uint64_t& root_place = root_places[device];
  if (root_place == 0) root_place = find_root_place(device);
  uint64_t at = 0;
  if (!read_host(at, root_place)) return std::nullopt;
  GompNode lowest{};
  for (int depth = 0; at != 0 && !lowest.host.holds(host.begin); ++depth) {
    GompNode node{};
    if (depth == deepest_search || !read_host(node, at)) return std::nullopt;
    if (node.host.overlaps(host)) lowest = node;
    at = node.host.end <= host.begin ? node.right : node.left;
  }
  if (lowest.host.empty()) return GompEntry{};
  // `tgt_start`, before which release 13 put another field.
  uint64_t start = 0;
  if (!read_host(start, lowest.mapping + (gomp::library.release >= 13 ? 24 : 16)))
    return std::nullopt;
  return GompEntry{lowest.host, lowest.count != unmapped_link ? start + lowest.offset : 0};
}

}  // namespace tofrom::recorder::contents
