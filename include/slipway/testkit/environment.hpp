#pragma once

#include "slipway/apply/report.hpp"
#include "slipway/cluster/nodes.hpp"
#include "slipway/testkit/blueprint.hpp"
#include "slipway/testkit/diagnostics.hpp"
#include "slipway/testkit/webhook_endpoint.hpp"

namespace slipway::testkit {

/// A cluster with all that tests need in it. One that it made goes with it, unless it is named. From any
/// other it takes only its webhooks away again, even if this process is killed. Calls throw `Error`.
class Environment : public kube::Connectable {
 public:
  /// Reads all input before it starts anything. If it fails, a cluster that it made is gone, and any other
  /// stays.
  explicit Environment(Blueprint blueprint);
  Environment(Environment&&) noexcept;
  Environment& operator=(Environment&&) noexcept;
  ~Environment() override;

  /// As an administrator, or as whoever the existing cluster was reached by.
  kube::Connection connection() const override;
  kube::Client& client() const;
  std::filesystem::path kubeconfig() const;
  /// With a certificate if the cluster is Slipway's, and otherwise by impersonation. It grants no rights.
  kube::Connection user(const std::string& name, const std::vector<std::string>& groups = {}) const;

  // These may be empty for an existing cluster. See `cluster::ControlPlane`.
  std::filesystem::path directory() const;
  std::filesystem::path programs() const;
  std::string registry() const;
  std::optional<Error> failure();
  /// To add nodes and to make them fail. Throws unless the cluster is Slipway's, and has nodes.
  cluster::Nodes nodes() const { return cluster::Nodes{*this}; }

  /// Null unless the blueprint has webhooks or conversions.
  const WebhookEndpoint* webhook_endpoint() const;
  /// What became of the blueprint's manifests. It is empty if a pool had applied them.
  const apply::Report& report() const;

  void enable(const Addons& addons);
  void disable(const std::vector<std::string>& names, const DisableOptions& options = {});
  std::vector<AddonStatus> addons() const;
  /// Those that it was given.
  const Addons& known_addons() const;

  /// As the free function, with this environment's addons.
  std::filesystem::path write_diagnostics(const std::filesystem::path& parent,
                                          DiagnosticsOptions options = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// ```
/// auto environment = Builder{}.node().addon("cert-manager").kustomization("config/default").build();
/// ```
class Builder {
 public:
  Builder() = default;
  explicit Builder(Blueprint start) : blueprint{std::move(start)} {}
  static Builder from_file(const std::filesystem::path& slipway_yaml) {
    return Builder{Blueprint::read(slipway_yaml)};
  }

  // Which cluster. By default it is a new control plane.
  /// Replaces what the next four have set, so call it first.
  Builder& options(cluster::Options options);
  Builder& node();
  /// Adds one to the list of nodes.
  Builder& node(cluster::NodeOptions options);
  /// Fills that list up to `count`.
  Builder& nodes(std::size_t count);
  Builder& snapshot(std::string name);
  Builder& existing(const kube::Connectable& cluster);

  // A source is a file, a directory, a glob or a URL.
  Builder& image(ImageSource image);
  Builder& crds(const std::string& source);
  Builder& manifests(const std::string& source);
  Builder& kustomization(std::string target);
  Builder& yaml(std::string text);
  Builder& webhooks(const std::string& source);
  /// Leads the CRDs' conversion webhooks to the test, and gives those named one.
  Builder& conversions(std::set<std::string> crd_names = {});
  /// Until the manifests' objects are ready.
  Builder& wait();

  Builder& addon(std::string shipped_name);
  Builder& addon(AddonDefinition definition);
  Builder& addon(std::shared_ptr<const Addon> addon);

  Environment build() const { return Environment{blueprint}; }

  /// For what has no function here.
  Blueprint blueprint;
};

}  // namespace slipway::testkit
