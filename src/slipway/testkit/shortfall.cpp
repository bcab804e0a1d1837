#include "slipway/testkit/shortfall.hpp"

#include <fmt/core.h>

#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::testkit {
namespace {

bool has_version(const kube::Connection& existing, const cluster::Options& options) {
  const auto answer = kube::Client{existing}.request(
      {.path = "/version"}, Deadline{cluster::start_timeout(options.start), options.start.stop});
  const auto version = components::Version::find_in(text_at(answer, {"gitVersion"}));
  return version && components::choose_kubernetes(options.kubernetes_version, options.start.progress,
                                                  Deadline{options.start.stop})
                        ->admits(*version);
}

}  // namespace

std::optional<std::string> shortfall_of(const kube::Connection& existing, const cluster::Options& options) {
  if (options.kcp) return "kcp";
  if (!options.apiserver_args.empty() || !options.feature_gates.empty() ||
      !options.controller_manager_args.empty() || !options.scheduler_args.empty() ||
      !options.etcd_args.empty()) {
    return "flags or feature gates";
  }
  // A test that lists nodes may stop them, and needs them to itself.
  if (!options.nodes.empty()) return "nodes of its own";
  if (!options.mounts.empty() || options.ip_family != cluster::IpFamily::automatic ||
      !options.pod_range.empty() || !options.service_range.empty()) {
    return "its mounts and addresses";
  }
  if (options.api != cluster::ApiEndpoint{} || options.system != cluster::SystemOptions{})
    return "its own settings";
  if (!options.kubernetes_version.empty() && !has_version(existing, options)) {
    return "Kubernetes " + options.kubernetes_version;
  }
  // Other clusters have all controllers, and nodes once a pod needs one.
  const auto own = cluster::Cluster::find(existing);
  if (!own) return std::nullopt;
  if (options.node && !own->has_node()) return "a node";
  if (options.controllers != cluster::Controllers::automatic &&
      own->record().controllers < options.controllers) {
    return fmt::format("the controllers \"{}\"", to_string(options.controllers));
  }
  return std::nullopt;
}

}  // namespace slipway::testkit
