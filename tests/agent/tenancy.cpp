#include "agent/tenancy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::test {
namespace {

using namespace std::chrono_literals;

std::string cluster_of(const Json& object) {
  return text_at(object, {"metadata", "annotations", "kcp.io/cluster"});
}

Json condition(std::string_view type, bool holds) {
  return JsonObject{
      {"type", type}, {"status", holds ? "True" : "False"}, {"reason", holds ? "Done" : "Installing"}};
}

/// Labels follow the status late, and a new object changes once more at once.
void step_logical_cluster(Json& object) {
  const auto initializers = strings_at(object, {"status", "initializers"});
  if (initializers.empty()) set_at(object, {"status", "phase"}, Json("Ready"));
  const bool was_visible = find_at(object, {"metadata", "labels"}) != nullptr;
  StringMap labels{{"tenancy.kcp.io/phase", text_at(object, {"status", "phase"})}};
  for (const auto& each : initializers) labels[Tenancy::label_for(each)] = "1";
  set_at(object, {"metadata", "labels"}, to_json_object(labels));
  if (was_visible && find_at(object, {"status", "conditions"}) == nullptr) {
    set_at(object, {"status", "conditions"}, JsonArray(1, condition("WorkspaceInitialized", false)));
  }
}

}  // namespace

Tenancy::Tenancy() {
  add_cluster("root", "root", nullptr);
}

std::string Tenancy::label_for(const std::string& initializer) {
  return "initializer.internal.kcp.io/" + sha256_hex(initializer).substr(0, 35);
}

std::string Tenancy::resolve(const std::string& cluster) const {
  if (shard_by_name_.contains(cluster)) return cluster;
  return names_by_path_.contains(cluster) ? names_by_path_.at(cluster) : "";
}

ObjectStore& Tenancy::store_of(const std::string& cluster) {
  return shards.at(shard_by_name_.at(cluster));
}

Json Tenancy::type_of(const std::string& initializer) const {
  const auto parts = cut(initializer, ":");
  return shards[0].get({std::string{parts.before}, "workspacetypes", "", std::string{parts.after}});
}

// NOLINTNEXTLINE(misc-no-recursion)
void Tenancy::add_initializers(const Json& type_ref, const std::string& home,
                               std::vector<std::string>& names) const {
  const auto path = text_at(type_ref, {"path"});
  const auto name = (path.empty() ? home : resolve(path)) + ":" + text_at(type_ref, {"name"});
  const auto type = type_of(name);
  for (const auto& base : items_at(type, {"spec", "extend", "with"})) {
    add_initializers(base, cluster_of(type), names);
  }
  if (flag_at(type, {"spec", "initializer"})) names.push_back(name);
}

void Tenancy::add_cluster(const std::string& name, const std::string& path, const Json& workspace) {
  std::vector<std::string> initializers;
  add_initializers(value_at(workspace, {"spec", "type"}), cluster_of(workspace), initializers);
  names_by_path_[path] = name;
  shard_by_name_[name] = initializers.empty() || urls[1].empty() ? 0 : scheduled_++ % 2;

  auto object = parse_json(R"({"apiVersion": "core.kcp.io/v1alpha1", "kind": "LogicalCluster",
                               "metadata": {"name": "cluster"}, "status": {"phase": "Initializing"}})");
  set_at(object, {"metadata", "annotations", "kcp.io/path"}, Json(path));
  for (const auto* part : {"spec", "status"}) {
    set_at(object, {part, "initializers"}, to_json_array(initializers));
  }
  auto& store = store_of(name);
  const auto owner = parse_json_or_null(
      text_at(workspace, {"metadata", "annotations", "experimental.tenancy.kcp.io/owner"}));
  if (!owner.is_null()) set_at(object, {"spec", "createdBy"}, owner);
  // A service account means nothing outside its own workspace.
  if (const auto user = text_at(owner, {"username"}); !user.starts_with("system:serviceaccount:")) {
    store.put({name, "clusterrolebindings", "", "workspace-admin"},
              parse_json(fmt::format(
                  R"({{"roleRef": {{"name": "cluster-admin"}}, "subjects": [{{"name": "{}"}}]}})", user)));
  }
  if (initializers.empty()) {
    store.put({name, "namespaces", "", "default"}, parse_json(R"({"metadata": {"name": "default"}})"));
  }
  store.put(logical_cluster(name), object);
}

void Tenancy::step_type(Json& type) const {
  JsonArray entries;
  for (const auto& url : urls) {
    for (const auto* phase : {"terminating", "initializing"}) {
      if (url.empty()) continue;
      entries.emplace_back(JsonObject{{"type", phase},
                                      {"url", fmt::format("{}/services/{}workspaces/{}:{}", url, phase,
                                                          cluster_of(type), kube::name_of(type))}});
    }
  }
  set_at(type, {"status", "virtualWorkspaces"}, entries);
}

void Tenancy::step_workspace(Json& workspace) {
  auto name = text_at(workspace, {"spec", "cluster"});
  if (name.empty()) {
    name = random_hex(16);
    const auto parent = store_of(cluster_of(workspace)).get(logical_cluster(cluster_of(workspace)));
    add_cluster(name,
                text_at(parent, {"metadata", "annotations", "kcp.io/path"}) + ":" + kube::name_of(workspace),
                workspace);
    set_at(workspace, {"spec", "cluster"}, Json(name));
  }
  Json status = value_at(store_of(name).get(logical_cluster(name)), {"status"});
  erase_at(status, {"conditions"});
  set_at(workspace, {"status"}, status);
}

void Tenancy::step_crd(Json& crd) {
  const auto seen = crds_seen_.try_emplace(kube::uid_of(crd), Clock::now()).first->second;
  Json names = value_at(crd, {"spec", "names"});
  set_at(crd, {"status", "acceptedNames"}, std::move(names));
  set_at(crd, {"status", "conditions"},
         JsonArray{condition("NamesAccepted", true), condition("Established", Clock::now() > seen + 400ms)});
}

void Tenancy::step() {
  const auto each = [this](const std::string& plural, const std::function<void(Json&)>& advance) {
    for (auto& store : shards) {
      for (auto& object : store.list([&](const auto& key, const Json&) { return key.plural == plural; })) {
        advance(object);
        store.put({cluster_of(object), plural, "", kube::name_of(object)}, object);
      }
    }
  };
  each("workspacetypes", [this](Json& object) { step_type(object); });
  each("logicalclusters", step_logical_cluster);
  each("workspaces", [this](Json& object) { step_workspace(object); });
  each("customresourcedefinitions", [this](Json& object) { step_crd(object); });
}

}  // namespace slipway::test
