#include <fmt/core.h>

#include <memory>

#include "slipway/cli/framework/flags.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cli {
namespace {

using components::Component;
using components::Toolbox;

struct Arguments {
  std::string kubernetes_version;
  std::string name;
  std::vector<std::string> names;
  bool json = false;
};

using Perform = void (*)(const Arguments&, const Toolbox&, const Deadline&, Console&);

std::shared_ptr<Arguments> with_toolbox(Subcommand command, Perform perform) {
  auto arguments = std::make_shared<Arguments>();
  add_kubernetes_version_flag(command, arguments->kubernetes_version);
  command.action([arguments, perform](const Context& context) {
    // A typo is refused before any download.
    for (const auto& name : arguments->names) check_usage([&] { components::program_named(name); });
    const auto progress = context.console.progress();
    const Deadline deadline{context.interrupts.token()};
    const Toolbox toolbox{components::choose_kubernetes(arguments->kubernetes_version, progress, deadline),
                          progress};
    perform(*arguments, toolbox, deadline, context.console);
    return 0;
  });
  return arguments;
}

void list(const Arguments& arguments, const Toolbox& toolbox, const Deadline& deadline, Console& console) {
  JsonArray entries;
  std::vector<std::vector<std::string>> rows{{"NAME", "VERSION", "STATUS", "FROM", "PATH"}};
  const auto add = [&](const Component& each, const std::string& status) {
    const auto version = each.path.empty() ? "" : each.version.to_string();
    rows.push_back({each.name, version, status, each.origin, each.path});
    entries.emplace_back(JsonObject{{"name", each.name},
                                    {"version", version},
                                    {"status", status},
                                    {"from", each.origin},
                                    {"path", each.path.string()}});
  };
  for (const auto& program : components::catalog()) {
    const auto selected =
        toolbox.find(program.name, deadline).value_or(Component{.name = std::string{program.name}});
    add(selected, selected.path.empty() ? "missing" : "selected");
    for (const auto& other : toolbox.store().installed(program)) {
      if (other.path != selected.path) add(other, "installed");
    }
  }
  arguments.json ? console.print_json(JsonObject{{"components", entries}}) : console.print_table(rows);
}

void install(const Arguments& arguments, const Toolbox& toolbox, const Deadline& deadline, Console& console) {
  auto names = arguments.names;
  if (names.empty()) {
    for (const auto& program : components::catalog()) {
      if (!program.on_demand) names.emplace_back(program.name);
    }
  }
  for (const auto& name : names) {
    toolbox.mend(name, deadline);
    const auto component = toolbox.require(name, deadline);
    console.print(
        fmt::format("{} {} is at {}\n", name, component.version.to_string(), component.path.string()));
  }
}

void path(const Arguments& arguments, const Toolbox& toolbox, const Deadline& deadline, Console& console) {
  check_usage([&] { components::program_named(arguments.name); });
  console.print(toolbox.require(arguments.name, deadline).path.string() + "\n");
}

}  // namespace

void add_component_commands(Subcommand root) {
  const auto group = root.add("components", "Manage the programs that Slipway runs");

  const auto list_command = group.add("list", "Show which programs are there, and which would be used");
  add_output_flag(list_command, with_toolbox(list_command, list)->json);

  const auto install_command = group.add("install", "Install programs that are missing");
  install_command.optional_arguments("COMPONENT", with_toolbox(install_command, install)->names,
                                     "Programs to install (default all but kcp, ctr and crictl)");

  const auto path_command = group.add("path", "Print a program's path, installing it if needed");
  path_command.argument("COMPONENT", with_toolbox(path_command, path)->name, "A program, such as kubectl");
  path_command.example("\"$(slipway components path kubectl)\" version --client");
}

}  // namespace slipway::cli
