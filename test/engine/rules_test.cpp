// Rules in positions, and in mixes, that no run of a real runtime shows.
#include <optional>
#include <random>
#include <set>

#include "devices/totals.h"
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
  constexpr std::size_t models = 2;
  constexpr std::size_t members =
      member_count<Rules>() - models + models * member_count<ModelRules>();
  std::set<std::string_view> keys;
  for (const RuleDescription& row : rule_descriptions()) {
    Rules rules;
    row.set(rules, 1);
    for (const RuleDescription& other : rule_descriptions())
      EXPECT_EQ(other.get(rules), &other == &row ? 1U : 0U) << row.key << ", " << other.key;
    keys.insert(row.key);
    EXPECT_FALSE(row.meaning.empty()) << row.key;
  }
  EXPECT_EQ(keys.size(), members);
  EXPECT_EQ(rule_descriptions().size(), members);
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

/// Well-formed events that no compiler would make, on few enough addresses to meet often.
class RandomEvents {
 public:
  explicit RandomEvents(std::uint64_t seed) : random_(seed) {}

  /// A real set, with none, some or many of its values changed.
  Rules rules() {
    Rules made = rule_sets()[below(rule_sets().size())].rules;
    const std::uint64_t sixteenths = below(3) * below(5);
    for (const RuleDescription& rule : rule_descriptions()) {
      if (below(16) < sixteenths)
        rule.set(made, below(rule.words.empty() ? 64 : rule.words.size()));
    }
    return made;
  }

  Event event() {
    constexpr auto kinds = static_cast<std::uint64_t>(EventKind::load_image) + 1;
    Event made{.kind = static_cast<EventKind>(below(below(4) == 0 ? kinds : 4)),
               .phases = below(6) == 0 ? static_cast<Phase>(below(8)) : Phase::all,
               .traits = few_of<Trait>(16) | flag_if(below(2) == 0, Trait::openacc) |
                         flag_if(below(4) == 0, Trait::region),
               .device = device(),
               .source_device = device(),
               .device_count = 2,
               .thread = static_cast<std::uint32_t>(below(2)),
               .handle = Address{below(2)},
               .task = below(10) == 0 ? 1U : 0U,
               .queue = below(4) == 0 ? queue() : Queue::none};
    if (below(8) == 0) made.waits = {queue()};
    do {
      made.items.clear();
      for (std::uint64_t left = below(6); left != 0; --left) made.items.push_back(item(made.items));
    } while (malformation(made) != nullptr);
    return made;
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  std::uint64_t amount() { return below(40) == 0 ? 0 - below(16) : 4 * below(8) * below(4); }
  Address address() { return Address{below(10) == 0 ? amount() : 0x1000 + 8 * below(64)}; }
  std::int32_t device() { return below(8) == 0 ? host_device : static_cast<int>(below(9) / 7); }
  Queue queue() { return below(9) == 0 ? Queue::all : static_cast<Queue>(below(3)); }

  template <class Flags>
  Flags few_of(std::uint64_t count) {
    std::uint64_t word = 0;
    while (below(2) == 0) word |= std::uint64_t{1} << below(count);
    return static_cast<Flags>(word);
  }

  Item item(const Items& earlier) {
    Item made = map({address(), amount()}, few_of<MapType>(28) | static_cast<MapType>(below(4)));
    if (below(4) == 0) made.base = address();
    if (below(5) == 0 && !earlier.empty() && earlier.back().member_of != 0) {
      made.member_of = earlier.back().member_of;
    } else if (below(5) == 0) {
      made.member_of = static_cast<std::uint32_t>(below(4) == 0 ? below(8) : earlier.size());
    }
    made.alignment_bits = static_cast<std::uint8_t>(below(below(20) == 0 ? 64 : 5));
    made.pointer = address();
    if (below(2) == 0) made.device_address = address();
    if (below(8) == 0) made.words = {below(3), below(3), amount()};
    if (has(made.type, MapType::mapper) && below(2) == 0) made.components = {item({}), item({})};
    return made;
  }

  std::mt19937_64 random_;
};

/// Nothing if the events ask for too much, or for a search that the engine does not make.
std::optional<Totals> totals_of(Engine engine, std::span<const Event> events) {
  Totals totals;
  try {
    for (const Event& event : events) {
      engine.apply(event, [&](std::span<const Effect> effects) {
        for (const Effect& effect : effects) totals.add(effect);
      });
    }
  } catch (const LimitError&) {
    return std::nullopt;
  } catch (const NeedsExactSearch&) {
    return std::nullopt;
  }
  engine.for_each_mapping(Order::by_address, [](const Mapping& /*mapping*/) {});
  return totals;
}

TEST(Rules, AnyMixTakesAnyEventsAndDoesTheSameWorkAtAnyDetail) {
  const auto first_seed = static_cast<std::uint64_t>(testing::GTEST_FLAG(random_seed));
  for (std::uint64_t seed = first_seed; seed < first_seed + 1000; ++seed) {
    RandomEvents random(seed);
    const Rules rules = random.rules();
    std::vector<Event> events;
    while (events.size() < 100) events.push_back(random.event());
    const auto explained = totals_of(Engine(rules, Detail::reasons), events);
    ASSERT_TRUE(totals_of(Engine(rules, Detail::work), events) == explained) << "seed " << seed;
    const auto quick = totals_of(Engine(rules, Detail::work, Search::quick), events);
    ASSERT_TRUE(totals_of(Engine(rules, Detail::reasons, Search::quick), events) == quick)
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace tofrom::unit
