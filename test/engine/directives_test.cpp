// Expected values are those of libomptarget 22's omptarget.cpp and OpenMP/Mapping.cpp.
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

using testing::AllOf;

struct Directives : testing::Test, Runtime {};

TEST_F(Directives, OnlyTheOutermostRegionAllocatesAndCopies) {
  EXPECT_THAT(enter({map(a, to)}),
              AllOf(Does({{allocate, a}, {to_device, a}}), Says(to_device, new_entry)));
  EXPECT_THAT(enter({map(a, to)}), AllOf(DoesNoWork(), Says(skip_to_device, already_present)));
  EXPECT_EQ(counts(a), (Counts{2, 0}));
  EXPECT_THAT(exit({map(a, from)}), AllOf(DoesNoWork(), Says(skip_from_device, still_referenced)));
  EXPECT_THAT(exit({map(a, from)}),
              AllOf(Does({{from_device, a}, {free, a}}), Says(from_device, last_reference)));
  EXPECT_THAT(exit({map(a, from)}), Says(skip_from_device, not_present));
}

TEST_F(Directives, KernelEntersInOrderAndLeavesInReverseFreeingLast) {
  EXPECT_THAT(kernel({map(a, to_from), map(b, from)}), Does({{allocate, a},
                                                             {to_device, a},
                                                             {allocate, b},
                                                             {from_device, b},
                                                             {from_device, a},
                                                             {free, b},
                                                             {free, a}}));
}

TEST_F(Directives, SeparateToAndFromItemsCopyNothingBack) {
  EXPECT_THAT(kernel({map(a, to), map(a, from)}), Does({{allocate, a}, {to_device, a}, {free, a}}));
}

TEST_F(Directives, AlwaysMovesTheItemsRangeAlone) {
  const Range inner = part(a, 8, 16);
  enter({map(a)});
  EXPECT_THAT(kernel({map(inner, to_from | always)}),
              AllOf(Does({{to_device, inner}, {from_device, inner}}),
                    Says(to_device, always_modifier), Says(from_device, always_modifier)));
}

TEST_F(Directives, DeleteDropsEveryDynamicReference) {
  enter({map(a), map(a), map(a)});
  EXPECT_THAT(exit({map(a, delete_)}), AllOf(Does({{free, a}}), Says(release, delete_modifier)));
}

TEST_F(Directives, HoldOutlivesReleaseAndDelete) {
  enter({map(a, hold), map(a)});
  EXPECT_EQ(counts(a), (Counts{1, 1}));
  EXPECT_THAT(exit({map(a, from), map(a, from), map(a, delete_)}), DoesNoWork());
  EXPECT_EQ(counts(a), (Counts{0, 1}));
  EXPECT_THAT(exit({map(a, from | hold)}), Does({{from_device, a}, {free, a}}));
}

TEST_F(Directives, PresentAbortsOnAbsentData) {
  EXPECT_THAT(enter({map(a, present)}), Says(abort, present_modifier));
  EXPECT_THAT(enter({map(part(a, 0, 0), present)}), Says(abort, present_modifier));
  EXPECT_THAT(update({map(a, to | present)}), Says(abort, present_modifier));
  EXPECT_THAT(exit({map(a, present)}), Says(abort, present_modifier));
}

TEST_F(Directives, AbortEndsTheCallAndRollsNothingBack) {
  EXPECT_EQ(kernel({map(a), map(b, present)}).back().kind, abort);
  EXPECT_EQ(counts(a), (Counts{1, 0}));
}

TEST_F(Directives, ExplicitMapMayNotExtendAnEntry) {
  enter({map(part(a, 16, 16))});
  EXPECT_THAT(enter({map(part(a, 16, 17))}), Says(abort, extension));
  EXPECT_THAT(enter({map(part(a, 15, 2))}), Says(abort, extension));
  EXPECT_THAT(exit({map(a, from)}), Says(skip_from_device, partly_present));
  EXPECT_THAT(update({map(a, to | implicit)}), Says(skip_to_device, partly_present));
}

