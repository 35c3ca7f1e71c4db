#include "replay/ompt/site_library.h"

#include <dwarf.h>
#include <elf.h>

#include <cstring>
#include <map>
#include <vector>

#include "replay/ompt/message.h"

/// The linker's name for our own file's header, which says what machine this is.
extern "C" [[gnu::visibility("hidden")]] const Elf64_Ehdr __ehdr_start;

namespace tofrom::ompt {
namespace {

template <class... Plain>
std::string packed(const Plain&... values) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  return bytes;
}

std::string octets(std::initializer_list<std::uint8_t> values) {
  return {values.begin(), values.end()};
}

std::string with_length(const std::string& body) {
  return packed(static_cast<std::uint32_t>(body.size())) + body;
}

/// Five bytes of LEB128, which read the same as signed or unsigned for any value that is either.
std::string leb(std::int64_t value) {
  std::string bytes;
  for (int i = 0; i < 5; ++i)
    bytes += static_cast<char>(((value >> (7 * i)) & 0x7f) | (i < 4 ? 0x80 : 0));
  return bytes;
}

std::string terminated(const std::string& text) { return text.substr(0, text.find('\0')) + '\0'; }

// DWARF 4, 6.2.
std::string line_table(const Symbols& symbols) {
  std::map<std::string, std::int64_t> numbers;
  std::string files;
  std::string rows = octets({0, 9, DW_LNE_set_address}) + packed(first_site_offset);
  std::int64_t line = 1;
  for (std::uint32_t i = 0; i < symbols.size(); ++i) {
    const Symbol& site = symbols.at(i);
    const std::string name = terminated(site.file.c_str()[0] != '\0' ? site.file : "?");
    const auto [file, is_new] = numbers.try_emplace(name, std::ssize(numbers) + 1);
    if (is_new) files += name + octets({0, 0, 0});
    rows += octets({DW_LNS_set_file}) + leb(file->second) + octets({DW_LNS_advance_line}) +
            leb(site.line - line) + octets({DW_LNS_set_column}) + leb(site.column) +
            octets({DW_LNS_copy, DW_LNS_advance_pc, site_bytes});
    line = site.line;
  }
  // Parameters of the special opcodes, of which none is used, then each standard one's operands.
  const std::string header =
      octets({1, 1, 1, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0}) + files + '\0';
  return with_length(packed(std::uint16_t{4}) + with_length(header) + rows +
                     octets({0, 1, DW_LNE_end_sequence}));
}

class Sections {
 public:
  explicit Sections(std::string& file) : file_(file) {}

  std::uint32_t add(const std::string& name, const std::string& contents, Elf64_Shdr header) {
    file_.resize((file_.size() + 7) / 8 * 8);
    header.sh_name = static_cast<std::uint32_t>(names_.size());
    header.sh_offset = file_.size();
    header.sh_size = contents.size();
    names_ += terminated(name);
    file_ += contents;
    headers_.push_back(header);
    return static_cast<std::uint32_t>(headers_.size() - 1);
  }

  std::uint32_t add(const std::string& name, const std::string& contents, Elf64_Word type) {
    Elf64_Shdr header{};
    header.sh_type = type;
    return add(name, contents, header);
  }

  void finish(Elf64_Ehdr& header) {
    header.e_shstrndx = static_cast<Elf64_Half>(
        add(".shstrtab", names_ + terminated(".shstrtab"), Elf64_Word{SHT_STRTAB}));
    file_.resize((file_.size() + 7) / 8 * 8);
    header.e_shoff = file_.size();
    header.e_shnum = static_cast<Elf64_Half>(headers_.size());
    for (const Elf64_Shdr& section : headers_) file_ += packed(section);
  }

 private:
  std::string& file_;
  std::string names_ = octets({0});
  std::vector<Elf64_Shdr> headers_{Elf64_Shdr{}};
};

void add_functions(Sections& sections, const Symbols& symbols, std::uint32_t text) {
  std::string names = octets({0});
  std::string table = packed(Elf64_Sym{});
  for (std::uint32_t i = 0; i < symbols.size(); ++i) {
    table += packed(Elf64_Sym{static_cast<Elf64_Word>(names.size()),
                              ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, static_cast<Elf64_Half>(text),
                              first_site_offset + i * site_bytes, site_bytes});
    names += terminated(symbols.at(i).text);
  }
  const std::uint32_t strings = sections.add(".strtab", names, Elf64_Word{SHT_STRTAB});
  sections.add(".symtab", table, {0, SHT_SYMTAB, 0, 0, 0, 0, strings, 1, 8, sizeof(Elf64_Sym)});
}

void add_lines(Sections& sections, const Symbols& symbols, std::uint64_t text_bytes) {
  const auto add = [&](const char* name, const std::string& contents) {
    sections.add(name, contents, Elf64_Word{SHT_PROGBITS});
  };
  constexpr std::uint32_t first_unit = 0;
  const std::string range = packed(first_site_offset, text_bytes);
  add(".debug_abbrev",
      octets({1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_stmt_list, DW_FORM_sec_offset,
              DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data8, 0, 0, 0}));
  add(".debug_info", with_length(packed(std::uint16_t{4}, first_unit) + octets({8, 1}) +
                                 packed(first_unit) + range));
  add(".debug_aranges", with_length(packed(std::uint16_t{2}, first_unit) +
                                    octets({8, 0, 0, 0, 0, 0}) + range + std::string(16, '\0')));
  add(".debug_line", line_table(symbols));
}

}  // namespace

std::string site_library(const Symbols& symbols) {
  // The loader demands tables of symbols, hashes and strings. Zeros serve for all three.
  constexpr std::uint64_t zeros = first_site_offset / 2;
  constexpr std::uint64_t dynamic_offset = sizeof(Elf64_Ehdr) + 3 * sizeof(Elf64_Phdr);
  const std::string dynamic =
      packed(Elf64_Dyn{DT_SYMTAB, {zeros}}, Elf64_Dyn{DT_HASH, {zeros}},
             Elf64_Dyn{DT_STRTAB, {zeros}}, Elf64_Dyn{DT_STRSZ, {1}}, Elf64_Dyn{});
  const std::uint64_t text_bytes = symbols.size() * site_bytes;
  const std::uint64_t end = first_site_offset + text_bytes;

  std::string file(first_site_offset, '\0');
  Sections sections(file);
  const std::uint32_t text = sections.add(
      ".text", std::string(text_bytes, '\0'),
      {0, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, first_site_offset, 0, 0, 0, 0, 1, 0});
  add_functions(sections, symbols, text);
  add_lines(sections, symbols, text_bytes);

  Elf64_Ehdr header = __ehdr_start;
  header.e_type = ET_DYN;
  header.e_entry = 0;
  header.e_phoff = sizeof header;
  header.e_phnum = 3;
  sections.finish(header);
  constexpr Elf64_Word writable = PF_R | PF_W;
  constexpr std::uint64_t largest_page = 65536;
  const std::string start =
      packed(header, Elf64_Phdr{PT_LOAD, writable, 0, 0, 0, end, end, largest_page},
             Elf64_Phdr{PT_DYNAMIC, writable, dynamic_offset, dynamic_offset, dynamic_offset,
                        dynamic.size(), dynamic.size(), 8},
             Elf64_Phdr{PT_GNU_STACK, writable, 0, 0, 0, 0, 0, 0}) +
      dynamic;
  return file.replace(0, start.size(), start);
}

}  // namespace tofrom::ompt
