#include "traces/container/shape.h"

#include "traces/error.h"

namespace tofrom::container {

class Shape::Coder {
 public:
  Coder(Shape& shape, std::string_view words, std::span<const std::uint32_t> symbols)
      : shape_(shape), rest_(words), symbols_(symbols) {}

  template <class Value>
  void word(Value& value) {
    const std::uint32_t stored = take();
    value = static_cast<Value>(stored);
    if (static_cast<std::uint32_t>(value) != stored) throw Error("a field is out of range");
  }

  template <class Id>
  void symbol(Id& id) {
    const std::uint32_t stored = take();
    if (stored >= symbols_.size()) throw Error("a record uses a name that is not defined");
    id = Id{symbols_[stored]};
  }

  // The input bounds the allocation: each element takes a word, and an item or operation five or
  // more.
  template <class Vector>
  void length(Vector& vector) {
    const std::uint32_t count = take();
    constexpr std::size_t least_words = std::is_class_v<typename Vector::value_type> ? 5 : 1;
    if (count > rest_.size() / sizeof count / least_words)
      throw Error("a list is longer than its shape");
    vector.resize(count);
  }

  bool choice(bool /*guess*/) { return take() != 0; }

  bool goes_on(bool /*guess*/) const { return !rest_.empty(); }

  void address(Address& field) { slot(shape_.address_slots_, &field, shape_.header_.addresses); }

  template <class Value>
  void size(Value& field) {
    static_assert(sizeof field == 4 || sizeof field == 8);
    slot(sizeof field == 8 ? shape_.size_slots_ : shape_.narrow_slots_, &field,
         shape_.header_.sizes);
  }

  void time(std::uint64_t& field) { shape_.time_fields_.push_back(&field); }

 private:
  std::uint32_t take() {
    std::uint32_t word = 0;
    if (rest_.size() < sizeof word) throw Error("a shape ends too soon");
    std::memcpy(&word, rest_.data(), sizeof word);
    rest_.remove_prefix(sizeof word);
    return word;
  }

  void slot(std::vector<Slot>& slots, void* field, std::uint32_t values) {
    const std::uint32_t place = take();
    if (place > values) throw Error("a field refers to a value that its record lacks");
    if (place != 0) slots.push_back({field, place - 1});
  }

  Shape& shape_;
  std::string_view rest_;
  std::span<const std::uint32_t> symbols_;
};

StoredShape take_shape(std::string_view& bytes) {
  ShapeHeader header{};
  if (bytes.size() < sizeof header) throw Error("a shape ends too soon");
  std::memcpy(&header, bytes.data(), sizeof header);
  bytes.remove_prefix(sizeof header);
  const std::size_t body_bytes = std::size_t{header.words} * sizeof(std::uint32_t);
  if (bytes.size() < body_bytes) throw Error("a shape ends too soon");
  const std::string_view words = bytes.substr(0, body_bytes);
  bytes.remove_prefix(body_bytes);
  return {header, words};
}

Shape::Shape(StoredShape stored, std::span<const std::uint32_t> symbols, bool with_times)
    : header_(stored.header), with_times_(with_times) {
  if (!is_skipped()) {
    Coder coder(*this, stored.words, symbols);
    record_.event.kind = static_cast<EventKind>(header_.kind);
    code_record(coder, record_);
    if (time_fields_.size() > header_.times) throw Error("a shape has too few times");
    if (const char* problem = malformation(record_)) throw Error("{}", problem);
  }
  for (Slot& slot : first_addresses_) slot = take_slot(address_slots_);
  first_size_ = take_slot(size_slots_);
  has_rare_ = !narrow_slots_.empty() || with_times || is_skipped();
  has_more_ = has_rare_ || !address_slots_.empty() || !size_slots_.empty();
}

// There is always a value at index 0, if only of the padding.
Shape::Slot Shape::take_slot(std::vector<Slot>& slots) {
  if (slots.empty()) return {&unused_, 0};
  const Slot slot = slots.back();
  slots.pop_back();
  return slot;
}

}  // namespace tofrom::container
