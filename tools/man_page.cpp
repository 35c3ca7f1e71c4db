#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "tools/manual.h"

namespace tofrom::tools {
namespace {

std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", " "}});
}

}  // namespace

void print_man_page(const Manual& manual) {
  fmt::print(R"(.TH TOFROM 1 "" "tofrom {}"
.SH NAME
tofrom \- record, replay and check the data mapping of OpenMP and OpenACC programs
.SH SYNOPSIS
.B tofrom
.I command
.RI [ options ]
.br
.B tofrom \-\-version
.SH DESCRIPTION
.B tofrom
records the mapping calls of an unmodified program, replays them on a model of the runtime's
mapping table, and shows what moved, from which line, and why.
.I TRACE
is what was given to
.BR "record \-o" ,
or a trace in a file.
.I RULES
is a rule set, such as llvm\-22, or an INI file that overrides one.
.SH COMMANDS
)",
             TOFROM_VERSION);
  for (const ManualCommand& command : manual) {
    fmt::print(".SS tofrom {}\n{}.\n", command.name, roff(command.description));
    if (!command.footer.empty()) fmt::print("{}\n", roff(command.footer));
    for (const ManualOption& option : command.options) {
      if (!option.names.empty() && option.names.back() == "--help") continue;
      fmt::print(".TP\n\\fB{}\\fR{}\\fI{}\\fR{}\n{}\n",
                 roff(fmt::format("{}", fmt::join(option.names, ", "))),
                 option.names.empty() ? "" : " ", roff(option.value),
                 option.is_required ? " (required)" : "", roff(option.description));
    }
  }
  fmt::print(R"(.SH EXIT STATUS
0 if clean; 1 for a mismatch, a difference or an error finding; 2 for bad usage or unreadable input;
3 if a device or a runtime library is not available.
.B record
passes on the program's status.
With no error finding,
.B check
gives 2 if there was no call or the program that it ran failed, and 3 if the directives reached no device.
.SH EXAMPLE
.EX
tofrom record \-o run \-\- ./app
tofrom replay run
tofrom check run
.EE
.SH SEE ALSO
The full manual is in
.IR share/doc/tofrom .
)");
}

}  // namespace tofrom::tools
