#include "slipway/cli/kind/config/kubeadm.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/kind/config/cluster_patch.hpp"
#include "slipway/cli/kind/config/node_patch.hpp"
#include "slipway/components/version.hpp"

namespace slipway::cli {
namespace {

using document::Node;

/// Whether a merge patch can do the same. Those add to only a few lists, and replace all others.
bool is_merge(std::string_view operation, std::string_view pointer) {
  if (!is_one_of(operation, {"add", "replace"}) || !pointer.starts_with('/') || contains(pointer, "~"))
    return false;
  const auto steps = split(pointer, '/');
  const auto index =
      std::ranges::find_if(steps, [](std::string_view step) { return step == "-" || parse_integer(step); });
  return index == steps.end() ||
         (operation == "add" && index + 1 == steps.end() &&
          is_one_of(index[-1], {"certSANs", "extraArgs", "extraVolumes", "kubeletExtraArgs"}));
}

/// The merge patch that does what an operation of a JSON patch would. An index adds to its list.
Json as_merge_patch(std::string_view pointer, Json value) {
  auto steps = split(pointer, '/');
  for (; steps.size() > 1; steps.pop_back()) {
    const auto key = steps.back();
    value = key == "-" || parse_integer(key) ? Json(JsonArray(1, value)) : Json(JsonObject{{key, value}});
  }
  return value;
}

}  // namespace

void KubeadmPatches::read_embedded(const Setting& text, const std::function<void(const Node&)>& visit) {
  // A block scalar begins on the line after its "|". With that many empty lines before it, its lines are the
  // file's.
  const auto place = text.node.location();
  const std::size_t lines_before = contains(text.text(), "\n") ? place.line : place.line - 1;
  remarks_.attempt(text, [&] {
    document::read_documents(std::string(lines_before, '\n') + text.text(), place.file, {}, visit);
  });
}

void KubeadmPatches::add(const Setting& owner, std::optional<std::size_t> node) {
  for (const auto& text : owner["kubeadmConfigPatches"].elements()) {
    read_embedded(text, [&](const Node& root) {
      patches_.push_back({document::Document{root}, text_at(root.value(), {"kind"}),
                          std::string{cut(text_at(root.value(), {"apiVersion"}), "/").after}, node});
    });
  }
  for (const auto& entry : owner["kubeadmConfigPatchesJSON6902"].elements()) add_operations(entry, node);
}

void KubeadmPatches::add_operations(const Setting& entry, std::optional<std::size_t> node) {
  read_embedded(entry["patch"], [&](const Node& root) {
    if (!root.value().is_array()) throw Error{"it is no list of operations"};
    for (const auto& operation : Setting{root, entry["patch"].path}.elements()) {
      const auto pointer = operation["path"].text();
      if (!is_merge(operation["op"].text(), pointer)) {
        remarks_.refuse(
            operation,
            "only setting a field, and adding to certSANs, extraArgs or extraVolumes, can be honoured",
            "write it under kubeadmConfigPatches");
        continue;
      }
      const auto place = operation.node.location();
      document::read_documents(std::string(place.line - 1, '\n') +
                                   to_json(as_merge_patch(pointer, operation["value"].node.value())),
                               place.file, {}, [&](const Node& patch) {
                                 patches_.push_back({document::Document{patch}, entry["kind"].text(),
                                                     entry["version"].text(), node});
                               });
    }
  });
}

/// Without an image, the file's author had kind's default version in mind, and we cannot know which that was.
/// The newest patches of a kind then count.
bool KubeadmPatches::is_in_use(const Patch& patch, const std::string& kubernetes_version) const {
  if (patch.version.empty() || is_one_of(patch.kind, {"KubeletConfiguration", "KubeProxyConfiguration"}))
    return true;
  const auto version = components::Version::parse(kubernetes_version);
  const bool uses_fourth = version ? *version >= components::Version{1, 36}
                                   : std::ranges::any_of(patches_, [&](const Patch& each) {
                                       return each.kind == patch.kind && each.version == "v1beta4";
                                     });
  return patch.version == (uses_fourth ? "v1beta4" : "v1beta3");
}

void KubeadmPatches::apply_to(cluster::Options& options, std::size_t first, const Path& directory) const {
  ClusterPatcher whole{options, remarks_};
  for (const auto& patch : patches_) {
    const Setting root{patch.content.root(), patch.kind};
    const bool is_for_first = patch.node.value_or(first) == first;
    const auto for_nodes = [&](const auto& is_meant, const auto& read) {
      for (std::size_t index = 0; index < options.nodes.size(); ++index) {
        if (is_meant(index)) read(root, options.nodes[index], remarks_);
      }
    };
    if (!is_in_use(patch, options.kubernetes_version)) {
      remarks_.has_no_effect(root, fmt::format("{} is not the version in use", patch.version));
    } else if (is_one_of(patch.kind,
                         {"ClusterConfiguration", "KubeProxyConfiguration", "InitConfiguration"}) &&
               !is_for_first) {
      remarks_.has_no_effect(root, "as in kind, it counts only on the first control-plane node");
    } else if (patch.kind == "ClusterConfiguration") {
      whole.read_cluster(root);
    } else if (patch.kind == "KubeProxyConfiguration") {
      whole.read_proxy(root);
    } else if (patch.kind == "InitConfiguration") {
      for_nodes([&](std::size_t index) { return index == first; }, read_registration);
    } else if (patch.kind == "JoinConfiguration" && patch.node == first) {
      remarks_.has_no_effect(root, "as in kind, it does not count on the first control-plane node");
    } else if (patch.kind == "JoinConfiguration") {
      for_nodes([&](std::size_t index) { return index != first && patch.node.value_or(index) == index; },
                read_registration);
    } else if (patch.kind == "KubeletConfiguration") {
      // kubeadm hands the first node's to all that join.
      for_nodes([&](std::size_t index) { return is_for_first || patch.node == index; },
                read_kubelet_settings);
    } else {
      remarks_.refuse(root.node.location(), "kubeadmConfigPatches",
                      fmt::format("kubeadm has no document of the kind \"{}\"", patch.kind),
                      "use ClusterConfiguration, InitConfiguration, JoinConfiguration, KubeletConfiguration "
                      "or KubeProxyConfiguration");
    }
  }
  whole.finish(options.nodes.at(first).mounts, directory);
}

}  // namespace slipway::cli
