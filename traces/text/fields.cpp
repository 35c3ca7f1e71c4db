#include "traces/text/fields.h"

#include <absl/strings/str_split.h>

#include <bit>

#include "traces/text/vocabulary.h"
#include "traces/words.h"

namespace tofrom::text {
namespace {

template <class Visit>
void for_each_part(std::string_view list, Visit visit) {
  for (const absl::string_view part : absl::StrSplit(to_absl(list), ',', absl::SkipEmpty())) {
    visit(std::string_view(part.data(), part.size()));
  }
}

template <class Enum>
Enum parse_flag(std::span<const std::string_view> words, std::string_view word) {
  return static_cast<Enum>(1U << parse_word<unsigned>(words, word));
}

MapType parse_map_type(std::string_view word) {
  // The map types of the directives' own syntax that are not one bit each.
  if (same_word(word, "tofrom")) return MapType::to | MapType::from;
  if (same_word(word, "finalize")) return MapType::delete_;
  if (same_word(word, "alloc") || same_word(word, "release")) return MapType::none;
  return parse_flag<MapType>(map_type_words, word);
}

Queue parse_queue(std::string_view word) {
  if (same_word(word, "default")) return Queue::default_;
  return same_word(word, "all") ? Queue::all : queue_numbered(parse_number<std::int32_t>(word));
}

std::uint8_t parse_alignment(std::string_view word) {
  const auto bytes = parse_number<std::uint64_t>(word);
  if (!std::has_single_bit(bytes)) throw Error("expected a power of two; found '{}'", word);
  return static_cast<std::uint8_t>(std::countr_zero(bytes));
}

/// The next word of a line: `key=value`, or a bare key. Each `take` parses the value and returns
/// true if the key is the one named.
class Field {
 public:
  explicit Field(Lines& lines) : key_(lines.word("a field")) {
    const std::size_t equals = key_.find('=');
    if (equals == std::string_view::npos) return;
    has_value_ = true;
    value_ = lines.unquoted(key_.substr(equals + 1));
    key_ = key_.substr(0, equals);
  }

  bool is_bare() const { return !has_value_; }
  bool is(std::string_view name) const { return has_value_ && same_word(key_, name); }
  std::string_view key() const { return key_; }
  std::string_view value() const { return value_; }

  template <class Value>
  bool take(std::string_view name, Value& value) const {
    if (!is(name)) return false;
    if constexpr (std::is_same_v<Value, Address>) {
      value = Address{parse_number<std::uint64_t>(value_)};
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = value_;
    } else {
      value = parse_number<Value>(value_);
    }
    return true;
  }

  /// For a number that has one special value with a name.
  template <class Integer>
  bool take(std::string_view name, Integer& value, std::string_view word, Integer meaning) const {
    if (!is(name) || !same_word(value_, word)) return take(name, value);
    value = meaning;
    return true;
  }

  bool take_device(std::string_view name, std::int32_t& device) const {
    return take(name, device, "host", host_device);
  }

  /// `file`, `file:line` or `file:line:column`.
  bool take_location(std::string_view name, Symbol& symbol) const {
    if (!is(name)) return take("offset", symbol.offset);
    std::string_view file = value_;
    for (int i = 0; i < 2; ++i) {
      const std::size_t colon = file.rfind(':');
      if (colon == std::string_view::npos) break;
      const auto last = to_number<std::uint32_t>(file.substr(colon + 1));
      if (!last) break;
      symbol.column = std::exchange(symbol.line, *last);
      file = file.substr(0, colon);
    }
    symbol.file = file;
    return true;
  }

  bool take_times(std::uint64_t& begin_us, std::uint64_t& end_us) const {
    if (!is("time")) return false;
    const std::size_t dots = value_.find("..");
    if (dots == std::string_view::npos) throw Error("expected time=BEGIN..END");
    begin_us = parse_number<std::uint64_t>(value_.substr(0, dots));
    end_us = parse_number<std::uint64_t>(value_.substr(dots + 2));
    return true;
  }

  Error unknown(std::string_view known) const {
    return Error("expected one of the fields {}; found '{}'", known, key_);
  }

