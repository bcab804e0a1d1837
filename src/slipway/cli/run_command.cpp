#include <fmt/core.h>

#include "slipway/apply/operations.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/base/text.hpp"
#include "slipway/cli/cluster_program.hpp"
#include "slipway/cli/flags.hpp"
#include "slipway/cli/report_format.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/cluster/node_access.hpp"

namespace slipway::cli {
namespace {

class RunCommand {
 public:
  void add_to(Subcommand command) {
    input_.add_to(command, apply_options_);
    command.flag("--keep", keep_, "Leave the cluster running, under a name that is printed");
    add_cluster_flags(command, cluster_options_);
    command.flag("--cluster-network", on_cluster_network_, "Run the command on the node's network");
    command.flag(
        "--wait", [this](const std::string& text) { apply_options_.wait = parse_switch(text); },
        "Wait until the manifests' objects are ready");
    add_timeout_flag(command, cluster_options_.start.timeout, "the start, and again for applying");
    command.trailing_command(words_);
    command.example("slipway run -f config/crd -- go test ./...");
  }

  int run(const Context& context) {
    if (words_.empty()) {
      throw UsageError{"no command was given", "write: slipway run [FLAGS] -- COMMAND [ARGUMENT]..."};
    }
    if (on_cluster_network_ && !cluster_options_.node) {
      throw UsageError{"only a node has a network of its own", "add --node"};
    }
    if (const auto code = refuse_unrunnable(words_.front(), context.console)) return *code;

    cluster_options_.start = attached(cluster_options_.start, context);
    apply_options_.progress = context.console.progress();
    if (const auto sources = input_.sources(); !sources.empty()) {
      manifests_ = apply::load_manifests(sources, apply_options_, new_deadline());
    }

    if (keep_) {
      const auto kept = cluster::NamedCluster::create("run-" + random_hex(6), cluster_options_);
      context.console.tell(fmt::format(
          "slipway: keeping the cluster {0}; remove it with: slipway cluster delete {0}", kept.name()));
      return run_on(kept, context);
    }
    cluster::ControlPlane throwaway{cluster_options_};
    const int code = run_on(throwaway, context);
    if (const auto failure = throwaway.failure()) {
      context.console.progress().warning("the cluster stopped early: " + failure->message());
    }
    return code;
  }

 private:
  Deadline new_deadline() const {
    return Deadline{cluster_options_.start.timeout, cluster_options_.start.stop};
  }

  int run_on(const auto& started, const Context& context) {
    auto command = with_cluster(
        words_, {started.kubeconfig(), started.programs(cluster_options_.start), started.registry()});
    if (on_cluster_network_) {
      cluster::NodeAccess{cluster::Directory{started.directory()}}.put_on_network(command);
    }
    if (!manifests_.empty()) apply_manifests(started, context.console);
    return hand_over_to(std::move(command), context);
  }

  /// Unless asked, it waits for CRDs alone: the rest may need a controller or an image that the command is
  /// yet to bring. Standard output is the command's, so the lines go to standard error.
  void apply_manifests(const kube::Connectable& started, Console& console) {
    kube::Client client{started.connection(), apply_options_.progress};
    const auto report = apply::apply_objects({client, apply_options_, new_deadline()}, std::move(manifests_));
    console.tell(trim(format_changes(report, false)));
    if (report.interrupted) throw Cancelled{};
    if (!report.ok()) throw report.to_error();
  }

  InputFlags input_;
  apply::Options apply_options_;
  cluster::Options cluster_options_;
  bool keep_ = false;
  bool on_cluster_network_ = false;
  std::vector<std::string> words_;
  std::vector<apply::Manifest> manifests_;
};

}  // namespace

void add_run_command(Subcommand root) {
  declare<RunCommand>(
      root.add("run", "Run a command with a cluster of its own: slipway run [FLAGS] -- COMMAND..."),
      slipway_failed);
}

}  // namespace slipway::cli
