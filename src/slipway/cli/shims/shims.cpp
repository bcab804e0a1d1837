#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/cluster/program.hpp"
#include "slipway/cli/commands.hpp"
#include "slipway/cli/shims/stand_ins.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cli {
namespace {

/// Docker's client may be there without an engine.
std::optional<std::string> find_container_engine(const Context& context) {
  try {
    if (find_program("docker") && capture({.arguments = {"docker", "version"}},
                                          Deadline{std::chrono::seconds{10}, context.interrupts.token()})
                                      .status.ok())
      return "docker";
  } catch (const TimedOut&) {
    return "docker";
  }
  return find_program("podman") ? std::optional<std::string>{"podman"} : std::nullopt;
}

class ShimsCommand {
 public:
  void add_to(Subcommand command) {
    command.flag("--dir", only_directory_, "Only print the directory that goes on PATH");
    command.trailing_command(words_);
    command.usage("[-- COMMAND [ARGUMENT...]]");
    command.example("slipway shims -- make test test-e2e");
  }

  int run(const Context& context) const {
    if (only_directory_ && !words_.empty()) throw UsageError{"--dir cannot go with a command"};
    const auto directory = make_shims();
    if (only_directory_) {
      context.console.print_verbatim((directory / "bin").string() + "\n");
      return 0;
    }
    const auto variables = variables_for(directory, context);
    if (words_.empty()) {
      for (const auto& [name, value] : variables)
        context.console.print_verbatim(fmt::format("export {}={};\n", name, shell_quoted(value)));
      return 0;
    }
    if (const auto code = path_exists(directory / "bin" / words_.front())
                              ? std::nullopt
                              : refuse_unrunnable(words_.front(), context.console))
      return *code;
    replace_process({.arguments = words_, .environment = {variables.begin(), variables.end()}});
  }

 private:
  /// Only "bin" goes on PATH. The programs that the user's own variables name stay the real ones.
  static Path make_shims() {
    components::StandIns stand_ins;
    for (const auto name : components::stand_in_names) {
      const auto own = components::named_by_variables(name);
      if (own && own->variable != "KUBEBUILDER_ASSETS")
        stand_ins.programs.emplace(name, absolute(find_program(own->path).value_or(own->path)));
    }
    auto directory = cached_stand_ins(stand_ins);
    make_private_directories(directory / "bin");
    for (const Path link : {std::string_view{"bin/kind"}, {"bin/func"}, container_tool_name})
      write_link(directory / link, read_symlink(directory / "etcd"));
    return directory;
  }

  static StringMap variables_for(const Path& directory, const Context& context) {
    std::vector<std::string> path{directory / "bin"};
    const auto present = search_path();
    for (const auto each : split(present, ':')) {
      if (each != path.front()) path.emplace_back(each);
    }
    StringMap variables{{"PATH", join(path, ":")},
                        {"TEST_ASSET_ETCD", directory / "etcd"},
                        {"TEST_ASSET_KUBE_APISERVER", directory / "kube-apiserver"},
                        {"TEST_ASSET_KUBECTL", directory / "kubectl"}};
    if (!env("CONTAINER_TOOL"))
      variables["CONTAINER_TOOL"] = find_container_engine(context).value_or(directory / container_tool_name);
    return variables;
  }

  bool only_directory_ = false;
  std::vector<std::string> words_;
};

}  // namespace

void add_shims_command(Subcommand root) {
  declare<ShimsCommand>(root.add("shims", "Stand in for kind, func, envtest's servers and docker build"),
                        slipway_failed);
}

}  // namespace slipway::cli
