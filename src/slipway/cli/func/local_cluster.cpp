// `func cluster`, in terms of Slipway's own clusters.

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/func/command.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/testkit/blueprint.hpp"
#include "slipway/testkit/environment.hpp"

namespace slipway::cli {
namespace {

class LocalClusterCommand : public FuncCommand {
 protected:
  void declare_flags() override {
    flags().command().optional_arguments("NAME", names_, "The cluster's name (default func)");
    flags().command().usage("[NAME]");
    flags().command().option(
        "-n,--name", "NAME", [this](const std::string& text) { names_.push_back(text); },
        "The same, as a flag");
  }

  std::string name() const {
    return names_.empty() ? env("FUNC_CLUSTER_NAME").value_or("func") : at_most_one(names_);
  }

 private:
  std::vector<std::string> names_;
};

class CreateLocalClusterCommand : public LocalClusterCommand {
  void declare_flags() override {
    LocalClusterCommand::declare_flags();
    flags().command().option(
        "-f,--filename", "FILE|DIR",
        [this](const std::string& path) {
          knative_.manifests.push_back(apply::Source::from_argument(not_empty(path)));
        },
        "Knative's manifests, in place of its releases; repeatable");
    add_timeout_flag(flags().command(), timeout_, "Knative to become ready");
    for (const std::string name : {"--tekton", "--keda", "--serving", "--eventing"}) {
      const auto refuse = [name](const std::string& text) {
        if (parse_switch(text) == is_one_of(name, {"--serving", "--eventing"})) return;
        throw Error{"this cluster has Serving and Eventing, and nothing else",
                    "for other addons, use: slipway cluster create --node --config FILE"};
      };
      flags().command().flag(name, refuse, "");
      flags().command().hide(name);
    }
  }

  void carry_out() override {
    check_usage([&] { cluster::check_name(name(), "cluster"); });
    testkit::Blueprint blueprint{
        .cluster = {.node = true, .start = attached({.timeout = timeout_}, context())}};
    blueprint.cluster.start.progress = progress();
    blueprint.name = name();
    blueprint.use_kubeconfig = false;
    blueprint.declared_addons = {knative_};
    blueprint.applying = {.timeout = timeout_, .progress = progress(), .stop = stop()};
    const testkit::Environment environment{blueprint};
    console().print(fmt::format("cluster/{} created\n", name()));
    console().tell(fmt::format(
        "Deploy to it with --cluster {0}, or make it the current context with: slipway cluster use {0}",
        name()));
  }

  testkit::AddonDefinition knative_{.name = "knative"};
  Duration timeout_ = std::chrono::minutes{10};
};

class DeleteLocalClusterCommand : public LocalClusterCommand {
  void carry_out() override {
    const auto chosen = cluster::Cluster::named(name());
    confirm(fmt::format("Delete the cluster {}?", name()));
    chosen.remove(progress(), stop());
    console().print(fmt::format("cluster/{} deleted\n", name()));
  }
};

class ListLocalClustersCommand : public FuncCommand {
  void declare_flags() override {}

  void carry_out() override {
    for (const auto& each : cluster::Cluster::all_named(stop())) console().print(each.name() + "\n");
  }
};

}  // namespace

void add_func_local_cluster_commands(Subcommand func) {
  const auto group = func.add("cluster", "Manage clusters of this machine").alias("clusters");
  declare<CreateLocalClusterCommand>(group.add("create", "Create a cluster with a node and Knative"));
  declare<ListLocalClustersCommand>(group.add("list", "List the clusters' names"));
  declare<DeleteLocalClusterCommand>(group.add("delete", "Delete a cluster"));
}

}  // namespace slipway::cli
