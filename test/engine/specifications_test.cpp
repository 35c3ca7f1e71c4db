// The rule sets that no runtime can judge. Each expectation is from the section or patch named.
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

Runtime under(std::string_view family, int version) {
  return Runtime(nearest_rule_set(family, version)->rules);
}

Effects acc(Runtime& runtime, EventKind kind, Items items, Trait traits = {}) {
  return runtime.call({.kind = kind, .traits = Trait::openacc | traits, .items = std::move(items)});
}

constexpr Range field = part(a, 8, 8);

/// Attaches the pointer in `a` to `target`.
Item pointing_at(Range target, MapType type = none) {
  return {.base = field.begin,
          .begin = target.begin,
          .bytes = 8,
          .type = attach | type,
          .pointer = target.begin};
}

// OpenMP 6.0, 7.9.6.

TEST(OpenMP, ConstructCountsOnceAndCopiesForEveryItem) {
  Runtime runtime = under("openmp", 60);
  EXPECT_THAT(runtime.kernel({map(a, from), map(a, to)}),
              Does({{allocate, a}, {to_device, a}, {from_device, a}, {free, a}}));
  runtime.enter({map(a)});
  runtime.enter({map(part(a, 0, 8)), map(part(a, 16, 8))});
  EXPECT_EQ(runtime.counts(a).total(), 2U);
}

TEST(OpenMP, MapperLeavesNoEntryBehind) {
  Runtime runtime = under("openmp", 60);
  Item mapped = map(a, to_from | mapper);
  mapped.components = {map(a), member_of(0, map(part(a, 0, 8), to_from))};
  EXPECT_THAT(
      runtime.kernel({mapped}),
      Does({{allocate, a}, {to_device, part(a, 0, 8)}, {from_device, part(a, 0, 8)}, {free, a}}));
}

TEST(OpenMP, DeleteWinsInAnyOrderAndCopiesOnlyItsOwnItemFrom6) {
  const auto exit_with = [](int version, const Items& items) {
    Runtime runtime = under("openmp", version);
    for (int times = 0; times < 3; ++times) runtime.enter({map(a)});
    return runtime.exit(items);
  };
  for (const int version : {52, 60}) {
    EXPECT_THAT(exit_with(version, {map(a, from), map(a, delete_)}), Does({{free, a}}));
    EXPECT_THAT(exit_with(version, {map(a, delete_), map(a, from)}), Does({{free, a}}));
  }
  EXPECT_THAT(exit_with(60, {map(a, from | delete_)}), Does({{from_device, a}, {free, a}}));
  EXPECT_THAT(exit_with(52, {map(a, from | delete_)}), Does({{free, a}}));
}

TEST(OpenMP, RestrictionsAreUndefinedAndPresentIsAnError) {
  Runtime runtime = under("openmp", 60);
  runtime.enter({map(part(a, 0, 8))});
  EXPECT_THAT(runtime.enter({map(a)}), Says(undefined, extension));
  EXPECT_THAT(runtime.exit({map(a, from)}), Says(undefined, partly_present));
  const Item members = based_at(a.begin, map(part(a, 16, 16)));
  EXPECT_THAT(runtime.enter({members, member_of(0, members)}), Says(undefined, member_apart));
  EXPECT_THAT(runtime.kernel({map(a, implicit)}), Says(undefined, spans_entries));
  EXPECT_THAT(runtime.kernel({map(part(b, 0, 8)), based_at(b.begin, map(part(b, 32, 8)))}),
              Says(undefined, pieces_apart));
  EXPECT_THAT(runtime.enter({map(b, present)}), Says(abort, present_modifier));
}

TEST(OpenMP, AttachedPointerMustNotChangeWhileItsTargetIsMapped) {
  constexpr Range other{Address{0x3000}, 16};
  for (const bool unmaps : {false, true}) {
    Runtime runtime = under("openmp", 60);
    runtime.enter({map(a), map(b), pointing_at(b)});
    if (unmaps) runtime.exit({map(b)});
    EXPECT_EQ(Says(undefined, attached_pointer_changed)
                  .Matches(runtime.enter({map(other), pointing_at(other)})),
              !unmaps);
  }
}

// 7.10.

TEST(OpenMP, AlwaysCopiesAroundAnAttachedPointer) {
  Runtime runtime = under("openmp", 60);
  runtime.enter({map(a), map(b), pointing_at(b)});
  EXPECT_THAT(runtime.enter({map(a, to | always)}), Does({{to_device, a}, {to_device, field}}));
}

TEST(OpenMP, StridedUpdateMovesTheElementsNamed) {
  Runtime runtime = under("openmp", 60);
  runtime.enter({map(b)});
  Item section = map(b, from | strided);
  section.words = {5, 2, 12, 0, 1, 4};  // int b[32]; b[5:2:3]
  EXPECT_THAT(runtime.update({section}),
              Does({{from_device, part(b, 20, 4)}, {from_device, part(b, 32, 4)}}));
  section.words = {1, 2, 32, 2, 3, 4, 0, 1, 4};  // int b[4][8]; b[1:2][2:3]
  EXPECT_THAT(runtime.update({section}),
              Does({{from_device, part(b, 40, 12)}, {from_device, part(b, 72, 12)}}));
}

