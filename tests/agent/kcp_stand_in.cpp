#include "agent/kcp_stand_in.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agent/workspace_api.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::test {
namespace {

using namespace std::chrono_literals;

bool is_visible(const Json& object, const std::string& initializer) {
  return find_at(object, {"metadata", "labels", Tenancy::label_for(initializer)}) != nullptr;
}

HttpReply unsupported(const ApiRequest& request) {
  return refusal(
      405, "MethodNotAllowed",
      fmt::format(R"({} is not supported on resources of kind "{}")", request.verb, request.resource()));
}

/// Admission, for a write that does not come through a virtual workspace.
void admit_logical_cluster(const ApiRequest& request, const Json& stored) {
  if (request.verb == "create") throw request.forbidden_because("LogicalCluster cannot be created");
  const auto object = WorkspaceApi::after(request, stored);
  const auto changes = [&](JsonPath path) { return value_at(object, path) != value_at(stored, path); };
  const auto left = items_at(object, {"status", "initializers"}).size();
  const bool is_ready = text_at(stored, {"status", "phase"}) == "Ready";
  const auto refuse_if = [&](bool is_wrong, const std::string& why) {
    if (is_wrong) throw request.forbidden_because(why);
  };
  refuse_if(changes({"spec", "initializers"}), "spec.initializers is immutable");
  refuse_if(changes({"spec", "createdBy"}), "spec.createdBy: Invalid value");
  refuse_if(is_ready && left > 0, "status.initializers is immutable after initialization");
  refuse_if(left > items_at(stored, {"status", "initializers"}).size(), "status.initializers must not grow");
  refuse_if(is_ready && changes({"status", "phase"}), R"(cannot transition from "Ready" to "Initializing")");
  refuse_if(left > 0 && changes({"status", "phase"}), "status.initializers is not empty");
}

Json answer_about_one(const ApiRequest& request, ObjectStore& store) {
  if (request.verb != "get" && request.subresource != "status") throw unsupported(request);
  const auto key = Tenancy::logical_cluster(request.cluster);
  auto stored = store.get(key);
  if (!is_visible(stored, request.initializer)) throw request.not_found();
  if (request.verb == "get") return stored;
  if (contains(request.content_type, "strategic")) {
    throw refusal(415, "UnsupportedMediaType", "the body of the request was in an unknown format");
  }
  Json object = stored;
  merge_into(object, request.body);
  const auto before = strings_at(stored, {"status", "initializers"});
  const auto after = strings_at(object, {"status", "initializers"});
  if (after.size() != before.size() &&
      (after.size() + 1 != before.size() || std::ranges::count(after, request.initializer) > 0)) {
    throw refusal(
        422, "Invalid",
        R"(LogicalCluster.tenancy.kcp.io "cluster" is invalid: status.initializers: Invalid value)");
  }
  return store.put(key, WorkspaceApi::after(request, stored));
}

}  // namespace

KcpStandIn::KcpStandIn() {
  const auto credential = net::issue_certificate(authority_, {.common_name = "kcp", .hosts = {"127.0.0.1"}});
  for (const std::size_t shard : {0U, 1U}) {
    servers_.at(shard).emplace(
        [this, shard](const HttpRequest& request) { return answer(ApiRequest{request}, shard); }, credential);
    tenancy_.urls.at(shard) = url_of(shard);
  }
  controllers_ = std::jthread{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(15ms)) {
      alter([](Tenancy& tenancy) { tenancy.step(); });
    }
  }};
}

kube::Connection KcpStandIn::connection() const {
  return {.server = url_of(0), .ca_pem = authority_.certificate_pem};
}

void KcpStandIn::set_fault(Fault fault) {
  const std::scoped_lock lock{mutex_};
  fault_ = std::move(fault);
}

void KcpStandIn::alter(const std::function<void(Tenancy&)>& change) {
  const std::scoped_lock lock{mutex_};
  change(tenancy_);
  changed_.notify_all();
}

void KcpStandIn::restart() {
  constexpr auto outage = 300ms;
  alter([&](Tenancy& tenancy) {
    down_until_ = Clock::now() + outage;
    for (auto& store : tenancy.shards) store.forget_history();
  });
  std::this_thread::sleep_for(outage);
}

HttpReply KcpStandIn::answer(const ApiRequest& request, std::size_t shard) try {
  std::unique_lock lock{mutex_};
  if (Clock::now() < down_until_) return {.hang_up = true};
  if (const auto fault = fault_) {
    lock.unlock();
    if (auto reply = fault(request, shard)) return *reply;
    lock.lock();
  }
  if (request.user.empty()) return refusal(401, "Unauthorized", "Unauthorized");
  if (request.impersonates) return request.forbidden();
  changed_.notify_all();
  return request.initializer.empty() ? answer_directly(request)
                                     : answer_virtually(request, tenancy_.shards.at(shard));
} catch (const HttpReply& refused) {
  return refused;
}

