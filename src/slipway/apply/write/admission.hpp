#pragma once

#include <vector>

#include "slipway/apply/operations.hpp"
#include "slipway/kube/discovery.hpp"

namespace slipway::apply {

/// Which resources a cluster's webhooks and admission policies look at. It goes by their rules alone, and
/// takes every selector, condition and binding to match.
class AdmissionRules {
 public:
  /// Lists them. Where the server does not allow that, everything matches. Throws as `kube::Client::send`.
  AdmissionRules(const Operation& operation, const kube::Discovery& discovery);

  bool match_updates_of(const kube::Resource& resource) const;

 private:
  std::vector<Json> rules_;
  bool complete_ = true;
};

}  // namespace slipway::apply
