// Lets a test make calls as a program would, and say what the runtime should do about them.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "replay/library/testing.h"

namespace tofrom::unit {

using namespace matchers;
using enum EffectKind;
using enum MapType;
using enum Reason;

using Items = std::vector<Item>;

inline constexpr MapType to_from = to | from;
inline constexpr Range a{Address{0x1000}, 64};
inline constexpr Range b{Address{0x2000}, 128};

constexpr Range part(Range whole, std::uint64_t offset, std::uint64_t bytes) {
  return {whole.begin + offset, bytes};
}

inline Item map(Range range, MapType type = none) {
  return {.base = range.begin, .begin = range.begin, .bytes = range.bytes, .type = type};
}

inline Item based_at(Address base, Item item) {
  item.base = base;
  return item;
}

inline Item member_of(std::uint32_t parent_index, Item item) {
  item.member_of = parent_index + 1;
  return item;
}

inline Rules llvm_22() { return nearest_rule_set("llvm", 22)->rules; }

template <class Value>
Rules llvm_22_with(Value Rules::* rule, Value value) {
  Rules rules = llvm_22();
  rules.*rule = value;
  return rules;
}

struct Runtime {
  explicit Runtime(const Rules& rules = llvm_22()) : engine(rules) {}

  Effects call(const Event& event) {
    EXPECT_STREQ(malformation(event), nullptr);
    Effects all;
    engine.apply(event, [&](std::span<const Effect> some) {
      all.insert(all.end(), some.begin(), some.end());
    });
    return all;
  }

  Effects call(EventKind kind, Items items, Phase phases = Phase::all) {
    return call({.kind = kind,
                 .phases = phases,
                 .device = device,
                 .thread = thread,
                 .items = std::move(items)});
  }

  Effects enter(Items items) { return call(EventKind::enter, std::move(items)); }
  Effects exit(Items items) { return call(EventKind::exit, std::move(items)); }
  Effects update(Items items) { return call(EventKind::update, std::move(items)); }
  Effects kernel(Items items) { return call(EventKind::kernel, std::move(items)); }

  Effects load(Items variables, Trait traits = Trait::none, std::int32_t devices = 2) {
    return call({.kind = EventKind::register_image,
                 .traits = traits,
                 .device_count = devices,
                 .items = std::move(variables)});
  }

  Runtime& on_thread(std::uint32_t number) {
    thread = number;
    return *this;
  }

  Runtime& on_device(std::int32_t number) {
    device = number;
    return *this;
  }

  std::vector<Mapping> table() const {
    std::vector<Mapping> rows;
    engine.for_each_mapping(Order::by_address, [&](const Mapping& row) { rows.push_back(row); });
    return rows;
  }

  /// Zeros if there is no entry for exactly `range`.
  Counts counts(Range range) const {
    for (const Mapping& row : table()) {
      if (row.device == device && row.host == range) return row.counts;
    }
    return {};
  }

  Engine engine;
  std::int32_t device = 0;
  std::uint32_t thread = 0;
};

inline Effect first(EffectKind kind, const Effects& effects) {
  for (const Effect& effect : effects) {
    if (effect.kind == kind) return effect;
  }
  ADD_FAILURE() << "no '" << name_of(kind) << "' in " << testing::PrintToString(effects);
  return {};
}

}  // namespace tofrom::unit
