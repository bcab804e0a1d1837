#include "slipway/agent/origin/kcp.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::agent {
namespace {

kube::Connection without_cluster(kube::Connection connection) {
  auto& server = connection.server;
  while (server.ends_with('/')) server.pop_back();
  const auto last = server.rfind('/');
  constexpr std::string_view clusters = "/clusters";
  if (last != std::string::npos && server.substr(0, last).ends_with(clusters)) {
    server.resize(last - clusters.size());
  }
  return connection;
}

}  // namespace

std::string cluster_prefix(const std::string& workspace) {
  if (workspace.empty() || !std::ranges::all_of(split(workspace, ':'), kube::is_dns_label)) {
    throw Error{fmt::format("\"{}\" is neither a workspace's path nor a cluster's name", workspace),
                "write it like root:org:team"};
  }
  return "/clusters/" + workspace;
}

WorkspaceType WorkspaceType::from_json(const Json& object) {
  WorkspaceType type{.initializer = text_at(object, {"metadata", "annotations", "kcp.io/cluster"}) + ":" +
                                    kube::name_of(object),
                     .has_initializer = flag_at(object, {"spec", "initializer"})};
  for (const auto& each : items_at(object, {"status", "virtualWorkspaces"})) {
    // Before kcp 0.30 they have no type to go by.
    if (auto url = text_at(each, {"url"}); contains(url, "/initializingworkspaces/")) {
      type.urls.push_back(std::move(url));
    }
  }
  return type;
}

kube::Collection WorkspaceType::collection_of(const TypeRef& ref) {
  return {.resource = {"tenancy.kcp.io", "v1alpha1", "WorkspaceType", "workspacetypes"}, .name = ref.name};
}

Kcp::Kcp(kube::Connection connection, const std::string& config_workspace)
    : base_{without_cluster(std::move(connection))},
      config_prefix_{config_workspace.starts_with('/') ? config_workspace
                                                       : cluster_prefix(config_workspace)} {
  while (config_prefix_.ends_with('/')) config_prefix_.pop_back();
}

kube::Client Kcp::config_client() const {
  return {base_, config_prefix_};
}

kube::Client Kcp::client_for(const TypeRef& ref) const {
  return {base_, ref.path.empty() ? config_prefix_ : cluster_prefix(ref.path)};
}

kube::Connection Kcp::connection_to(const std::string& url) const {
  auto connection = base_.connection();
  connection.server = url;
  return connection;
}

void Kcp::remember(const TypeRef& ref, const std::optional<WorkspaceType>& type) {
  const std::scoped_lock lock{mutex_};
  types_.erase(ref);
  if (type) types_.emplace(ref, *type);
}

std::optional<WorkspaceType> Kcp::remembered(const TypeRef& ref) const {
  const std::scoped_lock lock{mutex_};
  const auto found = types_.find(ref);
  return found != types_.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<WorkspaceType> Kcp::find(const TypeRef& ref, const Deadline& deadline) const {
  if (auto known = remembered(ref)) return known;
  const auto object = client_for(ref).get(WorkspaceType::collection_of(ref).resource, {}, ref.name, deadline);
  return object ? std::optional{WorkspaceType::from_json(*object)} : std::nullopt;
}

}  // namespace slipway::agent
