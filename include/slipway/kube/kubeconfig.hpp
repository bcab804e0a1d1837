#pragma once

#include <filesystem>
#include <string>

#include "slipway/kube/connection.hpp"

namespace slipway::kube {

struct KubeconfigOptions {
  /// The one file to read. Without it: the files in `KUBECONFIG`, else ~/.kube/config, else the service
  /// account of the pod that this runs in.
  std::filesystem::path path;
  /// In place of `current-context`.
  std::string context;
  std::filesystem::path service_account_directory = "/var/run/secrets/kubernetes.io/serviceaccount";
};

/// A cluster known by its kubeconfig, found and merged as kubectl does.
class Kubeconfig : public Connectable {
 public:
  explicit Kubeconfig(KubeconfigOptions options = {}) : options_{std::move(options)} {}

  /// Reads the files on each call. Throws an `Error` with the file and line.
  Connection connection() const override;

 private:
  KubeconfigOptions options_;
};

/// A self-contained kubeconfig for `connection`.
std::string format_kubeconfig(const Connection& connection, const std::string& context_name);

}  // namespace slipway::kube
