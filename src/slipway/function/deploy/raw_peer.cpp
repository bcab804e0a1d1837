#include <fmt/core.h>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/deployment.hpp"
#include "slipway/function/deploy/deployment_peer.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/function/deploy/workload.hpp"
#include "slipway/kube/host_port.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

/// A controller need not write a status, and there may be none.
constexpr auto patience_with_gateways = std::chrono::seconds{15};

/// A kind of object that leads requests from outside to a function's Service.
struct Entrance {
  Exposure::Kind kind;
  const kube::Resource* resource;
  /// Sets the host and the backend. Others' settings, such as TLS and the class, stay.
  void (*update)(Json& object, const Function& function);
  std::string (*url_of)(const Json& object);
  std::string (*lack)(const Json& object);
};

void update_ingress(Json& ingress, const Function& function) {
  const JsonObject service{{"name", function.name}, {"port", JsonObject{{"number", 80}}}};
  const JsonObject path{{"path", "/"}, {"pathType", "Prefix"}, {"backend", JsonObject{{"service", service}}}};
  set_default(ingress, {"spec", "rules"},
              JsonArray(1, JsonObject{{"http", JsonObject{{"paths", JsonArray(1, path)}}}}));
  set_at(find_at(ingress, {"spec", "rules"})->at(0), {"host"}, Json(function.exposure.host));
}

std::string url_of_ingress(const Json& ingress) {
  const auto rules = items_at(ingress, {"spec", "rules"});
  const bool has_tls = !items_at(ingress, {"spec", "tls"}).empty();
  return rules.empty() ? "" : (has_tls ? "https://" : "http://") + text_at(rules.front(), {"host"});
}

std::string lack_of_ingress(const Json& ingress) {
  return items_at(ingress, {"status", "loadBalancer", "ingress"}).empty()
             ? "no ingress controller has given it an address"
             : "";
}

void update_http_route(Json& route, const Function& function) {
  const auto [gateway_namespace, gateway, is_elsewhere] = cut(function.exposure.gateway, "/");
  set_default(route, {"spec", "parentRefs"},
              JsonArray(1, JsonObject{{"group", resources::gateways.group}, {"kind", "Gateway"}}));
  auto& parent = find_at(route, {"spec", "parentRefs"})->at(0);
  set_at(parent, {"name"}, Json(is_elsewhere ? gateway : gateway_namespace));
  set_at(parent, {"namespace"}, is_elsewhere ? Json(gateway_namespace) : Json(kube::namespace_of(route)));
  set_default(route, {"spec", "hostnames"}, JsonArray(1));
  find_at(route, {"spec", "hostnames"})->at(0) = function.exposure.host;
  const JsonObject backend{
      {"group", ""}, {"kind", "Service"}, {"name", function.name}, {"port", 80}, {"weight", 1}};
  const JsonObject everything{{"path", JsonObject{{"type", "PathPrefix"}, {"value", "/"}}}};
  set_default(route, {"spec", "rules"},
              JsonArray(1, JsonObject{{"matches", JsonArray(1, everything)},
                                      {"backendRefs", JsonArray(1, backend)}}));
}

std::string url_of_http_route(const Json& route) {
  const auto hosts = strings_at(route, {"spec", "hostnames"});
  return hosts.empty() ? "" : "http://" + hosts.front();
}

std::string lack_of_http_route(const Json& route) {
  const auto parents = items_at(route, {"status", "parents"});
  if (parents.empty()) return "no Gateway has taken it up";
  const auto accepted = kube::condition_of(JsonObject{{"status", parents.front()}}, "Accepted");
  return accepted.is_true() ? "" : accepted.describe();
}

constexpr std::array entrances{
    Entrance{Exposure::Kind::ingress, &resources::ingresses, update_ingress, url_of_ingress, lack_of_ingress},
    Entrance{Exposure::Kind::http_route, &resources::http_routes, update_http_route, url_of_http_route,
             lack_of_http_route}};

/// Null if it is not exposed.
const Entrance* entrance_of(const Release& release) {
  const auto* found = std::ranges::find(entrances, release.function.exposure.kind, &Entrance::kind);
  return found == entrances.end() ? nullptr : found;
}

