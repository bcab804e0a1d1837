#include "slipway/testkit/blueprint.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/state/system.hpp"
#include "slipway/components/catalog.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/oci/reference.hpp"
#include "slipway/testkit/addons/shipped.hpp"
#include "slipway/testkit/schema.hpp"

namespace slipway::testkit {
namespace {

using document::Document;
using document::error_at;
using document::Node;

Document only_document(const std::string& bytes, const Path& file, bool as_text) {
  std::optional<Document> found;
  document::read_documents(bytes, file, {.scalars_as_text = as_text}, [&](const Node& root) {
    if (found) throw error_at(root.location(), "a second document begins here", "put everything into one");
    found.emplace(root);
  });
  if (!found) throw Error{file.string() + " is empty", "begin it with: version: 1"};
  return *found;
}

/// Gives whatever `work` refuses the line of `node`.
auto at(const Node& node, const auto& work) {
  try {
    return work();
  } catch (Error& error) {
    error.add_context(node.location().to_string());
    throw;
  }
}

std::string text_of(const Node& node) {
  return text_at(node.value(), {});
}

/// Takes each value both as YAML reads it, and as it was written, in which 1.30 is not 1.3.
class Reader {
 public:
  explicit Reader(const Path& file) : base_{file.parent_path()} {}

  Blueprint read(const Node& root, const Node& written) {
    read_cluster(root["cluster"], written["cluster"]);
    for (const auto& each : written["images"].elements()) blueprint_.images.push_back(read_image(each));
    const auto& cluster = blueprint_.cluster;
    if (!blueprint_.images.empty() && !root["cluster"]["kind"].value().is_null() && !cluster.node &&
        blueprint_.use_kubeconfig != true) {
      throw error_at(root["images"].location(), "only a node takes images", "set cluster.kind to node");
    }
    blueprint_.crds = sources_in(root["crds"]);
    blueprint_.manifests = sources_in(root["manifests"]);
    blueprint_.webhooks = sources_in(root["webhooks"]);
    if (flag_at(root.value(), {"wait"})) blueprint_.applying.wait = true;
    const auto addons = root["addons"].elements();
    for (std::size_t index = 0; index < addons.size(); ++index) {
      blueprint_.declared_addons.push_back(read_addon(addons[index], written["addons"].elements().at(index)));
    }
    return std::move(blueprint_);
  }

 private:
  Path path_in(const Node& node) const { return text_of(node).empty() ? Path{} : base_ / text_of(node); }

  Path existing_path_in(const Node& node) const {
    auto path = path_in(node);
    if (!path.empty() && !path_exists(path)) {
      throw error_at(node.location(), path.string() + " does not exist",
                     "paths start at this file's directory");
    }
    return path;
  }

  void read_cluster(const Node& node, const Node& written) {
    auto& options = blueprint_.cluster;
    auto kind = to_lower(text_of(node["kind"]));
    if (kind.empty() && !node["nodes"].value().is_null()) kind = "node";
    options.node = kind == "node";
    options.kcp = kind == "kcp";
    if (kind == "existing") blueprint_.use_kubeconfig = true;
    for (const auto& member : members_at(node.value(), {})) {
      const bool is_settled =
          kind == "existing" ||
          (!kind.empty() && !options.node &&
           is_one_of(member.key(),
                     {"nodes", "mounts", "ipFamily", "podRange", "serviceRange", "schedulerArgs", "api",
                      "kubeProxy", "registryMirrors", "dnsSearch", "serverPods", "lateBinding"})) ||
          (options.kcp && is_one_of(member.key(), {"controllers", "kubernetesVersion", "snapshot"})) ||
          (options.node && member.key() == "controllers" && to_lower(text_of(node["controllers"])) != "all");
      if (member.key() == "kind" || member.value().is_null() || !is_settled) continue;
      throw error_at(
          node[member.key()].location(),
          fmt::format("cluster.{} cannot go with the kind {}", std::string_view{member.key()}, kind),
          "leave it out");
    }
    if (const auto version = text_of(written["kubernetesVersion"]); !version.empty()) {
      options.kubernetes_version =
          at(node["kubernetesVersion"], [&] { return components::checked_kubernetes_version(version); });
    }
    if (const auto controllers = text_of(node["controllers"]); !controllers.empty()) {
      options.controllers = cluster::parse_controllers(to_lower(controllers));
    }
    options.apiserver_args = strings_at(node.value(), {"apiserverArgs"});
    for (const auto& gate : members_at(node.value(), {"featureGates"})) {
      options.feature_gates.push_back(
          fmt::format("{}={}", std::string_view{gate.key()}, gate.value().as_bool()));
    }
    options.snapshot = text_of(node["snapshot"]);
    if (contains(options.snapshot, "/")) options.snapshot = existing_path_in(node["snapshot"]);
    options.controller_manager_args = strings_at(node.value(), {"controllerManagerArgs"});
    options.scheduler_args = strings_at(node.value(), {"schedulerArgs"});
    options.etcd_args = strings_at(node.value(), {"etcdArgs"});
    read_system(node);
    read_network(node);
    read_nodes(node["nodes"], written["nodes"]);
    options.mounts = mounts_in(node["mounts"]);
  }

