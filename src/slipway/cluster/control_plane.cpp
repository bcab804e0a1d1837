#include "slipway/cluster/control_plane.hpp"

#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/preparation.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/state/program_links.hpp"
#include "slipway/kube/kubeconfig.hpp"

namespace slipway::cluster {

struct ControlPlane::State {
  State(const Options& options, const std::string& content)
      : spec{make_spec(options)},
        servers{take_or_start(Directory::unnamed(), spec, content, options.start)} {}

  Spec spec;
  std::unique_ptr<Supervised> servers;
  const Directory& directory = servers->directory();
  /// Read before anyone can edit the file.
  kube::Connection admin = kube::Kubeconfig{{.path = directory.kubeconfig()}}.connection();
};

ControlPlane::ControlPlane(const Options& options) : ControlPlane{options, Preparation{}} {}

ControlPlane::ControlPlane(const Options& options, const Preparation& preparation)
    : state_{std::make_unique<State>(options, preparation.content)},
      kubeconfig_{state_->directory.kubeconfig()} {}

ControlPlane::ControlPlane(ControlPlane&&) noexcept = default;
ControlPlane& ControlPlane::operator=(ControlPlane&&) noexcept = default;
ControlPlane::~ControlPlane() = default;

kube::Connection ControlPlane::connection() const {
  return state_->admin;
}

Path ControlPlane::directory() const {
  return state_->directory.path();
}

std::string ControlPlane::registry() const {
  return state_->spec.node ? NodeAccess{state_->directory}.registry() : "";
}

Path ControlPlane::programs(const StartOptions& options) const {
  return link_programs(state_->directory, state_->spec, options);
}

std::optional<Error> ControlPlane::failure() {
  return state_->servers->failure();
}

}  // namespace slipway::cluster
