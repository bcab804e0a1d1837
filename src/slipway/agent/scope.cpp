#include "slipway/agent/scope.hpp"

#include "slipway/kube/selector.hpp"

namespace slipway::agent {

Access::Access(const kube::Connection& connection, const Scope& scope)
    : kcp{scope.config_workspace.empty() ? nullptr
                                         : std::make_unique<Kcp>(connection, scope.config_workspace)},
      home{kcp ? kcp->config_client() : kube::Client{connection}},
      configuration{home, scope.selector, scope.allow_environment},
      shares_targets{!scope.selector.empty()} {
  kube::Selector::parse(scope.selector);
}

}  // namespace slipway::agent
