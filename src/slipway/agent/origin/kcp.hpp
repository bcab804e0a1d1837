#pragma once

#include <map>
#include <mutex>

#include "slipway/agent/config/init_objects.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::agent {

/// "/clusters/root:org". Throws `Error` for text that is neither a path nor a cluster's name.
std::string cluster_prefix(const std::string& workspace);

/// What the agent needs of a WorkspaceType.
struct WorkspaceType {
  std::string initializer;
  /// Each shard's initializing virtual workspace.
  std::vector<std::string> urls;
  bool has_initializer = false;

  static WorkspaceType from_json(const Json& object);
  static kube::Collection collection_of(const TypeRef& ref);
  bool operator==(const WorkspaceType&) const = default;
};

/// A kcp, as the targets of one workspace refer to it. Thread-safe.
class Kcp {
 public:
  /// The server may end in any "/clusters/...". Throws `Error` for a wrong `config_workspace`.
  Kcp(kube::Connection connection, const std::string& config_workspace);

  /// For the workspace of the targets, and for that of a type. Throws `Error` for a wrong path.
  kube::Client config_client() const;
  kube::Client client_for(const TypeRef& ref) const;
  /// With the same credentials, but connections that no other server's silence can break.
  kube::Connection connection_to(const std::string& url) const;

  /// Notes what a watch has seen, or that it knows of none.
  void remember(const TypeRef& ref, const std::optional<WorkspaceType>& type);
  std::optional<WorkspaceType> remembered(const TypeRef& ref) const;
  /// Asks the server about a type that is not remembered. Throws as `kube::Client` does.
  std::optional<WorkspaceType> find(const TypeRef& ref, const Deadline& deadline) const;

 private:
  kube::Client base_;
  std::string config_prefix_;
  mutable std::mutex mutex_;
  std::map<TypeRef, WorkspaceType> types_;
};

}  // namespace slipway::agent
