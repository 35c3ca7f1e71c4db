// Calls of several threads that overlap in time. Expected values are those of libomptarget 22's
// postProcessingTargetDataEnd and addEventIfNecessary.
#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

using testing::AllOf;
using testing::Not;

struct Threads : testing::Test, Runtime {
  Effects start_exit(std::uint32_t who) {
    return on_thread(who).call(EventKind::exit, {map(a, from)}, Phase::map | Phase::unmap);
  }
  Effects finish_exit(std::uint32_t who) {
    return on_thread(who).call(EventKind::exit, {map(a, from)}, Phase::settle);
  }
};

auto Waits() { return Says(wait, other_thread_uploaded); }

TEST_F(Threads, LastToSettleDeletesEvenIfAnotherDroppedTheLastReference) {
  enter({map(a), map(a)});
  EXPECT_THAT(start_exit(1), DoesNoWork());
  EXPECT_THAT(start_exit(2), Does({{from_device, a}}));
  EXPECT_THAT(finish_exit(2), AllOf(DoesNoWork(), Says(skip_delete, other_thread_leaving)));
  EXPECT_THAT(finish_exit(1), Does({{free, a}}));
}

TEST_F(Threads, EntryIsRevivedWithoutACopyBeforeItsExitSettles) {
  enter({map(a)});
  start_exit(1);
  EXPECT_THAT(on_thread(2).enter({map(a, to)}), AllOf(DoesNoWork(), Waits()));
  EXPECT_THAT(finish_exit(1), DoesNoWork());
  EXPECT_EQ(counts(a), (Counts{1, 0}));
}

TEST_F(Threads, RunningKernelKeepsItsDataAndItsPrivateBlocks) {
  const Items items{map(a, to_from), map(b, kernel_argument | private_)};
  EXPECT_EQ(on_thread(1).call(EventKind::kernel, items, Phase::map).back().kind, launch);
  EXPECT_THAT(on_thread(2).kernel({map(a, to_from)}), DoesNoWork());
  EXPECT_THAT(on_thread(1).call(EventKind::kernel, items, Phase::unmap | Phase::settle),
              Does({{from_device, a}, {free, a}, {free, b}}));
}

TEST_F(Threads, OthersWaitForTheFirstUpload) {
  EXPECT_TRUE(has(first(to_device, enter({map(a, to)})).flags, EffectFlag::signals));
  EXPECT_THAT(enter({map(a)}), Not(Waits()));
  EXPECT_THAT(on_thread(1).enter({map(a)}), Waits());
  EXPECT_THAT(on_thread(1).exit({map(a, from | always)}), Waits());
}

TEST_F(Threads, PresentAndUpdateNeverWait) {
  enter({map(a, to)});
  EXPECT_THAT(on_thread(1).enter({map(a, present)}), Not(Waits()));
  EXPECT_THAT(on_thread(1).update({map(a, from)}), Not(Waits()));
}

// The pointer goes through getTargetPointer like any item that copies nothing.
TEST_F(Threads, PointerOfAPointerAndObjectWaitsForItsEntrysUpload) {
  enter({map(a, to)});
  Item item = based_at(a.begin, map(b, pointer_and_object));
  item.pointer = b.begin;
  EXPECT_THAT(on_thread(1).enter({item}), Waits());
}

TEST(UnorderedTransfers, NeitherSignalNorWait) {
  Runtime runtime(llvm_22_with(&Rules::order_transfers, false));
  EXPECT_FALSE(has(first(to_device, runtime.enter({map(a, to)})).flags, EffectFlag::signals));
  EXPECT_THAT(runtime.on_thread(1).kernel({map(a, from | always)}), Not(Waits()));
}

}  // namespace
}  // namespace tofrom::unit
