#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <map>

#include "engine/rules.h"
#include "replay/wording.h"
#include "tools/commands.h"
#include "tools/manual.h"

namespace tofrom::tools {
namespace {

ManualOption manual_of(const CLI::Option& option) {
  ManualOption manual;
  for (const std::string& name : option.get_snames()) manual.names.push_back('-' + name);
  for (const std::string& name : option.get_lnames()) manual.names.push_back("--" + name);
  manual.group = option.get_group();
  manual.is_required = option.get_required();
  manual.description = option.get_description();
  if (option.get_items_expected_max() == 0) return manual;
  if (!option.get_default_str().empty())
    manual.description += fmt::format(" (default: {})", option.get_default_str());

  // Such as `FILE:LINE`, `error|waste`, or `TEXT:{text,binary}`.
  const std::string type = option.get_type_name();
  const std::size_t list = type.find('{');
  manual.value =
      list == std::string::npos
          ? type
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

ManualCommand manual_of_command(const CLI::App& command) {
  ManualCommand manual{command.get_name(), command.get_description(), command.get_footer(), {}};
  for (const CLI::Option* option : command.get_options()) {
    if (!option->get_group().empty()) manual.options.push_back(manual_of(*option));
  }
  return manual;
}

Manual manual_of(const CLI::App& app) {
  Manual manual;
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) manual.push_back(manual_of_command(*command));
  }
  return manual;
}

std::string usage_error(const CLI::App* app, const CLI::Error& error) {
  if (const std::vector<CLI::App*> given = app->get_subcommands(); !given.empty()) {
    return fmt::format("tofrom: {}; see 'tofrom {} --help'\n", printable(error.what()),
                       given.front()->get_name());
  }
  const std::vector<std::string> words = app->remaining();
  if (words.empty()) return help_of(manual_of(*app));
  return fmt::format("tofrom: there is no command '{}'; see 'tofrom --help'\n",
                     printable(words.front()));
}

}  // namespace

void add_help(CLI::App& app, Invocation& invocation) {
  auto& topic = invocation.keep<std::string>();
  CLI::App& command = *app.add_subcommand("help", "Print a command's help")->group("");
  command.add_option("command", topic, "Which")->type_name("COMMAND");
  command.callback([&] {
    const auto named = app.get_subcommands([&](CLI::App* each) { return each->check_name(topic); });
    fmt::print("{}", named.empty() ? help_of(manual_of(app)) : named.front()->help());
  });
  const auto format = [](const CLI::App* asked, const std::string& /*name*/, CLI::AppFormatMode) {
    return asked->get_parent() == nullptr ? help_of(manual_of(*asked))
                                          : help_of(manual_of_command(*asked));
  };
  app.formatter_fn(format);
  for (CLI::App* each : app.get_subcommands({})) each->formatter_fn(format);
  app.failure_message(usage_error);
}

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
