#pragma once

#include <string>

#include "slipway/apply/options.hpp"
#include "slipway/apply/report.hpp"
#include "slipway/kube/connection.hpp"

// Apply, delete, compare and wait for manifests on any cluster. Each function blocks, and may be called from
// any thread.
//
// All input is read and checked before the first write: an `Error` then names the file and line. After
// that, whatever can go on does, and a failure is an `Incomplete` with the report of what landed. A stop
// request gives `Cancelled`.
namespace slipway::apply {

/// `yaml` holds any number of YAML documents or JSON objects.
Report apply_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options = {});
Report delete_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options = {});

/// `url` is an http or https URL.
Report apply_url(const kube::Connectable& cluster, const std::string& url, const Options& options = {});
Report delete_url(const kube::Connectable& cluster, const std::string& url, const Options& options = {});

/// `target` is a directory or a git URL such as "https://host/repo//path?ref=v1". The real kustomize renders
/// it, and is installed if it is missing.
Report apply_kustomization(const kube::Connectable& cluster, const std::string& target,
                           const Options& options = {});
Report delete_kustomization(const kube::Connectable& cluster, const std::string& target,
                            const Options& options = {});

// A dry run of the matching `apply_` function, which also fills in each change's `diff`.
Report diff_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options = {});
Report diff_url(const kube::Connectable& cluster, const std::string& url, const Options& options = {});
Report diff_kustomization(const kube::Connectable& cluster, const std::string& target,
                          const Options& options = {});

// Wait until the objects exist and are ready, and write nothing.
Report wait_for_yaml(const kube::Connectable& cluster, const std::string& yaml, const Options& options = {});
Report wait_for_url(const kube::Connectable& cluster, const std::string& url, const Options& options = {});
Report wait_for_kustomization(const kube::Connectable& cluster, const std::string& target,
                              const Options& options = {});

/// Deletes the members of the set that `Options::applyset` made under this name, and then the set itself.
Report delete_applyset(const kube::Connectable& cluster, const std::string& applyset, Options options = {});

}  // namespace slipway::apply
