// What a call's list items say of the host's memory.
#include "traces/gomp_abi.h"
#include "traces/llvm_abi.h"
#include "traces/recorder/contents/heap.h"
#include "traces/recorder/contents/report.h"
#include "traces/recorder/contents/sides.h"
#include "traces/recorder/contents/visit.h"
#include "traces/recorder/runtime.h"
#include "traces/source_language.h"

namespace tofrom::recorder::contents {
namespace {

// Clang writes `;expression;file;`, and Flang `;file;expression;`. What Flang leaves unnamed is a
// part of the item before.
bool is_chosen_by_name(const Visit& visit, const char* name) {
  if (name == nullptr) return visit.items.size() != 0 && visit.items.end()[-1].is_chosen;
  const char* first = name + (name[0] == ';' ? 1 : 0);
  const char* second = std::strchr(first, ';');
  if (second == nullptr) return is_chosen(first);
  return is_chosen(first) || (is_fortran_file({first, second}) && is_chosen(second + 1));
}

void add_llvm_item(Visit& visit, const raw::Item& item, Named named) {
  const auto has_bits = [&](uint64_t bits) { return (item.type & bits) != 0; };
  if (has_bits(llvm::private_)) return;
  if (has_bits(llvm::literal)) {
    named.role = Named::Role::value;
    return visit.items.add(named);
  }
  if (has_bits(llvm::attach | llvm::ptr_and_obj)) {
    const uint64_t bias = item.value != 0 ? item.begin - item.value : 0;
    visit.items.add({Named::Role::pointer, false, false, named.is_chosen,
                     Extent::of(item.base, pointer_bytes), bias});
    if (has_bits(llvm::attach)) return;
    named.base = item.value;
  }
  // The transfers of a strided item tell where it lies.
  if (has_bits(llvm::non_contig)) return;
  named.uploads = has_bits(llvm::to);
  named.downloads = has_bits(llvm::from);
  visit.items.add(named);
}

void add_gomp_item(Visit& visit, const raw::Item& item, Named named) {
  using tofrom::gomp::Kind;
  const Kind kind = tofrom::gomp::kind_of(item.type);
  if (kind == Kind::structure || kind == Kind::unordered_structure || kind == Kind::firstprivate)
    return;
  if (kind == Kind::by_value) {
    named.role = Named::Role::value;
  } else if (is_about_pointer(kind)) {
    named.role = Named::Role::pointer;
    named.host = Extent::of(item.begin, pointer_bytes);
    named.base = item.bytes;
  } else if (kind == Kind::use_device || kind == Kind::use_device_if_present) {
    named.host.end = named.host.begin;
  } else {
    const bool is_plain = (item.type & 0xc) == 0 || kind >= Kind::always_present_to;
    named.uploads = (is_plain && (item.type & 1) != 0) || kind == Kind::descriptor;
    named.downloads = is_plain && (item.type & 2) != 0;
  }
  visit.items.add(named);
}

/// How many bytes from its start on lie in memory, if its end does not.
uint64_t readable_bytes(Extent host) {
  const auto is_readable = [](uint64_t address) {
    char byte = 0;
    return read_host(byte, address);
  };
  if (host.bytes() < page_bytes() || is_readable(host.end - 1)) return host.bytes();
  Extent doubtful = host;
  while (!doubtful.empty()) {
    const uint64_t middle = doubtful.begin + doubtful.bytes() / 2;
    doubtful =
        is_readable(middle) ? Extent{middle + 1, doubtful.end} : Extent{doubtful.begin, middle};
  }
  return doubtful.begin - host.begin;
}

}  // namespace

void add_item(Visit& visit, const raw::Item& item, size_t index) {
  if (item.begin == 0 && item.base == 0) return;
  Named named{.host = Extent::of(item.begin, item.bytes), .base = item.base};
  const auto* name = reinterpret_cast<const char*>(item.name);
  named.is_chosen = !chooses_variables() || is_chosen_item(visit.call->header.caller, index) ||
                    (runtime.is_llvm && is_chosen_by_name(visit, name));
  (runtime.is_llvm ? add_llvm_item : add_gomp_item)(visit, item, named);
}

void report_oversized_items(Visit& visit) {
  for (Named& item : visit.items) {
    if (item.role != Named::Role::data || item.host.empty()) continue;
    const bool is_new = visit.table->entries.first_in(item.host) == nullptr;
    Extent block = Extent::of(item.base, size_of_allocation_at(item.base));
    // GCC does not pass the start of the array, and a pointer may lead into the middle of one.
    if (block.empty() && is_new && item.host.bytes() > pointer_bytes)
      block = allocation_holding(item.host.begin);
    uint64_t inside = item.host.bytes();
    if (block.holds(item.host.begin)) {
      inside = block.shared_with(item.host).bytes();
    } else if ((item.uploads || item.downloads) && is_new) {
      inside = readable_bytes(item.host);
    }
    item.is_oversized = inside < item.host.bytes();
    if (item.is_oversized)
      report(evidence(EvidenceKind::oversized, Moment::before, visit.device, item.host, inside));
  }
}

}  // namespace tofrom::recorder::contents
