#pragma once

#include <map>

#include "agent/kcp_stand_in.hpp"
#include "slipway/kube/client.hpp"
#include "support/background.hpp"
#include "support/cluster_fixture.hpp"
#include "support/programs.hpp"

namespace slipway::test {

// Manifests, each starting with "---".
std::string template_yaml(const std::string& name, const std::string& text);
/// `type` is flow-style YAML, or empty for none.
std::string target_yaml(const std::string& name, const std::string& type, const Words& templates,
                        const std::string& labels = "{}");
std::string admin_binding_yaml(const std::string& user);

/// `slipway agent` as a process of its own, with its metrics and probes on one free port.
class Agent : public Background {
 public:
  explicit Agent(Words arguments, int port = free_port());

  /// The status code and the body.
  std::string fetch(const std::string& path) const;
  /// A sample's value; the name is without "slipway_agent_".
  std::string metric(const std::string& name) const;

 private:
  static int free_port();

  int port_;
};

/// A test on a kcp, with three children of the root for itself: for types, for the agent's configuration, and
/// for the workspaces that alice makes. The user slipway-agent has only the rights that deploy/agent gives.
class KcpTest : public testing::Test {
 protected:
  /// The real one if `KCP_BINARY` is set, which all tests of a process share.
  enum class Backend { either, stand_in };

  explicit KcpTest(Backend backend = Backend::either);

  /// Tokens are the users' names.
  kube::Connection connection(const std::string& user, const std::string& path) const;
  net::Response send(const std::string& user, const kube::Call& call);
  /// As the administrator. Null if there is none.
  Json get(const std::string& workspace, const std::string& path);
  void apply(const std::string& workspace, const std::string& yaml);
  void remove(const std::string& workspace, const std::string& yaml);

  /// Returns its initializer, once it has its URLs. `more` is flow-style YAML for the spec.
  std::string add_type(const std::string& name, const std::string& more = {});
  std::string type_ref(const std::string& name = "tenant") const;
  /// One target of the type "tenant", with one template.
  void configure(const std::string& text);

  /// Returns its cluster's name.
  std::string add_workspace(const std::string& name, const std::string& type = "tenant",
                            const std::string& user = "alice");
  std::string path_of(const std::string& name) const { return tenants + ":" + name; }
  Json logical_cluster(const std::string& name);
  Words initializers_of(const std::string& name);
  bool becomes_ready(const std::string& name);
  /// Whether it comes to wait for a reason that has this text.
  bool is_held_back(const std::string& name, const std::string& text);
  /// The data of a ConfigMap in the namespace "welcome".
  StringMap data_of(const std::string& name, const std::string& config_map = "info");

  /// The flags of an agent for this test, and `more`.
  Words flags(const Words& more = {}) const;
  void restart_kcp();

  std::unique_ptr<KcpStandIn> stand_in;
  std::string types;
  std::string config;
  std::string tenants;
  /// The initializer of the type "tenant".
  std::string tenant;
  Scratch scratch;
  Deadline deadline{4min};

 private:
  Json create_workspace(const std::string& parent, const std::string& name, const std::string& spec,
                        const std::string& user);
  void add_home(std::string& path, const std::string& name);

  kube::Connection base_;
  std::mutex mutex_;
  std::map<std::string, kube::Client> clients_;
};

/// A Namespace "welcome", after a ConfigMap "info" in it that has this data.
std::string welcome_yaml(
    const std::string& data = "{cluster: '{{ .ClusterName }}', path: '{{ .ClusterPath }}'}");

constexpr auto logical_clusters = "/apis/core.kcp.io/v1alpha1/logicalclusters";

}  // namespace slipway::test
