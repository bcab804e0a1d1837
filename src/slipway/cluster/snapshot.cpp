#include "slipway/cluster/snapshot.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/cluster/etcd/snapshot_file.hpp"
#include "slipway/cluster/node/archives.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto extension = ".snapshot";
constexpr std::string_view secrets = "/registry/secrets/";

Path snapshots_root() {
  return state_directory() / "snapshots";
}

/// A path may be anything.
void require_own(const Snapshot& snapshot) {
  if (!contains(snapshot.name(), "/") || SnapshotFile::is_one(snapshot.file())) return;
  throw Error{snapshot.name() + " is not a snapshot of Slipway's, and is left as it is"};
}

/// What belongs to one cluster's keys or processes, and what every cluster makes for itself.
bool is_left_out(std::string_view key) {
  return !key.starts_with("/registry/") || key.starts_with("/registry/certificatesigningrequests/") ||
         key.starts_with("/registry/leases/kube-system/apiserver-") ||
         key.starts_with("/registry/leases/kube-node-lease/") ||
         key == "/registry/configmaps/kube-system/extension-apiserver-authentication" ||
         (key.starts_with("/registry/configmaps/") && key.ends_with("/kube-root-ca.crt"));
}

/// Secrets that hold the cluster's own tokens, by key, as JSON without their data. The API server reads JSON
/// from etcd too, and the token controller fills them again. The value of a bootstrap token is empty.
StringMap emptied_tokens(kube::Client& client, const Deadline& deadline) {
  StringMap tokens;
  const auto note = [&](Json& secret) {
    const auto key = fmt::format("{}{}/{}", secrets, kube::namespace_of(secret), kube::name_of(secret));
    if (text_at(secret, {"type"}) == "bootstrap.kubernetes.io/token") tokens[key] = "";
    if (text_at(secret, {"type"}) != "kubernetes.io/service-account-token") return false;
    for (const auto* field : {"token", "ca.crt"}) erase_at(secret, {"data", field});
    erase_at(secret, {"metadata", "resourceVersion"});
    set_at(secret, {"apiVersion"}, Json("v1"));
    set_at(secret, {"kind"}, Json("Secret"));
    tokens[key] = to_json(secret);
    return false;
  };
  client.list({kube::builtin::secrets()}, deadline, {.keep = note});
  return tokens;
}

std::vector<EtcdEntry> read_content(const Cluster& cluster, const Deadline& deadline) {
  kube::Client client{cluster.connection()};
  // Read before and after, so that a token is known whether it comes or goes meanwhile.
  auto tokens = emptied_tokens(client, deadline);
  std::vector<EtcdEntry> entries;
  EtcdClient{cluster.directory(), deadline}.read_all([&](EtcdEntry entry) {
    if (!is_left_out(entry.key)) entries.push_back(std::move(entry));
  });
  tokens.merge(emptied_tokens(client, deadline));
  for (auto& entry : entries) {
    if (const auto token = tokens.find(entry.key); token != tokens.end()) entry.value = token->second;
  }
  std::erase_if(entries, [](const EtcdEntry& entry) { return entry.value.empty(); });
  if (entries.empty()) throw Error{"its objects are not below /registry in etcd", "do without --etcd-prefix"};
  return entries;
}

}  // namespace

Snapshot::Snapshot(std::string name) : name_{std::move(name)} {
  if (contains(name_, "/")) {
    file_ = std::filesystem::absolute(name_);
    return;
  }
  check_name(name_, "snapshot");
  file_ = snapshots_root() / (name_ + extension);
}

std::vector<Snapshot> Snapshot::list() {
  std::vector<Snapshot> all;
  for (const auto& file : list_directory(snapshots_root())) {
    if (file.extension() == extension && is_allowed_name(file.stem())) all.emplace_back(file.stem());
  }
  return all;
}

SnapshotSummary Snapshot::summary() const {
  const SnapshotFile file{*this};
  file.check_archives();
  return file.summary();
}

void Snapshot::take(const kube::Connectable& source, bool replace, const std::stop_token& stop) const {
  const auto cluster = Cluster::find(source.connection());
  if (!cluster) throw Error{"only a cluster of Slipway's can have a snapshot"};
  const auto record = cluster->record();
  if (record.is_kcp())
    throw Error{"a kcp keeps keys of its own among its objects, and cannot have a snapshot"};
  const auto refuse_to_replace = [&] {
    if (!path_exists(file_)) return;
    require_own(*this);
    if (replace) return;
    throw Error{fmt::format("there is already a snapshot \"{}\"", name_), hint_for(Cause::snapshot_exists)};
  };
  refuse_to_replace();
  const Deadline deadline{stop};
  SnapshotFile::Content content{{record.component("kube-apiserver").version.to_string(), record.has_nodes(),
                                 record.feature_gates, format_timestamp(std::chrono::system_clock::now())}};
  const auto read_entries = [&] { content.entries = read_content(*cluster, deadline.at_most(10min)); };
  record.data_plane ? capture_nodes(cluster->directory(), *record.data_plane, read_entries, content, deadline)
                    : read_entries();
  for (const auto& each : {snapshots_root(), file_.parent_path()}) make_private_directories(each);
  std::optional<FileLock> turn;
  write_file_durably(file_, [&](int fd) {
    SnapshotFile::write(content, [&](std::string_view bytes) { write_all(fd, bytes); }, deadline);
    if (!turn) turn = FileLock::acquire(snapshots_root() / ".lock", file_.string(), deadline.at_most(10min));
    refuse_to_replace();
  });
}

void Snapshot::remove() const {
  if (!path_exists(file_)) summary();
  require_own(*this);
  remove_tree(file_);
}

}  // namespace slipway::cluster