Merge update_entrance(const Entrance& entrance, Json& object, const Release& release) {
  Merge merge{object};
  merge_metadata(merge, object, release, metadata_for(release, raw_deployer));
  entrance.update(object, release.function);
  return merge;
}

class RawPeer : public DeploymentPeer {
 public:
  using DeploymentPeer::DeploymentPeer;

 private:
  std::string url_of(const FunctionRef& ref) const override { return service_url(ref); }

  std::vector<Json> front_objects(const Release& release) const override {
    const auto* entrance = entrance_of(release);
    if (entrance == nullptr) return {};
    if (release.function.exposure.host.empty())
      throw Error{"an exposed function needs a host name", hint_for(Cause::no_host)};
    if (entrance->kind == Exposure::Kind::http_route && release.function.exposure.gateway.empty()) {
      throw Error{"an HTTPRoute needs a Gateway, and the cluster does not show exactly one",
                  hint_for(Cause::no_gateway)};
    }
    std::vector<Json> all(1, named_object(*entrance->resource, release.ref()));
    update_entrance(*entrance, all.front(), release);
    return all;
  }

  void check_front(const Release& release, const Deadline& deadline) override {
    const auto* entrance = entrance_of(release);
    if (entrance == nullptr) return;
    const auto& resource = *entrance->resource;
    if (!check_owner(*client, resource, release.ref(), deadline)) {
      throw Error{fmt::format("the cluster does not serve {}s", resource.kind),
                  "install the Gateway API's CRDs"};
    }
  }

  Outcome deploy_front(const Release& release, const Json& deployment, const Deadline& deadline) override {
    Outcome outcome{.url = url_of(release.ref())};
    const auto* wanted = entrance_of(release);
    if (wanted != nullptr) {
      const auto written = put(*client, *wanted->resource, release.ref(), deadline, [&](Json& object) {
        update_entrance(*wanted, object, release).record_in(object);
        set_owner(object, controller_reference(kube::builtin::deployments(), deployment));
      });
      outcome = {written.change, public_url(*wanted, written.object, deadline)};
      try {
        if (written.change != Outcome::Change::unchanged) {
          await_object(*client, *wanted->resource, written.object, deadline.at_most(patience_with_gateways),
                       wanted->lack);
        }
      } catch (const TimedOut& error) {
        progress.warning(error.message());
      }
    }
    for (const auto& each : entrances) {
      if (&each != wanted && remove_entrance(each, release.ref(), deadline))
        outcome.change = Outcome::Change::updated;
    }
    return outcome;
  }

  void inspect_front(Description& description, const Deadline& deadline) override {
    for (const auto& each : entrances) {
      if (const auto object = find_entrance(each, description.ref, deadline)) {
        description.more_urls.push_back(std::exchange(description.url, public_url(each, *object, deadline)));
      }
    }
  }

  void remove_front(const FunctionRef& ref, const Deadline& deadline) override {
    for (const auto& each : entrances) remove_entrance(each, ref, deadline);
  }

  std::string public_url(const Entrance& entrance, const Json& object, const Deadline& deadline) const {
    return kube::with_host_port(*client, entrance.url_of(object), "ingress", deadline);
  }

  /// Someone else's may have the function's name and labels too.
  std::optional<Json> find_entrance(const Entrance& entrance, const FunctionRef& ref,
                                    const Deadline& deadline) const {
    const auto object = get_if_allowed(*client, *entrance.resource, ref, deadline);
    return object && is_a_function(*object) && Merge{*object}.has_record() ? object : std::nullopt;
  }

  bool remove_entrance(const Entrance& entrance, const FunctionRef& ref, const Deadline& deadline) const {
    const auto object = find_entrance(entrance, ref, deadline);
    if (object) client->remove(*entrance.resource, *object, deadline);
    return object.has_value();
  }
};

}  // namespace

std::shared_ptr<Peer> make_raw_peer(std::shared_ptr<kube::Client> client, Progress progress) {
  return std::make_shared<RawPeer>(raw_deployer, std::move(client), std::move(progress));
}

}  // namespace slipway::function
