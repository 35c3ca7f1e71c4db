// How to write a pointer that is known only by its place in an entry.
#pragma once

#include "replay/check/inquiry.h"

namespace tofrom::check {

/// Where an entry keeps pointers, as far as its size and its declaration tell.
struct PointerPath {
  enum class Form : std::uint8_t {
    /// The entry is the pointer.
    itself,
    element,
    member,
    /// An array, of pointers or of structures.
    unknown,
  };
  Form form{};
  /// Such as `p`, `rows[i]` or `s->MEMBER`.
  std::string text;
};

inline bool is_lone_pointer(const Mapped& entry) {
  return entry.host.bytes == pointer_bytes && !entry.is_member;
}

[[gnu::cold]] inline PointerPath path_in(Inquiry& in, NameId holder, const Stamp& created,
                                         bool is_lone) {
  using enum PointerPath::Form;
  const std::string name = in.variable(holder);
  if (name.empty()) return {unknown, {}};
  if (is_fortran_file(in.symbols[created.site].file)) return {member, name + "%MEMBER"};
  if (name == "this") return {member, "this->MEMBER"};
  const std::string written = in.spelling(holder, created);
  const bool is_section = written.ends_with(']');
  const std::optional<Declarator> declared =
      in.is_indirect(holder) ? std::nullopt : in.declarator(holder);
  if (!declared) {
    if (is_section) return {unknown, {}};
    return is_lone ? PointerPath{itself, name} : PointerPath{member, name + ".MEMBER"};
  }
  const auto [stars, is_array] = *declared;
  if (stars == 0 && !is_array && !is_section) return {member, name + ".MEMBER"};
  if (is_lone && !is_array && !is_section) return {itself, name};
  if (stars > (is_array ? 0 : 1)) return {element, name + "[i]"};
  return {member, name + (written.ends_with(":1]") ? "->MEMBER" : "[i].MEMBER")};
}

}  // namespace tofrom::check
