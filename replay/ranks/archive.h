// Turns results into bytes and back, for tasks of one release to hand to each other.
#pragma once

#include <bit>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <boost/preprocessor/repetition/repeat_from_to.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "traces/container/bytes.h"
#include "traces/notes.h"
#include "traces/symbols.h"

namespace tofrom::ranks {

/// One function both writes and reads a type. Containers and aggregates need none, so a field that
/// is added to a result cannot be forgotten. Any other type has a member `pack(archive)`, or a
/// `pack(archive, value)` in its namespace.
class Archive {
 public:
  Archive() = default;
  /// Throws Error when `bytes` run out.
  explicit Archive(std::string_view bytes) : in_(std::in_place, bytes) {}

  bool is_reading() const { return in_.has_value(); }
  const std::string& written() const { return out_; }

  template <class... Values>
  void operator()(Values&... values) {
    (one(values), ...);
  }

 private:
#define TOFROM_FIELD_LIMIT 33
  struct Anything {
    template <class Field>
    operator Field() const;
  };

  template <class Aggregate, class... Fields>
  static constexpr std::size_t fields_in() {
    if constexpr (requires { Aggregate{Fields{}..., Anything{}}; }) {
      return fields_in<Aggregate, Fields..., Anything>();
    } else {
      return sizeof...(Fields);
    }
  }

  template <class Aggregate>
  void fields(Aggregate& aggregate) {
    constexpr std::size_t count = fields_in<Aggregate>();
    static_assert(count != 0 && count < TOFROM_FIELD_LIMIT);
#define TOFROM_WITH_FIELDS(z, n, unused)                \
  if constexpr (count == (n)) {                         \
    auto& [BOOST_PP_ENUM_PARAMS(n, field)] = aggregate; \
    (*this)(BOOST_PP_ENUM_PARAMS(n, field));            \
  }
    BOOST_PP_REPEAT_FROM_TO(1, TOFROM_FIELD_LIMIT, TOFROM_WITH_FIELDS, unused)
#undef TOFROM_WITH_FIELDS
#undef TOFROM_FIELD_LIMIT
  }

  /// `value` when writing, and else what is read.
  std::uint64_t number(std::uint64_t value);
  void one(std::string& text);
  /// These two are for text that lives as long as the program, as does what is read.
  void one(std::string_view& text);
  void one(const char*& text);
  void one(Notes& notes);
  void one(SharedSymbol& shared);
  void one(Symbols& symbols);
  void one(double& value) {
    value = std::bit_cast<double>(number(std::bit_cast<std::uint64_t>(value)));
  }

  template <class Value>
  void one(std::optional<Value>& value) {
    if (number(value ? 1 : 0) != 0) one(value ? *value : value.emplace());
  }

  template <class Value>
  void one(Value& value) {
    if constexpr (requires { value.pack(*this); }) {
      value.pack(*this);
    } else if constexpr (requires { pack(*this, value); }) {
      pack(*this, value);
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      value = static_cast<Value>(number(static_cast<std::uint64_t>(value)));
    } else if constexpr (requires { std::tuple_size<Value>::value; }) {
      std::apply(*this, value);
    } else if constexpr (requires { typename Value::mapped_type; }) {
      elements<std::pair<typename Value::key_type, typename Value::mapped_type>>(value);
    } else if constexpr (requires { typename Value::value_type; }) {
      elements<typename Value::value_type>(value);
    } else {
      fields(value);
    }
  }

  // Nothing is reserved, so a wrong count ends with the bytes.
  template <class Element, class Container>
  void elements(Container& container) {
    std::uint64_t count = number(container.size());
    if (!is_reading()) {
      for (Element element : container) one(element);
      return;
    }
    for (container.clear(); count != 0; --count) {
      Element element{};
      one(element);
      container.insert(container.end(), std::move(element));
    }
  }

  std::optional<container::ByteReader> in_;
  std::string out_;
};

}  // namespace tofrom::ranks
