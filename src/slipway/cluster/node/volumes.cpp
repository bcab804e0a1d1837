#include "slipway/cluster/node/volumes.hpp"

#include <fmt/core.h>

#include "slipway/cluster/node/objects.hpp"
#include "slipway/cluster/node/volume_match.hpp"
#include "slipway/cluster/servers/sandboxed.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/kube/conflict.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

namespace builtin = kube::builtin;
using Rules = controller::Controller::Rules;

constexpr auto volume_provisioner = "slipway.dev/directory";
constexpr auto selected_node = "volume.kubernetes.io/selected-node";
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

JsonObject affinity_to(const std::string& node) {
  const JsonObject name{
      {"key", "kubernetes.io/hostname"}, {"operator", "In"}, {"values", JsonArray(1, Json(node))}};
  return {{"required", JsonObject{{"nodeSelectorTerms",
                                   JsonArray(1, JsonObject{{"matchExpressions", JsonArray(1, name)}})}}}};
}

/// Empty for one of release 0.1.
std::string node_of_volume(const Json& volume) {
  for (const auto& term : items_at(volume, {"spec", "nodeAffinity", "required", "nodeSelectorTerms"})) {
    for (const auto& each : items_at(term, {"matchExpressions"})) {
      if (const auto names = items_at(each, {"values"}); !names.empty()) return text_at(names.front(), {});
    }
  }
  return {};
}

/// An empty name stands for any node that runs. Nothing if there is no such node.
std::optional<VolumeHost> find_host(std::vector<VolumeHost> hosts, const std::string& name) {
  std::erase_if(hosts, [&](const VolumeHost& each) { return !name.empty() && each.name != name; });
  if (hosts.empty()) return std::nullopt;
  const auto running =
      std::ranges::find_if(hosts, [](const VolumeHost& each) { return each.sandbox != nullptr; });
  if (running == hosts.end()) throw Error{fmt::format("the node {} is not running", hosts.front().name)};
  return *running;
}

/// The scheduler then chooses again.
void give_back(kube::Client& client, const Json& claim, const Deadline& deadline) {
  Json patch;
  set_at(patch, {"metadata", "annotations", selected_node}, nullptr);
  client.request(
      kube::merge_patch(
          builtin::persistent_volume_claims().path(kube::namespace_of(claim), kube::name_of(claim)), patch),
      deadline);
}

Json volume_for(const Json& claim, const Json& storage_class, const std::string& node) {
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
                  {"nodeAffinity", affinity_to(node)},
                  {"hostPath", JsonObject{{"path", directory_of(name)}, {"type", "Directory"}}}}}};
}

/// The binder asks for a new volume if it has not yet seen one that was created just before the claim. This
/// reserves such a volume as the scheduler would, and the binder does the rest. Returns whether there is one.
bool bind_existing_volume(kube::Client& client, const Json& claim, const Deadline& deadline) {
  return kube::retry_on_conflict([&] {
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
    client.request(kube::merge_patch(builtin::persistent_volumes().path({}, kube::name_of(*volume)), patch),
                   deadline);
    return true;
  });
}

Rules provisioning(kube::Client& client, const VolumeProvisioner::Hosts& hosts) {
  const auto is_waiting = [](const Json& claim) {
    return text_at(claim, {"metadata", "annotations", "volume.kubernetes.io/storage-provisioner"}) ==
               volume_provisioner &&
           text_at(claim, {"spec", "volumeName"}).empty() && !kube::is_terminating(claim);
  };
  const auto provision = [&client, hosts](const Json& claim, const Deadline& deadline) {
    const auto& spec = value_at(claim, {"spec"});
    if (text_at(spec, {"volumeMode"}) == "Block" || find_at(spec, {"selector"}) != nullptr ||
        find_at(spec, {"dataSourceRef"}) != nullptr) {
      return refuse(client, claim, deadline);
    }
    if (bind_existing_volume(client, claim, deadline)) return;
    const auto storage_class =
        client.request({.path = builtin::storage_classes().path({}, storage_class_of(claim))}, deadline);
    const auto chosen = text_at(claim, {"metadata", "annotations", selected_node});
    if (chosen.empty() && text_at(storage_class, {"volumeBindingMode"}) != "Immediate") return;
    const auto host = find_host(hosts(), chosen);
    if (!host) return give_back(client, claim, deadline);
    const auto volume = volume_for(claim, storage_class, host->name);
    make_directory_for(volume, *host->sandbox, deadline);
    const auto response = client.send(
        {.method = "POST", .path = builtin::persistent_volumes().path(), .body = to_json(volume)}, deadline);
    if (response.status != 409) kube::body_of(response);
  };
  return {everywhere(builtin::persistent_volume_claims()), is_waiting, provision};
}

