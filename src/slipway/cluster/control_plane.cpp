#include "slipway/cluster/control_plane.hpp"

#include "slipway/cluster/cluster.hpp"

namespace slipway::cluster {

struct ControlPlane::State {
  Cluster cluster;
  kube::Connection admin = cluster.admin();
  Path kubeconfig = cluster.directory().kubeconfig();
};

ControlPlane::ControlPlane(const Options& options)
    : state_{new State{Cluster::create({.options = options})}} {}
ControlPlane::ControlPlane(ControlPlane&&) noexcept = default;
ControlPlane& ControlPlane::operator=(ControlPlane&&) noexcept = default;
ControlPlane::~ControlPlane() = default;

kube::Connection ControlPlane::connection() const {
  return state_->admin;
}

const Path& ControlPlane::kubeconfig() const {
  return state_->kubeconfig;
}

Path ControlPlane::directory() const {
  return state_->cluster.directory().path();
}

std::string ControlPlane::registry() const {
  return state_->cluster.registry();
}

Path ControlPlane::programs(const StartOptions& options) const {
  return state_->cluster.programs(options);
}

std::optional<Error> ControlPlane::failure() {
  return state_->cluster.failure();
}

}  // namespace slipway::cluster
