// Prints the definitions that give --help in the languages of man and of three shells.
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <map>

#include "engine/rules.h"
#include "tools/commands.h"

namespace tofrom::tools {
namespace {

struct ManualOption {
  /// With their dashes; none for a positional argument.
  std::vector<std::string> names;
  /// Empty for a flag.
  std::string value;
  std::vector<std::string> choices;
  bool takes_files = false;
  bool is_required = false;
  std::string description;
};

struct ManualCommand {
  std::string name;
  std::string description;
  std::string footer;
  std::vector<ManualOption> options;
};

ManualOption manual_of(const CLI::Option& option) {
  ManualOption manual;
  for (const std::string& name : option.get_snames()) manual.names.push_back('-' + name);
  for (const std::string& name : option.get_lnames()) manual.names.push_back("--" + name);
  manual.is_required = option.get_required();
  manual.description = option.get_description();
  if (option.get_items_expected_max() == 0) return manual;
  if (!option.get_default_str().empty())
    manual.description += fmt::format(" (default: {})", option.get_default_str());

  // Such as `TRACE`, `error|waste`, or `TEXT:{text,binary}`.
  const std::string type = option.get_type_name();
  const std::size_t list = type.find('{');
  manual.value =
      list == std::string::npos
          ? type.substr(0, type.find(':'))
          : absl::StrReplaceAll(type.substr(list + 1, type.find('}') - list - 1), {{",", "|"}});
  if (manual.value.find_first_of("abcdefghijklmnopqrstuvwxyz") == 0)
    manual.choices = absl::StrSplit(manual.value, '|');
  for (const char* path : {"TRACE", "FILE", "PATH", "FOLDER", "RULES", "LOG", "LIBRARY", "SMALL"})
    manual.takes_files |= manual.value.find(path) != std::string::npos;
  if (manual.value == "RULES") {
    for (const RuleSet& set : rule_sets()) manual.choices.emplace_back(set.name);
  }
  return manual;
}

using Manual = std::vector<ManualCommand>;

Manual manual_of(const CLI::App& app) {
  Manual manual;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (command->get_group().empty()) continue;
    ManualCommand& described = manual.emplace_back(
        ManualCommand{command->get_name(), command->get_description(), command->get_footer(), {}});
    for (const CLI::Option* option : command->get_options()) {
      if (!option->get_group().empty()) described.options.push_back(manual_of(*option));
    }
  }
  return manual;
}

std::string roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"\n", " "}});
}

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

void print_for_bash(const Manual& manual) {
  std::vector<std::string> commands{"--help", "--version"};
  std::string cases;
  for (const ManualCommand& command : manual) {
    commands.push_back(command.name);
    std::vector<std::string> names;
    std::vector<std::string> arguments;
    for (const ManualOption& option : command.options) {
      names.insert(names.end(), option.names.begin(), option.names.end());
      if (option.names.empty())
        arguments.insert(arguments.end(), option.choices.begin(), option.choices.end());
      for (const std::string& name : option.names) {
        if (option.value.empty()) continue;
        cases += fmt::format("    '{} {} '*) words='{}' files={} ;;\n", command.name, name,
                             fmt::join(option.choices, " "), option.takes_files);
      }
    }
    cases +=
        fmt::format("    '{0} '*' -'*) words='{1}' files=false ;;\n    '{0} '*) words='{2}' ;;\n",
                    command.name, fmt::join(names, " "), fmt::join(arguments, " "));
  }
  fmt::print(R"script(_tofrom() {{
  local word=$2 previous=$3 words files=true
  [[ $previous == = ]] && previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ ${{COMP_WORDS[COMP_CWORD]}} == = ]] && word=
  if ((COMP_CWORD == 1)); then
    words='{}' files=false
  elif [[ " ${{COMP_WORDS[*]:0:COMP_CWORD}} " != *' -- '* ]]; then
    case "${{COMP_WORDS[1]}} $previous $word" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word"; $files && compgen -f -- "$word")
}}
complete -o filenames -F _tofrom tofrom
)script",
             fmt::join(commands, " "), cases);
}

void print_for_zsh(const Manual& manual) {
  const auto escaped = [](const std::string& text) {
    return absl::StrReplaceAll(
        text, {{"'", "'\\''"}, {"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
  };
  fmt::print("#compdef tofrom\nif ((CURRENT == 2)); then\n  local -a commands=(\n");
  for (const ManualCommand& command : manual)
    fmt::print("    '{}:{}'\n", command.name, escaped(command.description));
  fmt::print(
      "  )\n  _describe command commands\n  return\nfi\n"
      "shift words\n((CURRENT--))\ncase $words[1] in\n");
  for (const ManualCommand& command : manual) {
    fmt::print("  {}) _arguments -S", command.name);
    for (const ManualOption& option : command.options) {
      const std::string action = fmt::format("{{compadd -- {}{}}}", fmt::join(option.choices, " "),
                                             option.takes_files ? "; _files" : "");
      const std::string value =
          option.value.empty() ? "" : fmt::format(":{}:{}", escaped(option.value), action);
      if (option.names.empty()) fmt::print(" \\\n    '{}'", value);
      for (const std::string& name : option.names) {
        fmt::print(" \\\n    '{}{}[{}]{}'", name, !value.empty() && name.size() > 2 ? "=" : "",
                   escaped(option.description), value);
      }
    }
    fmt::print(" \\\n    '*:file:_files' ;;\n");
  }
  fmt::print("esac\n");
}

void print_for_fish(const Manual& manual) {
  const auto quoted = [](const std::string& text) {
    return '\'' + absl::StrReplaceAll(text, {{"'", "\\'"}, {"\\", "\\\\"}}) + '\'';
  };
  fmt::print(
      "function __tofrom_runs\n  set -l words (commandline -opc)\n"
      "  test \"$words[2]\" = $argv[1]; and not contains -- -- $words\nend\n");
  for (const ManualCommand& command : manual) {
    fmt::print("complete -c tofrom -n __fish_use_subcommand -f -a {} -d {}\n", command.name,
               quoted(command.description));
    for (const ManualOption& option : command.options) {
      if (option.names.empty() && option.choices.empty()) continue;
      fmt::print("complete -c tofrom -n '__tofrom_runs {}'", command.name);
      for (const std::string& name : option.names)
        fmt::print(" -{} {}", name.size() == 2 ? 's' : 'l', name.substr(name.size() == 2 ? 1 : 2));
      if (!option.names.empty() && !option.value.empty())
        fmt::print(" -{}", option.takes_files ? 'r' : 'x');
      if (!option.choices.empty()) fmt::print(" -a '{}'", fmt::join(option.choices, " "));
      fmt::print(" -d {}\n", quoted(option.description));
    }
  }
}

}  // namespace

void add_manual(CLI::App& app, Invocation& invocation) {
  static const std::map<std::string, void (*)(const Manual&)> printers{{"man", print_man_page},
                                                                       {"bash", print_for_bash},
                                                                       {"zsh", print_for_zsh},
                                                                       {"fish", print_for_fish}};
  auto& form = invocation.keep<std::string>();
  CLI::App& command = *app.add_subcommand("manual", "Print the man page, or a shell's completion");
  command.add_option("form", form, "The man page, or the shell")
      ->required()
      ->transform(CLI::IsMember({"man", "bash", "zsh", "fish"}, CLI::ignore_case));
  command.callback([&] { printers.at(form)(manual_of(app)); });
}

}  // namespace tofrom::tools
