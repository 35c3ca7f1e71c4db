#include "traces/lowering/gcc_writer.h"

#include <bit>

namespace tofrom::lowering {

GccWriter::GccWriter(Directive& directive, ItemWriter& out)
    : directive_(directive),
      out_(out),
      is_openacc_(directive.is_openacc()),
      is_kernel_(directive.is(EventKind::kernel)),
      is_update_(directive.is(EventKind::update)),
      maps_(directive.maps()),
      is_newer_(directive.to == Lowering::gcc_14 || directive.to == Lowering::gcc_16),
      hold_(flag_if(is_openacc_ && (is_kernel_ || directive.is_region), MapType::hold)) {}

void GccWriter::write() {
  // The commonest directive has one array or section, and needs no ordering.
  if (const Clauses all = directive_.clauses;
      all.size() == 1 && !all[0].is_member && all[0].via <= Via::variable &&
      all[0].facts == Fact::none && !has(all[0].type, MapType::returns_address)) {
    if (!is_dropped(all[0], all)) write_alone(all[0], all);
    return write_attachments();
  }
  keep_clauses();
  for_each_run(std::span(directive_.clauses), same_variable,
               [&](std::span<Clause> variable) { plan(variable); });
  std::ranges::sort(steps_, {},
                    [](const Step& step) { return std::tuple(step.rank, step.turn, step.number); });
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::members) {
      write_members(step.structure, step.variable);
    } else if (step.kind == Step::Kind::whole) {
      write_whole(step.variable);
    } else if (is_mapped(*step.clause)) {
      write_alone(*step.clause, step.variable);
    }
  }
  write_attachments();
  for (const Clause& clause : directive_.clauses) {
    if (has(clause.type, MapType::returns_address)) write_device_use(clause);
  }
}

void GccWriter::write_attachments() {
  for (const auto& [clause, storage, value, target] : attachments_)
    add_pointer(*clause, storage, value, target, MapType::attach);
}

bool GccWriter::is_mapped(const Clause& clause) {
  return !has(clause.type, MapType::returns_address) ||
         (clause.range.bytes != 0 && (clause.via != Via::descriptor || has(clause.type, motion)));
}

Item& GccWriter::add(const Clause& clause, Range range, MapType type) {
  // LLVM's compilers do not pass the alignment. Few types need more than a pointer's.
  const auto guess = static_cast<std::uint8_t>(
      std::countr_zero(number(range.begin) | range.bytes | pointer_bytes));
  const bool is_given =
      (directive_.is_scenario || is_gcc(directive_.from)) && range == clause.range;
  return out_.add({.base = range.begin,
                   .begin = range.begin,
                   .bytes = range.bytes,
                   .type = type | hold_,
                   .name = clause.item->name,
                   .alignment_bits = is_given ? clause.item->alignment_bits : guess});
}

void GccWriter::add_pointer(const Clause& clause, Address storage, Address value, Address target,
                            MapType type) {
  Item& item = add(clause, {storage, pointer_bytes}, type);
  item.begin = target;
  item.pointer = value;
}

void GccWriter::add_pointer(const Clause& clause, MapType type) {
  add_pointer(clause, clause.pointer_storage.begin, clause.pointer, clause.range.begin, type);
}

/// One that the compiler makes for a kernel. Ours lie where no program has memory, and differ
/// between kernels.
void GccWriter::add_own_pointer(const Clause& clause, Address value, Address target) {
  constexpr Address first{0x6100'0000'0000};
  constexpr std::uint64_t places = 1024;
  const std::uint64_t index =
      static_cast<std::uint64_t>(directive_.event->site) * places + clause.place % places;
  add_pointer(clause, first + index * pointer_bytes, value, target, MapType::pointer);
}

void GccWriter::attach(const Clause& clause, Address storage, Address value, Address target) {
  if (is_kernel_ && is_newer_ && !directive_.is_fortran)
    return attachments_.push_back({&clause, storage, value, target});
  add_pointer(
      clause, storage, value, target,
      MapType::attach | flag_if(is_openacc_ && !maps_, only(clause.type, MapType::delete_)));
}

