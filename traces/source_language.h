// What a source file's name says of its language. It needs no library, as the recorder shares it.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace tofrom {

/// In either letter case. `suffixes` are in lower case, and have no dot.
inline bool has_suffix(std::string_view file, std::span<const std::string_view> suffixes) {
  const std::size_t dot = file.rfind('.');
  if (dot == std::string_view::npos) return false;
  file.remove_prefix(dot + 1);
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::any_of(suffixes, [&](std::string_view suffix) {
    return std::ranges::equal(file, suffix, {}, lower);
  });
}

inline bool is_c_family(std::string_view file) {
  constexpr std::string_view suffixes[] = {"c",   "cc",  "cpp", "cxx", "c++", "cu",  "h",  "hh",
                                           "hpp", "hxx", "inc", "inl", "ipp", "tcc", "tpp"};
  return has_suffix(file, suffixes);
}

inline bool is_fortran_file(std::string_view file) {
  constexpr std::string_view suffixes[] = {"f",   "for", "ftn", "fpp", "f77",
                                           "f90", "f95", "f03", "f08", "f18"};
  return has_suffix(file, suffixes);
}

}  // namespace tofrom
