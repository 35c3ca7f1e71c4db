// Expected values are those of libomptarget 22's processAttachEntries, performPointerAttachment
// and MemoryManager.
#include "engine/device_allocator.h"
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

using testing::AllOf;

/// A pointer in the structure `a`.
constexpr Range p = part(a, 8, 8);

Item attach_to(Range target, MapType modifiers = none, Range pointer = p) {
  Item item = based_at(pointer.begin, map({target.begin, pointer.bytes}, attach | modifiers));
  item.pointer = target.begin;
  return item;
}

Item through_pointer(Range target, MapType type) {
  Item item = based_at(p.begin, map(target, pointer_and_object | type));
  item.pointer = target.begin;
  return item;
}

struct Attach : testing::Test, Runtime {
  void attach_p_to_b() { enter({map(a), map(b), attach_to(b)}); }
};

TEST_F(Attach, WaitsUntilAllOtherItemsAreMapped) {
  const Effects effects = enter({attach_to(b), map(a), map(b)});
  EXPECT_THAT(effects, AllOf(Does({{allocate, a}, {allocate, b}, {to_device, p}}),
                             Says(to_device, attached)));
  EXPECT_EQ(first(to_device, effects).device_address, table().at(0).device_address + 8);
  EXPECT_EQ(first(to_device, effects).value, table().at(1).device_address);
  EXPECT_EQ(table().at(0).attached_pointers, 1U);
}

TEST_F(Attach, PointerKeepsItsDistanceFromTheSection) {
  Item item = attach_to(b);
  item.pointer = b.begin - 40;
  const Effect write = first(to_device, enter({map(a), map(b), item}));
  EXPECT_EQ(write.value, table().at(1).device_address - 40);
}

TEST_F(Attach, NeedsSomethingNewOrAlways) {
  enter({map(a), map(b)});
  EXPECT_THAT(enter({map(b), attach_to(b)}), Says(skip_attach, nothing_new));
  EXPECT_THAT(enter({attach_to(b, always)}), Does({{to_device, p}}));
  EXPECT_THAT(enter({attach_to(b, always)}), Says(skip_attach, already_attached));
}

TEST_F(Attach, NeedsBothEndsPresent) {
  EXPECT_THAT(kernel({map(a), attach_to(b)}), Says(skip_attach, pointee_absent));
  EXPECT_THAT(kernel({map(b), attach_to(b)}), Says(skip_attach, pointer_absent));
}

TEST_F(Attach, FirstMemberHidesTheRestOfANewStructure) {
  enter({map(b)});
  EXPECT_THAT(enter({map(a), member_of(0, map(part(a, 0, 4))), attach_to(b)}),
              Says(skip_attach, nothing_new));
}

TEST_F(Attach, DescriptorIsSentAgainWhenItsBoundsChange) {
  const Range descriptor = part(a, 8, 24);
  Item item = attach_to(b, always, descriptor);
  item.words = {1, 10};
  enter({map(a), map(b), item});
  EXPECT_THAT(enter({item}), DoesNoWork());
  item.words = {1, 20};
  EXPECT_THAT(enter({item}), Does({{to_device, descriptor}}));
}

TEST_F(Attach, PointerAndObjectAttachesAtOnceAndNeverReleasesThePointer) {
  EXPECT_THAT(kernel({through_pointer(b, to)}),
              Does({{allocate, p}, {allocate, b}, {to_device, b}, {to_device, p}, {free, b}}));
  EXPECT_EQ(counts(p), (Counts{1, 0}));
}

TEST_F(Attach, PointerAndObjectWritesNullForAnAbsentEmptySection) {
  const Effects effects = enter({through_pointer({b.begin, 0}, to)});
  EXPECT_THAT(effects, Does({{allocate, p}, {to_device, p}}));
  EXPECT_EQ(first(to_device, effects).value, DeviceAddress{});
}

TEST_F(Attach, MapCopiesNothingOverAnAttachedPointer) {
  attach_p_to_b();
  EXPECT_THAT(enter({map(a, to | always)}), Says(skip_to_device, holds_attached_pointer));
  EXPECT_THAT(enter({map(part(a, 0, 8), to | always)}), Does({{to_device, part(a, 0, 8)}}));
}

TEST_F(Attach, UpdateResendsAndRestoresPointersOutsideItsRange) {
  const Range tail = part(a, 32, 32);
  attach_p_to_b();
  EXPECT_THAT(update({map(tail, to)}),
              AllOf(Does({{to_device, tail}, {to_device, p}}), Says(to_device, reattached)));
  EXPECT_THAT(update({map(tail, from)}), Says(restore, host_pointers_kept));
}

TEST_F(Attach, FromRestoresPointersEvenIfItCopiesNothing) {
  attach_p_to_b();
  EXPECT_THAT(kernel({map(a, from)}), AllOf(DoesNoWork(), Says(restore, host_pointers_kept)));
}

TEST_F(Attach, ShadowDiesWithItsEntry) {
  attach_p_to_b();
  exit({map(a)});
  EXPECT_THAT(enter({map(a, to), attach_to(b)}),
              Does({{allocate, a}, {to_device, a}, {to_device, p}}));
}

TEST_F(Attach, RecreatedPointeeMakesTheWriteConditional) {
  enter({map(a)});
  const Items pointee{map(b), attach_to(b)};
  EXPECT_FALSE(has(first(to_device, kernel(pointee)).flags, EffectFlag::conditional));
  EXPECT_TRUE(has(first(skip_attach, kernel(pointee)).flags, EffectFlag::conditional));
  enter({map({Address{0x9000}, b.bytes})});  // Takes the pooled block.
  EXPECT_TRUE(has(first(to_device, kernel(pointee)).flags, EffectFlag::conditional));
}

TEST_F(Attach, LambdaCaptureIsPatchedAtEveryLaunch) {
  enter({map(a), map(b)});
  const Items items{map(a, kernel_argument), member_of(0, through_pointer(b, literal | implicit))};
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(kernel(items), AllOf(Does({{to_device, p}}), Says(to_device, lambda_capture)));
  }
  EXPECT_EQ(table().at(0).attached_pointers, 0U);
}

TEST(DeviceAllocator, ReusesPooledBlocksOldestFirstForTheSameSizeOnly) {
  DeviceAllocator allocator(8192);
  const std::vector blocks{allocator.allocate(8192), allocator.allocate(8192)};
  allocator.free(blocks[1], 8192);
  allocator.free(blocks[0], 8192);
  EXPECT_THAT(blocks, testing::Not(testing::Contains(allocator.allocate(8191))));
  EXPECT_EQ(allocator.allocate(8192), blocks[1]);
  EXPECT_EQ(allocator.allocate(8192), blocks[0]);
  EXPECT_THAT(blocks, testing::Not(testing::Contains(allocator.allocate(8192))));
}

TEST(DeviceAllocator, NeedsFewBlockIdsForManyLargeSizes) {
  DeviceAllocator allocator(8192);
  const BlockId kept = allocator.allocate(10'000);
  for (std::uint64_t bytes = 10'000; bytes < 12'000; ++bytes) {
    const BlockId block = allocator.allocate(bytes);
    ASSERT_NE(block, kept);
    ASSERT_LT(block, BlockId{100});
    allocator.free(block, bytes);
  }
}

}  // namespace
}  // namespace tofrom::unit