void GccWriter::attach(const Clause& clause) {
  attach(clause, clause.pointer_storage.begin, clause.pointer, clause.range.begin);
}

void GccWriter::write_alone(const Clause& clause, Clauses variable) {
  // OpenACC takes a pointer that no clause names for a scalar like any other.
  const bool is_plain_pointer = is_openacc_ && clause.via == Via::variable &&
                                clause.range.bytes == 0 && has(clause.type, MapType::implicit);
  if (clause.is_capture()) {
    write_capture(clause);
  } else if (has(clause.type, MapType::literal) || is_plain_pointer ||
             has(clause.facts, Fact::kernels_scalar)) {
    write_value(clause);
  } else if (has(clause.type, MapType::private_)) {
    if (clause.is_captured || !has(clause.type, MapType::to)) return;
    const bool is_lambda = std::ranges::any_of(variable, &Clause::is_capture);
    add(clause, clause.range,
        MapType::to |
            flag_if(!is_openacc_ && !is_lambda, MapType::private_ | MapType::kernel_argument));
  } else if (clause.is_behind_member()) {
    write_behind_member(clause);
  } else if (clause.via == Via::element) {
    write_behind_element(clause);
  } else if (clause.via == Via::descriptor) {
    write_allocatable(clause);
  } else if (has(clause.type, MapType::attach)) {
    attach(clause);
  } else if (!is_update_ || has(clause.type, motion)) {
    write_data(clause);
    if (attaches_variable(clause, variable)) attach(clause);
    // In a kernel, gfortran 12 reaches a section of an array through a pointer of its own.
    if (directive_.is_fortran && clause.spelling.ends_in_subscripts && is_kernel_ &&
        clause.range.bytes != 0) {
      is_newer_ && !is_openacc_ ? void(add(clause, {}, MapType::literal))
                                : add_own_pointer(clause, clause.base, clause.range.begin);
    }
  }
}

/// A kernel has its own copy of a pointer variable that is not mapped.
bool GccWriter::attaches_variable(const Clause& clause, Clauses variable) const {
  if (clause.via != Via::variable || is_openacc_ || is_update_) return false;
  return !is_kernel_ || directive_.known.declared.contains(clause.pointer_storage.begin) ||
         std::ranges::any_of(
             variable, [&](const Clause& other) { return other.range == clause.pointer_storage; });
}

void GccWriter::write_value(const Clause& clause) {
  if (directive_.is_compiled && !directive_.is_fortran && clause.item->name == NameId::none)
    return;  // The length of an array.
  const Range own = clause.notes.empty() ? Range{} : clause.notes.front().range();
  if (has(clause.facts, Fact::kernels_scalar)) {
    add(clause, own, motion | MapType::fresh);
  } else if (is_openacc_ && directive_.is_scenario) {
    // Storage that is only private has no note, and is none of the runtime's.
    if (own.bytes != 0) add(clause, own, MapType::to);
  } else if (has(clause.facts, Fact::floating)) {
    add(clause, own, MapType::private_ | MapType::to | MapType::kernel_argument);
  } else {
    if (directive_.is_compiled && clause.range.bytes >= sizeof(float)) {
      directive_.report_general(clause,
                                "GCC uploads a floating-point scalar that Clang passes by value, "
                                "and the trace has no types, so all are taken for integers");
    }
    add(clause, {}, MapType::literal);
  }
}

void GccWriter::write_capture(const Clause& capture) {
  const bool is_reference = capture.range.bytes != 0;
  if (is_reference) add(capture, capture.range, motion);
  add_pointer(
      capture, capture.base, capture.range.begin, capture.range.begin,
      is_reference ? MapType::pointer | MapType::always : MapType::attach | MapType::if_present);
  if (!is_reference) add(capture, capture.range, {});
}

