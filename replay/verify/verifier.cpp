#include "replay/verify/verifier.h"

#include <algorithm>
#include <array>

namespace tofrom {
namespace {

/// What the runtime would report for an effect, if anything.
std::optional<OperationKind> reported_as(EffectKind kind) {
  static constexpr auto reports = [] {
    std::array<std::optional<OperationKind>, static_cast<std::size_t>(EffectKind::abort) + 1>
        table{};
    for (std::size_t i = 0; i < table.size(); ++i)
      table[i] = operation_reporting(static_cast<EffectKind>(i));
    table[static_cast<std::size_t>(EffectKind::create)] = OperationKind::count;
    table[static_cast<std::size_t>(EffectKind::release)] = OperationKind::count;
    return table;
  }();
  return reports[static_cast<std::size_t>(kind)];
}

/// The model no longer knows where that block was.
bool is_to_freed_block(const Effect& effect) {
  return effect.reason == Reason::stale_attachment && !has(effect.flags, EffectFlag::pointer_write);
}

/// Where the offsets of a new block count from. Two blocks can have the same aligned address, so a
/// free is known by the one that the allocator gave.
Address aligned_address(const Effect& effect, const Operation& operation) {
  if (effect.kind != EffectKind::allocate) return operation.device_address;
  const std::uint64_t mask = (std::uint64_t{1} << effect.alignment_bits) - 1;
  return Address{(number(operation.device_address) + mask) & ~mask};
}

/// The first respect in which they differ, or null. A free reports only its device address, and a
/// staged transfer the address of the runtime's buffer.
const char* difference(const Effect& effect, std::optional<Address> device_address,
                       const Operation& operation) {
  if (reported_as(effect.kind) != operation.kind) return "kind";
  if (operation.kind == OperationKind::answer) {
    if (has(effect.flags, EffectFlag::refused) == (operation.host.bytes != 0)) return "answer";
    if (!has(effect.flags, EffectFlag::gives_address)) return nullptr;
  } else if (effect.device != operation.device) {
    return "device";
  } else if (operation.kind != OperationKind::free) {
    if (!has(effect.flags, EffectFlag::staged) && effect.host.begin != operation.host.begin) {
      return "host address";
    }
    if (effect.host.bytes != operation.host.bytes) return "size";
    if (operation.kind == OperationKind::count && effect.counts != operation.counts)
      return "counts";
  }
  // A trace that someone wrote may leave an operation's address out, but null can be an answer.
  const bool both_known = device_address && (operation.device_address != Address::null ||
                                             operation.kind == OperationKind::answer);
  return both_known && *device_address != aligned_address(effect, operation) ? "device address"
                                                                             : nullptr;
}

}  // namespace

void Verifier::begin(std::uint64_t event_number, const Record& record, Verification& result) {
  result_ = &result;
  record_ = &record;
  event_number_ = event_number;
  next_operation_ = next_answer_ = 0;
  has_passed_answer_ = false;
}

[[gnu::flatten]] void Verifier::compare(std::span<const Effect> effects) {
  for (std::size_t i = 0; i < effects.size(); ++i) {
    effects_so_far_ = effects.first(i + 1);
    if (effects[i].reason == Reason::reattached && i + 1 < effects.size() &&
        came_in_other_order(effects[i + 1])) [[unlikely]] {
      compare_swapped(effects[i], effects[i + 1]);
      ++i;
    } else {
      compare_one(effects[i]);
    }
  }
  if (effects.empty()) effects_so_far_ = {};
}

void Verifier::compare_swapped(const Effect& first, const Effect& second) {
  compare_one(second);
  compare_one(first);
}

// Two attached pointers are sent again in the order in which they were last written, and a write
// that went against the prediction changes that.
bool Verifier::came_in_other_order(const Effect& second) {
  const std::vector<Operation>& truth = record_->truth;
  return has_mispredicted_ && second.reason == Reason::reattached &&
         next_operation_ < truth.size() &&
         real_.of(second.device, second.device_address) == truth[next_operation_].device_address;
}

inline void Verifier::compare_one(const Effect& effect) {
  if (has(effect.flags, EffectFlag::pointer_write) && effect.kind != EffectKind::merge) {
    if (!is_to_happen(effect)) return;
    Effect write = effect;
    write.kind = EffectKind::to_device;
    compare_with_next(write);
  } else if (const std::optional<OperationKind> kind = reported_as(effect.kind)) {
    if (is_in_truth(*kind)) compare_with_next(effect);
  } else if (effect.kind == EffectKind::abort && record_->returned) {
    // An asynchronous routine fails in its task, and the log then ends.
    const Event& event = record_->event;
    if (event.kind > EventKind::kernel && has(event.traits, Trait::nowait)) return;
    ++result_->operations;
    report(&effect, nullptr, "");
  } else if (effect.kind == EffectKind::reset) {
    real_ = {};
  }
}

// Only the latest releases report an association. All of them answer whether it succeeded.
inline bool Verifier::is_in_truth(OperationKind kind) const {
  if (kind != OperationKind::associate && kind != OperationKind::disassociate) {
    return has_counts_ || kind != OperationKind::count;
  }
  return std::any_of(record_->truth.begin(), record_->truth.end(),
                     [&](const Operation& operation) { return operation.kind == kind; });
}

// The condition is the runtime's own: write unless the real value is the one already there.
bool Verifier::is_to_happen(const Effect& write) {
  const std::optional<Address> value = real_.of(write.device, write.value);
  const std::optional<Address> old = real_.exchange_pointer(write, value);
  const bool predicted = write.kind == EffectKind::to_device;
  if (!has(write.flags, EffectFlag::conditional)) return predicted;
  // No operation shows where a declared variable lies, so a write that hangs on that may be absent.
  const auto rest = std::span(record_->truth).subspan(next_operation_);
  const auto is_this_write = [&](const Operation& operation) {
    return operation.kind == OperationKind::to_device &&
           real_.of(write.device, write.device_address).value_or(operation.device_address) ==
               operation.device_address;
  };
  const bool happens = value && old
                           ? *value != *old
                           : predicted && std::any_of(rest.begin(), rest.end(), is_this_write);
  if (happens != predicted) ++result_->mispredicted;
  has_mispredicted_ |= happens != predicted;
  return happens;
}

void Verifier::compare_with_next(const Effect& effect) {
  std::optional<Address> address;
  if (effect.kind == EffectKind::free) {
    address = real_.allocation_of(effect.device, effect.device_address);
    real_.forget(effect.device, effect.device_address.block);
  } else if (effect.kind != EffectKind::allocate && !is_to_freed_block(effect)) {
    address = real_.of(effect.device, effect.device_address);
  }

  const Event& event = record_->event;
  const auto owe_it = [&] { owe({effect, address, event_number_, event.site, event.kind}); };
  if (has(effect.flags, EffectFlag::unordered)) {
    owe_it();
    return;
  }
  const Operation* const recorded = take_next(effect.kind == EffectKind::answer);
  if (recorded == nullptr) {
    // A nowait directive frees once its transfers are done. An asynchronous routine does it all
    // later, and the end of a task is logged as soon as its order is certain.
    const bool may_be_later =
        has(event.traits, Trait::nowait) &&
        (event.kind > EventKind::kernel || effect.kind == EffectKind::free || event.task != 0);
    if (!record_->returned) return;
    if (may_be_later) {
      owe_it();
    } else {
      count(reported_as(effect.kind).value_or(OperationKind{}));
      report(&effect, nullptr, "");
    }
    return;
  }
  const Operation& operation = *recorded;
  count(operation.kind);
  if (const char* what = difference(effect, address, operation)) {
    report(&effect, &operation, what);
    return;
  }
  if (!address && effect.kind != EffectKind::free && !is_to_freed_block(effect) &&
      operation.device_address != Address::null) {
    const Address start = aligned_address(effect, operation);
    real_.learn(effect.device, effect.device_address, start, start - operation.device_address);
  }
  if (witness_ != nullptr) [[unlikely]]
    witness_->confirm(effect, operation, real_);
}

// A program gets its answers when the call returns, so they are in order only among themselves.
inline const Operation* Verifier::take_next(bool answer) {
  const std::vector<Operation>& truth = record_->truth;
  std::size_t& next = answer ? next_answer_ : next_operation_;
  while (next < truth.size()) {
    const Operation& operation = truth[next++];
    if ((operation.kind == OperationKind::answer) != answer) {
      has_passed_answer_ |= !answer;
      continue;
    }
    if (operation.kind != OperationKind::free || owed_.empty() || !settles_debt(operation))
      return &operation;
  }
  return nullptr;
}

void Verifier::end() {
  if (next_operation_ == record_->truth.size() && !has_passed_answer_) [[likely]]
    return;
  for (const bool answer : {false, true}) {
    while (const Operation* operation = take_next(answer)) {
      if (record_->event.kind != EventKind::background) {
        count(operation->kind);
        report(nullptr, operation, "");
      } else if (!settles_debt(*operation)) {
        early_.add(operation->device_address, {*operation, event_number_});
      }
    }
  }
}

// A queue may get to its work before the call that gave it has returned.
void Verifier::owe(const Owed& owed) {
  const Address address = owed.device_address.value_or(Address::null);
  const std::optional<Early> match = early_.take(address, [&](const Early& early) {
    return difference(owed.effect, owed.device_address, early.operation) == nullptr;
  });
  if (match) {
    count(match->operation.kind);
  } else {
    owed_.add(address, owed);
  }
}

// Tasks and queues run in any order, so any owed effect may be the one.
bool Verifier::settles_debt(const Operation& operation) {
  const std::optional<Owed> match = owed_.take(operation.device_address, [&](const Owed& owed) {
    return difference(owed.effect, owed.device_address, operation) == nullptr;
  });
  if (match) count(operation.kind);
  return match.has_value();
}

void Verifier::end_process(bool is_complete, Verification& result) {
  for (const auto& [operation, event_number] : early_.in_order()) {
    const Record background{.event = {.kind = EventKind::background}, .truth = {operation}};
    begin(event_number, background, result);
    effects_so_far_ = {};
    count(operation.kind);
    report(nullptr, &operation, "");
  }
  if (!is_complete) return;
  for (const Owed& owed : owed_.in_order()) {
    const Record call{.event = {.kind = owed.call, .device = owed.effect.device, .site = owed.site},
                      .truth = {}};
    begin(owed.event_number, call, result);
    effects_so_far_ = {&owed.effect, 1};
    ++result.operations;
    report(&owed.effect, nullptr, "");
  }
}

void Verifier::count(OperationKind kind) {
  if (kind == OperationKind::count) {
    ++result_->counts;
  } else if (kind == OperationKind::answer) {
    ++result_->answers;
  } else {
    ++result_->operations;
  }
}

void Verifier::report(const Effect* predicted, const Operation* recorded, const char* difference) {
  if (result_->mismatches++ != 0) return;
  constexpr std::size_t context = 12;
  const auto latest = effects_so_far_.last(std::min(context, effects_so_far_.size()));
  Mismatch& first = result_->first.emplace(
      Mismatch{event_number_, *record_, {latest.begin(), latest.end()}, {}, {}, difference});
  if (predicted != nullptr) first.predicted = *predicted;
  if (recorded != nullptr) first.recorded = *recorded;
}

}  // namespace tofrom