Rules reclaiming(kube::Client& client, const VolumeProvisioner::Hosts& hosts) {
  const auto reclaim = [&client, hosts](const Json& volume, const Deadline& deadline) {
    const auto name = kube::name_of(volume);
    if (const auto host = find_host(hosts(), node_of_volume(volume)))
      host->sandbox->run(tool_command({"rm", "-rf", directory_of(name)}), deadline);
    const auto response =
        client.send({.method = "DELETE", .path = builtin::persistent_volumes().path({}, name)}, deadline);
    if (response.status != 404) kube::body_of(response);
  };
  return {everywhere(builtin::persistent_volumes()), is_discarded, reclaim};
}

/// A class's mode cannot be changed. Once it is deleted, nothing cuts short making it again.
void fit_storage_class(kube::Client& client, const char* mode, bool is_new, const Deadline& deadline) {
  const auto& classes = builtin::storage_classes();
  const auto present = client.get(classes, {}, "standard", deadline);
  if (!present && !is_new) return;
  if (present && (text_at(*present, {"provisioner"}) != volume_provisioner ||
                  text_at(*present, {"volumeBindingMode"}) == mode))
    return;
  auto wanted = present.value_or(object_from_yaml(fmt::format(R"(
metadata: {{name: standard, annotations: {{storageclass.kubernetes.io/is-default-class: "true"}}}}
provisioner: {})",
                                                              volume_provisioner)));
  for (const auto* field : {"uid", "resourceVersion", "managedFields"}) erase_at(wanted, {"metadata", field});
  set_at(wanted, {"volumeBindingMode"}, Json(mode));
  const auto to_the_end = present ? Deadline{std::chrono::minutes{1}} : deadline;
  if (present) {
    // Admission comes before the conflict with the old one.
    const auto trial = client.send(
        {.method = "POST", .path = classes.path(), .query = {{"dryRun", "All"}}, .body = to_json(wanted)},
        deadline);
    if (trial.status != 409) kube::body_of(trial);
    client.remove(classes, *present, to_the_end);
  }
  client.apply(classes, wanted, to_the_end);
}

}  // namespace

VolumeProvisioner::VolumeProvisioner(kube::Client& client, const Hosts& hosts, const Progress& progress)
    : claims_{client, provisioning(client, hosts), progress},
      volumes_{client, reclaiming(client, hosts), progress} {}

void fit_storage_to(const std::vector<NodeRecord>& nodes, const SystemOptions& system, kube::Client& client,
                    bool is_new, const Deadline& deadline) {
  fit_storage_class(client, nodes.size() > 1 || system.late_binding ? "WaitForFirstConsumer" : "Immediate",
                    is_new, deadline);
  if (nodes.size() == 1) return;
  for (const auto& volume : volumes_on(nodes.front(), client, deadline)) {
    if (!node_of_volume(volume).empty()) continue;
    const JsonObject patch{{"spec", JsonObject{{"nodeAffinity", affinity_to(nodes.front().name)}}}};
    client.request(kube::merge_patch(builtin::persistent_volumes().path({}, kube::name_of(volume)), patch),
                   deadline);
  }
}

std::vector<Json> volumes_on(const NodeRecord& node, kube::Client& client, const Deadline& deadline) {
  const auto is_there = [&](const Json& volume) {
    const auto name = node_of_volume(volume);
    return is_ours(volume) && (name.empty() ? node.slot == 0 : name == node.name);
  };
  return client.list({builtin::persistent_volumes()}, deadline, {.keep = is_there}).items;
}

void lose_volumes_on(const NodeRecord& node, kube::Client& client, const Deadline& deadline) {
  const auto& volumes = builtin::persistent_volumes();
  for (const auto& volume : volumes_on(node, client, deadline)) {
    client.remove(volumes, volume, deadline);
    client.send(kube::merge_patch(volumes.path({}, kube::name_of(volume)),
                                  JsonObject{{"metadata", JsonObject{{"finalizers", nullptr}}}}),
                deadline);
  }
}

bool is_discarded(const Json& volume) {
  return is_ours(volume) && text_at(volume, {"status", "phase"}) == "Released" &&
         text_at(volume, {"spec", "persistentVolumeReclaimPolicy"}) == "Delete";
}

void make_volume_directories(const NodeRecord& node, kube::Client& client, const sandbox::Sandbox& sandbox,
                             const Deadline& deadline) {
  for (const auto& volume : volumes_on(node, client, deadline)) make_directory_for(volume, sandbox, deadline);
}

}  // namespace slipway::cluster
