// Constructs under libgomp's rules. The sizes follow from gomp_map_vars_internal in its target.c.
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

using Sizes = std::vector<std::uint64_t>;

Runtime libgomp() { return Runtime(nearest_rule_set("gcc", 12)->rules); }

Sizes sizes_of(EventKind kind, Items items, EffectKind work) {
  const Event construct{.kind = kind,
                        .traits = flag_if(kind == EventKind::enter, Trait::region),
                        .items = std::move(items)};
  Sizes sizes;
  for (const Effect& effect : libgomp().call(construct)) {
    if (effect.kind == work) sizes.push_back(effect.host.bytes);
  }
  return sizes;
}

Item variable(std::uint64_t number, std::uint64_t bytes, MapType type = to,
              std::uint8_t alignment_bits = 0) {
  Item item = map({Address{number << 20}, bytes}, type);
  item.alignment_bits = alignment_bits;
  return item;
}

TEST(Construct, BlockHasRoomToBeAligned) {
  const Items items{variable(1, 3), variable(2, 10, to, 6)};
  EXPECT_EQ(sizes_of(EventKind::enter, {items[0]}, allocate), Sizes{3 + 7});
  EXPECT_EQ(sizes_of(EventKind::enter, items, allocate), Sizes{64 + 10 + 63});
  EXPECT_EQ(sizes_of(EventKind::kernel, {items[0]}, allocate), Sizes{8 + 3 + 31});
}

TEST(Construct, UploadsMergeUpToTheLimits) {
  const std::pair<Items, Sizes> rows[] = {
      {{variable(1, 10), variable(2, 4095, from), variable(3, 10)}, {4115}},
      {{variable(1, 10), variable(2, 4096, from), variable(3, 10)}, {10, 10}},
      {{variable(1, 10), variable(2, 32768)}, {32778}},
      {{variable(1, 10), variable(2, 32769)}, {10, 32769}},
      {{variable(1, 1), variable(2, 2), variable(3, 32769), variable(4, 4)}, {32769, 4, 3}},
  };
  for (const auto& [items, sizes] : rows)
    EXPECT_EQ(sizes_of(EventKind::enter, items, to_device), sizes);
}

TEST(Construct, ArgumentTableOfOneItemIsAnUploadOfItsOwn) {
  EXPECT_EQ(sizes_of(EventKind::kernel, {variable(1, 4, from)}, to_device), Sizes{8});
  EXPECT_EQ(sizes_of(EventKind::kernel, {variable(1, 4, to)}, to_device), Sizes{12});
  EXPECT_EQ(sizes_of(EventKind::kernel, {variable(1, 4, from), variable(2, 4, from)}, to_device),
            Sizes{16});
}

TEST(Construct, EmptyObjectGetsAnEntryThatHoldsNoByte) {
  Runtime runtime = libgomp();
  const Range nothing{a.begin, 0};
  EXPECT_THAT(runtime.enter({map(nothing, to)}), DoesNoWork());
  EXPECT_THAT(runtime.enter({map(nothing, empty_object)}), Says(create, not_present));
  EXPECT_THAT(runtime.enter({map(nothing, empty_object)}), Says(retain, already_present));
  EXPECT_THAT(runtime.enter({map(a)}), Says(create, not_present));
  EXPECT_EQ(runtime.counts(nothing).total(), 2U);
  runtime.exit({map(nothing, empty_object | delete_)});
  EXPECT_EQ(runtime.table().size(), 1U);
  EXPECT_EQ(runtime.counts(a).total(), 1U);
}

TEST(Construct, EveryItemOfALinkVariableIsCopiedBack) {
  Runtime runtime = libgomp();
  runtime.load({map(a, MapType::link)});
  const Effects effects = runtime.kernel({map(a, from), map(a, from)});
  const Pattern back{from_device, a};
  EXPECT_THAT(effects, Includes({back, back}));
  EXPECT_THAT(effects, testing::Not(Includes({back, back, back})));
}

}  // namespace
}  // namespace tofrom::unit
