#include "slipway/cli/framework/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/suggestions.hpp"

namespace slipway::cli {
namespace {

std::string full_name(const CLI::App& app) {
  return app.get_parent() == nullptr ? app.get_name() : full_name(*app.get_parent()) + " " + app.get_name();
}

const CLI::App* command_below(const CLI::App& command, const std::string& word) {
  const auto below = command.get_subcommands([&](const CLI::App* each) { return each->check_name(word); });
  return below.empty() ? nullptr : below.front();
}

/// Takes out a "help" that stands where a command could, and returns whether there was one.
bool take_help_word(const CLI::App& root, std::vector<std::string>& words) {
  const auto* command = &root;
  for (auto word = words.begin(); word != words.end() && command != nullptr; ++word) {
    if (*word == "help" && !command->get_subcommands({}).empty()) {
      words.erase(word);
      return true;
    }
    command = command_below(*command, *word);
  }
  return false;
}

/// CLI11 would read "-o=json" as the value "=json", give "--cluster=" the next word, and not know "-v=false".
std::vector<std::string> spelled_for_cli11(const CLI::App& root, std::vector<std::string> arguments) {
  const auto* command = &root;
  std::vector<std::string> words;
  for (auto& word : arguments) {
    if (const auto* below = command_below(*command, word)) command = below;
    const auto equals = word.starts_with('-') ? word.find('=') : std::string::npos;
    if (equals == std::string::npos || (equals != 2 && equals + 1 != word.size())) {
      words.push_back(std::move(word));
    } else if (const auto* option = command->get_option_no_throw(word.substr(0, equals));
               option != nullptr && option->get_expected_min() == 0) {
      words.push_back(option->get_name() + word.substr(equals));
    } else {
      words.insert(words.end(), {word.substr(0, equals), word.substr(equals + 1)});
    }
  }
  std::ranges::reverse(words);  // it takes them from the back
  return words;
}

Outline outline_of(const CLI::App& app, const std::map<const CLI::App*, std::string>& usages = {}) {
  Outline outline{app.get_name(), app.get_description(),
                  std::string{trim(cut(app.get_footer(), "\n").after)}};
  outline.aliases = app.get_aliases();
  if (usages.contains(&app)) outline.usage = usages.at(&app);
  for (const auto* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    Outline::Flag flag{.value = option->get_expected_min() == 0 ? "" : option->get_type_name(),
                       .help = option->get_description()};
    for (const auto& name : option->get_snames()) flag.names.push_back("-" + name);
    for (const auto& name : option->get_lnames()) flag.names.push_back("--" + name);
    if (option->get_positional()) flag.names.push_back(option->get_name());
    (option->get_positional() ? outline.arguments : outline.flags).push_back(std::move(flag));
  }
  for (const auto* each : app.get_subcommands({})) outline.commands.push_back(outline_of(*each, usages));
  return outline;
}

/// The flags and commands that could have stood where the first unknown word does.
std::vector<std::string> words_expected(const CLI::App& app) {
  if (app.remaining().empty() && !app.get_subcommands().empty()) {
    return words_expected(*app.get_subcommands().front());
  }
  std::vector<std::string> known;
  for (const auto* option : app.get_options()) {
    if (option->nonpositional() && !option->get_group().empty()) known.push_back(option->get_name());
  }
  for (const auto* each : app.get_subcommands({})) known.push_back(each->get_name());
  return known;
}

/// Throws if words were left over, and all of them together point to another command.
void reject_foreign_spelling(const CLI::App& root, std::span<const std::string> words) {
  if (root.remaining(true).empty()) return;
  const auto meant = commands_meant(outline_of(root), words);
  if (meant.empty()) return;
  const auto typed = words.first(words.size() > 1 && !words[1].starts_with('-') ? 2 : 1);
  throw UsageError{
      fmt::format(R"(unknown command "{}"; did you mean "{}"?)", join(typed, " "), join(meant, R"(" or ")")),
      fmt::format("see: {} --help", meant.size() == 1 ? meant.front() : root.get_name())};
}

}  // namespace

Subcommand Subcommand::add(const std::string& name, const std::string& summary) const {
  app_->require_subcommand(0, 1);
  return {*owner_, *app_->add_subcommand(name, summary)->footer("")};
}

Subcommand Subcommand::alias(const std::string& name) const {
  app_->alias(name);
  return *this;
}

void Subcommand::usage_code(int code) const {
  owner_->usage_codes_[app_] = code;
}

void Subcommand::flag(const std::string& names, bool& value, const std::string& help) const {
  flag(names, [&value](const std::string& text) { value = parse_switch(text); }, help);
}

void Subcommand::flag(const std::string& names, const Take& take, const std::string& help) const {
  owner_->callbacks_[app_->add_flag(names, help)->take_all()] = take;
}

void Subcommand::option(const std::string& names, const std::string& value_name, const Take& take,
                        const std::string& help) const {
  owner_->callbacks_[app_->add_option(names, help)->type_name(value_name)->take_all()] = take;
}

void Subcommand::option(const std::string& names, const std::string& value_name, std::string& value,
                        const std::string& help) const {
  option(names, value_name, [&value](const std::string& text) { value = text; }, help);
}

void Subcommand::choice(const std::string& names, const std::vector<std::string>& choices, std::string& value,
                        const std::string& help) const {
  option(names, join(choices, "|"), choosing(choices, value),
         value.empty() ? help : fmt::format("{} (default {})", help, value));
}

void Subcommand::argument(const std::string& name, std::string& value, const std::string& help) const {
  app_->add_option(name, value, help)->required()->type_name("");
}

void Subcommand::optional_arguments(const std::string& name, std::vector<std::string>& values,
                                    const std::string& help) const {
  app_->add_option(name, values, help)->type_name("");
}

void Subcommand::trailing_command(std::vector<std::string>& words) const {
  owner_->trailing_[app_] = &words;
}

void Subcommand::hide(const std::string& names) const {
  app_->get_option(names.substr(names.find("--")))->group("");
}

void Subcommand::usage(const std::string& text) const {
  owner_->usages_[app_] = text;
}

void Subcommand::example(const std::string& text) const {
  app_->footer("Example:\n  " + text);
}

void Subcommand::action(Action action, int failure_code) const {
  auto& invocation = owner_->actions_[app_];
  invocation.action = std::move(action);
  invocation.failure_code = failure_code;
}

void Subcommand::explain_failure(std::function<std::optional<std::string>()> explain) const {
  owner_->actions_[app_].explain_failure = std::move(explain);
}

CommandLine::CommandLine(const std::string& name, const std::string& summary, std::string_view version)
    : app_{std::make_unique<CLI::App>(summary, name)} {
  app_->set_version_flag("--version", fmt::format("{} {}", name, version), "Print the version");
  app_->set_help_flag("-h,--help", "Print this help");
  app_->allow_extras();
  app_->group("Commands");
  app_->get_formatter()->column_width(34);
  app_->get_formatter()->label("SUBCOMMAND", "COMMAND");
}

CommandLine::~CommandLine() = default;

Outline CommandLine::outline() const {
  return outline_of(*app_, usages_);
}

Invocation CommandLine::parse(std::vector<std::string> arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  const std::vector trailing(separator == arguments.end() ? separator : separator + 1, arguments.end());
  arguments.erase(separator, arguments.end());
  const bool names_topic = take_help_word(*app_, arguments);
  if (names_topic) arguments.emplace_back("--help");

  try {
    app_->parse(spelled_for_cli11(*app_, arguments));
  } catch (const CLI::CallForHelp&) {
    reject_foreign_spelling(*app_, arguments);
    if (names_topic) reject_unknown_words();
    return {.help = help()};
  } catch (const CLI::CallForVersion& version) {
    return {.help = fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    reject_foreign_spelling(*app_, arguments);
    fail(error.what());
  }
  reject_foreign_spelling(*app_, arguments);
  reject_unknown_words();

  const CLI::App& command = chosen();
  if (!actions_.contains(&command)) {
    throw UsageError{"a command is needed\n" + std::string{trim(help())}};
  }
  if (trailing_.contains(&command)) {
    *trailing_[&command] = trailing;
  } else if (!trailing.empty()) {
    fail(fmt::format("unexpected argument \"{}\"", trailing.front()));
  }

  if (const auto* parent = command.get_parent();
      parent != nullptr && actions_.contains(parent) && !parent->parse_order().empty()) {
    fail(fmt::format("{} stands before the command, and flags go after it",
                     parent->parse_order().front()->get_name()));
  }
  std::map<const CLI::Option*, std::size_t> seen;
  for (const auto* option : command.parse_order()) {
    try {
      if (callbacks_.contains(option)) callbacks_[option](option->results().at(seen[option]++));
    } catch (const Error& error) {
      throw UsageError{fmt::format("{}: {}", option->get_name(), error.message()), error.hint()};
    }
  }
  return actions_[&command];
}

int CommandLine::usage_code() const {
  for (const auto* app = &chosen(); app != nullptr; app = app->get_parent()) {
    if (usage_codes_.contains(app)) return usage_codes_.at(app);
  }
  return 2;
}

CLI::App& CommandLine::chosen() const {
  auto* app = app_.get();
  while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
  return *app;
}

std::string CommandLine::help() const {
  const CLI::App& command = chosen();
  auto text = command.help(command.get_parent() != nullptr ? full_name(*command.get_parent()) : "");
  if (!usages_.contains(&command)) return text;
  const auto line = text.find("Usage: ");
  return text.replace(line, text.find('\n', line) - line,
                      fmt::format("Usage: {} [OPTIONS] {}", full_name(command), usages_.at(&command)));
}

void CommandLine::fail(std::string message) const {
  throw UsageError{std::move(message), fmt::format("see: {} --help", full_name(chosen()))};
}

void CommandLine::reject_unknown_words() const {
  const auto unknown = app_->remaining(true);
  if (unknown.empty()) return;
  const CLI::App& command = chosen();
  const auto& word = unknown.front();
  if (!app_->remaining().empty() && word.starts_with('-') && &command != app_.get()) {
    fail(fmt::format("{} stands before the command, and flags go after it", word));
  }
  if (trailing_.contains(&command) && !word.starts_with('-')) {
    fail(fmt::format(R"(put "--" before the command "{}")", word));
  }

  const auto meant = nearest(cut(word, "=").before, words_expected(*app_));
  fail(fmt::format("unknown {} \"{}\"{}", word.starts_with('-') ? "flag" : "argument", word,
                   meant ? fmt::format("; did you mean {}?", *meant) : ""));
}

void check_usage(const std::function<void()>& check) try { check(); } catch (const Error& error) {
  throw UsageError{error.message(), error.hint()};
}

Subcommand::Take choosing(std::vector<std::string> choices, std::string& value) {
  return [choices = std::move(choices), &value](const std::string& text) {
    value = parse_choice(text, choices);
  };
}

std::string parse_choice(const std::string& text, const std::vector<std::string>& choices) {
  auto choice = to_lower(text);
  if (std::ranges::count(choices, choice) == 0) {
    throw Error{fmt::format("\"{}\" is not a choice", text), "use " + join(choices, ", ")};
  }
  return choice;
}

bool parse_switch(const std::string& text) {
  const auto lower = to_lower(text);
  if (!is_one_of(lower, {"true", "false", "t", "f", "1", "0"})) {
    throw Error{fmt::format("\"{}\" is neither true nor false", text)};
  }
  return is_one_of(lower, {"true", "t", "1"});
}

}  // namespace slipway::cli
