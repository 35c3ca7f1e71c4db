#include "engine/mapping_table.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <set>
#include <vector>

namespace tofrom {
namespace {

/// libomptarget's lookupMapping with no shortcuts: the last entry at or before, then the next.
struct NaiveTable {
  std::pair<Overlap, Range> find(Range range) const {
    const auto next = entries.upper_bound(range.begin);
    if (next != entries.begin()) {
      const Range before = std::prev(next)->second;
      if (range.begin < before.end()) {
        return {range.end() <= before.end() ? Overlap::contained : Overlap::extends_after, before};
      }
    }
    if (next != entries.end() && range.end() > next->first) {
      return {Overlap::extends_before, next->second};
    }
    return {};
  }

  Range next_after(Address address) const {
    const auto next = entries.upper_bound(address);
    return next == entries.end() ? Range{} : next->second;
  }

  std::map<Address, Range> entries;
};

Range range_of(const Entry* entry) { return entry == nullptr ? Range{} : entry->host; }

std::pair<Overlap, Range> outcome(Match match) {
  return {match.overlap, match.overlap == Overlap::none ? Range{} : match.entry->host};
}

Entry& add(MappingTable& table, Range range) { return table.insert(range, table.find(range)); }

constexpr Address origin{0x1000'0000};

struct Tables {
  /// Ranges are multiples of `unit` bytes from `origin` on, so that they often touch and recur.
  void churn(std::uint64_t seed, bool may_overlap) {
    std::mt19937_64 random(seed);
    for (int step = 0; step < 5000; ++step) {
      const Range range{origin + unit * (random() % 300),
                        random() % 4 == 0 ? 0 : unit * (random() % 24)};
      const Match match = table.find(range);
      ASSERT_EQ(outcome(match), naive.find(range)) << "seed " << seed << ", step " << step;
      const bool is_free = match.overlap == Overlap::none;
      const std::uint64_t action = random() % 16;
      if (action == 0) {
        ASSERT_EQ(range_of(table.next_after(range.begin)), naive.next_after(range.begin));
      } else if (action == 1) {
        ASSERT_EQ(table.beginning_at(range.begin) != nullptr, naive.entries.contains(range.begin));
        ASSERT_EQ(range_of(table.last_up_to(Address{UINT64_MAX})),
                  naive.entries.empty() ? Range{} : naive.entries.rbegin()->second);
      } else if (!is_free && action < 11) {
        naive.entries.erase(match.entry->host.begin);
        table.erase(*match.entry);
      } else if (range.bytes != 0 && (is_free || may_overlap) &&
                 naive.entries.emplace(range.begin, range).second) {
        table.insert(range, match);
      }
      ASSERT_EQ(table.size(), naive.entries.size());
    }
    std::map<Address, Range> listed;
    table.for_each(true, [&](const Entry& entry, Counts /*counts*/, std::size_t /*pointers*/) {
      EXPECT_TRUE(listed.empty() || listed.rbegin()->first < entry.host.begin);
      listed.emplace(entry.host.begin, entry.host);
    });
    EXPECT_EQ(listed, naive.entries);
  }

  std::uint64_t unit = 1;
  MappingTable table{};
  NaiveTable naive{};
};

/// From many entries in a page of the index to many pages in an entry.
constexpr std::array<std::uint64_t, 6> units{1, 17, 256, 2047, 4369, 1'000'000'000};

TEST(MappingTable, AgreesWithANaiveTable) {
  for (const std::uint64_t unit : units) Tables{unit}.churn(unit, false);
}

TEST(MappingTable, AgreesWithANaiveTableOnceEntriesOverlap) {
  for (const std::uint64_t unit : units) {
    Tables tables{unit};
    tables.churn(4, false);
    tables.churn(5, true);
  }
}

TEST(MappingTable, CopyAndOriginalGoTheirOwnWays) {
  Tables original;
  original.churn(7, false);
  Tables copy = original;
  original.churn(8, true);
  copy.churn(9, false);
}

TEST(MappingTable, NeighboursDoNotFuse) {
  MappingTable table;
  add(table, {Address{8}, 8});
  add(table, {Address{16}, 8});
  EXPECT_EQ(table.find({Address{8}, 16}).overlap, Overlap::extends_after);
  EXPECT_EQ(table.find({Address{4}, 32}).overlap, Overlap::extends_before);
  EXPECT_EQ(table.find({Address{16}, 0}).entry->host.begin, Address{16});
  EXPECT_EQ(table.find({Address{24}, 0}).overlap, Overlap::none);
}

TEST(MappingTable, FindsTheFarEndOfAnEntryLargerThan4GiB) {
  MappingTable table;
  const Range huge{Address{0x1000}, std::uint64_t{5} << 30};
  add(table, huge);
  EXPECT_EQ(table.find({huge.end() - 8, 8}).overlap, Overlap::contained);
  EXPECT_EQ(table.find({huge.end() - 8, 9}).overlap, Overlap::extends_after);
}

TEST(MappingTable, VacanciesAreBoundedAndTheTableWorksOnPastTheirLimit) {
  Tables tables;
  EntryId highest{};
  for (std::uint64_t i = 1; i <= 60'000; ++i) {
    Entry& entry = add(tables.table, {Address{16 * i}, 16});
    highest = std::max(highest, tables.table.id_of(entry));
    tables.table.erase(entry);
  }
  EXPECT_LT(highest, EntryId{40'000});
  tables.churn(6, false);
}

TEST(OrderedIndex, PagesThatFillAndEmptyInTurnKeepTheirOwnEntries) {
  constexpr std::uint32_t count = 3 * 2048;
  const auto scattered = [](std::uint32_t i) { return i * 1237 % count; };
  OrderedIndex index;
  for (int round = 0; round < 2; ++round) {
    for (std::uint32_t i = 0; i < count; ++i)
      index.insert({Address{scattered(i)}, 1}, EntryId{scattered(i)});
    std::uint32_t next = 0;
    index.for_each([&](EntryId id) { EXPECT_EQ(id, EntryId{next++}); });
    EXPECT_EQ(next, count);
    for (std::uint32_t i = 0; i < count; ++i) {
      ASSERT_TRUE(index.reaching(Address{scattered(i)}));
      index.erase(Address{scattered(i)});
      ASSERT_FALSE(index.reaching(Address{scattered(i)}));
    }
  }
}

TEST(MappingTable, EntryInAVacatedPlaceStartsWithoutShadows) {
  MappingTable table;
  const Range range{Address{8}, 8};
  Entry& old = add(table, range);
  table.shadows(old).put({range, {}}, nullptr);
  old.has_shadows = true;
  table.erase(old);
  EXPECT_EQ(table.shadows(add(table, range)).attached(), 0U);
}

using Numbers = std::vector<std::uint64_t>;

Shadows written_at(const Numbers& pointers) {
  Shadows shadows;
  for (const std::uint64_t pointer : pointers)
    shadows.put({{Address{pointer}, 8}, {}}, shadows.find(Address{pointer}));
  return shadows;
}

Numbers order_of(const Shadows& shadows, Range range = {Address::null, UINT64_MAX}) {
  Numbers order;
  shadows.for_each_in(range,
                      [&](const Shadow& shadow) { order.push_back(number(shadow.host.begin)); });
  return order;
}

// The runtime keeps them in an llvm::SmallSet of 2: a vector at first, then a sorted set.
TEST(Shadows, TwoComeInTheOrderLastWrittenAndMoreByAddress) {
  EXPECT_EQ(order_of(written_at({24, 8})), (Numbers{24, 8}));
  EXPECT_EQ(order_of(written_at({8, 24, 8})), (Numbers{24, 8}));
  EXPECT_EQ(order_of(written_at({24, 8, 16, 8})), (Numbers{8, 16, 24}));
}

TEST(Shadows, AnyNumberBehaveAsASortedSet) {
  std::mt19937_64 random(1);
  for (const std::size_t count : {5U, 16U, 17U, 18U, 3000U}) {
    Numbers written;
    while (written.size() != count) written.push_back(random() % (4 * count) * 8);
    const Shadows original = written_at(written);
    const Shadows shadows = original;  // NOLINT(performance-unnecessary-copy-initialization)
    const std::set sorted(written.begin(), written.end());
    EXPECT_EQ(shadows.attached(), sorted.size());
    for (int turn = 0; turn < 100; ++turn) {
      const Range range{Address{random() % (32 * count)}, random() % (4 * count)};
      const Numbers inside(sorted.lower_bound(number(range.begin)),
                           sorted.lower_bound(number(range.end())));
      EXPECT_EQ(order_of(shadows, range), inside);
      EXPECT_EQ(shadows.any_begins_in(range), !inside.empty());
    }
  }
}

TEST(IdArray, KeepsItsValuesAsItGrowsIntoHugePagesAndIsCopied) {
  IdArray<EntryId, std::uint64_t> array;
  constexpr std::uint32_t last = 1'500'000;
  for (std::uint32_t id = 0; id <= last; id += 1000) array.reach(EntryId{id}) = id;
  const auto copy = array;
  array[EntryId{1000}] = 0;
  ASSERT_EQ(copy.size(), last + 1);
  for (std::uint32_t id = 0; id <= last; id += 500)
    ASSERT_EQ(copy[EntryId{id}], id % 1000 == 0 ? id : 0);
}

TEST(Shadows, RangeHoldsThePointersThatBeginInIt) {
  for (const Shadows& shadows : {written_at({16}), written_at({16, 64, 128})}) {
    EXPECT_TRUE(shadows.any_begins_in({Address{16}, 1}));
    EXPECT_FALSE(shadows.any_begins_in({Address{8}, 8}));
    EXPECT_FALSE(shadows.any_begins_in({Address{17}, 16}));
  }
}

}  // namespace
}  // namespace tofrom
