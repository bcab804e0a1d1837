#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/outline.hpp"

namespace slipway::cli {
namespace {

/// One line for a table's cell, with a backslash before each of `special`.
std::string as_cell(std::string_view text, std::string_view special = "|<*_\\") {
  std::string cell;
  for (const char each : text) {
    if (special.find(each) != std::string_view::npos) cell += '\\';
    cell += each == '\n' ? ' ' : each;
  }
  return cell;
}

std::string links_to(const std::vector<Outline>& commands, const std::string& parent) {
  std::string table = "\n| Command | Purpose |\n|---|---|\n";
  for (const auto& each : commands) {
    auto anchor = parent + " " + each.name;
    std::ranges::replace(anchor, ' ', '-');
    table += fmt::format("| [`{}`](#{}) | {} |\n", each.name, anchor, as_cell(each.summary));
  }
  return table;
}

std::string flag_table_of(const Outline& command) {
  std::string rows;
  for (const auto* list : {&command.arguments, &command.flags}) {
    for (const auto& each : *list) {
      if (each.names.back() == "--help") continue;
      rows += fmt::format("| `{}` | {} |\n", as_cell(trim(join(each.names, ", ") + " " + each.value), "|"),
                          as_cell(each.help));
    }
  }
  return rows.empty() ? "" : "\n| Argument or flag | Meaning |\n|---|---|\n" + rows;
}

std::string reference_of(const Outline& command, const std::string& parent) {
  const auto name = parent + " " + command.name;
  auto text =
      fmt::format("\n{} {}\n\n{}.", contains(parent, " ") ? "###" : "##", name, as_cell(command.summary));
  if (!command.aliases.empty())
    text += fmt::format(" It is also called `{}`.", join(command.aliases, "` and `"));
  text += "\n";
  if (!command.usage.empty()) text += fmt::format("\nUsage: `{} [OPTIONS] {}`\n", name, command.usage);
  text += flag_table_of(command);
  if (!command.example.empty()) text += fmt::format("\nExample: `{}`\n", command.example);
  if (!command.commands.empty()) text += links_to(command.commands, name);
  for (const auto& each : command.commands) text += reference_of(each, name);
  return text;
}

}  // namespace

std::string format_reference(const Outline& root) {
  auto text =
      "# Commands\n\nThis page is generated from the program by `./dev docs`. `--help` after any command "
      "prints the same facts.\n" +
      links_to(root.commands, root.name);
  for (const auto& each : root.commands) text += reference_of(each, root.name);
  return text;
}

}  // namespace slipway::cli
