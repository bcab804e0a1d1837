#pragma once

#include "slipway/agent/origin/origin.hpp"

namespace slipway::agent {

/// The namespaces that are labelled with a target and not yet annotated as initialized. With
/// `shares_targets`, one whose target is unknown is taken to be another agent's. `client` must outlive the
/// result.
std::unique_ptr<Origin> make_namespace_origin(kube::Client& client, bool shares_targets);

/// What a template is rendered with.
Json namespace_context(const std::string& name);

}  // namespace slipway::agent
