// Switches in the position that no run of the real runtime on the host device shows.
#include <set>

#include "test/support/unit_engine.h"

namespace tofrom::unit {
namespace {

struct Anything {
  template <class Value>
  operator Value() const;
};

/// An aggregate takes as many initializers as it has members, and no more.
template <class Aggregate, class... Initializers>
constexpr std::size_t member_count() {
  if constexpr (requires { Aggregate{Initializers{}..., Anything{}}; }) {
    return member_count<Aggregate, Initializers..., Anything>();
  } else {
    return sizeof...(Initializers);
  }
}

TEST(Rules, EveryMemberHasOneDescription) {
  const Rules rules;
  std::set<const void*> members;
  std::set<std::string_view> keys;
  for (const RuleDescription& row : rule_descriptions()) {
    std::visit([&](auto rule) { members.insert(&(rules.*rule)); }, row.member);
    keys.insert(row.key);
    EXPECT_FALSE(row.meaning.empty()) << row.key;
  }
  EXPECT_EQ(members.size(), member_count<Rules>());
  EXPECT_EQ(keys.size(), member_count<Rules>());
  EXPECT_EQ(rule_descriptions().size(), member_count<Rules>());
}

TEST(Rules, MandatoryOffloadAbortsWithoutADevice) {
  const auto kernel_with = [](bool mandatory) {
    Runtime runtime(llvm_22_with(&Rules::offload_mandatory, mandatory));
    runtime.load({}, Trait::none, 0);
    return runtime.kernel({map(a)});
  };
  EXPECT_THAT(kernel_with(true), Says(abort, offload_mandatory));
  EXPECT_THAT(kernel_with(false), Says(skip, no_devices));
}

TEST(Rules, RequiresCallTurnsOnUnifiedMemoryOnlyIfObeyed) {
  const auto enter_with = [](const Rules& rules) {
    Runtime runtime(rules);
    runtime.call({.kind = EventKind::require, .traits = Trait::unified_memory});
    return runtime.enter({map(a)});
  };
  EXPECT_THAT(enter_with(llvm_22()), Does({{allocate, a}}));
  EXPECT_THAT(enter_with(llvm_22_with(&Rules::requires_call_is_obeyed, true)), DoesNoWork());
}

TEST(Rules, ZeroCopyIgnoresClose) {
  Runtime runtime(llvm_22_with(&Rules::zero_copy, true));
  EXPECT_THAT(runtime.kernel({map(a, to_from | close)}), DoesNoWork());
}

TEST(Rules, AttachAlwaysNeedsNothingNew) {
  Runtime runtime(llvm_22_with(&Rules::attach_always, true));
  runtime.enter({map(a), map(b)});
  EXPECT_THAT(runtime.enter({based_at(a.begin, map({b.begin, 8}, attach))}),
              Says(to_device, attached));
}

TEST(Rules, AbsentAddressIsTheHostsIn22AndNullBefore) {
  const auto address_with = [](const Rules& rules) {
    return first(answer, Runtime(rules).enter({map({a.begin, 0}, returns_address)})).device_address;
  };
  EXPECT_EQ(address_with(llvm_22()), DeviceAddress::absolute(a.begin));
  EXPECT_EQ(address_with(llvm_22_with(&Rules::absent_address_is_host, false)), DeviceAddress{});
}

}  // namespace
}  // namespace tofrom::unit