 private:
  std::string_view key_;
  std::string_view value_;
  bool has_value_ = false;
};

void parse_call_field(const Field& field, Record& record, Symbol& site) {
  Event& event = record.event;
  if (field.is_bare()) {
    if (same_word(field.key(), "unreturned")) {
      record.returned = false;
    } else {
      event.traits |= parse_flag<Trait>(trait_words, field.key());
    }
  } else if (field.is("phases")) {
    event.phases = {};
    for_each_part(field.value(), [&](std::string_view word) {
      event.phases |= parse_flag<Phase>(phase_words, word);
    });
  } else if (field.is("async")) {
    event.queue = parse_queue(field.value());
  } else if (field.is("wait")) {
    for_each_part(field.value(),
                  [&](std::string_view word) { event.waits.push_back(parse_queue(word)); });
  } else if (field.is("via")) {
    record.entry = first_entry_point([&](const EntryPointRow& row) {
      return row.kind == event.kind && same_word(row.symbol, field.value());
    });
  } else if (!field.take_location("at", site) && !field.take("in", site.text) &&
             !field.take_times(record.begin_us, record.end_us) &&
             !field.take_device("device", event.device) && !field.take("thread", event.thread) &&
             !field.take_device("source-device", event.source_device) &&
             !field.take("devices", event.device_count) && !field.take("handle", event.handle) &&
             !field.take("teams", record.teams) && !field.take("trips", record.trip_count) &&
             !field.take("thread-limit", record.thread_limit) && !field.take("task", event.task)) {
    throw field.unknown(
        "at, in, offset, device, source-device, devices, thread, phases, task, async, wait, "
        "handle, teams, thread-limit, trips, via, time");
  }
}

template <class Subject>
Subject parse_attributes(Lines& lines) {
  Subject subject;
  while (lines.has_word()) {
    const Field field(lines);
    if (field.is_bare() || !set_attribute(subject, field.key(), field.value())) {
      throw field.unknown(attribute_keys(subject));
    }
  }
  return subject;
}

}  // namespace

void parse_call(Lines& lines, Symbols& symbols, EventKind kind, Record& record) {
  record.reset(default_entry_point(kind));
  if (kind == EventKind::register_image) record.event.device_count = device_limit;
  Symbol site;
  while (lines.has_word()) parse_call_field(Field(lines), record, site);
  record.event.site = SiteId{symbols.intern(site)};
}

void parse_item(Lines& lines, Symbols& symbols, Item& item) {
  Symbol name;
  if (const std::string_view typed = lines.word("a name, or -"); typed != "-") {
    name.text = lines.unquoted(typed);
  }
  item.base = item.begin = Address{parse_number<std::uint64_t>(lines.word("an address"))};
  item.bytes = parse_number<std::uint64_t>(lines.word("a size in bytes"));
  while (lines.has_word()) {
    const Field field(lines);
    if (field.is_bare()) {
      for_each_part(field.key(), [&](std::string_view word) { item.type |= parse_map_type(word); });
    } else if (field.take("member-of", item.member_of)) {
      ++item.member_of;
    } else if (field.take("acc-flags", item.native_bits)) {
      item.native_bits |= acc_flags_mark;
    } else if (field.is("align")) {
      item.alignment_bits = parse_alignment(field.value());
    } else if (field.is("words")) {
      for_each_part(field.value(), [&](std::string_view word) {
        item.words.push_back(parse_number<std::uint64_t>(word));
      });
    } else if (!field.take_location("declared", name) && !field.take("base", item.base) &&
               !field.take("pointer", item.pointer) &&
               !field.take("address", item.device_address) &&
               !field.take("bits", item.native_bits)) {
      throw field.unknown(
          "base, member-of, align, pointer, address, words, bits, acc-flags, declared, offset");
    }
  }
  item.name = NameId{symbols.intern(name)};
}

Operation parse_operation(Lines& lines, std::int32_t device) {
  Operation operation{parse_word<OperationKind>(operation_words, lines.word("an operation")),
                      device};
  while (lines.has_word()) {
    const Field field(lines);
    const bool known =
        field.take("host", operation.host.begin) || field.take("bytes", operation.host.bytes) ||
        field.take("address", operation.device_address) ||
        field.take("value", operation.host.bytes) ||
        field.take_device("device", operation.device) ||
        (operation.is_timed()
             ? field.take_times(operation.begin_us, operation.end_us)
             : field.take("dynamic", operation.counts.dynamic, "infinite", Counts::infinite) ||
                   field.take("hold", operation.counts.hold));
    if (!known) {
      throw field.unknown(operation.is_timed()
                              ? "device, host, bytes, address, time"
                              : "device, host, bytes, value, address, dynamic, hold");
    }
  }
  return operation;
}

Observation parse_evidence(Lines& lines, Symbols& symbols, std::int32_t device) {
  Observation evidence{parse_word<EvidenceKind>(evidence_words, lines.word("a kind of evidence")),
                       Moment::before, device};
  evidence.host.begin = Address{parse_number<std::uint64_t>(lines.word("an address"))};
  evidence.host.bytes = parse_number<std::uint64_t>(lines.word("a size in bytes"));
  Symbol site;
  while (lines.has_word()) {
    const Field field(lines);
    if (field.is_bare()) {
      evidence.when = parse_word<Moment>(moment_words, field.key());
    } else if (!field.take("count", evidence.count) && !field.take("value", evidence.value) &&
               !field.take_device("device", evidence.device) && !field.take_location("at", site) &&
               !field.take("in", site.text)) {
      throw field.unknown("count, value, device, at, in, offset");
    }
  }
  evidence.site = SiteId{symbols.intern(site)};
  return evidence;
}

Process parse_process(Lines& lines) { return parse_attributes<Process>(lines); }

Ending parse_ending(Lines& lines) { return parse_attributes<Ending>(lines); }

}  // namespace tofrom::text
