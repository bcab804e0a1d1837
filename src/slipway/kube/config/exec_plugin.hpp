#pragma once

#include <chrono>
#include <string>

#include "slipway/base/deadline.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::kube {

struct IssuedCredentials {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  std::chrono::system_clock::time_point expiry = std::chrono::system_clock::time_point::max();
};

/// Runs a credential plugin for `connection`'s cluster. Its standard error is ours, and so is its standard
/// input if it may ask questions. Throws `Error`.
IssuedCredentials run_exec_plugin(const ExecPlugin& plugin, const Connection& connection,
                                  const Deadline& deadline);

}  // namespace slipway::kube
