#include "slipway/apply/remove/namespace_sweep.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "slipway/apply/operations.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/kube/config/own_cluster.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

/// An empty name stands for the whole collection.
net::Response request_deletion(kube::Client& client, const kube::Collection& collection,
                               std::string_view name, const Deadline& deadline) {
  return client.send({.method = "DELETE",
                      .path = collection.resource.path(collection.namespace_name, name),
                      .body = R"({"propagationPolicy":"Background"})",
                      .quiet = true},
                     deadline);
}

/// Returns whether the answers show that all of them are gone.
bool delete_each(kube::Client& client, const kube::Collection& collection, const std::vector<Json>& items,
                 const Deadline& deadline) {
  bool all_gone = true;
  for (const auto& item : items) {
    const auto answer = request_deletion(client, collection, kube::name_of(item), deadline);
    all_gone &= answer.status == 404 || (answer.ok() && !kube::is_terminating(kube::body_of(answer)));
  }
  return all_gone;
}

/// Returns whether the collection is empty afterwards.
///
/// A list that follows another within 100 ms waits out that time, until the API server may ask etcd again
/// whether its cache is current. Deleting a collection is such a list too, so a few objects go one by one.
bool empty_out(kube::Client& client, const kube::Collection& collection, const Deadline& deadline) try {
  constexpr std::size_t few = 16;
  const auto first = client.list(collection, deadline, {.enough = few, .page_size = few});
  if (first.complete) {
    if (delete_each(client, collection, first.items, deadline)) return true;
  } else if (collection.resource.allows("deletecollection")) {
    request_deletion(client, collection, {}, deadline);
  } else {
    delete_each(client, collection, client.list(collection, deadline).items, deadline);
  }
  return client.list(collection, deadline, {.enough = 1, .page_size = 1}).items.empty();
} catch (const kube::ApiError& error) {
  return error.code() == 404;  // its CRD went meanwhile
}

}  // namespace

bool expects_namespace_controller(kube::Client& client, const Deadline& deadline) {
  if (!kube::is_own_cluster(client.connection()) && !kube::is_envtest_cluster(client.connection()))
    return true;
  const auto status_of = [&](std::string path) {
    return client.send({.path = std::move(path)}, deadline).status;
  };
  // A cluster with controllers has this ConfigMap before it is called ready, and no snapshot has it. kcp has
  // controllers of its own, and no such namespace.
  return status_of(kube::builtin::config_maps().path("kube-public", "kube-root-ca.crt")) != 404 ||
         status_of(kube::builtin::namespaces().path({}, "kube-public")) != 200;
}

std::vector<kube::Collection> collections_in(const kube::Discovery& discovery, const std::string& name) {
  std::vector<kube::Collection> collections;
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const auto& resource : discovery.resources()) {
    if (resource.namespaced && resource.allows("list") && resource.allows("delete") &&
        seen.emplace(resource.group, resource.plural).second) {
      collections.push_back(
          {.resource = resource, .namespace_name = name, .metadata_only = true, .quiet = true});
    }
  }
  return collections;
}

bool empty_namespace(kube::Client& client, const kube::Discovery& discovery, const std::string& name,
                     const Deadline& deadline) {
  std::atomic<bool> all_empty = discovery.unavailable().empty();
  parallel_for_each(collections_in(discovery, name), requests_in_flight,
                    [&](const kube::Collection& collection) {
                      if (!empty_out(client, collection, deadline)) all_empty = false;
                    });
  return all_empty;
}

void sweep_namespace(kube::Client& client, const kube::Discovery& discovery, const std::string& name,
                     const Deadline& deadline) {
  const auto& namespaces = kube::builtin::namespaces();
  const auto response = client.send({.path = namespaces.path({}, name)}, deadline);
  if (!response.ok()) return;
  auto object = kube::body_of(response);
  if (!kube::is_terminating(object) || !items_at(object, {"status", "conditions"}).empty()) return;
  if (!empty_namespace(client, discovery, name, deadline)) return;

  auto finalizers = strings_at(object, {"spec", "finalizers"});
  std::erase(finalizers, "kubernetes");
  set_at(object, {"spec", "finalizers"}, to_json_array(finalizers));
  client.send({.method = "PUT", .path = namespaces.path({}, name) + "/finalize", .body = to_json(object)},
              deadline);
}

}  // namespace slipway::apply
