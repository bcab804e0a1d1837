#include "slipway/cluster/node/controllers.hpp"

#include <fmt/core.h>

#include "slipway/cluster/node/config.hpp"
#include "slipway/cluster/node/volume_match.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

namespace builtin = kube::builtin;
using Rules = controller::Controller::Rules;

constexpr auto provisioned_by = "pv.kubernetes.io/provisioned-by";

/// The server is on this machine and its death is noticed anyway, so an idle watch need not be renewed.
kube::Collection everywhere(const kube::Resource& resource) {
  return {.resource = resource, .quiet = true, .watch_length = std::chrono::hours{1}};
}

/// By the volume's name, which the server has checked, and never by a path in its spec.
std::string directory_of(const std::string& volume_name) {
  return fmt::format("{}/{}", node_layout::volumes, volume_name);
}

JsonObject reference_to(const Json& claim) {
  return {{"apiVersion", "v1"},
          {"kind", "PersistentVolumeClaim"},
          {"namespace", kube::namespace_of(claim)},
          {"name", kube::name_of(claim)},
          {"uid", kube::uid_of(claim)}};
}

void refuse(kube::Client& client, const Json& claim, const Deadline& deadline) {
  const JsonObject metadata{{"namespace", kube::namespace_of(claim)},
                            {"name", "refused-" + kube::uid_of(claim)}};
  client.apply(
      builtin::events(),
      JsonObject{{"metadata", metadata},
                 {"involvedObject", reference_to(claim)},
                 {"type", "Warning"},
                 {"reason", "ProvisioningFailed"},
                 {"source", JsonObject{{"component", volume_provisioner}}},
                 {"message", "Slipway provides empty directories: no block device, selector or data source"}},
      deadline);
}

/// The kubelet applies no fsGroup to a host path, so the directory is open to every user of a pod.
void make_directory_for(const Json& volume, const sandbox::Sandbox& sandbox, const Deadline& deadline) {
  sandbox.run(tool_command({"mkdir", "-p", "-m", "0777", directory_of(kube::name_of(volume))}), deadline);
}

bool is_ours(const Json& volume) {
  return text_at(volume, {"metadata", "annotations", provisioned_by}) == volume_provisioner;
}

Json volume_for(const Json& claim, const Json& storage_class) {
  const auto name = "pvc-" + kube::uid_of(claim);
  return JsonObject{
      {"metadata",
       JsonObject{{"name", name}, {"annotations", JsonObject{{provisioned_by, volume_provisioner}}}}},
      {"spec",
       JsonObject{{"capacity",
                   JsonObject{{"storage", value_at(claim, {"spec", "resources", "requests", "storage"})}}},
                  {"accessModes", value_at(claim, {"spec", "accessModes"})},
                  {"storageClassName", kube::name_of(storage_class)},
                  {"persistentVolumeReclaimPolicy", text_at(storage_class, {"reclaimPolicy"})},
                  {"claimRef", reference_to(claim)},
                  {"hostPath", JsonObject{{"path", directory_of(name)}, {"type", "Directory"}}}}}};
}

/// The binder asks for a new volume if it has not yet seen one that was created just before the claim. This
/// reserves such a volume as the scheduler would, and the binder does the rest. Returns whether there is one.
bool bind_existing_volume(kube::Client& client, const Json& claim, const Deadline& deadline) {
  while (true) {
    const auto volumes = client.list({builtin::persistent_volumes()}, deadline).items;
    const auto* volume = find_volume_for(claim, volumes);
    if (volume == nullptr && may_get_a_freed_volume(claim, volumes)) {
      throw Error{"it waits for a volume that another claim is about to give up"};
    }
    if (volume == nullptr) return false;
    Json patch;
    set_at(patch, {"metadata", "resourceVersion"}, Json(kube::resource_version_of(*volume)));
    set_at(patch, {"spec", "claimRef"}, reference_to(claim));
    if (find_at(*volume, {"spec", "claimRef"}) == nullptr) {
      set_at(patch, {"metadata", "annotations", bound_by_controller}, Json("yes"));
    }
    const auto response = client.send(
        kube::merge_patch(builtin::persistent_volumes().path({}, kube::name_of(*volume)), patch), deadline);
    if (response.status == 409) continue;
    kube::body_of(response);
    return true;
  }
}

