#include "slipway/cluster/state/migration.hpp"

#include <sys/stat.h>

#include "slipway/cluster/state/node_layout.hpp"

namespace slipway::cluster {

void move_registry_to_hub(const Directory& directory, const sandbox::IdMap& ids) {
  const auto node = directory.node(0);
  const auto hub = directory.hub();
  if (!path_exists(node.path / "running.json")) return;

  const auto storage = Path{node_layout::registry_storage}.relative_path();
  for (const auto& each : {hub.root(), hub.root() / "var", hub.root() / storage.parent_path()}) {
    make_private_directories(each);
    chmod(each.c_str(), 0755);
    ids.give_to_root(each);
  }
  for (const auto& [from, to] : {std::pair{node.root() / storage, hub.root() / storage},
                                 {node.configuration() / "hosts", directory.image_routes()},
                                 {node.path / "images-v1", hub.path / "images-v1"},
                                 {node.path / "running.json", hub.path / "running.json"}}) {
    if (path_exists(from)) rename_path(from, to);
  }
  // An administrator's, which a node no longer gets.
  remove_tree(node.configuration() / "kubeconfig");
}

}  // namespace slipway::cluster
