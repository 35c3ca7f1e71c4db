// The kinds are those of GCC 12's gomp-constants.h, and their meanings those that libgomp gives.
#include "traces/gomp_decoder.h"

#include <gtest/gtest.h>

namespace tofrom::gomp {
namespace {

using enum MapType;

raw::Item given(std::uint64_t kind, std::uint64_t address = 0x1000, std::uint64_t size = 8,
                std::uint64_t value = 0) {
  return {address, address, size, kind, 0, value};
}

std::vector<Item> decoded(EventKind call, const std::vector<raw::Item>& list, Trait traits = {}) {
  Event event{.kind = call, .traits = traits, .items = std::vector<Item>(list.size())};
  decode(list, event);
  return event.items;
}

TEST(GompDecoder, MeaningOfAKindHangsOnTheCall) {
  const struct {
    EventKind call;
    std::uint64_t kind;
    MapType type;
  } rows[] = {
      {EventKind::enter, 0x81, to | fresh},
      {EventKind::exit, 0x82, from | delete_},
      {EventKind::update, 0x82, from | present},
      {EventKind::kernel, 0x13, to | from | always},
      {EventKind::kernel, 0x62, from | implicit},
      {EventKind::kernel, 0x0b, if_present},
      {EventKind::kernel, 0x1d, pointer | always},
      {EventKind::kernel, 0x52, attach | if_present},
      {EventKind::exit, 0x17, none},
      {EventKind::exit, 0xd1, attach | delete_},
  };
  for (const auto& [call, kind, type] : rows)
    EXPECT_EQ(decoded(call, {given(kind)})[0].type, type) << std::hex << kind;
}

TEST(GompDecoder, OnlyOpenAccsConstructsHold) {
  EXPECT_EQ(decoded(EventKind::kernel, {given(1)}, Trait::openacc)[0].type, to | hold);
  EXPECT_EQ(decoded(EventKind::enter, {given(1)}, Trait::openacc | Trait::region)[0].type,
            to | hold);
  EXPECT_EQ(decoded(EventKind::enter, {given(1)}, Trait::openacc)[0].type, to);
  EXPECT_EQ(decoded(EventKind::enter, {given(1)}, Trait::region)[0].type, to);
}

TEST(GompDecoder, SizeOfAPointerItemIsItsBias) {
  const Item item = decoded(EventKind::enter, {given(0x350, 0x1000, 24, 0x5000)})[0];
  EXPECT_EQ(item.storage(), (Range{Address{0x1000}, 8}));
  EXPECT_EQ(item.pointer, Address{0x5000});
  EXPECT_EQ(item.begin, Address{0x5018});
  EXPECT_EQ(item.alignment_bits, 3);
}

TEST(GompDecoder, EmptyObjectIsNotAZeroLengthSection) {
  const auto items = decoded(EventKind::kernel, {given(1, 0x1000, 0), given(0x0f, 0x1000, 0)});
  EXPECT_EQ(items[0].type, to | empty_object);
  EXPECT_EQ(items[1].type, none);
}

TEST(GompDecoder, StructureSpansTheMembersThatItCounts) {
  const auto items = decoded(EventKind::enter, {given(1), given(0x1c, 0x2000, 2), given(1, 0x2008),
                                                given(1, 0x2020), given(1, 0x3000)});
  EXPECT_EQ(items[1].base, Address{0x2000});
  EXPECT_EQ(items[1].range(), (Range{Address{0x2008}, 0x20}));
  EXPECT_EQ(items[3].member_of, 2U);
  EXPECT_EQ(items[4].member_of, 0U);
}

TEST(GompDecoder, DamagedListStaysWellFormed) {
  const auto items = decoded(EventKind::enter, {given(0xff77), given(0x1c, 0x2000, UINT64_MAX)});
  EXPECT_EQ(items[0].native_bits, 0x77U);
  EXPECT_EQ(malformation({.kind = EventKind::enter, .items = items}), nullptr);
}

TEST(GompDecoder, FortranDevicePointerReplacesItsArray) {
  const auto items = decoded(EventKind::kernel,
                             {given(8, 0x5000, 400), given(4, 0x1000, 0, 0x5000)}, Trait::openacc);
  EXPECT_EQ(items[0].type, literal);
  EXPECT_EQ(items[1].type, to | hold);
  EXPECT_EQ(items[1].range(), (Range{Address{0x1000}, 8}));
}

TEST(GompDecoder, TopBitOfADeclaredSizeMeansLink) {
  const Item variable{.begin = Address{0x1000}, .bytes = 0x8000'0000'0000'0040};
  Event image{.kind = EventKind::register_image, .items = {variable}};
  decode(std::vector{given(0, 0x1000, variable.bytes)}, image);
  EXPECT_EQ(image.items[0].type, MapType::link);
  EXPECT_EQ(image.items[0].bytes, 0x40U);
}

}  // namespace
}  // namespace tofrom::gomp