TEST_F(Directives, ImplicitMapSettlesForThePartThatIsPresent) {
  enter({map(part(a, 16, 16))});
  EXPECT_THAT(kernel({map(a, to_from | implicit)}),
              AllOf(DoesNoWork(), Says(retain, partly_present_implicit)));
  EXPECT_EQ(counts(part(a, 16, 16)), (Counts{1, 0}));
}

TEST_F(Directives, EmptySectionFindsAnEntryFromItsBaseOn) {
  enter({based_at(a.begin, map(part(a, 16, 16)))});
  EXPECT_THAT(enter({map({a.begin, 0})}), Says(retain, already_present));
  EXPECT_THAT(enter({map({a.begin - 1, 0})}), Says(skip, not_present));
  EXPECT_THAT(enter({map({a.begin + 32, 0})}), Says(skip, not_present));
}

TEST_F(Directives, NegativeLengthFailsToAllocate) {
  EXPECT_THAT(enter({map({a.begin, UINT64_MAX - 7})}), Says(abort, allocation_failed));
}

TEST_F(Directives, HostDoesNothingAndAWrongDeviceAborts) {
  load({});
  EXPECT_THAT(on_device(host_device).kernel({map(a)}), Says(skip, device_is_host));
  EXPECT_THAT(on_device(2).enter({map(a)}), Says(abort, no_such_device));
  EXPECT_THAT(on_device(-2).enter({map(a)}), Says(abort, no_such_device));
}

TEST_F(Directives, PaddingKeepsAStructuresAlignmentOnTheDeviceOnly) {
  const Range fields = part(a, 20, 12);
  const Range block{fields.begin, 16};
  const Items items{based_at(a.begin, map(fields)), member_of(0, map(fields, to))};
  const Effects effects = enter(items);
  EXPECT_THAT(effects, Does({{allocate, block}, {to_device, fields}}));
  EXPECT_EQ(first(to_device, effects).device_address.offset, 4U);
  EXPECT_THAT(exit(items), Does({{free, block}}));
  EXPECT_THAT(enter({items[0]}), Does({{allocate, fields}}));
}

TEST_F(Directives, MembersShareTheirStructuresReference) {
  const Range x = part(a, 8, 8);
  const Items items{map(a), member_of(0, map(x, to_from))};
  EXPECT_THAT(enter(items), AllOf(Does({{allocate, a}, {to_device, x}}), Says(find, member)));
  EXPECT_THAT(kernel(items), DoesNoWork());
  EXPECT_THAT(exit(items), Does({{from_device, x}, {free, a}}));
}

TEST_F(Directives, DeleteOnAMemberDeletesItsStructure) {
  enter({map(a), map(a), map(a)});
  EXPECT_THAT(exit({map(a), member_of(0, map(part(a, 8, 8), delete_))}), Does({{free, a}}));
}

TEST_F(Directives, MappersHeadLeaksItsEntryAndIsCopiedAgain) {
  Item object = map(a, mapper);
  object.components = {map(a), member_of(0, map(part(a, 0, 4), to)), map(b)};
  EXPECT_THAT(kernel({object}),
              Does({{allocate, a}, {to_device, part(a, 0, 4)}, {allocate, b}, {free, b}}));
  EXPECT_EQ(counts(a), (Counts{1, 0}));
  EXPECT_THAT(enter({object}), AllOf(Says(find, mapper_head), Says(to_device, sole_reference)));
}

TEST_F(Directives, MappersListsAreFreedBeforeTheListThatHoldsThem) {
  const Range c{Address{0x3000}, 8};
  Item object = map(a, mapper);
  object.components = {map(a), map(b)};
  enter({object, map(c)});
  EXPECT_THAT(exit({object, map(c)}), Does({{free, b}, {free, c}}));
}

