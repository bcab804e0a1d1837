#include "slipway/cluster/supervisor/seed.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/etcd/client.hpp"
#include "slipway/cluster/node/policies.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/supervisor/seed_flags.hpp"
#include "slipway/cluster/supervisor/startup.hpp"

namespace slipway::cluster {
namespace {

namespace fs = std::filesystem;

std::string seed_name(const Record& record, const std::vector<PolicyObject>& policies) {
  auto settings = record.service_range + " " + record.feature_gates;
  for (const auto& flag : record.apiserver_args) settings += " " + flag;
  for (const auto& each : policies) settings += to_json(each.object);
  return fmt::format("kubernetes-{}-etcd-{}-{}", record.component("kube-apiserver").version.to_string(),
                     record.component("etcd").version.to_string(), sha256_hex(settings).substr(0, 12));
}

void hash_tree(const Path& directory, Hasher& hasher) {
  for (const auto& entry : list_directory(directory)) {
    hasher.add(entry.filename().string());
    fs::is_directory(entry) ? hash_tree(entry, hasher) : hasher.add(read_file(entry));
  }
}

std::string checksum_of(const Path& data) {
  Hasher hasher{Hasher::Algorithm::sha256};
  hash_tree(data, hasher);
  return to_hex(hasher.finish());
}

bool copy_if_intact(const Path& seed, const Path& destination) {
  try {
    const auto expected = read_file(seed / "checksum");
    copy_path(seed / "etcd", destination);
    if (checksum_of(destination) == expected) return true;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an unreadable seed is a missing one
  }
  remove_tree(destination);
  return false;
}

/// A checksum, and then a key and a value on each line.
std::string format_entries(EtcdClient& etcd) {
  std::string lines;
  etcd.read_all(
      [&](const EtcdEntry& entry) { lines += to_base64(entry.key) + " " + to_base64(entry.value) + "\n"; });
  return sha256_hex(lines) + "\n" + lines;
}

/// None if the seed is missing or damaged.
std::vector<EtcdEntry> entries_in(const Path& seed) {
  const auto text = path_exists(seed / "entries") ? read_file(seed / "entries") : "";
  const auto parts = cut(text, "\n");
  if (parts.before != sha256_hex(parts.after)) return {};
  std::vector<EtcdEntry> entries;
  for (const auto line : split(trim(parts.after), '\n')) {
    const auto entry = cut(line, " ");
    entries.push_back({from_base64(entry.before).value_or(""), from_base64(entry.after).value_or("")});
  }
  return entries;
}

/// A reader needs only a little of the zeros at the end of a file.
void trim_zeros(const Path& file) {
  const std::string empty_page(4096, '\0');
  const auto content = read_file(file);
  std::string_view used = content;
  while (used.ends_with(empty_page)) used.remove_suffix(empty_page.size());
  // The database's pages may be as large as 64 KiB.
  constexpr std::size_t block = 65536;
  fs::resize_file(file, std::min(content.size(), (used.size() / block + 2) * block));
}

/// etcd allocates 16 MB for its database and 64 MB for each file of its log, which each start would copy.
void trim_data(const Path& data) {
  trim_zeros(data / "member/snap/db");
  for (const auto& file : list_directory(data / "member/wal"))
    file.extension() == ".wal" ? trim_zeros(file) : remove_tree(file);
}

/// The control plane that makes a seed for this cluster, if a seed can serve it.
std::optional<Record> maker_for(const Record& record) {
  const auto flags = flags_for_seed(record.apiserver_args);
  if (record.is_kcp() || !flags) return std::nullopt;
  return Record{.components = record.components,
                .apiserver_args = *flags,
                .feature_gates = record.feature_gates,
                .service_range = record.service_range};
}

void make_seed(const Directory& scratch, Record record, const std::vector<PolicyObject>& policies,
               int lock_fd, const Path& seed, const Deadline& deadline) {
  std::string entries;
  {
    Servers servers{scratch, record, Durability::durable, lock_fd};
    servers.start({.kind = Origin::Kind::nothing}, {}, deadline);
    // The server makes it only a second after it is ready.
    kube::Client client{admin_connection(scratch, record)};
    await_success(client, {.path = kube::builtin::services().path("default", "kubernetes")}, deadline);
    for (const auto& each : policies) client.apply(each.resource, each.object, deadline);
    servers.group().stop("kube-apiserver");
    // Clones must not share namespace UIDs, nor publish the first cluster's client CA in a ConfigMap.
    EtcdClient etcd{scratch, deadline};
    etcd.erase({"/registry/namespaces", "/registry/configmaps", "/registry/leases"});
    entries = format_entries(etcd);
  }
  trim_data(scratch.etcd_data());

  const auto draft = seed.parent_path() / ("." + seed.filename().string());
  for (const auto& old : {draft, seed}) remove_tree(old);
  make_private_directories(draft);
  copy_path(scratch.etcd_data(), draft / "etcd");
  write_file(draft / "checksum", checksum_of(scratch.etcd_data()));
  write_file(draft / "entries", entries);
  rename_path(draft, seed);
}

/// Calls `take`, and if that fails `make` and `take` again. One process at a time makes a seed.
bool take_seed(const std::string& name, const std::function<bool(const Path&)>& take,
               const std::function<void(const Path&)>& make, const Deadline& deadline) {
  const auto seeds = cache_directory() / "seeds-v3";
  if (take(seeds / name)) return true;
  std::error_code ignored;
  fs::create_directories(seeds, ignored);
  if (access(seeds.c_str(), W_OK) != 0) return false;
  const auto lock = FileLock::acquire(seeds / ".lock", name, deadline);
  if (take(seeds / name)) return true;
  make(seeds / name);
  return take(seeds / name);
}

}  // namespace

bool plant_seed(const Directory& directory, const Record& record, bool has_cgroups, int lock_fd,
                const Progress& progress, const Deadline& deadline) {
  const auto maker = maker_for(record);
  if (!maker) return false;
  auto policies = record.has_nodes() ? node_policy_objects(has_cgroups) : std::vector<PolicyObject>{};
  std::erase_if(policies, [](const PolicyObject& each) { return !each.is_wanted; });
  const auto copy = [&](const Path& seed) { return copy_if_intact(seed, directory.etcd_data()); };
  const auto make = [&](const Path& seed) {
    progress.step(fmt::format("preparing Kubernetes {} for fast starts (once)",
                              record.component("kube-apiserver").version.to_string()));
    const TempDir scratch{directory.path()};
    make_seed(Directory{scratch.path()}, *maker, policies, lock_fd, seed, deadline);
  };
  return take_seed(seed_name(*maker, policies), copy, make, deadline);
}

std::vector<EtcdEntry> seed_entries(const Record& record, const Deadline& deadline) {
  const auto maker = maker_for(record);
  std::vector<EtcdEntry> entries;
  const auto read = [&](const Path& seed) { return !(entries = entries_in(seed)).empty(); };
  const auto make = [&](const Path& seed) {
    const auto scratch = Directory::unnamed();
    const auto lock = scratch.create(deadline.stop());
    try {
      make_seed(scratch, *maker, {}, lock.fd(), seed, deadline);
    } catch (...) {
      scratch.discard();
      throw;
    }
    scratch.discard();
  };
  if (maker) take_seed(seed_name(*maker, {}), read, make, deadline);
  return entries;
}

}  // namespace slipway::cluster
