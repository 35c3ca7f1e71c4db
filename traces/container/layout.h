// How a Record is stored. What repeats from call to call, such as its site, map types and names,
// is its *shape*, which is stored once. Addresses, sizes and times go in columns of their own.
#pragma once

#include <cstddef>
#include <cstdint>

#include "traces/container/values.h"
#include "traces/record.h"

namespace tofrom::container {

/// The columns of a `records` chunk.
namespace columns {
/// The number of records, and how many earlier shapes stay defined.
inline constexpr std::size_t counts = 0;
inline constexpr std::size_t symbols = 1;
inline constexpr std::size_t shapes = 2;
inline constexpr std::size_t times = 3;
inline constexpr std::size_t shape_numbers = 4;
inline constexpr std::size_t addresses = shape_numbers + sizeof(std::uint32_t);
inline constexpr std::size_t sizes = addresses + columns_of_values;
inline constexpr std::size_t total = sizes + columns_of_values;
}  // namespace columns

/// Starts a shape, so that a reader can step over one that it does not know.
struct ShapeHeader {
  /// An EventKind; or, from `first_optional_kind`, a record that readers may skip.
  std::uint32_t kind;
  /// The 32-bit words that follow. A reader ignores any beyond those that it knows.
  std::uint32_t words;
  /// What a record of this shape takes from each column.
  std::uint32_t addresses;
  std::uint32_t sizes;
  std::uint32_t times;
};

inline constexpr std::uint32_t first_optional_kind = 128;

// Writer and reader both walk a record with these. `word` and `symbol` are stored in the shape,
// `time` in the column of times. For `address` and `size` the shape says which of the record's
// values it is.

template <class Coder, class ItemType>
void code_item(Coder& coder, ItemType& item, bool is_component) {
  coder.word(item.type);
  coder.word(item.member_of);
  coder.word(item.alignment_bits);
  coder.symbol(item.name);
  coder.address(item.begin);
  coder.address(item.base);
  coder.size(item.bytes);
  const bool is_plain = item.pointer == Address::null && item.device_address == Address::null &&
                        item.native_bits == 0 && item.words.empty() && item.components.empty();
  if (!coder.choice(!is_plain)) return;
  coder.address(item.pointer);
  coder.address(item.device_address);
  coder.size(item.native_bits);
  coder.length(item.words);
  for (auto& word : item.words) coder.size(word);
  if (is_component) return;
  coder.length(item.components);
  for (auto& component : item.components) code_item(coder, component, true);
}

template <class Coder, class OperationType>
void code_operation(Coder& coder, OperationType& operation) {
  coder.word(operation.kind);
  coder.word(operation.device);
  coder.address(operation.host.begin);
  coder.address(operation.device_address);
  coder.size(operation.host.bytes);
  if (operation.is_timed()) {
    coder.time(operation.begin_us);
    coder.time(operation.end_us);
  } else {
    coder.size(operation.counts.dynamic);
    coder.size(operation.counts.hold);
  }
}

template <class Coder, class EvidenceType>
void code_evidence(Coder& coder, EvidenceType& evidence) {
  coder.word(evidence.kind);
  coder.word(evidence.when);
  coder.word(evidence.device);
  coder.symbol(evidence.site);
  coder.address(evidence.host.begin);
  coder.size(evidence.host.bytes);
  coder.size(evidence.count);
  coder.size(evidence.value);
}

template <class Coder, class RecordType>
void code_record(Coder& coder, RecordType& record) {
  auto& event = record.event;
  coder.word(record.entry);
  coder.word(record.returned);
  coder.word(event.phases);
  coder.word(event.traits);
  coder.word(event.device);
  coder.word(event.thread);
  coder.symbol(event.site);
  const bool is_plain = event.handle == Address::null && event.source_device == 0 &&
                        event.device_count == 0 && record.teams == 0 && record.thread_limit == 0 &&
                        record.trip_count == 0 && event.task == 0 && event.queue == Queue::none &&
                        event.waits.empty();
  if (coder.choice(!is_plain)) {
    coder.word(event.source_device);
    coder.word(event.device_count);
    coder.size(event.handle);
    coder.size(record.teams);
    coder.size(record.thread_limit);
    coder.size(record.trip_count);
    coder.size(event.task);
    coder.size(event.queue);
    coder.length(event.waits);
    for (auto& queue : event.waits) coder.size(queue);
  }
  coder.time(record.begin_us);
  coder.length(event.items);
  for (auto& item : event.items) code_item(coder, item, false);
  coder.length(record.truth);
  for (auto& operation : record.truth) code_operation(coder, operation);
  coder.time(record.end_us);
  if (!coder.goes_on(!record.evidence.empty())) return;
  coder.length(record.evidence);
  for (auto& evidence : record.evidence) code_evidence(coder, evidence);
}

}  // namespace tofrom::container
