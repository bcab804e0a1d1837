#include "slipway/cli/cluster/program.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cluster.hpp"

namespace slipway::cli {

std::optional<int> refuse_unrunnable(const std::string& name, Console& console) {
  constexpr int not_runnable = 126;
  if (find_program(name) || is_one_of(name, {"kubectl", "etcd", "kube-apiserver"})) return std::nullopt;
  const bool exists = contains(name, "/") && path_exists(name);
  console.error(
      Error{fmt::format("cannot run {}: {}", name, exists ? "it is not a program" : "command not found")});
  return exists ? not_runnable : command_not_found;
}

Command with_cluster(std::vector<std::string> words, const ClusterPlaces& places) {
  Command command{.arguments = std::move(words),
                  .environment = {{"KUBECONFIG", places.kubeconfig.string()},
                                  {"USE_EXISTING_CLUSTER", "true"},
                                  {"SLIPWAY_REGISTRY", std::nullopt},
                                  {cluster::enclosing_cluster_variable, std::nullopt}}};
  if (!places.enclosing.empty()) command.environment[cluster::enclosing_cluster_variable] = places.enclosing;
  if (!places.programs.empty()) {
    command.environment.insert({{"KUBEBUILDER_ASSETS", places.programs.string()},
                                {"PATH", places.programs.string() + ":" + search_path()},
                                // These would override KUBEBUILDER_ASSETS.
                                {"TEST_ASSET_ETCD", std::nullopt},
                                {"TEST_ASSET_KUBE_APISERVER", std::nullopt},
                                {"TEST_ASSET_KUBECTL", std::nullopt}});
  }
  if (!places.registry.empty()) {
    for (const auto* name : {"SLIPWAY_REGISTRY", "FUNC_REGISTRY"}) {
      command.environment[name] = places.registry;
    }
  }
  return command;
}

int hand_over_to(Command command, const Context& context, Containment containment) {
  context.console.clear_status();
  context.interrupts.hand_over();
  Deadline{context.interrupts.token()}.throw_if_cancelled();
  return run_in_foreground(std::move(command), containment);
}

}  // namespace slipway::cli
