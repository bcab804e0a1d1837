#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace slipway::kube {

/// A program that prints credentials, as a kubeconfig's `exec` names one.
struct ExecPlugin {
  enum class Interaction { never, if_available, always };

  std::string api_version = "client.authentication.k8s.io/v1";
  std::string command;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;
  std::string install_hint;
  bool provide_cluster_info = false;
  /// JSON that the plugin gets as `spec.cluster.config`.
  std::string cluster_config;
  Interaction interaction = Interaction::never;
};

struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::map<std::string, std::vector<std::string>> extra;
};

/// How to reach an API server, and who to be there. Only `server` is required.
struct Connection {
  /// "https://host:port", with a path prefix if there is one. An http server is sent no credentials.
  std::string server;
  /// The authorities to trust. Empty means the system's.
  std::string ca_pem;
  std::string certificate_pem;
  std::string key_pem;

  std::string token;
  /// Read again every minute. It overrides `token`.
  std::string token_file;
  std::string username;
  std::string password;
  std::optional<ExecPlugin> exec;
  Impersonation impersonate;

  /// For objects that name none.
  std::string default_namespace = "default";
  bool insecure_skip_tls_verify = false;
  std::string tls_server_name;
  /// Empty leaves the choice to `HTTPS_PROXY` and `NO_PROXY`.
  std::string proxy_url;
  bool disable_compression = false;
  /// What the kubeconfig calls the cluster, if this came from one.
  std::string cluster_name;
};

/// Anything that can say how to reach a cluster. It is all that applying and deleting ask for.
class Connectable {
 public:
  virtual ~Connectable() = default;

  /// May throw `Error`.
  virtual Connection connection() const = 0;
};

/// A cluster known by a `Connection` alone.
class Endpoint : public Connectable {
 public:
  explicit Endpoint(Connection connection) : connection_{std::move(connection)} {}

  Connection connection() const override { return connection_; }

 private:
  Connection connection_;
};

}  // namespace slipway::kube