// OpenACC 3.3, 2.6.8 and 2.7.2.

TEST(OpenACC, AttachToANewTargetRepointsWithACountOfOne) {
  constexpr Range other{Address{0x3000}, 16};
  Runtime runtime = under("openacc", 33);
  acc(runtime, EventKind::enter, {map(a), map(b), map(other)});
  EXPECT_THAT(acc(runtime, EventKind::exit, {pointing_at(b)}), Says(skip_detach, not_attached));
  EXPECT_THAT(acc(runtime, EventKind::enter, {pointing_at(b)}), Says(to_device, attached));
  EXPECT_THAT(acc(runtime, EventKind::enter, {pointing_at(b)}), DoesNoWork());
  EXPECT_THAT(acc(runtime, EventKind::enter, {pointing_at(other)}), Says(to_device, attached));
  EXPECT_THAT(acc(runtime, EventKind::exit, {pointing_at(other)}), Says(to_device, detached));
}

// 2.7.7 and 2.7.11; 2.7.10 in 2.6.

TEST(OpenACC, PresentTargetLeavesItsStructuresCountAlone) {
  Runtime runtime = under("openacc", 33);
  acc(runtime, EventKind::enter, {map(b), map(a)});
  acc(runtime, EventKind::enter, {map(b, to), pointing_at(b)});
  EXPECT_EQ(runtime.counts(a).total(), 1U);
  EXPECT_EQ(runtime.counts(b).total(), 2U);
}

TEST(OpenACC, ExitWithNoDynamicReferenceDoesNothingButWasAnErrorIfAbsent) {
  Runtime now = under("openacc", 33);
  EXPECT_THAT(acc(now, EventKind::exit, {map(b, from)}), Says(skip_from_device, not_present));
  acc(now, EventKind::enter, {map(a, hold), map(b, hold), pointing_at(b)}, Trait::region);
  EXPECT_THAT(acc(now, EventKind::exit, {map(b, from), pointing_at(b)}), DoesNoWork());
  Runtime then = under("openacc", 26);
  EXPECT_THAT(acc(then, EventKind::exit, {map(b, from)}), Says(abort, not_present));
}

TEST(OpenACC, ZeroClearsOnlyNewMemoryAndCameAfter2_6) {
  Runtime now = under("openacc", 33);
  EXPECT_THAT(acc(now, EventKind::enter, {map(a, zero)}), Says(fill, zero_modifier));
  EXPECT_THAT(acc(now, EventKind::enter, {map(a, zero)}), testing::Not(Says(fill, zero_modifier)));
  Runtime then = under("openacc", 26);
  EXPECT_THAT(acc(then, EventKind::enter, {map(a, zero)}), Says(undefined, unknown_clause));
}

// The patch's goacc_exit_data_internal, gomp_map_vars_internal and gomp_unmap_vars_internal.

TEST(Gcc2019, ExitDataTakesAConstructsReferenceOnceTheVirtualCountIsUsedUp) {
  Runtime runtime = under("gcc", 2019);
  acc(runtime, EventKind::enter, {map(a, to | hold)}, Trait::region);
  acc(runtime, EventKind::enter, {map(a, to)});
  EXPECT_THAT(acc(runtime, EventKind::exit, {map(a, from)}), DoesNoWork());
  EXPECT_THAT(acc(runtime, EventKind::exit, {map(a, from)}), Says(from_device, last_reference));
}

TEST(Gcc2019, FinalizeDropsTheVirtualCountAndOneMore) {
  Runtime runtime = under("gcc", 2019);
  for (int times = 0; times < 3; ++times) acc(runtime, EventKind::enter, {map(a, to)});
  EXPECT_THAT(acc(runtime, EventKind::exit, {map(a, from | delete_)}),
              Says(from_device, last_reference));
}

TEST(Gcc2019, AttachmentHoldsAReferenceToItsStructure) {
  Runtime runtime = under("gcc", 2019);
  acc(runtime, EventKind::enter, {map(a, to)});
  acc(runtime, EventKind::enter, {map(b, to), pointing_at(b)});
  EXPECT_EQ(runtime.counts(a).total(), 2U);
  acc(runtime, EventKind::kernel, {pointing_at(b, hold)});
  EXPECT_EQ(runtime.counts(a).total(), 2U);
  acc(runtime, EventKind::exit, {map(b, from), pointing_at(b)});
  EXPECT_EQ(runtime.counts(a).total(), 1U);
}

TEST(Gcc2019, MembersAreRemovedWithoutBeingCopiedBack) {
  Runtime runtime = under("gcc", 2019);
  acc(runtime, EventKind::enter, {map(field), member_of(0, map(field, to))});
  EXPECT_THAT(acc(runtime, EventKind::exit, {map(field), member_of(0, map(field, from))}),
              Says(skip_from_device, member_not_copied));
  EXPECT_THAT(runtime.table(), testing::IsEmpty());
}

}  // namespace
}  // namespace tofrom::unit
