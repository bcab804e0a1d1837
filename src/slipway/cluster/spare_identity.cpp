#include "slipway/cluster/spare_identity.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "slipway/base/build_info.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/channel.hpp"
#include "slipway/document/read/document.hpp"

namespace slipway::cluster {
namespace {

/// Those of Go's runtime and libraries, and of Kubernetes and kcp themselves.
bool is_heeded(std::string_view variable) {
  constexpr std::array prefixes{"KUBE_", "KCP_", "GRPC_", "HTTP2_", "OTEL_"};
  return is_one_of(variable, {"GODEBUG", "GOGC", "GOMAXPROCS", "GOMEMLIMIT", "GOTRACEBACK", "DISABLE_HTTP2",
                              "SSL_CERT_DIR", "TZ", "ZONEINFO"}) ||
         is_one_of(to_lower(variable), {"http_proxy", "https_proxy", "no_proxy"}) ||
         std::ranges::any_of(prefixes, [&](const char* prefix) { return variable.starts_with(prefix); });
}

StringMap heeded_variables() {
  StringMap variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto parts = cut(*entry, "=");
    if (is_heeded(parts.before) && !parts.after.empty()) variables.emplace(parts.before, parts.after);
  }
  return variables;
}

/// For what is too large to read at every request.
std::string stamp_of(const Path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {} {}.{}", status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec);
}

/// What each file holds, by its path.
class NamedFiles {
 public:
  void add_program(const Path& file) { files_.emplace(file.string(), stamp_of(file)); }

  /// A mount shows what is written later, but not another directory that takes the place.
  void add_mount(const Path& source) {
    struct statx status{};
    statx(AT_FDCWD, source.c_str(), 0, STATX_INO | STATX_BTIME, &status);
    files_.emplace(source.string(), fmt::format("{} {}.{}", status.stx_ino, status.stx_btime.tv_sec,
                                                status.stx_btime.tv_nsec));
  }

  /// `file` may be any text. A configuration names further files, such as an admission plugin's own
  /// configuration or a webhook's authority, by strings that start at its directory.
  void add(const Path& file) {
    std::error_code absent;
    if (!is_regular_file(file, absent)) return;
    const auto [entry, is_new] = files_.emplace(canonical(file, absent).string(), "");
    if (!is_new) return;
    try {
      const auto text = read_file(file, 4 * mebibyte);
      entry->second = sha256_hex(text);
      for (const auto& value : document::read_values(text, file)) add_named_in(value, file.parent_path());
    } catch (const Error&) {
      if (entry->second.empty()) entry->second = stamp_of(file);
    }
  }

  const StringMap& all() const { return files_; }

 private:
  void add_named_in(const Json& value, const Path& directory) {
    if (value.is_string()) add(directory / text_at(value, {}));
    for (const auto& each : items_at(value, {})) add_named_in(each, directory);
    for (const auto& each : members_at(value, {})) add_named_in(each.value(), directory);
  }

  StringMap files_;
};

StringMap shaping_files(const Record& record) {
  NamedFiles files;
  for (const auto& [name, component] : record.components) files.add_program(component.path);
  auto flags = record.apiserver_args;
  for (const auto* more : {&record.controller_manager_args, &record.scheduler_args, &record.etcd_args})
    flags.insert(flags.end(), more->begin(), more->end());
  for (const auto& flag : flags) {
    const auto value = cut(flag, "=").after;
    if (value.starts_with('/')) files.add(value);
    // As in --tls-sni-cert-key=CERTIFICATE,KEY:NAME.
    for (const auto part : split(value, ',')) {
      if (part.starts_with('/')) files.add(cut(part, ":").before);
    }
  }
  if (const auto& plane = record.data_plane) {
    for (const auto& mount : plane->mounts) files.add_mount(mount.host);
    for (const auto& node : plane->nodes) {
      for (const auto& mount : node.mounts) files.add_mount(mount.host);
    }
  }
  if (const auto authorities = chosen_authorities()) files.add(*authorities);
  return files.all();
}

}  // namespace

std::string spare_identity(const Resolution& cluster, const std::string& content) {
  const auto& record = cluster.record;
  std::error_code ignored;
  const JsonObject all{
      {"release", fmt::format("{} {}", version(), protocol_version)},
      {"record", record.to_json()},
      {"snapshot", cluster.origin.snapshot_digest},
      {"content", content},
      {"files", to_json_object(shaping_files(record))},
      {"variables", to_json_object(heeded_variables())},
      // A spare's ports are on the loopback of its own network alone.
      {"network", std::filesystem::read_symlink("/proc/thread-self/ns/net", ignored).string()}};
  return sha256_hex(to_json(all)).substr(0, 8);
}

void require_fit_for_spares(const Record& record) {
  if (!record.peer_network.empty())
    throw Error{"a pool's spares have no names to go by on a network", "start such clusters without a pool"};
  if (record.data_plane && std::ranges::any_of(record.data_plane->nodes,
                                               [](const NodeRecord& each) { return !each.ports.empty(); })) {
    throw Error{"a pool's spares cannot all publish the same port",
                "start such clusters without a pool, or use a LoadBalancer's port"};
  }
  if (record.data_plane && record.data_plane->api.port != 0) {
    throw Error{"a pool's spares cannot all have the same port", "start such clusters without a pool"};
  }
  for (const auto& flag : record.apiserver_args) {
    const auto parts = cut(flag, "=");
    if (parts.before != "--audit-log-path" ||
        is_one_of(parts.after, {"", "-", "/dev/null", "/dev/stdout", "/dev/stderr"}))
      continue;
    throw Error{
        fmt::format("all of a pool's spares would write to the one audit log {}", parts.after),
        "start such clusters without a pool, or give --audit-log-path=- for the API server's own log"};
  }
}

}  // namespace slipway::cluster
