#pragma once

#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

// What the objects of all deployers have in common.
namespace slipway::function {

constexpr auto name_label = "function.knative.dev/name";
constexpr auto runtime_label = "function.knative.dev/runtime";
constexpr auto function_label = "boson.dev/function";
constexpr auto deployer_annotation = "function.knative.dev/deployer";
constexpr auto visibility_label = "networking.knative.dev/visibility";
constexpr auto cluster_local = "cluster-local";
constexpr auto container_name = "user-container";
constexpr int container_port = 8080;

/// Whether func, of any release, or Slipway made it.
bool is_a_function(const Json& object);
/// Empty if it does not say.
std::string deployer_of(const Json& object);
/// Whether these labels keep Knative from giving a Service a public address.
bool is_cluster_local(const StringMap& labels);
/// The error for an object that is in a function's way.
Error not_ours(const kube::Resource& resource, const Json& object);

/// An object with nothing but its type and name.
Json named_object(const kube::Resource& resource, const FunctionRef& ref);
Json owner_reference(const kube::Resource& resource, const Json& owner);
Json controller_reference(const kube::Resource& resource, const Json& owner);
bool is_owned_by(const Json& object, std::string_view kind, std::string_view name);
/// Of the core Service, which a function has under every deployer.
std::string service_url(const FunctionRef& ref);

/// The function's labels and annotations. Throws `Error` if a label's variable has no valid value.
Json metadata_for(const Release& release, std::string_view deployer);
/// A pod with one container, which has neither name nor port. Throws `Error` if a local variable is not set.
Json pod_spec_for(const Release& release);
/// Others may have put sidecars before it.
std::size_t function_container_index(std::span<const Json> containers);

/// Fills in all that a workload's pod template and metadata tell.
Description describe_workload(const Json& workload);
Summary summarize_workload(const Json& workload);
/// The status of a condition, which is "Unknown" if it is absent.
std::string status_of(const Json& object, std::string_view condition);

/// Empty if its Ready condition is true.
std::string lack_of_readiness(const Json& object);

}  // namespace slipway::function
