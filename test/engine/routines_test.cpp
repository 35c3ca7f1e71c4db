// Device images and memory routines. Expected values are those of libomptarget 22's
// PluginManager.cpp, device.cpp and OpenMP/API.cpp.
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

using testing::AllOf;

constexpr Address storage{0x7000'0000};
constexpr Counts infinite{Counts::infinite, 0};

Item stored_at(Address device_address, Range host) {
  Item item = map(host);
  item.device_address = device_address;
  return item;
}

bool says_yes(const Effects& effects) {
  return !has(first(answer, effects).flags, EffectFlag::refused);
}

struct Routines : testing::Test, Runtime {
  Effects associate_ptr(Range host, Address with = storage) {
    return call(EventKind::associate, {stored_at(with, host)});
  }
  Effects disassociate_ptr(Range host) { return call(EventKind::disassociate, {map(host)}); }
  Effects copy(std::int32_t to_number, Item target, std::int32_t from_number, Item source) {
    return call({.kind = EventKind::copy,
                 .device = to_number,
                 .source_device = from_number,
                 .items = {std::move(target), std::move(source)}});
  }
};
using Images = Routines;

TEST_F(Images, DeclaredVariableAppearsOnFirstUseAndNeverLeaves) {
  load({map(a)});
  EXPECT_TRUE(table().empty());
  EXPECT_THAT(kernel({map(a, to_from)}),
              AllOf(DoesNoWork(), Says(declare, declared), Says(skip_from_device, infinite_count)));
  EXPECT_THAT(exit({map(a, delete_)}), AllOf(DoesNoWork(), Says(release, infinite_count)));
  EXPECT_EQ(counts(a), infinite);
  EXPECT_EQ(table().size(), 1U);
}

TEST_F(Images, LaterImageLoadsOnADeviceAlreadyInUse) {
  load({});
  enter({map(a)});
  load({map(b)});
  EXPECT_THAT(update({map(b, to)}), Does({{to_device, b}}));
}

TEST_F(Images, RuntimeStartsAfreshAfterItsLastImageIsGone) {
  load({});
  enter({map(a)});
  call(EventKind::unregister_image, {});
  EXPECT_THAT(load({}), Says(reset, last_image_gone));
  EXPECT_THAT(enter({map(a)}), Does({{allocate, a}}));
}

TEST_F(Images, GpuImageUploadsItsEnvironmentOnceForEachDevice) {
  load({}, Trait::device_environment);
  EXPECT_THAT(kernel({}), Says(to_device, device_environment));
  EXPECT_THAT(on_device(1).kernel({}), Says(to_device, device_environment));
  EXPECT_THAT(on_device(0).kernel({}), DoesNoWork());
}

TEST_F(Routines, AssociationIsAnInfiniteEntryInTheProgramsStorage) {
  const Effect block = first(allocate, call(EventKind::allocate, {stored_at(storage, {{}, 256})}));
  EXPECT_TRUE(says_yes(associate_ptr(a, storage + 32)));
  EXPECT_EQ(counts(a), infinite);
  EXPECT_EQ(first(to_device, update({map(a, to)})).device_address, block.device_address + 32);
  EXPECT_THAT(disassociate_ptr(a), DoesNoWork());
  EXPECT_TRUE(table().empty());
  EXPECT_THAT(call(EventKind::free, {stored_at(storage, {})}), Does({{free, Range{{}, 256}}}));
}

TEST_F(Routines, AssociationChecksOnlyAnEntryWithTheSameBeginning) {
  associate_ptr(a);
  EXPECT_TRUE(says_yes(associate_ptr(a)));
  EXPECT_THAT(associate_ptr(a, storage + 8), Says(answer, association_conflict));
  EXPECT_THAT(associate_ptr(part(a, 0, 8)), Says(answer, association_conflict));
  EXPECT_TRUE(says_yes(associate_ptr(part(a, 8, 8))));
  EXPECT_EQ(table().size(), 2U);
}

TEST_F(Routines, DisassociationNeedsAnInfiniteEntryThatNothingHolds) {
  load({map(a)});
  enter({map(a, hold), map(b)});
  EXPECT_THAT(disassociate_ptr(b), Says(answer, not_associated));
  EXPECT_THAT(disassociate_ptr(part(a, 8, 8)), Says(answer, not_associated));
  EXPECT_THAT(disassociate_ptr(a), Says(answer, held));
  exit({map(a, hold)});
  EXPECT_TRUE(says_yes(disassociate_ptr(a)));
}

TEST_F(Routines, PresenceIsThatOfOneByte) {
  enter({based_at(a.begin - 8, map(a))});
  EXPECT_TRUE(says_yes(call(EventKind::is_present, {map({a.end() - 1, 0})})));
  EXPECT_FALSE(says_yes(call(EventKind::is_present, {map({a.end(), 0})})));
  EXPECT_FALSE(says_yes(call(EventKind::is_present, {map({a.begin - 1, 0})})));
  EXPECT_TRUE(says_yes(on_device(host_device).call(EventKind::is_present, {map(b)})));
}

TEST_F(Routines, AddressThatTheProgramWasToldLeadsBackToItsEntry) {
  enter({map(a)});
  call(EventKind::mapped_address, {stored_at(storage + 8, part(a, 8, 0))});
  const Effects effects = copy(0, map({storage + 16, 8}), host_device, map({b.begin, 8}));
  EXPECT_EQ(first(to_device, effects).device_address, table().at(0).device_address + 16);
}

TEST_F(Routines, CopyBetweenDevicesGoesThroughTheHostUnlessTheyArePeers) {
  const Item side = map({storage, 64});
  const Range staged{{}, 64};
  load({});
  EXPECT_THAT(copy(1, side, 0, side), AllOf(Does({{from_device, staged}, {to_device, staged}}),
                                            Says(to_device, staged_through_host)));
  load({}, Trait::peer_copies);
  EXPECT_THAT(copy(1, side, 0, side), Does({{from_device, staged}}));
  EXPECT_THAT(copy(host_device, side, host_device, side), DoesNoWork());
}

TEST_F(Routines, RectangleIsOneCopyForEachInnermostRow) {
  Item target = map({storage, 4});
  Item source = map({b.begin, 4});
  target.words = {0, 2, 2, 0, 3, 3};
  source.words = {1, 2, 4, 2, 3, 8};
  EXPECT_THAT(copy(0, target, host_device, source),
              Does({{to_device, part(b, 40, 12)}, {to_device, part(b, 72, 12)}}));
}

}  // namespace
}  // namespace tofrom::unit
