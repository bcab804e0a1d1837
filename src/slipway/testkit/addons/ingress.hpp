#pragma once

#include "slipway/apply/input/sources.hpp"
#include "slipway/testkit/addon.hpp"

// The shipped addon "ingress": Traefik on every node, packed from its component.
namespace slipway::testkit {

apply::Source ingress_manifests();
bool is_shipped_ingress(const AddonDefinition& definition);

/// Loads its image, and returns what it needs beyond its manifests for the Gateway API. Throws `Error`.
std::vector<apply::Manifest> prepare_ingress(const AddonContext& context);

/// As "slipway.invalid/traefik:3". Throws `Error`.
void load_traefik(const AddonContext& context);

}  // namespace slipway::testkit
