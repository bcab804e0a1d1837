#include "slipway/cluster/named_cluster.hpp"

#include <array>

#include "slipway/cluster/cluster.hpp"

namespace slipway::cluster {

std::string_view to_string(ClusterStatus::State state) {
  return std::array{"running", "stopped", "failed", "unreadable"}.at(static_cast<std::size_t>(state));
}

NamedCluster NamedCluster::create(const std::string& name, const Options& options) {
  check_name(name, "cluster");
  Cluster::create({.options = options, .name = name}).keep();
  return NamedCluster{name};
}

NamedCluster NamedCluster::open(const std::string& name) {
  return NamedCluster{Cluster::named(name).name()};
}

std::vector<NamedCluster> NamedCluster::list(const std::stop_token& stop) {
  std::vector<NamedCluster> all;
  for (const auto& each : Cluster::all_named(stop)) all.push_back(NamedCluster{each.name()});
  return all;
}

Path NamedCluster::directory() const {
  return Directory::named(name_).path();
}

Path NamedCluster::kubeconfig() const {
  return Directory::named(name_).kubeconfig();
}

ClusterStatus NamedCluster::status() const try {
  return Cluster::named(name_).status();
} catch (const Error& error) {
  return {.state = ClusterStatus::State::unreadable, .reason = error.message()};
}

kube::Connection NamedCluster::connection() const {
  return Cluster::named(name_).connection();
}

kube::Connection NamedCluster::user(const std::string& name, const std::vector<std::string>& groups) const {
  return Cluster::named(name_).user(name, groups);
}

Path NamedCluster::programs(const StartOptions& options) const {
  return Cluster::named(name_).programs(options);
}

bool NamedCluster::start(const StartOptions& options) const {
  return Cluster::named(name_).start(options);
}

bool NamedCluster::stop(const StopOptions& options) const {
  return Cluster::named(name_).stop(options);
}

void NamedCluster::remove(const Progress& progress, const std::stop_token& stop) const {
  Cluster::named(name_).remove(progress, stop);
}

}  // namespace slipway::cluster
