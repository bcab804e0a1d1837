#pragma once

#include "slipway/base/fs/files.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/kube/connection.hpp"

// What one named entry of a kubeconfig adds to a connection. Relative paths start at `directory`.
// Each function throws an `Error` with the file and line.
namespace slipway::kube {

/// A member that must be a string if it is there.
std::string text_of(const document::Node& parent, std::string_view key);

void read_cluster_entry(const document::Node& cluster, const Path& directory, Connection& connection);
void read_user_entry(const document::Node& user, const Path& directory, Connection& connection);

/// The JSON that a cluster entry holds for exec plugins, or "".
std::string exec_config_of(const document::Node& cluster);

}  // namespace slipway::kube
