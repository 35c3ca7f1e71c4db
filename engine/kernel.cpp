// A kernel's arguments: libomptarget's processDataBefore and PrivateArgumentManagerTy.
#include "engine/step.h"

namespace tofrom {
namespace {

constexpr MapType lambda_capture =
    MapType::pointer_and_object | MapType::literal | MapType::implicit;

/// The block that small firstprivate variables share.
class PackedBlock {
 public:
  PackedBlock(std::uint64_t block_alignment, bool adds_remainder)
      : alignment_(block_alignment), adds_remainder_(adds_remainder) {}

  // The runtime's idea of the next offset's alignment is a remainder, which need not be a power
  // of two. The padding is the difference between that and what the variable needs.
  void add(const Item& item, std::uint64_t needed_alignment) {
    if (adds_remainder_) {
      bytes_ += item.bytes % alignment_;
    } else if (count_ != 0) {
      if (previous_bytes_ % alignment_ != 0) alignment_ = previous_bytes_ % alignment_;
      if (needed_alignment > alignment_) {
        bytes_ += needed_alignment - alignment_;
        alignment_ = needed_alignment;
      }
    }
    name_ = ++count_ == 1 ? item.name : NameId::none;
    previous_bytes_ = item.bytes;
    bytes_ += item.bytes;
  }

  bool empty() const { return count_ == 0; }
  std::uint64_t bytes() const { return bytes_; }
  /// The variable's name, if it is alone in the block.
  NameId name() const { return name_; }

 private:
  std::uint64_t alignment_;
  bool adds_remainder_;
  std::uint64_t bytes_ = 0;
  std::uint64_t previous_bytes_ = 0;
  std::size_t count_ = 0;
  NameId name_{};
};

}  // namespace

bool Step::pass_arguments() {
  const Items items = items_;
  const auto upload = [&](Reason reason, EffectFlag flags) {
    const Unsettled::PrivateBlock& block = state_.unsettled.private_blocks.back();
    emit(EffectKind::to_device, reason, block.host, block.name, {block.block, 0}).flags = flags;
  };
  PackedBlock packed(alignment_of(Address::null), rules_.packing_adds_remainder);
  for (std::size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    if (!has(item.type, MapType::kernel_argument)) {
      if (has_all(item.type, lambda_capture)) patch_capture(item);
      continue;
    }
    if (has(item.type, MapType::literal) || !has(item.type, MapType::private_)) continue;
    // With `attach` the private variable is the pointer, and it starts with a device address.
    const bool is_pointer = has(item.type, MapType::attach) && rules_.knows_attach;
    const bool is_first = is_pointer || has(item.type, MapType::to);
    const Range host{is_pointer ? item.base : item.begin, item.bytes};
    // Captures are patched straight away, so a private lambda cannot wait to be packed.
    const bool has_members = i + 1 < items.size() && items[i + 1].member_of != 0;
    if (is_first && !has_members && item.bytes <= rules_.packed_firstprivate_bytes) {
      packed.add(item, alignment_of(host.begin));
      continue;
    }
    if (!allocate_private(host, item.name, i, Reason::private_copy, {})) return false;
    if (is_first) upload(Reason::private_copy, flag_if(is_pointer, EffectFlag::staged));
  }
  if (packed.empty()) return true;
  if (!allocate_private({{}, packed.bytes()}, packed.name(), items.size(),
                        Reason::packed_firstprivate, EffectFlag::staged)) {
    return false;
  }
  upload(Reason::packed_firstprivate, EffectFlag::staged);
  return true;
}

bool Step::allocate_private(Range host, NameId name, std::size_t item, Reason reason,
                            EffectFlag flags) {
  if (host.bytes == 0 && !rules_.empty_private_is_allocated) {
    emit(EffectKind::allocate, Reason::allocation_failed, host, name).flags = flags;
    return abort(Reason::allocation_failed, host, name);
  }
  const BlockId block = device().allocator.allocate(host.bytes);
  emit(EffectKind::allocate, reason, host, name, {block, 0}).flags = flags;
  state_.unsettled.private_blocks.push_back({block, host, name, item});
  return true;
}

// Overwrites the captured pointer in the lambda's device copy. No shadow remembers it.
void Step::patch_capture(const Item& capture) {
  const Range field{capture.base, pointer_bytes};
  const Match captured = lookup(capture.range());
  if (captured.overlap == Overlap::none || capture.member_of - 1 >= items_.size()) {
    emit(EffectKind::skip_attach, Reason::pointee_absent, field, capture.name);
    return;
  }
  const std::size_t parent = capture.member_of - 1;
  const Item& lambda = items_[parent];
  DeviceAddress lambda_base = DeviceAddress::absolute(lambda.base);
  if (has(lambda.type, MapType::private_)) {
    for (const Unsettled::PrivateBlock& block : state_.unsettled.private_blocks) {
      if (block.item == parent) lambda_base = {block.block, lambda.base - lambda.begin};
    }
  } else if (const Match match = lookup(lambda.range()); match.overlap != Overlap::none) {
    const bool by_pointer = has(lambda.type, MapType::pointer_and_object);
    lambda_base = match.entry->device_address(by_pointer ? lambda.pointer : lambda.base);
  }
  Effect& write = emit(EffectKind::to_device, Reason::lambda_capture, field,
                       capture.name != NameId::none ? capture.name : lambda.name,
                       lambda_base + (capture.base - lambda.begin));
  write.flags = EffectFlag::staged;
  write.value = captured.entry->device_address(capture.begin);
}

}  // namespace tofrom
