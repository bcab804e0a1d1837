#include "slipway/cluster/supervisor/diagnosis.hpp"

#include "slipway/base/environment.hpp"
#include "slipway/sandbox/doctor/doctor.hpp"

namespace slipway::cluster {
namespace {

constexpr auto hint = "fix that, and check with: slipway doctor";

std::string host_faults() {
  std::string faults;
  for (const auto& finding : sandbox::examine_host(state_directory())) {
    if (finding.state == sandbox::Finding::State::failed) faults += "\n" + finding.describe();
  }
  return faults.empty() ? "" : "this machine cannot run a node:" + faults;
}

}  // namespace

Error with_diagnosis(const Error& failure) {
  const auto faults = host_faults();
  return faults.empty() ? failure : Error{failure.message() + "\n" + faults, hint};
}

void require_fit_host() {
  if (auto faults = host_faults(); !faults.empty()) throw Error{std::move(faults), hint};
}

}  // namespace slipway::cluster