  void read_system(const Node& node) {
    auto& options = blueprint_.cluster;
    const auto& api = node["api"].value();
    const auto port = std::clamp<std::int64_t>(integer_at(api, {"port"}).value_or(0), -1, INT32_MAX);
    options.api = {text_at(api, {"address"}), static_cast<int>(port), strings_at(api, {"names"})};
    at(node["api"], [&] { cluster::check_api_endpoint(options.api); });
    auto& system = options.system;
    const auto check = [&](std::string_view key) {
      at(node[key], [&] { cluster::check_system_options(system); });
    };
    system.kube_proxy = members_at(node.value(), {"kubeProxy"});
    check("kubeProxy");
    for (const auto& each : members_at(node.value(), {"registryMirrors"}))
      system.registry_mirrors[each.key()] = strings_at(each.value(), {});
    check("registryMirrors");
    system.dns_search = strings_at(node.value(), {"dnsSearch"});
    check("dnsSearch");
    system.server_pods = flag_at(node.value(), {"serverPods"});
    system.late_binding = flag_at(node.value(), {"lateBinding"});
  }

  void read_network(const Node& node) {
    auto& options = blueprint_.cluster;
    if (const auto family = text_of(node["ipFamily"]); !family.empty())
      options.ip_family = cluster::parse_ip_family(family);
    options.pod_range = text_of(node["podRange"]);
    options.service_range = text_of(node["serviceRange"]);
    options.network = text_of(node["network"]);
    at(node[options.pod_range.empty() ? "serviceRange" : "podRange"],
       [&] { return cluster::Network::choose(options); });
  }

  void read_nodes(const Node& node, const Node& written) {
    auto& nodes = blueprint_.cluster.nodes;
    if (node.value().is_null()) return;
    const auto listed = node.elements();
    const auto count =
        node.value().is_array() ? std::ssize(listed) : integer_at(node.value(), {}).value_or(0);
    if (count < 1 || count > cluster::most_nodes) {
      throw error_at(node.location(), fmt::format("a cluster has from 1 to {} nodes", cluster::most_nodes));
    }
    nodes.resize(count);
    for (std::size_t index = 0; index < listed.size(); ++index) {
      auto one = read_node(listed[index], written.elements().at(index));
      if (!one.name.empty() && std::ranges::count(nodes, one.name, &cluster::NodeOptions::name) > 0) {
        throw error_at(listed[index].location(),
                       fmt::format("there is already a node named \"{}\"", one.name));
      }
      nodes[index] = std::move(one);
    }
  }

  cluster::NodeOptions read_node(const Node& node, const Node& written) const {
    cluster::NodeOptions options{text_of(node["name"]), string_map_at(written.value(), {"labels"}),
                                 strings_at(node.value(), {"taints"}), members_at(node.value(), {"kubelet"}),
                                 mounts_in(node["mounts"])};
    for (const auto& each : written["ports"].elements())
      options.ports.push_back(at(each, [&] { return cluster::PublishedPort::parse(text_of(each)); }));
    options.kubelet_args = strings_at(node.value(), {"kubeletArgs"});
    at(node, [&] { cluster::check_node_options(options); });
    return options;
  }

