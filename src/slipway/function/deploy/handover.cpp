#include "slipway/function/deploy/handover.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/backoff.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/kube/host_port.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/selector.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;
using kube::builtin::endpoint_slices;
using kube::builtin::services;
using resources::knative_ingresses;

constexpr auto slice_service_label = "kubernetes.io/service-name";
constexpr auto slice_manager_label = "endpointslice.kubernetes.io/managed-by";
constexpr auto second_role = "pods";
constexpr auto third_role = "former";
/// The server frees an address a moment after its Service has let go of it.
const Backoff address_retries{5ms, 100ms};

/// The digest keeps it apart from the user's own names.
FunctionRef helper_of(const FunctionRef& ref, std::string_view role) {
  constexpr std::size_t longest_stem = 45;
  return {fmt::format("{}-{}-{}", ref.name.substr(0, longest_stem), role, sha256_hex(ref.name).substr(0, 5)),
          ref.namespace_name};
}

/// It leads to the same pods as `service`, and goes with their Deployment.
Json helper_service(const FunctionRef& ref, const Json& service) {
  auto helper = named_object(services(), ref);
  set_at(helper, {"metadata", "ownerReferences"}, value_at(service, {"metadata", "ownerReferences"}));
  set_at(helper, {"spec", "selector"}, value_at(service, {"spec", "selector"}));
  JsonArray ports;
  for (auto port : items_at(service, {"spec", "ports"})) {
    erase_at(port, {"nodePort"});
    ports.push_back(std::move(port));
  }
  set_at(helper, {"spec", "ports"}, ports);
  return helper;
}

void lay_out_as(Json& service, const Json& helper) {
  set_at(service, {"metadata", "ownerReferences"}, value_at(helper, {"metadata", "ownerReferences"}));
  for (const auto* key : {"selector", "ports"})
    set_at(service, {"spec", key}, value_at(helper, {"spec", key}));
}

/// For a Service that is yet to be, with one of its pods. It goes with that pod at the latest.
Json early_slice(const Json& service, const Json& pod) {
  const auto address = text_at(pod, {"status", "podIP"});
  JsonArray ports;
  for (const auto& port : items_at(service, {"spec", "ports"})) {
    if (const auto number = integer_at(port, {"targetPort"}))
      ports.emplace_back(JsonObject{{"name", text_at(port, {"name"})}, {"port", *number}});
  }
  const JsonObject labels{{slice_service_label, kube::name_of(service)},
                          {slice_manager_label, "slipway.dev"}};
  const JsonObject endpoint{{"addresses", JsonArray(1, Json(address))},
                            {"conditions", JsonObject{{"ready", true}}}};
  return JsonObject{
      {"apiVersion", endpoint_slices().api_version()},
      {"kind", endpoint_slices().kind},
      {"metadata",
       JsonObject{{"name", fmt::format("{}-{}", kube::name_of(service), random_hex(4))},
                  {"namespace", kube::namespace_of(service)},
                  {"labels", labels},
                  {"ownerReferences", JsonArray(1, owner_reference(kube::builtin::pods(), pod))}}},
      {"addressType", contains(address, ":") ? "IPv6" : "IPv4"},
      {"endpoints", JsonArray(1, endpoint)},
      {"ports", ports}};
}

bool is_controllers_with(const Json& slice, const Json& pod) {
  return text_at(slice, {"metadata", "labels", slice_manager_label}) != "slipway.dev" &&
         std::ranges::any_of(items_at(slice, {"endpoints"}), [&](const Json& endpoint) {
           return text_at(endpoint, {"targetRef", "uid"}) == kube::uid_of(pod);
         });
}

/// Kubernetes' controller abandons the slices of a Service that loses its selector. They would name pods that
/// are long gone as soon as the Service has an address again, or is headless.
void remove_abandoned_slices(kube::Client& client, const FunctionRef& ref, const Deadline& deadline) {
  const auto selector = kube::format_selector(
      {{slice_service_label, ref.name}, {slice_manager_label, "endpointslice-controller.k8s.io"}});
  for (const auto& slice : client.list({endpoint_slices(), ref.namespace_name, selector}, deadline).items) {
    client.remove(endpoint_slices(), slice, deadline);
  }
}

