#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

// Requests that all deployers make. Each throws `Error`.
namespace slipway::function {

struct Written {
  Json object;
  Outcome::Change change = Outcome::Change::unchanged;
};

/// Creates or replaces an object. `update` changes the one that is there, or else an empty one of that name,
/// and is called again after a conflict. Server-side apply would not do: it leaves what func wrote and no
/// longer belongs, and replaces the containers of a Knative Service as a whole.
Written put(kube::Client& client, const kube::Resource& resource, const FunctionRef& ref,
            const Deadline& deadline, const std::function<void(Json& object)>& update);

/// As `Client::get`, but what the user may not read counts as absent.
std::optional<Json> get_if_allowed(kube::Client& client, const kube::Resource& resource,
                                   const FunctionRef& ref, const Deadline& deadline);

/// Calls `visit` for each object, and holds only a page of them at a time. Returns false if the cluster does
/// not serve the resource.
bool visit_all(kube::Client& client, const kube::Collection& collection, const Deadline& deadline,
               const std::function<void(const Json&)>& visit);

}  // namespace slipway::function
