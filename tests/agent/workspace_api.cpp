#include "agent/workspace_api.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::test {
namespace {

std::vector<kube::Resource> built_in() {
  return {kube::builtin::namespaces(),
          kube::builtin::config_maps(),
          kube::builtin::secrets(),
          kube::builtin::events(),
          kube::builtin::service_accounts(),
          kube::builtin::custom_resource_definitions(),
          {"coordination.k8s.io", "v1", "Lease", "leases", true},
          {"rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles"},
          {"rbac.authorization.k8s.io", "v1", "ClusterRoleBinding", "clusterrolebindings"},
          {"core.kcp.io", "v1alpha1", "LogicalCluster", "logicalclusters"},
          {"tenancy.kcp.io", "v1alpha1", "Workspace", "workspaces"},
          {"tenancy.kcp.io", "v1alpha1", "WorkspaceType", "workspacetypes"}};
}

}  // namespace

JsonArray WorkspaceApi::all(std::string_view plural) const {
  return store_.list(
      [&](const auto& key, const Json&) { return key.cluster == cluster_ && key.plural == plural; });
}

bool WorkspaceApi::allows(const ApiRequest& request) const {
  if (request.user == "admin") return true;
  JsonArray rules;
  for (const auto& binding : all("clusterrolebindings")) {
    const auto is_user = [&](const Json& subject) { return text_at(subject, {"name"}) == request.user; };
    if (std::ranges::none_of(items_at(binding, {"subjects"}), is_user)) continue;
    const auto name = text_at(binding, {"roleRef", "name"});
    if (name == "cluster-admin") return true;
    const auto role = store_.get({cluster_, "clusterroles", "", name});
    for (const auto& rule : items_at(role, {"rules"})) rules.push_back(rule);
  }
  ApiRequest entering{{.method = "ACCESS", .target = "/"}};
  entering.path = "/";
  return entering.is_allowed_by(rules) && (request.plural.empty() || request.is_allowed_by(rules));
}

std::vector<kube::Resource> WorkspaceApi::resources(std::string_view condition) const {
  auto known = built_in();
  for (const auto& crd : all("customresourcedefinitions")) {
    if (!kube::condition_of(crd, condition).is_true()) continue;
    for (const auto& version : items_at(crd, {"spec", "versions"})) {
      known.push_back({text_at(crd, {"spec", "group"}), text_at(version, {"name"}),
                       text_at(crd, {"spec", "names", "kind"}), text_at(crd, {"spec", "names", "plural"}),
                       text_at(crd, {"spec", "scope"}) == "Namespaced"});
    }
  }
  return known;
}

Json WorkspaceApi::discovery(const ApiRequest& request, const std::vector<kube::Resource>& resources) {
  if (request.path == "/api") return JsonObject{{"kind", "APIVersions"}, {"versions", JsonArray{"v1"}}};
  JsonArray entries;
  std::set<std::string> groups{""};
  for (const auto& each : resources) {
    if (request.path == "/apis" && groups.insert(each.group).second) {
      const JsonObject version{{"groupVersion", each.api_version()}, {"version", each.version}};
      entries.emplace_back(JsonObject{
          {"name", each.group}, {"versions", JsonArray(1, version)}, {"preferredVersion", version}});
    } else if (each.api_version() == request.api_version()) {
      static const std::vector<std::string> usual{"create", "delete", "get",  "list",
                                                  "patch",  "update", "watch"};
      entries.emplace_back(JsonObject{{"name", each.plural},
                                      {"namespaced", each.namespaced},
                                      {"kind", each.kind},
                                      {"verbs", to_json_array(each.verbs.empty() ? usual : each.verbs)}});
    }
  }
  if (request.path == "/apis") return JsonObject{{"kind", "APIGroupList"}, {"groups", entries}};
  return JsonObject{
      {"kind", "APIResourceList"}, {"groupVersion", request.api_version()}, {"resources", entries}};
}

ObjectStore::Filter WorkspaceApi::filter_for(const ApiRequest& request) const {
  const auto selector =
      kube::Selector::parse(request.query.contains("labelSelector") ? request.query.at("labelSelector") : "");
  return [cluster = cluster_, request, selector](const ObjectStore::Key& key, const Json& object) {
    return key.cluster == cluster && key.plural == request.plural &&
           is_one_of(request.namespace_name, {"", key.namespace_name}) &&
           is_one_of(request.name, {"", key.name}) &&
           selector.matches(string_map_at(object, {"metadata", "labels"}));
  };
}

Json WorkspaceApi::after(const ApiRequest& write, const Json& stored) {
  if (!is_one_of(kube::resource_version_of(write.body), {"", kube::resource_version_of(stored)})) {
    throw write.stale();
  }
  Json object = write.verb == "update" ? Json{} : stored;
  merge_into(object, write.body);
  return object;
}

Json WorkspaceApi::serve(const ApiRequest& request) {
  if (request.plural.empty()) return discovery(request, resources("Established"));
  if (std::ranges::none_of(resources("NamesAccepted"), [&](const kube::Resource& each) {
        return each.plural == request.plural && each.api_version() == request.api_version();
      })) {
    throw HttpReply{404, "404 page not found\n"};
  }
  if (request.verb == "list") {
    return JsonObject{{"metadata", to_json_object({{"resourceVersion", std::to_string(store_.version())}})},
                      {"items", store_.list(filter_for(request))}};
  }
  const ObjectStore::Key key{cluster_, request.plural, request.namespace_name, request.name};
  auto stored = store_.get(key);
  if (request.verb == "create" || (stored.is_null() && contains(request.content_type, "apply-patch"))) {
    return create(request);
  }
  if (stored.is_null()) throw request.not_found();
  if (request.verb == "delete") store_.put(key, nullptr);
  return is_one_of(request.verb, {"get", "delete"}) ? stored : store_.put(key, after(request, stored));
}

Json WorkspaceApi::create(ApiRequest request) {
  request.name = kube::name_of(request.body);
  const ObjectStore::Key key{cluster_, request.plural, request.namespace_name, request.name};
  if (!request.namespace_name.empty() &&
      store_.get({cluster_, "namespaces", "", request.namespace_name}).is_null()) {
    throw refusal(404, "NotFound", fmt::format(R"(namespaces "{}" not found)", request.namespace_name));
  }
  if (!kube::is_dns_subdomain(request.name)) {
    throw refusal(422, "Invalid",
                  fmt::format(R"({0} "{1}" is invalid: metadata.name: Invalid value: "{1}")",
                              text_at(request.body, {"kind"}), request.name));
  }
  if (!store_.get(key).is_null()) {
    throw refusal(409, "AlreadyExists",
                  fmt::format(R"({} "{}" already exists)", request.resource(), request.name));
  }
  return store_.put(key, request.body);
}

}  // namespace slipway::test
