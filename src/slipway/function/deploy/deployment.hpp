#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/function/deploy/merge.hpp"

// The Deployment and the Service of the raw and the keda deployer.
namespace slipway::function {

constexpr auto raw_deployer = "raw";
constexpr auto keda_deployer = "keda";

/// A Deployment's selector cannot change, so one that exists keeps it, and its pods keep those labels.
Merge update_deployment(Json& deployment, const Release& release, std::string_view deployer);
Merge update_service(Json& service, const Release& release, const Json& deployment);

}  // namespace slipway::function
