#include "slipway/cluster/node/archives.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/node/access.hpp"
#include "slipway/cluster/node/heartbeats.hpp"
#include "slipway/cluster/node/images/ledger.hpp"
#include "slipway/cluster/node/images/registry_storage.hpp"
#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/cluster/state/keys.hpp"

namespace slipway::cluster {
namespace {

/// `words` say what to take of `root`. The hub has the same users as every node, and runs when a node does
/// not.
FileSlice archive_in(const sandbox::Sandbox& hub, const Path& root, const std::vector<std::string>& words,
                     const Deadline& deadline) {
  constexpr int some_files_changed = 1;
  const auto directory = open_file(root, O_RDONLY | O_DIRECTORY);
  auto command = tool_command(
      {"tar", "--create", "--file=-", "--numeric-owner", "--sparse", "--directory=/proc/self/fd/3"});
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  command.descriptors[3] = directory.get();
  Spool archive;
  hub.run(
      std::move(command), deadline, [&](std::string_view bytes) { archive.append(bytes); },
      some_files_changed + 1);
  return archive.cut();
}

/// What is there already is the sandbox's own, or a mount.
bool extract_in(const sandbox::Sandbox& sandbox, const SnapshotFile& snapshot, const std::string& name,
                const std::vector<Path>& spared, const Deadline& deadline) {
  const auto archive = snapshot.open_archive(name, deadline);
  if (!archive) return false;
  auto command = tool_command({"tar", "--extract", "--file=-", "--numeric-owner", "--skip-old-files",
                               "--directory=/", "--anchored", "--no-wildcards"});
  for (const auto& path : spared) command.arguments.push_back("--exclude=." + path.string());
  command.descriptors[STDIN_FILENO] = archive->get();
  sandbox.run(std::move(command), deadline);
  return true;
}

Json describe_images(const Directory& directory) {
  const NodeAccess access{directory};
  JsonArray notes;
  for (const auto& each : ImageLedger{directory}.read()) notes.emplace_back(each.to_json());
  return JsonObject{{"routes", access.routes().to_json()},
                    {"hosts", to_json_array(access.routes().hosts())},
                    {"notes", notes}};
}

}  // namespace

void capture_nodes(const Directory& directory, DataPlaneRecord plane,
                   const std::function<void()>& read_objects, SnapshotFile::Content& content,
                   const Deadline& deadline) {
  const auto no_loads = ImageLedger{directory}.lock(ImageLedger::Purpose::freeing, deadline);
  content.images = describe_images(directory);
  const auto hub = sandbox::Sandbox::visit(directory.hub().door(), deadline);
  if (!hub) throw Error{directory.title() + " has stopped"};
  {
    std::vector<Fd> frozen;
    std::vector<std::string> names;
    for (const auto& node : plane.nodes) {
      const auto running = sandbox::Sandbox::visit(directory.node(node.slot).door(), deadline);
      if (!running) continue;
      frozen.push_back(running->freeze(deadline));
      names.push_back(node.name);
    }
    const auto heartbeats =
        vouch_for(names, admin_connection(directory, Record::read(directory.record_file())));
    read_objects();
    for (auto& node : plane.nodes) {
      content.archives[SnapshotFile::archive_of(node)] = archive_in(
          *hub, directory.node(node.slot).root(),
          {"--anchored", "--exclude=./var/lib/containerd", "--exclude=./var/lib/kubelet",
           "--exclude=./var/lib/cni", "--exclude=./var/log/pods", "--exclude=./var/log/containers", "."},
          deadline);
      node.mounts.clear();
      node.ports.clear();
    }
  }
  // A push may go on meanwhile. It stores a blob before whatever refers to it.
  const auto storage = storage_in(".");
  content.archives[SnapshotFile::registry_archive] =
      archive_in(*hub, directory.hub().root(),
                 {"--exclude=_uploads", storage / "repositories", storage / "blobs"}, deadline);
  content.data_plane = std::move(plane);
}

void restore_registry(const SnapshotFile& snapshot, const Directory& directory, const sandbox::Sandbox& hub,
                      const Deadline& deadline) {
  if (!extract_in(hub, snapshot, SnapshotFile::registry_archive, {}, deadline)) return;
  const Fields images{snapshot.images()};
  write_file(NodeAccess::announcement_in(directory), to_json(images.value("routes")));
  for (const auto& host : images.texts("hosts")) {
    if (contains(host, "/") || host.starts_with('.'))
      throw Error{"the snapshot is damaged: it names the registry " + host};
    make_private_directories(directory.image_routes() / host);
  }
  const ImageLedger ledger{directory};
  const auto loading = ledger.lock(ImageLedger::Purpose::loading, deadline);
  for (const auto& each : images.objects("notes")) ledger.add(ImageNote::from(each));
}

bool restore_node(const SnapshotFile& snapshot, const NodeRecord& node, const sandbox::Sandbox& sandbox,
                  const std::vector<Path>& mounts, const Deadline& deadline) {
  return extract_in(sandbox, snapshot, SnapshotFile::archive_of(node), mounts, deadline);
}

}  // namespace slipway::cluster