HttpReply KcpStandIn::answer_directly(ApiRequest request) {
  request.cluster = tenancy_.resolve(request.cluster);
  if (request.cluster.empty()) return request.forbidden();
  auto& store = tenancy_.store_of(request.cluster);
  if (!WorkspaceApi{store, request.cluster}.allows(request)) return request.forbidden();
  if (request.plural == "logicalclusters" && !request.body.is_null()) {
    admit_logical_cluster(request, store.get(Tenancy::logical_cluster(request.cluster)));
  }
  if (request.plural == "workspaces" && request.verb == "create") {
    set_at(request.body, {"status", "phase"}, Json("Scheduling"));
    if (request.user != "master") {
      set_at(request.body, {"metadata", "annotations", "experimental.tenancy.kcp.io/owner"},
             Json(to_json(to_json_object({{"username", request.user}}))));
    }
  }
  return serve(request, store);
}

HttpReply KcpStandIn::answer_virtually(const ApiRequest& request, ObjectStore& store) {
  if (request.cluster.empty() || contains(request.cluster, ":")) {
    return refusal(
        403, "Forbidden",
        fmt::format(
            R"(forbidden: User "{}" cannot get path "{}": Path not resolved to a valid virtual workspace)",
            request.user, request.whole_path));
  }
  const auto type = cut(request.initializer, ":");
  ApiRequest right{{.method = "INITIALIZE",
                    .target = fmt::format("/apis/tenancy.kcp.io/v1alpha1/workspacetypes/{}", type.after)}};
  right.user = request.user;
  if (!WorkspaceApi{tenancy_.shards[0], std::string{type.before}}.allows(right)) return request.forbidden();

  if (request.cluster == "*") return answer_about_all(request, store);
  if (request.plural == "logicalclusters") return {.body = to_json(answer_about_one(request, store))};
  return answer_with_content(request, store);
}

HttpReply KcpStandIn::answer_about_all(const ApiRequest& request, ObjectStore& store) {
  if (request.group != "core.kcp.io" && !request.version.empty()) return {404, "404 page not found\n"};
  if (request.plural.empty()) {
    return {.body = to_json(WorkspaceApi::discovery(
                request, {{"core.kcp.io",
                           "v1alpha1",
                           "LogicalCluster",
                           "logicalclusters",
                           false,
                           {"get", "list", "watch"}},
                          {"core.kcp.io", "v1alpha1", "LogicalCluster", "logicalclusters/status"}}))};
  }
  const auto filter = [initializer = request.initializer](const ObjectStore::Key& key, const Json& object) {
    return key.plural == "logicalclusters" && is_visible(object, initializer);
  };
  if (request.verb == "watch") return watch(request, store, filter);
  if (request.verb != "list") return unsupported(request);
  return {.body = to_json(
              JsonObject{{"metadata", to_json_object({{"resourceVersion", std::to_string(store.version())}})},
                         {"items", store.list(filter)}})};
}

HttpReply KcpStandIn::answer_with_content(ApiRequest request, ObjectStore& store) {
  const auto& [name, initializer] = std::tie(request.cluster, request.initializer);
  const auto object = store.get(Tenancy::logical_cluster(name));
  if (object.is_null()) return {500, fmt::format("error getting logicalcluster {}|cluster\n", name)};
  if (std::ranges::count(strings_at(object, {"status", "initializers"}), initializer) == 0) {
    return {403, fmt::format("initializer \"{}\" cannot access this workspace\n", initializer)};
  }
  const auto type = tenancy_.type_of(initializer);
  if (type.is_null()) return {503, fmt::format("initializer \"{}\": WorkspaceType not found\n", initializer)};
  if (const auto rules = items_at(type, {"spec", "initializerPermissions"}); !rules.empty()) {
    if (request.is_allowed_by(rules)) return serve(request, store);
    return {403,
            fmt::format("initializer \"{}\" denied by initializerPermissions: no rule allows {} on {}\n",
                        initializer, request.verb, request.plural.empty() ? request.path : request.plural)};
  }
  request.user = text_at(object, {"spec", "createdBy", "username"});
  if (request.user.empty()) {
    return {500, fmt::format("LogicalCluster {}|cluster had no createdBy recorded\n", name)};
  }
  return WorkspaceApi{store, name}.allows(request) ? serve(request, store) : request.forbidden();
}

HttpReply KcpStandIn::serve(const ApiRequest& request, ObjectStore& store) {
  WorkspaceApi api{store, request.cluster};
  if (request.verb == "watch") return watch(request, store, api.filter_for(request));
  const bool is_new =
      store.get({request.cluster, request.plural, request.namespace_name, request.name}).is_null();
  return {is_new && !request.body.is_null() ? 201 : 200, to_json(api.serve(request))};
}

HttpReply KcpStandIn::watch(const ApiRequest& request, const ObjectStore& store, ObjectStore::Filter filter) {
  const auto number = [&](const std::string& name, std::int64_t otherwise) {
    return request.query.contains(name) ? parse_integer(request.query.at(name)).value() : otherwise;
  };
  return {.stream = [this, &store, filter = std::move(filter),
                     seen = std::make_shared<std::int64_t>(number("resourceVersion", store.version())),
                     end = Clock::now() + std::chrono::seconds{number("timeoutSeconds",
                                                                      600)}]() -> std::optional<std::string> {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, 50ms, [&] { return *seen != store.version(); });
    if (*seen < 0 || Clock::now() > end || Clock::now() < down_until_) return std::nullopt;
    auto lines = store.events_after(*seen, filter);
    *seen = lines ? store.version() : -1;
    return lines.value_or(fmt::format("{{\"type\": \"ERROR\", \"object\": {}}}\n",
                                      refusal(410, "Expired", "too old resource version").body));
  }};
}

}  // namespace slipway::test
