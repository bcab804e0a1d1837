#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/cluster/environment_flags.hpp"
#include "slipway/cli/cluster/program.hpp"
#include "slipway/cli/report_format.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/testkit/environment.hpp"

namespace slipway::cli {
namespace {

class RunCommand {
 public:
  void add_to(Subcommand command) {
    flags_.add_to(command);
    flags_.add_extras_to(command);
    command.flag("--keep", keep_, "Leave the cluster running, under a name that is printed");
    command.flag("--cluster-network", on_cluster_network_, "Run the command on the cluster's network");
    command.trailing_command(words_);
    command.usage("-- COMMAND [ARGUMENT...]");
    command.example("slipway run -f config/crd -- make test");
  }

  int run(const Context& context) {
    if (words_.empty()) {
      throw UsageError{"no command was given", "write: slipway run [FLAGS] -- COMMAND [ARGUMENT]..."};
    }
    auto blueprint = flags_.blueprint(context);
    if (on_cluster_network_ && !cluster::has_node(blueprint.cluster)) {
      throw UsageError{"only a node has a network of its own", "add --node"};
    }
    if (const auto code = refuse_unrunnable(words_.front(), context.console)) return *code;
    if (keep_) blueprint.name = "run-" + random_hex(6);

    testkit::Environment environment{blueprint};
    // Standard output is the command's.
    if (!environment.report().changes.empty()) {
      context.console.tell(trim(format_changes(environment.report(), false)));
    }
    if (keep_) {
      context.console.tell(fmt::format(
          "slipway: keeping the cluster {0}; remove it with: slipway cluster delete {0}", blueprint.name));
    }
    const int code = hand_over_to(command_for(environment), context,
                                  environment.registry().empty() ? Containment::keeper : Containment::cgroup);
    if (const auto failure = environment.failure()) {
      context.console.progress().warning("the cluster stopped early: " + failure->message());
    } else if (const auto own = code != 0 ? cluster::Cluster::find(environment.connection()) : std::nullopt) {
      if (const auto trouble = own->describe_trouble()) context.console.progress().warning(*trouble);
    }
    if (code != 0 && !blueprint.diagnostics.empty()) {
      diagnose(environment, blueprint.diagnostics, code, context.console);
    }
    return code;
  }

 private:
  Command command_for(const testkit::Environment& environment) const {
    const auto programs = environment.programs();
    auto command = with_cluster(words_, {environment.kubeconfig(), programs, environment.registry(),
                                         programs.empty() ? Path{} : environment.directory()});
    if (on_cluster_network_) {
      cluster::NodeAccess{cluster::Directory{environment.directory()}}.put_on_network(command);
    }
    if (const auto* endpoint = environment.webhook_endpoint()) {
      command.environment["SLIPWAY_WEBHOOK_PORT"] = std::to_string(endpoint->port());
      command.environment["SLIPWAY_WEBHOOK_CERT_DIR"] = endpoint->directory();
    }
    return command;
  }

  /// The command's exit code stands, whatever happens here.
  void diagnose(const testkit::Environment& environment, const Path& parent, int code, Console& console) const
      try {
    const auto directory = environment.write_diagnostics(
        parent, {.occasion = fmt::format("{} exited with {}", words_.front(), code)});
    console.progress().notice("diagnostics are in " + directory.string());
  } catch (const Error& error) {
    console.progress().warning("cannot write diagnostics: " + error.message());
  }

  EnvironmentFlags flags_;
  bool keep_ = false;
  bool on_cluster_network_ = false;
  std::vector<std::string> words_;
};

}  // namespace

void add_run_command(Subcommand root) {
  declare<RunCommand>(root.add("run", "Run a command with a cluster of its own"), slipway_failed);
}

}  // namespace slipway::cli
