#pragma once

#include <string>
#include <vector>

#include "slipway/apply/input/sources.hpp"
#include "slipway/apply/options.hpp"
#include "slipway/cli/commands.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/kube/kubeconfig.hpp"

// Flags that several commands share, so that each means the same everywhere.
namespace slipway::cli {

/// An unset shell variable must not turn into "whichever cluster is current". Throws `UsageError`.
std::string not_empty(const std::string& value);

// Callbacks that store a value of that kind, or an empty one, and refuse any other.
Subcommand::Take taking_namespace(std::string& name);
Subcommand::Take taking_selector(std::string& selector);

void add_timeout_flag(Subcommand command, Duration& timeout, const std::string& what);
void add_timeout_flag(Subcommand command, cluster::StartOptions& start, const std::string& what);
void add_output_flag(Subcommand command, bool& json);
void add_kubernetes_version_flag(Subcommand command, std::string& version);
/// `owner` is like "the set".
void add_delete_contents_flag(Subcommand command, bool& value, const std::string& owner);
/// -f and -k. `role` is like "to read".
void add_source_flags(Subcommand command, std::vector<apply::Source>& sources, const std::string& role);

/// `options` with this process's console, interrupts and program.
cluster::StartOptions attached(cluster::StartOptions options, const Context& context);

/// Which manifests to read.
class InputFlags {
 public:
  void add_to(Subcommand command, apply::Options& options);
  std::vector<apply::Source> sources() const;

 private:
  std::vector<apply::Source> sources_;
  bool recursive_ = false;
};

/// Which cluster to talk to. If the command fails and that is a cluster of Slipway's in trouble, it says so.
class TargetFlags : public kube::Connectable {
 public:
  void add_to(Subcommand command);
  bool is_chosen() const {
    return enclosing_ || !cluster_.empty() || !kubeconfig_.path.empty() || !kubeconfig_.context.empty();
  }
  /// Unless a flag has chosen, the first word is a cluster's name.
  void take_name_from(std::vector<std::string>& words);
  /// Unless one is chosen, takes that of the enclosing `slipway run`. Returns whether it has.
  bool take_enclosing();
  kube::Connection connection() const override;
  kube::Connection connection_even_if_stopped() const;
  /// For a command that writes: names the kubeconfig's current context, if that is where it will.
  void announce(const Progress& progress) const;

 private:
  kube::Connection find_connection() const;

  kube::KubeconfigOptions kubeconfig_;
  std::string cluster_;
  std::optional<cluster::Cluster> enclosing_;
  /// Of the cluster that the command has turned to. Copies of this object share it.
  std::shared_ptr<std::string> authority_ = std::make_shared<std::string>();
};

}  // namespace slipway::cli