void GccWriter::write_data(const Clause& clause) {
  const std::vector<std::uint64_t>& words = clause.item->words;
  Range range = clause.range;
  const bool has_gaps = directive_.is_scenario ? has(clause.facts, Fact::has_gaps)
                                               : has(clause.type, MapType::strided);
  if (has_gaps && !(is_openacc_ && directive_.is_fortran)) {
    directive_.report(clause,
                      "GCC refuses a section that is not contiguous, so all from its first element "
                      "to its last is moved");
  }
  if (has_gaps && is_openacc_) {
    range = clause.mistaken_range();
  } else if (has_gaps && !words.empty()) {
    range = {directive_.is_scenario ? range.begin : clause.base, words.back()};
    for (std::size_t d = 0; d + 2 < words.size(); d += 3) {
      if (words[d + 1] == 0) return;
      // In one dimension the step is known, and the lower bound is not to be multiplied by it.
      if (!directive_.is_scenario)
        range.begin = range.begin + words[d] * (words.size() == 6 ? words.back() : words[d + 2]);
      range.bytes += (words[d + 1] - 1) * words[d + 2];
    }
  }
  // From gfortran 14, a construct takes a whole component that is partly present as it is.
  const bool may_overlap = is_newer_ && !is_openacc_ && clause.via == Via::descriptor &&
                           clause.spelling.has_member && !clause.spelling.ends_in_subscripts &&
                           (is_kernel_ || directive_.is_region) && !is_gcc(directive_.from);
  const MapType type = type_of(clause);
  add(clause, range, type | flag_if(may_overlap && type == only(type, motion), MapType::implicit));
}

void GccWriter::write_allocatable(const Clause& clause) {
  const bool only_attaches = has(clause.type, MapType::attach);
  if (!only_attaches) write_data(clause);
  constexpr std::uint64_t least_for_an_array = 48;
  if (clause.pointer_storage.bytes < least_for_an_array) {
    // gfortran has a plain pointer for a scalar.
    if (only_attaches) return attach(clause);
    if (maps_ || is_openacc_) return add_pointer(clause, MapType::pointer);
    if (is_newer_ && !is_update_)
      add(clause, {clause.pointer_storage.begin, pointer_bytes},
          only(clause.type, MapType::delete_));
    return;
  }
  // In a recording, gfortran's offset and span could run into the next variable.
  constexpr std::uint64_t extra_bytes = 16;
  const Range storage{clause.pointer_storage.begin,
                      clause.pointer_storage.bytes + (directive_.is_scenario ? extra_bytes : 0)};
  if (maps_ && !is_openacc_ && directive_.is_compiled && !is_gcc(directive_.from)) {
    directive_.report_general(
        clause,
        "gfortran uploads a pointer's descriptor at each use, and the trace does not tell "
        "pointers from allocatables, so all are taken for allocatables");
  }
  if (maps_ || is_openacc_) {
    add(clause, storage, MapType::to | MapType::descriptor);
    const bool repoints = !is_openacc_ && has(clause.facts, Fact::fortran_pointer);
    only_attaches ? attach(clause)
                  : add_pointer(clause, MapType::pointer | flag_if(repoints, MapType::always));
  } else if (!is_update_) {
    add(clause, storage, only(clause.type, MapType::delete_));
  }
}

void GccWriter::write_device_use(const Clause& clause) {
  const MapType type = only(clause.type, MapType::returns_address | MapType::if_present);
  const bool is_pointer = clause.range.bytes == 0 || clause.spelling.ends_in_subscripts;
  const Address address = is_pointer && !clause.is_member ? clause.base : clause.range.begin;
  Item& item = add(clause, {address, 0}, type);
  item.alignment_bits = 0;
  item.device_address = clause.item->device_address;
  if (item.device_address != Address::null)
    item.device_address = item.device_address + (address - clause.base);
}

void write_gcc(Directive& directive, ItemWriter& out) { GccWriter(directive, out).write(); }

}  // namespace tofrom::lowering
