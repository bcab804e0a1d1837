#pragma once

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/kube/connection.hpp"

// Edits of a user's kubeconfig, under kubectl's lock. All else in the file stays, comments included. They
// throw `Error`, and then have changed nothing.
namespace slipway::kube {

/// The files that kubectl reads, whether or not they exist.
std::vector<Path> kubeconfig_files();
/// Of those, the one to which kubectl writes: the first that exists, and else the last.
Path file_to_edit(const std::vector<Path>& files);

/// Gives the file a cluster, a user and a context of that name, and makes that the current one. Entries of
/// that name are replaced only if they are of a cluster of Slipway's.
void merge_context(const Path& file, const Connection& connection, const std::string& name,
                   const Deadline& deadline);

/// Takes them out again, if they still lead to the cluster of that authority.
void remove_context(const Path& file, const std::string& ca_pem, const std::string& name,
                    const Deadline& deadline);

}  // namespace slipway::kube
