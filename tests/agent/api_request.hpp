#pragma once

#include "slipway/document/json.hpp"
#include "support/http_server.hpp"

namespace slipway::test {

/// A request to the stand-in for kcp, taken apart as an API server does.
struct ApiRequest {
  explicit ApiRequest(const HttpRequest& request);

  /// Tokens are the users' names.
  std::string user;
  /// Empty unless it is for a virtual workspace.
  std::string initializer;
  /// A name, a path or "*". Empty if the URL has none.
  std::string cluster;
  std::string whole_path;
  /// What follows the cluster.
  std::string path;
  StringMap query;
  /// As RBAC calls it.
  std::string verb;
  std::string group;
  std::string version;
  /// Empty for discovery.
  std::string plural;
  std::string namespace_name;
  std::string name;
  std::string subresource;
  std::string content_type;
  Json body;
  bool impersonates = false;

  std::string api_version() const { return group.empty() ? version : group + "/" + version; }
  /// "logicalclusters.core.kcp.io".
  std::string resource() const { return group.empty() ? plural : plural + "." + group; }
  bool is_allowed_by(std::span<const Json> rules) const;

  // These make what a handler throws.
  HttpReply forbidden() const;
  HttpReply forbidden_because(const std::string& why) const;
  HttpReply not_found() const;
  HttpReply stale() const;
};

HttpReply refusal(int code, std::string_view reason, const std::string& message);

}  // namespace slipway::test