Rules provisioning(kube::Client& client, const sandbox::Sandbox& sandbox) {
  const auto is_waiting = [](const Json& claim) {
    return text_at(claim, {"metadata", "annotations", "volume.kubernetes.io/storage-provisioner"}) ==
               volume_provisioner &&
           text_at(claim, {"spec", "volumeName"}).empty() && !kube::is_terminating(claim);
  };
  const auto provision = [&](const Json& claim, const Deadline& deadline) {
    const auto& spec = value_at(claim, {"spec"});
    if (text_at(spec, {"volumeMode"}) == "Block" || find_at(spec, {"selector"}) != nullptr ||
        find_at(spec, {"dataSourceRef"}) != nullptr) {
      return refuse(client, claim, deadline);
    }
    if (bind_existing_volume(client, claim, deadline)) return;
    const auto volume = volume_for(
        claim,
        client.request({.path = builtin::storage_classes().path({}, storage_class_of(claim))}, deadline));
    make_directory_for(volume, sandbox, deadline);
    const auto response = client.send(
        {.method = "POST", .path = builtin::persistent_volumes().path(), .body = to_json(volume)}, deadline);
    if (response.status != 409) kube::body_of(response);
  };
  return {everywhere(builtin::persistent_volume_claims()), is_waiting, provision};
}

Rules reclaiming(kube::Client& client, const sandbox::Sandbox& sandbox) {
  const auto is_released = [](const Json& volume) {
    return is_ours(volume) && text_at(volume, {"status", "phase"}) == "Released" &&
           text_at(volume, {"spec", "persistentVolumeReclaimPolicy"}) == "Delete";
  };
  const auto reclaim = [&](const Json& volume, const Deadline& deadline) {
    const auto name = kube::name_of(volume);
    sandbox.run(tool_command({"rm", "-rf", directory_of(name)}), deadline);
    const auto response =
        client.send({.method = "DELETE", .path = builtin::persistent_volumes().path({}, name)}, deadline);
    if (response.status != 404) kube::body_of(response);
  };
  return {everywhere(builtin::persistent_volumes()), is_released, reclaim};
}

Rules balancing(kube::Client& client) {
  const auto lacks_address = [](const Json& service) {
    return text_at(service, {"spec", "type"}) == "LoadBalancer" &&
           text_at(service, {"spec", "loadBalancerClass"}).empty() &&
           items_at(service, {"status", "loadBalancer", "ingress"}).empty();
  };
  const auto give_address = [&](const Json& service, const Deadline& deadline) {
    Json patch;
    set_at(patch, {"metadata", "resourceVersion"}, Json(kube::resource_version_of(service)));
    set_at(patch, {"status", "loadBalancer", "ingress"},
           JsonArray{JsonObject{{"ip", text_at(service, {"spec", "clusterIP"})}, {"ipMode", "Proxy"}}});
    client.request(
        kube::merge_patch(
            builtin::services().path(kube::namespace_of(service), kube::name_of(service)) + "/status", patch),
        deadline);
  };
  return {everywhere(builtin::services()), lacks_address, give_address};
}

}  // namespace

void make_volume_directories(kube::Client& client, const sandbox::Sandbox& sandbox,
                             const Deadline& deadline) {
  for (const auto& volume : client.list({builtin::persistent_volumes()}, deadline, {.keep = is_ours}).items) {
    make_directory_for(volume, sandbox, deadline);
  }
}

NodeControllers::NodeControllers(kube::Client& client, const sandbox::Sandbox& sandbox,
                                 const Progress& progress)
    : claims_{client, provisioning(client, sandbox), progress},
      volumes_{client, reclaiming(client, sandbox), progress},
      load_balancers_{client, balancing(client), progress} {}

}  // namespace slipway::cluster
