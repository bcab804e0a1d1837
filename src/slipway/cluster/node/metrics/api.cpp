#include "slipway/cluster/node/metrics/api.hpp"

#include <fmt/core.h>

#include <map>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::cluster {
namespace {

const std::string api_version = fmt::format("{}/{}", metrics_group, metrics_version);

/// cAdvisor takes its samples so far apart.
constexpr auto window = "10s";

/// Nothing until the kubelet has two samples.
std::optional<Json> usage_in(const Json& stats) {
  const auto cpu = integer_at(stats, {"cpu", "usageNanoCores"});
  const auto memory = integer_at(stats, {"memory", "workingSetBytes"});
  if (!cpu || !memory) return std::nullopt;
  return JsonObject{{"cpu", fmt::format("{}n", *cpu)}, {"memory", fmt::format("{}Ki", *memory / 1024)}};
}

std::optional<JsonObject> node_figures(const Json& stats) {
  const auto usage = usage_in(stats);
  if (!usage) return std::nullopt;
  return JsonObject{{"timestamp", text_at(stats, {"cpu", "time"})}, {"window", window}, {"usage", *usage}};
}

/// Nothing unless all its containers have figures, or an autoscaler would take a part for the whole.
std::optional<JsonObject> pod_figures(const Json& stats) {
  const auto all = items_at(stats, {"containers"});
  JsonArray containers;
  for (const auto& each : all) {
    const auto usage = usage_in(each);
    if (!usage) return std::nullopt;
    containers.emplace_back(JsonObject{{"name", text_at(each, {"name"})}, {"usage", *usage}});
  }
  if (all.empty()) return std::nullopt;
  return JsonObject{
      {"timestamp", text_at(all.front(), {"cpu", "time"})}, {"window", window}, {"containers", containers}};
}

/// By the UID of each node and pod. A node that does not answer has none.
std::map<std::string, JsonObject> gather_figures(kube::Client& cluster, const Deadline& deadline) {
  std::map<std::string, JsonObject> figures;
  const auto is_heard = [](const Json& node) {
    return kube::condition_of(node, "Ready").status != "Unknown";
  };
  for (const auto& node : cluster.list({kube::builtin::nodes()}, deadline, {.keep = is_heard}).items) {
    const auto response =
        cluster.send({.path = kube::builtin::nodes().path({}, kube::name_of(node)) + "/proxy/stats/summary",
                      .query = {{"only_cpu_and_memory", "true"}}},
                     deadline);
    const auto summary = parse_json_or_null(response.body);
    if (const auto own = node_figures(value_at(summary, {"node"}))) figures[kube::uid_of(node)] = *own;
    for (const auto& pod : items_at(summary, {"pods"})) {
      if (const auto its = pod_figures(pod)) figures[text_at(pod, {"podRef", "uid"})] = *its;
    }
  }
  return figures;
}

/// What a path asks for: "[namespaces/NAME/](nodes|pods)[/NAME]".
std::optional<kube::Collection> collection_at(std::string_view path) {
  kube::Collection collection{.metadata_only = true};
  auto parts = split(path, '/');
  if (parts.size() >= 3 && parts[0] == "namespaces" && parts[2] == "pods") {
    collection.namespace_name = net::percent_decode(parts[1]);
    parts.erase(parts.begin(), parts.begin() + 2);
  }
  if (parts.empty() || parts.size() > 2 || !is_one_of(parts[0], {"nodes", "pods"})) return std::nullopt;
  collection.resource = parts[0] == "nodes" ? kube::builtin::nodes() : kube::builtin::pods();
  if (parts.size() == 2) collection.name = net::percent_decode(parts[1]);
  return collection;
}

/// The objects that have figures, as the request's selectors choose them.
JsonArray measure(kube::Client& cluster, const kube::Collection& collection, std::string_view query,
                  const Deadline& deadline) {
  auto call = collection.list_call();
  for (const auto parameter : split(query, '&')) {
    const auto [name, value, found] = cut(parameter, "=");
    if (!is_one_of(name, {"labelSelector", "fieldSelector"}) || !collection.name.empty()) continue;
    std::string spaced{value};
    std::ranges::replace(spaced, '+', ' ');
    call.query.emplace_back(name, net::percent_decode(spaced));
  }
  const auto objects = cluster.request(call, deadline);
  auto figures = gather_figures(cluster, deadline);
  JsonArray measured;
  for (const auto& object : items_at(objects, {"items"})) {
    const auto found = figures.find(kube::uid_of(object));
    if (found == figures.end()) continue;
    JsonObject metadata;
    for (const auto* key : {"name", "namespace", "labels", "creationTimestamp"}) {
      if (const auto* value = find_at(object, {"metadata", key})) metadata[key] = *value;
    }
    found->second.insert({{"apiVersion", api_version},
                          {"kind", collection.resource.kind + "Metrics"},
                          {"metadata", metadata}});
    measured.emplace_back(std::move(found->second));
  }
  return measured;
}

net::Response answering(const Json& body, int status = 200) {
  return {.status = status, .headers = {{"Content-Type", "application/json"}}, .body = to_json(body)};
}

net::Response refusing(int status, std::string_view reason, const std::string& message) {
  return answering(JsonObject{{"apiVersion", "v1"},
                              {"kind", "Status"},
                              {"status", "Failure"},
                              {"reason", reason},
                              {"message", message},
                              {"code", status}},
                   status);
}

Json resource_list() {
  JsonArray resources;
  for (const auto& each : {kube::builtin::nodes(), kube::builtin::pods()}) {
    resources.emplace_back(JsonObject{{"name", each.plural},
                                      {"singularName", ""},
                                      {"namespaced", each.namespaced},
                                      {"kind", each.kind + "Metrics"},
                                      {"verbs", JsonArray{"get", "list"}}});
  }
  return JsonObject{{"apiVersion", "v1"},
                    {"kind", "APIResourceList"},
                    {"groupVersion", api_version},
                    {"resources", resources}};
}

}  // namespace

net::Response answer_metrics_request(kube::Client& cluster, const net::IncomingRequest& request,
                                     const Deadline& deadline) try {
  const auto [path, query, has_query] = cut(request.target, "?");
  const auto root = "/apis/" + api_version;
  if (request.method != "GET" || contains("&" + std::string{query}, "&watch=")) {
    return refusing(405, "MethodNotAllowed", "metrics can only be read and listed");
  }
  if (path == root) return answering(resource_list());
  const auto collection =
      path.starts_with(root + "/") ? collection_at(path.substr(root.size() + 1)) : std::nullopt;
  if (!collection) return refusing(404, "NotFound", "the server could not find the requested resource");

  const auto items = measure(cluster, *collection, query, deadline);
  if (collection->name.empty()) {
    return answering(JsonObject{{"apiVersion", api_version},
                                {"kind", collection->resource.kind + "MetricsList"},
                                {"metadata", JsonObject{}},
                                {"items", items}});
  }
  if (!items.empty()) return answering(items.front());
  return refusing(404, "NotFound",
                  fmt::format("there are no metrics for {} \"{}\" yet", to_lower(collection->resource.kind),
                              collection->name));
} catch (const kube::ApiError& error) {
  return refusing(error.code(), error.status().reason, error.status().message);
}

}  // namespace slipway::cluster