  std::vector<cluster::Mount> mounts_in(const Node& list) const {
    std::vector<cluster::Mount> mounts;
    for (const auto& each : list.elements()) {
      at(each, [&] {
        auto mount = cluster::Mount::parse(text_of(each));
        mount.host = base_ / mount.host;
        cluster::check_mount(mount);
        mounts.push_back(cluster::resolved_mounts({mount}).front());
      });
    }
    return mounts;
  }

  ImageSource read_image(const Node& node) const {
    ImageSource image{existing_path_in(node["archive"]), existing_path_in(node["program"]),
                      text_of(node["tag"]), strings_at(node.value(), {"args"})};
    for (const auto& each : members_at(node.value(), {"add"})) {
      image.additions[std::string{each.key()}] = existing_path_in(node["add"][each.key()]);
    }
    if (image.archive.empty() == image.program.empty()) {
      throw error_at(node.location(), "an image needs either an archive or a program");
    }
    if (image.archive.empty() && image.tag.empty()) {
      throw error_at(node.location(), "a program's image needs a tag");
    }
    if (image.program.empty() && (!image.arguments.empty() || !image.additions.empty())) {
      throw error_at(node.location(), "args and add are only for a program");
    }
    if (!image.tag.empty()) at(node["tag"], [&] { return oci::Reference::parse(image.tag); });
    return image;
  }

  std::vector<apply::Source> sources_in(const Node& list) const {
    using enum apply::Source::Kind;
    std::vector<apply::Source> sources;
    for (const auto& each : list.elements()) {
      if (each.value().is_object()) {
        const auto target = text_of(each["kustomize"]);
        const bool is_remote = contains(target, ":") || target.starts_with("github.com/");
        sources.push_back({kustomization, is_remote && !path_exists(base_ / target)
                                              ? target
                                              : existing_path_in(each["kustomize"]).string()});
      } else if (net::is_http_url(text_of(each))) {
        sources.push_back({url, text_of(each)});
      } else {
        sources.push_back({path, text_of(each).find_first_of("*?[") == std::string::npos
                                     ? existing_path_in(each)
                                     : path_in(each)});
      }
    }
    return sources;
  }

  AddonDefinition read_addon(const Node& node, const Node& written) const {
    AddonDefinition addon{.name = text_of(node.value().is_string() ? node : node["name"]),
                          .version = text_of(written["version"]),
                          .dependencies = strings_at(node.value(), {"dependsOn"}),
                          .namespace_name = text_of(node["namespace"]),
                          .manifests = sources_in(node["manifests"]),
                          .wait = node["wait"].value() != false};
    if (const auto helm = node["helm"]; helm.value().is_object()) {
      addon.helm = {text_of(helm["chart"]), text_of(helm["repository"]), helm["values"].value()};
      if (addon.helm->repository.empty() && !contains(addon.helm->chart, "://")) {
        addon.helm->chart = absolute(existing_path_in(helm["chart"]));
      }
    }
    for (const auto& each : node["ready"].elements()) {
      addon.ready.push_back({{text_of(each["apiVersion"]), text_of(each["kind"]), text_of(each["name"]),
                              text_of(each["namespace"])},
                             text_of(each["condition"])});
    }
    at(node, [&] { return completed(addon); });
    return addon;
  }

  Path base_;
  Blueprint blueprint_;
};

}  // namespace

Blueprint Blueprint::read(const Path& file) {
  return parse(read_file(file, 16 * mebibyte), file);
}

Blueprint Blueprint::parse(const std::string& bytes, const Path& file) {
  const auto document = only_document(bytes, file, false);
  if (const auto version = integer_at(document.root().value(), {"version"}); version > 1) {
    throw error_at(document.root()["version"].location(),
                   fmt::format("this release reads version 1, not {}", *version), "upgrade Slipway");
  }
  check_against_schema(document.root());
  return Reader{file}.read(document.root(), only_document(bytes, file, true).root());
}

}  // namespace slipway::testkit