TEST_F(Directives, UnifiedMemoryMapsOnlyWhatIsClose) {
  load({}, Trait::unified_memory);
  EXPECT_THAT(kernel({map(a, to_from | present)}), AllOf(DoesNoWork(), Says(skip, unified_memory)));
  EXPECT_THAT(enter({map(a, to | close)}), Does({{allocate, a}, {to_device, a}}));
  EXPECT_THAT(enter({map(a)}), Says(retain, already_present));
  EXPECT_THAT(update({map(b, to | present)}), Says(abort, present_modifier));
}

TEST_F(Directives, UpdateSendsThenFetchesAndLeavesCountsAlone) {
  enter({map(a)});
  EXPECT_THAT(update({map(a, to_from), map(b, to)}), Does({{to_device, a}, {from_device, a}}));
  EXPECT_EQ(counts(a), (Counts{1, 0}));
}

Item strided_from(Range array, std::vector<std::uint64_t> offsets_counts_strides) {
  Item item = map(array, from | strided);
  item.words = std::move(offsets_counts_strides);
  return item;
}

// `int b[32]` and `update from(b[5:2:3])`, which moves elements 15 and 18.
TEST_F(Directives, StrideAlsoMultipliesTheLowerBound) {
  enter({map(b)});
  EXPECT_THAT(update({strided_from(b, {5, 2, 12, 0, 1, 4})}),
              Does({{from_device, part(b, 60, 4)}, {from_device, part(b, 72, 4)}}));
}

// `int b[4][8]` and `update from(b[1:2][2:3])`.
TEST_F(Directives, RectangularSectionMovesOneElementOfEachRow) {
  enter({map(b)});
  EXPECT_THAT(update({strided_from(b, {1, 2, 32, 2, 3, 4, 0, 1, 4})}),
              Does({{from_device, part(b, 40, 4)}, {from_device, part(b, 72, 4)}}));
}

TEST_F(Directives, StridedUpdateWithAbsurdlyManyPiecesIsRefused) {
  const std::uint64_t many = std::uint64_t{1} << 32;
  EXPECT_THROW(update({strided_from(b, {0, many, 7, 0, many, 5, 0, 1, 4})}), LimitError);
  EXPECT_THAT(update({strided_from(b, {0, many, 7, 0, 0, 5, 0, 1, 4})}), testing::IsEmpty());
}

TEST_F(Directives, VeryManyEffectsArriveCompleteAndInOrder) {
  Items items;
  Patterns expected;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    items.push_back(map(part(a, 8 * i, 8), to));
    expected.push_back({allocate, items.back().range()});
    expected.push_back({to_device, items.back().range()});
  }
  EXPECT_THAT(enter(items), Does(expected));
}

constexpr MapType firstprivate = kernel_argument | private_ | to;

TEST_F(Directives, LargeAndUninitialisedPrivatesGetBlocksOfTheirOwn) {
  const Range large{b.begin, 1025};
  EXPECT_THAT(
      kernel({map(a, kernel_argument | private_), map(large, firstprivate),
              map(a, kernel_argument | literal)}),
      AllOf(Does({{allocate, a}, {allocate, large}, {to_device, large}, {free, a}, {free, large}}),
            Says(allocate, private_copy), Says(free, kernel_ended)));
}

// After 4 bytes the alignment is 4, and the next address asks for 16.
TEST_F(Directives, SmallFirstprivatesShareOnePaddedBlock) {
  const Range block{{}, 4 + 12 + 1024};
  EXPECT_THAT(kernel({map({a.begin, 4}, firstprivate), map({b.begin, 1024}, firstprivate)}),
              AllOf(Does({{allocate, block}, {to_device, block}, {free, block}}),
                    Says(to_device, packed_firstprivate)));
}

TEST_F(Directives, TableDumpGoesByDeviceThenAddress) {
  on_device(1).enter({map(a, hold)});
  on_device(0).enter({map(b), map(a), map(b)});
  std::vector<std::tuple<int, Range, Counts>> rows;
  for (const Mapping& row : table()) rows.emplace_back(row.device, row.host, row.counts);
  EXPECT_EQ(rows, (decltype(rows){{0, a, {1, 0}}, {0, b, {2, 0}}, {1, a, {0, 1}}}));
}

}  // namespace
}  // namespace tofrom::unit
