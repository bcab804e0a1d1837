#pragma once

#include <optional>
#include <string>

#include "slipway/cluster/named_cluster.hpp"
#include "slipway/cluster/nodes.hpp"
#include "slipway/document/json.hpp"
#include "slipway/kube/pod.hpp"
#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {

/// A test on a host that can run a node. It is skipped on one that cannot, though never in CI.
///
/// Root's test gets a network and mounts of its own. No packet can then leave the machine, and `outside` is
/// an address that plays the internet.
class HostTest : public testing::Test {
 protected:
  static constexpr auto outside = "192.0.2.1";

  void SetUp() override;
  static bool is_root();
  /// Shows `content` in place of a file of the host, to this test alone. For root.
  void cover(const Path& file, std::string_view content);

  Scratch scratch;
};

/// A test with the named cluster "test", which has a node and which `KUBECONFIG` names.
class NodeTest : public HostTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Makes the cluster, and loads busybox as "box:1", with /www/index.html saying "hello".
  void create(const Words& flags = {});
  void apply_and_wait(const std::string& yaml);
  kube::Pod start_pod(const std::string& name, const std::string& script = "sleep 1000",
                      const std::string& more_spec = {});
  /// What a pod prints that runs this container, given in flow style, to a good end.
  std::string output_of(const std::string& container_fields);

  static std::string field(const std::string& object, const std::string& json_path);
  /// What a URL says on the cluster's network, once it says anything.
  static std::string fetch(const std::string& url);
  static cluster::Nodes nodes() { return cluster::Nodes{named()}; }
  static cluster::NamedCluster named() { return cluster::NamedCluster::open("test"); }

 private:
  std::optional<ScopedVariable> kubeconfig_;
  int pods_run_ = 0;
};

/// The standard output of a command that must succeed.
std::string succeeding(const Outcome& outcome);
/// The standard output of a shell script that is run in a pod of "box:1".
std::string shell_in(const kube::Pod& pod, const std::string& script);

/// A Deployment of busybox's web server, behind the Service "web".
std::string web_yaml(const std::string& service_type = "ClusterIP");
std::string pod_yaml(const std::string& name, const std::string& script, const std::string& more_spec = {});

/// As much of the Gateway API as Traefik lists.
std::string gateway_definitions();

}  // namespace slipway::test
