#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "slipway/apply/source.hpp"
#include "slipway/testkit/objects.hpp"

namespace slipway::testkit {

/// What an addon works with. As a `Connectable` it serves the six manifest functions.
struct AddonContext : kube::Connectable {
  AddonContext(kube::Client& cluster, Progress listener, Deadline limit)
      : client{cluster}, progress{std::move(listener)}, deadline{std::move(limit)} {}

  kube::Connection connection() const override { return client.connection(); }
  /// What is left of the deadline.
  Patience patience() const { return {deadline.time() - Clock::now(), deadline.stop()}; }

  kube::Client& client;
  Progress progress;
  Deadline deadline;
};

struct Readiness {
  /// What is not ready yet, for people to read.
  std::vector<std::string> pending;

  explicit operator bool() const { return pending.empty(); }
};

/// Something that a cluster gets before the tests. Several are deployed at once, each on a thread of its own.
/// A failure is an `Error`.
class Addon {
 public:
  virtual ~Addon() = default;

  /// A DNS label.
  virtual std::string name() const = 0;
  /// Those that must be ready before it is deployed.
  virtual std::vector<std::string> dependencies() const { return {}; }
  /// Those that it can do without, but that go first if they are enabled together with it.
  virtual std::vector<std::string> predecessors() const { return {}; }

  /// It may have been deployed before.
  virtual void deploy(const AddonContext& context) const = 0;
  virtual void remove(const AddonContext& context) const = 0;
  /// Looks once. After `deploy` it is asked until all is ready.
  virtual Readiness ready(const AddonContext& context) const = 0;
  /// Files by name, for a failed test's diagnostics.
  virtual StringMap diagnostics(const AddonContext&) const { return {}; }
};

using Addons = std::vector<std::shared_ptr<const Addon>>;

struct DisableOptions {
  /// Delete an addon's Namespaces and CRDs even if they hold objects that are not the addon's.
  bool delete_contents = false;
};

/// An addon that a cluster has.
struct AddonStatus {
  std::string name;
  std::string version;
  std::vector<std::string> dependencies;
  Readiness readiness;
};

/// An addon as data. One that has neither manifests nor a chart is a shipped one.
struct AddonDefinition {
  struct Chart {
    /// A path, a URL, or a name in the repository.
    std::string chart;
    std::string repository;
    Json values;
  };
  struct Check {
    ObjectName object;
    /// Empty means ready as `slipway wait` has it.
    std::string condition;
  };

  std::string name;
  /// Of a shipped addon, or of the chart.
  std::string version;
  std::vector<std::string> dependencies;
  /// For objects that name none. It is created, and stays.
  std::string namespace_name;
  std::vector<apply::Source> manifests;
  /// Installed after the manifests, by the real helm, as a release of the addon's name.
  std::optional<Chart> helm;
  /// Whether its own objects must be ready.
  bool wait = true;
  /// What else must be.
  std::vector<Check> ready;
};

/// Reads the manifests, and installs helm if there is a chart. Throws `Error`.
std::shared_ptr<const Addon> make_addon(AddonDefinition definition, const Progress& progress = {},
                                        const Patience& patience = {});

/// At their pinned versions.
std::vector<AddonDefinition> shipped_addons();

}  // namespace slipway::testkit
