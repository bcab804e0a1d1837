#pragma once

#include <string>
#include <vector>

#include "slipway/cluster/options.hpp"
#include "slipway/document/fields.hpp"
#include "slipway/net/http/url.hpp"

// `ApiEndpoint` and `SystemOptions` in requests and records. Checks and readers throw `Error`.
namespace slipway::cluster {

void check_api_endpoint(const ApiEndpoint& api);
void check_system_options(const SystemOptions& system);

/// Whether a mirror is on the host's loopback.
bool is_on_host(const net::Url& mirror);

JsonObject api_endpoint_to_json(const ApiEndpoint& api);
ApiEndpoint api_endpoint_from(const Fields& fields);
JsonObject system_options_to_json(const SystemOptions& system);
SystemOptions system_options_from(const Fields& fields);

}  // namespace slipway::cluster
