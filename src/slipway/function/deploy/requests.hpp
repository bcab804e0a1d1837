#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/function/deploy/objects.hpp"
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

/// Throws if there is such an object and it is not ours. Returns false if the cluster does not serve the
/// resource.
bool check_owner(kube::Client& client, const kube::Resource& resource, const FunctionRef& ref,
                 const Deadline& deadline, bool (*is_ours)(const Json&) = is_a_function);

/// As `visit_all`, but what the user may not list counts as absent.
std::vector<Json> list_if_allowed(kube::Client& client, const kube::Collection& collection,
                                  const Deadline& deadline);

/// Waits until a controller has seen an object that was written, and `lack` gives no more text for it. A
/// `TimedOut` has the last such text.
void await_object(kube::Client& client, const kube::Resource& resource, const Json& object,
                  const Deadline& deadline,
                  const std::function<std::string(const Json&)>& lack = lack_of_readiness);

}  // namespace slipway::function