void remove_kept(kube::Client& client, const FunctionRef& ref, std::string_view owner_kind,
                 const Deadline& deadline) {
  for (const auto& [resource, name] : {std::pair{knative_ingresses, ref},
                                       {services(), helper_of(ref, second_role)},
                                       {services(), helper_of(ref, third_role)}}) {
    const auto object = get_if_allowed(client, resource, name, deadline);
    if (object && is_owned_by(*object, owner_kind, ref.name)) client.remove(resource, *object, deadline);
  }
}

}  // namespace

bool is_knatives(const Json& service) {
  return std::ranges::any_of(items_at(service, {"metadata", "ownerReferences"}), [&](const Json& owner) {
    return text_at(owner, {"apiVersion"}).starts_with("serving.knative.dev/") &&
           text_at(owner, {"name"}) == kube::name_of(service);
  });
}

std::optional<Json> Handover::find(const Deadline& deadline) const {
  auto service = get_if_allowed(client_, services(), ref_, deadline);
  if (!service) return service;
  // A user who may not see the Knative Service is refused here, and does not replace it unawares.
  const auto owner = is_knatives(*service)
                         ? client_.get(resources::knative_services, ref_.namespace_name, ref_.name, deadline)
                         : std::nullopt;
  if (owner && is_a_function(*owner)) return service;
  if (!is_a_function(*service)) throw not_ours(services(), *service);
  return service;
}

std::vector<std::string> Handover::find_missing_rights(const Deadline& deadline) {
  std::vector<std::string> missing;
  for (const auto& [verb, resource] : {std::pair{"create", endpoint_slices()},
                                       {"delete", endpoint_slices()},
                                       {"patch", resources::endpoints},
                                       {"patch", knative_ingresses},
                                       {"update", knative_ingresses}}) {
    Json review;
    set_at(review, {"spec", "resourceAttributes"},
           JsonObject{{"namespace", ref_.namespace_name},
                      {"verb", verb},
                      {"group", resource.group},
                      {"resource", resource.plural}});
    const auto answer = client_.request({.method = "POST",
                                         .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                                         .body = to_json(review)},
                                        deadline);
    if (flag_at(answer, {"status", "allowed"})) continue;
    missing.push_back(
        fmt::format("{} {}{}{}", verb, resource.plural, resource.group.empty() ? "" : ".", resource.group));
  }
  has_rights_ = missing.empty();
  return missing;
}

void Handover::hand_over(const std::optional<Json>& successor, const Deadline& deadline) try {
  original_ = find(deadline);
  if (has_rights_) original_rule_ = get_if_allowed(client_, knative_ingresses, ref_, deadline);
  if (successor) {
    // A move to Knative that was cut short has left them.
    if (has_rights_ && original_ && is_knatives(*original_)) remove_abandoned_slices(client_, ref_, deadline);
    give_to_deployment(*successor, deadline);
  } else if (original_) {
    give_to_knative(*original_, deadline);
  }
} catch (Error& error) {
  error.add_context(fmt::format("cannot hand over the Service {} in {}", ref_.name, ref_.namespace_name));
  throw;
}

void Handover::restore(const Deadline& deadline) {
  if (!original_) return;
  if (!is_knatives(*original_)) return give_to_deployment(*original_, deadline);
  give_back_to_knative(deadline);
  if (original_rule_) {
    const auto rule = put(client_, knative_ingresses, ref_, deadline, [&](Json& object) {
      set_at(object, {"metadata", "ownerReferences"},
             value_at(*original_rule_, {"metadata", "ownerReferences"}));
      set_at(object, {"spec"}, value_at(*original_rule_, {"spec"}));
    });
    await_object(client_, knative_ingresses, rule.object, deadline);
  }
  finish(deadline);
}

void Handover::finish(const Deadline& deadline) const {
  const auto successor = holds_former_address_ ? client_.get(resources::knative_services, ref_.namespace_name,
                                                             ref_.name, deadline)
                                               : std::nullopt;
  if (!successor) return;
  remove_abandoned_slices(client_, ref_, deadline);
  // By way of the queue proxy, so that the autoscaler counts these requests.
  Json helper;
  set_at(helper, {"metadata", "ownerReferences"},
         JsonArray(1, owner_reference(resources::knative_services, *successor)));
  set_at(helper, {"spec", "selector", "serving.knative.dev/service"}, Json(ref_.name));
  set_at(helper, {"spec", "ports"},
         JsonArray(1, JsonObject{{"name", "http"}, {"port", 80}, {"targetPort", "queue-port"}}));
  for (const auto* role : {second_role, third_role}) {
    // A move that is undone may not have come as far as the second.
    if (!get_if_allowed(client_, services(), helper_of(ref_, role), deadline)) continue;
    put(client_, services(), helper_of(ref_, role), deadline,
        [&](Json& object) { lay_out_as(object, helper); });
  }
}

