#pragma once

#include "slipway/cluster/servers/group.hpp"
#include "slipway/cluster/servers/held_program.hpp"
#include "slipway/net/socket/acceptor.hpp"

// What the hub and the nodes have in common. All of it throws `Error`.
namespace slipway::cluster {

/// Prepares a sandbox's directory, and the layout that shows it.
class SandboxSetup {
 public:
  SandboxSetup(const SandboxDirectory& place, const sandbox::IdMap& owners, std::string hostname);

  /// Writes one of the files that its servers read, and returns its path inside.
  std::string write(const Path& file, std::string_view content) const;
  /// With the libraries that the system's directories do not hold.
  void show(const components::Component& component, const Deadline& deadline);

  const SandboxDirectory directory;
  const sandbox::IdMap ids;
  sandbox::Layout layout;
};

/// A sandbox whose first process is one of `servers`, and which admits its owner's other processes.
class ClusterSandbox : public sandbox::Sandbox {
 public:
  /// `slipway` is that program, and `name` that of the first process among the servers.
  ClusterSandbox(const std::string& name, const SandboxSetup& setup, ServerGroup& servers,
                 const HeldProgram& slipway, const Deadline& deadline);

  /// Starts a server inside, as one of `servers`, which must not outlive this object.
  void launch(const std::string& name, ServerGroup& servers,
              const std::function<sandbox::InnerCommand()>& command) const;
  /// Nothing can be watched for a port to open.
  void await_listener(const net::SocketAddress& place, const Deadline& deadline) const;
  /// Gives nft a script, which takes effect as a whole.
  void load_rules(std::string_view script, const Deadline& deadline) const;

 private:
  std::optional<net::Acceptor> door_;
};

/// How to run a program inside, by its name.
sandbox::InnerCommand tool_command(std::vector<std::string> arguments);

/// Writes kube-proxy's files, and returns how to start it. Traffic from `own_ranges` keeps its source
/// address.
sandbox::InnerCommand configure_proxy(const SandboxSetup& setup, const Directory& directory,
                                      const Record& record, const std::vector<net::IpRange>& own_ranges);

/// For a server inside, as this user.
std::string inner_kubeconfig(const Directory& directory, const std::string& user,
                             const std::vector<std::string>& groups = {});

/// A server may not lower it, and would spend 200 ms trying.
int own_oom_score();

}  // namespace slipway::cluster
