#include "slipway/cluster/user_kubeconfig.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/kube/config/kubeconfig_edits.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto lock_patience = 10s;

Path list_of_kubeconfigs(const Directory& directory) {
  return directory.path() / "used-in.json";
}

std::vector<std::string> kubeconfigs_with(const Directory& directory) {
  const auto file = list_of_kubeconfigs(directory);
  if (!path_exists(file)) return {};
  const auto json = parse_json(read_file(file));
  return Fields{json}.texts("files");
}

/// Such a file stands for one cluster, to every script that names it.
bool is_a_clusters_own(const Path& file) {
  return weakly_canonical(file).string().starts_with(
      (weakly_canonical(state_directory()) / "clusters/").string());
}

}  // namespace

Path use_cluster(const Cluster& cluster, const Progress& progress, const std::stop_token& stop,
                 const Path& chosen) {
  const auto& directory = cluster.directory();
  if (!directory.has_name()) throw Error{"the cluster of slipway run has no name to go by in a kubeconfig"};
  const auto turn = directory.lock_name(progress, stop);
  const auto record = cluster.record();
  auto connection = cluster.admin();
  connection.server = record.public_url();
  auto file = chosen.empty() ? kube::file_to_edit(kube::kubeconfig_files()) : absolute(chosen);
  if (is_a_clusters_own(file)) {
    throw Error{fmt::format("KUBECONFIG names {}, which is a cluster's own", file.string()),
                "unset KUBECONFIG, or let it name a file of yours first"};
  }
  if (auto files = kubeconfigs_with(directory); std::ranges::count(files, file.string()) == 0) {
    files.push_back(file);
    write_file_durably(list_of_kubeconfigs(directory), to_json(JsonObject{{"files", to_json_array(files)}}));
  }
  kube::merge_context(file, connection, record.context_name(), Deadline{lock_patience, stop});
  return file;
}

void withdraw_from_kubeconfigs(const Directory& directory, const Progress& progress,
                               const std::stop_token& stop) {
  auto name = Record{.name = directory.name()}.context_name();
  const auto warning_of_failure = [&](const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      progress.warning(fmt::format("the context {} stays in your kubeconfig: {}", name, error.message()));
    }
  };
  warning_of_failure([&] {
    for (const auto& file : kubeconfigs_with(directory)) {
      warning_of_failure([&] {
        name = Record::read(directory.record_file()).context_name();
        kube::remove_context(file, read_file(directory.path() / key_files::authority), name,
                             Deadline{lock_patience, stop});
      });
    }
  });
}

void report_outdated_kubeconfigs(const Cluster& cluster, const Progress& progress) try {
  for (const auto& file : kubeconfigs_with(cluster.directory())) {
    const auto text = read_file(file);
    const auto record = cluster.record();
    if (!contains(text, record.context_name()) || contains(text, record.public_url())) continue;
    progress.warning(fmt::format("the cluster has a new port, which {} lacks; run: slipway cluster use {}",
                                 file, cluster.name()));
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the file is the user's to delete
}

std::string internal_url(const Record& record) {
  if (record.peer_network.empty()) {
    throw Error{record.name.empty() ? "the cluster is on no network"
                                    : fmt::format("the cluster \"{}\" is on no network", record.name),
                "create it on one with: slipway cluster create NAME --network NETWORK"};
  }
  return "https://" + peer_host_of(record.name) + (record.is_kcp() ? "/clusters/root" : "");
}

}  // namespace slipway::cluster