void Handover::give_to_deployment(const Json& successor, const Deadline& deadline) {
  serve_at_once(successor, deadline, [&] {
    if (!holds_former_address_) return overwrite(successor, deadline);
    // A move is undone, and the name gets its address back.
    remove_third_service(deadline);
    retry_until(address_retries, deadline.at_most(5s), [&] { overwrite(successor, deadline); });
  });
  if (!original_rule_) return;
  const auto pods = second_service(successor, deadline);
  // Until the Route has noticed its loss, it would put its own rule back.
  if (const auto route = get_if_allowed(client_, resources::routes, ref_, deadline)) {
    await_object(client_, resources::routes, *route, deadline, [](const Json& live) -> std::string {
      return kube::condition_of(live, "Ready").is_true() ? "it has not let go of the Service" : "";
    });
  }
  lead_gateway_to(pods, value_at(successor, {"metadata", "ownerReferences"}), deadline);
}

void Handover::give_to_knative(const Json& service, const Deadline& deadline) {
  const auto route = has_rights_ ? get_if_allowed(client_, resources::routes, ref_, deadline) : std::nullopt;
  if (!route) return client_.remove(services(), service, deadline);

  const auto pods = second_service(service, deadline);
  const JsonArray owners(1, controller_reference(resources::routes, *route));
  for (const auto& resource : {resources::endpoints, knative_ingresses}) {
    Json patch;
    set_at(patch, {"metadata", "ownerReferences"}, owners);
    auto call = kube::merge_patch(resource.path(ref_.namespace_name, ref_.name), patch);
    call.quiet = true;  // Endpoints are deprecated, and Knative still refuses those of others
    if (const auto response = client_.send(call, deadline); response.status != 404) kube::body_of(response);
  }

  auto alias = named_object(services(), ref_);
  set_at(alias, {"metadata", "labels"},
         JsonObject{{name_label, ref_.name}, {"serving.knative.dev/route", ref_.name}});
  set_at(alias, {"metadata", "ownerReferences"}, owners);
  set_at(
      alias, {"spec"},
      JsonObject{{"type", "ExternalName"},
                 {"externalName", fmt::format("{}.{}.svc.cluster.local", pods.name, pods.namespace_name)}});
  pass_address_on(service, alias, deadline);
}

/// Callers may have learnt the address that the name has had meanwhile.
void Handover::give_back_to_knative(const Deadline& deadline) {
  const auto service = has_rights_ ? get_if_allowed(client_, services(), ref_, deadline) : std::nullopt;
  if (!service || is_knatives(*service)) return overwrite(*original_, deadline);
  try {
    pass_address_on(*service, *original_, deadline);
  } catch (const kube::ApiError&) {
    // What has refused the move, such as a quota, may refuse a further Service too.
    overwrite(*original_, deadline);
    remove_abandoned_slices(client_, ref_, deadline);
  }
}

void Handover::pass_address_on(const Json& service, const Json& replacement, const Deadline& deadline) {
  remove_third_service(deadline);
  auto former = helper_service(helper_of(ref_, third_role), service);
  for (const auto* key : {"clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"})
    set_at(former, {"spec", key}, value_at(service, {"spec", key}));
  serve_at_once(former, deadline, [&] {
    overwrite(replacement, deadline);
    retry_until(address_retries, deadline.at_most(5s), [&] { client_.write(services(), former, deadline); });
  });
  holds_former_address_ = true;
}

void Handover::remove_third_service(const Deadline& deadline) const {
  if (const auto third = get_if_allowed(client_, services(), helper_of(ref_, third_role), deadline))
    client_.remove(services(), *third, deadline);
}

void Handover::lead_gateway_to(const FunctionRef& pods, const Json& owners, const Deadline& deadline) const {
  const JsonObject backend{{"serviceName", pods.name},
                           {"serviceNamespace", pods.namespace_name},
                           {"servicePort", 80},
                           {"percent", 100}};
  const auto written = put(client_, knative_ingresses, ref_, deadline, [&](Json& ingress) {
    set_at(ingress, {"metadata", "ownerReferences"}, owners);
    JsonArray rules;
    for (auto rule : items_at(ingress, {"spec", "rules"})) {
      set_at(rule, {"http", "paths"}, JsonArray(1, JsonObject{{"splits", JsonArray(1, backend)}}));
      rules.push_back(std::move(rule));
    }
    set_at(ingress, {"spec", "rules"}, rules);
  });
  await_object(client_, knative_ingresses, written.object, deadline);
}

