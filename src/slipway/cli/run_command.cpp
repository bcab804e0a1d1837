#include <fmt/core.h>

#include <memory>

#include "slipway/apply/operations.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text.hpp"
#include "slipway/cli/flags.hpp"
#include "slipway/cli/foreground.hpp"
#include "slipway/cli/report_format.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/named_cluster.hpp"

namespace slipway::cli {
namespace {

// As env(1) and timeout(1) have them, to tell our failures from the command's.
constexpr int slipway_failed = 125;
constexpr int command_not_runnable = 126;
constexpr int command_not_found = 127;

class RunCommand {
 public:
  void add_to(Subcommand command) {
    input_.add_to(command, apply_options_);
    command.flag("--keep", keep_, "Leave the cluster running, under a name that is printed");
    add_cluster_flags(command, cluster_options_);
    add_timeout_flag(command, cluster_options_.start.timeout, "the start, and again for applying");
    command.trailing_command(words_);
    command.example("slipway run -f config/crd -- go test ./...");
  }

  int run(const Context& context) {
    if (words_.empty()) {
      throw UsageError{"no command was given", "write: slipway run [FLAGS] -- COMMAND [ARGUMENT]..."};
    }
    if (const auto& name = words_.front();
        !find_program(name) && !is_one_of(name, {"kubectl", "etcd", "kube-apiserver"})) {
      const bool exists = contains(name, "/") && path_exists(name);
      context.console.error(Error{
          fmt::format("cannot run {}: {}", name, exists ? "it is not a program" : "command not found")});
      return exists ? command_not_runnable : command_not_found;
    }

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
    const auto programs = started.programs(cluster_options_.start).string();
    if (!manifests_.empty()) apply_manifests(started, context.console);

    context.console.clear_status();
    context.interrupts.hand_over();
    new_deadline().throw_if_cancelled();
    return run_in_foreground(
        {.arguments = words_,
         .environment = {{"KUBECONFIG", started.kubeconfig().string()},
                         {"USE_EXISTING_CLUSTER", "true"},
                         {"KUBEBUILDER_ASSETS", programs},
                         {"PATH", programs + ":" + env("PATH").value_or("/usr/local/bin:/usr/bin:/bin")},
                         // These would override KUBEBUILDER_ASSETS.
                         {"TEST_ASSET_ETCD", std::nullopt},
                         {"TEST_ASSET_KUBE_APISERVER", std::nullopt},
                         {"TEST_ASSET_KUBECTL", std::nullopt}}});
  }

  /// It waits for CRDs alone: with no node, and the user's controller not yet running, nothing else could
  /// become ready. Standard output is the command's, so the lines go to standard error.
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
  std::vector<std::string> words_;
  std::vector<apply::Manifest> manifests_;
};

}  // namespace

void add_run_command(Subcommand root) {
  const auto command =
      root.add("run", "Run a command with a cluster of its own: slipway run [FLAGS] -- COMMAND...");
  const auto self = std::make_shared<RunCommand>();
  self->add_to(command);
  command.action([self](const Context& context) { return self->run(context); }, slipway_failed);
}

}  // namespace slipway::cli
