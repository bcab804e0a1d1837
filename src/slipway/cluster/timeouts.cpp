#include "slipway/cluster/timeouts.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"

namespace slipway::cluster {
namespace {

Duration duration_in(const std::string& variable, Duration otherwise) try {
  const auto text = env(variable);
  return text ? parse_duration(*text) : otherwise;
} catch (Error& error) {
  error.add_context(variable);
  throw;
}

}  // namespace

Duration start_timeout(const StartOptions& options) {
  if (options.timeout) return *options.timeout;
  return duration_in("KUBEBUILDER_CONTROLPLANE_START_TIMEOUT", usual_start_timeout);
}

Duration stop_timeout(Duration otherwise) {
  return duration_in("KUBEBUILDER_CONTROLPLANE_STOP_TIMEOUT", otherwise);
}

}  // namespace slipway::cluster