FunctionRef Handover::second_service(const Json& service, const Deadline& deadline) const {
  auto ref = helper_of(ref_, second_role);
  const auto helper = helper_service(ref, service);
  serve_at_once(helper, deadline, [&] {
    put(client_, services(), ref, deadline, [&](Json& object) { lay_out_as(object, helper); });
  });
  return ref;
}

/// kube-proxy refuses connections to a Service until it knows of an endpoint, so one is there beforehand.
void Handover::serve_at_once(const Json& service, const Deadline& deadline,
                             const std::function<void()>& write) const {
  const auto selector = kube::format_selector(string_map_at(service, {"spec", "selector"}));
  const auto pods = client_.list({kube::builtin::pods(), ref_.namespace_name, selector}, deadline).items;
  // Knative's pods have the function's labels too.
  const auto pod = std::ranges::find_if(pods, [](const Json& each) {
    return kube::condition_of(each, "Ready").is_true() && !kube::is_terminating(each) &&
           deployer_of(each) != "knative";
  });
  if (!has_rights_ || pod == pods.end()) return write();
  const auto early = client_.write(endpoint_slices(), early_slice(service, *pod), deadline);
  write();
  const kube::Collection slices{endpoint_slices(), ref_.namespace_name,
                                fmt::format("{}={}", slice_service_label, kube::name_of(service))};
  poll_until({10ms, 200ms}, deadline.at_most(30s), [&] {
    return std::ranges::any_of(client_.list(slices, deadline).items,
                               [&](const Json& each) { return is_controllers_with(each, *pod); });
  });
  client_.remove(endpoint_slices(), early, deadline);
}

/// In place, since Knative makes a Service that was deleted again faster than a distant client can.
void Handover::overwrite(const Json& wanted, const Deadline& deadline) const {
  const auto is_headless = [](const Json& service) {
    return text_at(service, {"spec", "clusterIP"}) == "None";
  };
  auto spec = value_at(wanted, {"spec"});
  if (!is_headless(wanted) && !holds_former_address_) {
    for (const auto* key : {"clusterIP", "clusterIPs"}) {
      erase_at(spec, {key});  // the server keeps or picks them
    }
  }
  const auto update = [&](Json& service) {
    // A Service gains or loses its address only by way of being a mere name.
    const bool needs_detour =
        !text_at(service, {"spec", "clusterIP"}).empty() && is_headless(service) != is_headless(wanted);
    for (const auto* key : {"labels", "annotations", "ownerReferences"}) {
      set_at(service, {"metadata", key}, value_at(wanted, {"metadata", key}));
    }
    set_at(service, {"spec"},
           needs_detour ? JsonObject{{"type", "ExternalName"}, {"externalName", "handover.invalid"}} : spec);
  };
  const auto written = put(client_, services(), ref_, deadline, update).object;
  if (text_at(written, {"spec", "type"}) != text_at(wanted, {"spec", "type"})) {
    put(client_, services(), ref_, deadline, update);
  }
}

std::vector<std::string> urls_kept_from_knative(kube::Client& client, const FunctionRef& ref,
                                                const Deadline& deadline) {
  const auto ingress = get_if_allowed(client, knative_ingresses, ref, deadline).value_or(Json{});
  if (!is_owned_by(ingress, "Deployment", ref.name)) return {};
  std::vector<std::string> urls;
  for (const auto& rule : items_at(ingress, {"spec", "rules"})) {
    if (text_at(rule, {"visibility"}) == "ClusterLocal") continue;
    const auto* scheme = items_at(ingress, {"spec", "tls"}).empty() ? "http://" : "https://";
    for (const auto& host : strings_at(rule, {"hosts"}))
      urls.push_back(kube::with_host_port(client, scheme + host, "knative", deadline));
  }
  return urls;
}

void remove_kept_from_knative(kube::Client& client, const FunctionRef& ref, const Deadline& deadline) {
  remove_kept(client, ref, "Deployment", deadline);
}

void remove_kept_from_deployment(kube::Client& client, const FunctionRef& ref, const Deadline& deadline) {
  remove_kept(client, ref, "Service", deadline);
}

}  // namespace slipway::function
