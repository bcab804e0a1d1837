#include "slipway/cluster/node/node_object.hpp"

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/watch.hpp"

namespace slipway::cluster {
namespace {

constexpr std::size_t pods_at_once = 16;

std::string path_of_pod(const Json& pod) {
  return kube::builtin::pods().path(kube::namespace_of(pod), kube::name_of(pod));
}

void send_unless_gone(kube::Client& client, const kube::Call& call, const Deadline& deadline) {
  if (const auto response = client.send(call, deadline); response.status != 404) kube::body_of(response);
}

/// A refusal is passed over: a webhook for it may be a pod that cannot run just now.
void set_conditions(kube::Client& client, const std::string& object_path,
                    std::initializer_list<std::string_view> types, JsonObject condition,
                    const Deadline& deadline) {
  condition["lastTransitionTime"] = format_timestamp(std::chrono::system_clock::now());
  JsonArray conditions;
  for (const auto type : types) {
    condition["type"] = type;
    conditions.emplace_back(condition);
  }
  auto call = kube::merge_patch(object_path + "/status",
                                JsonObject{{"status", JsonObject{{"conditions", conditions}}}});
  call.content_type = "application/strategic-merge-patch+json";
  client.send(call, deadline);
}

/// Returns whether there were none.
bool remove_startup_taints(kube::Client& client, const Json& node, const Deadline& deadline) {
  const auto taints = items_at(node, {"spec", "taints"});
  JsonArray kept;
  for (const auto& taint : taints) {
    if (!is_one_of(text_at(taint, {"key"}),
                   {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"})) {
      kept.push_back(taint);
    }
  }
  if (kept.size() == taints.size()) return true;

  // After a conflict, the watch brings the newer node.
  const JsonObject patch{{"metadata", JsonObject{{"resourceVersion", kube::resource_version_of(node)}}},
                         {"spec", JsonObject{{"taints", kept}}}};
  client.send(kube::merge_patch(kube::builtin::nodes().path({}, kube::name_of(node)), patch), deadline);
  return false;
}

}  // namespace

std::string NodeObject::path() const {
  return kube::builtin::nodes().path({}, record_.name);
}

void NodeObject::complete(const Network& network, const Path& directory, const Deadline& deadline) const {
  await_success(client_, {.path = path()}, deadline);
  if (!text_at(client_.request({.path = path()}, deadline), {"spec", "podCIDR"}).empty()) return;
  // A kubelet that does not police it states none, and a pod that asks for some would never be scheduled.
  const JsonObject disk{{"ephemeral-storage", std::to_string(std::filesystem::space(directory).capacity)}};
  client_.request(
      kube::merge_patch(path() + "/status",
                        JsonObject{{"status", JsonObject{{"capacity", disk}, {"allocatable", disk}}}}),
      deadline);
  const auto ranges = to_strings(network.pod_ranges_of(record_.slot));
  client_.request(
      kube::merge_patch(
          path(),
          JsonObject{{"metadata", JsonObject{{"labels", to_json_object(record_.labels)}}},
                     {"spec", JsonObject{{"podCIDR", ranges.front()}, {"podCIDRs", to_json_array(ranges)}}}}),
      deadline);
}

void NodeObject::await_ready(const Deadline& deadline) const {
  std::string state = "it has not registered the node";
  try {
    kube::watch(client_, {.resource = kube::builtin::nodes(), .name = record_.name}, deadline,
                [&](const kube::WatchEvent& event) {
                  if (event.objects.empty() || event.type == kube::WatchEvent::Type::deleted) return true;
                  const auto ready = kube::condition_of(event.objects.front(), "Ready");
                  state = "the node has " + ready.describe();
                  return !ready.is_true() || !remove_startup_taints(client_, event.objects.front(), deadline);
                });
  } catch (const TimedOut&) {
    throw TimedOut{state};
  }
}

void NodeObject::check_kubelet_settings(const Deadline& deadline) const {
  if (record_.kubelet.empty()) return;
  const auto answer = parse_json_or_null(client_.send({.path = path() + "/proxy/configz"}, deadline).body);
  const auto& known = members_at(answer, {"kubeletconfig"});
  std::vector<std::string> names;
  for (const auto& each : known) names.emplace_back(each.key());
  for (const auto& [key, value] : record_.kubelet) {
    // It leaves out of its answer what is empty.
    if (known.empty() || known.contains(key) || is_one_of(key, {"apiVersion", "kind"}) ||
        is_one_of(to_json(value), {"null", "false", "0", "\"\"", "[]", "{}"}))
      continue;
    const auto meant = nearest(key, names);
    throw Error{"the kubelet of " + record_.name + " has no setting " + std::string{key},
                meant ? "did you mean " + *meant + "?" : "leave it out"};
  }
}

void NodeObject::mark_restarted(const Deadline& deadline) const {
  const JsonObject cause{{"status", "False"}, {"reason", "NodeRestarted"}};
  set_conditions(client_, path(), {"Ready"}, cause, deadline);
  mark_pods_not_ready(cause, deadline);
}

void NodeObject::mark_lost(const Deadline& deadline) const {
  set_conditions(client_, path(), {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"},
                 {{"status", "Unknown"},
                  {"reason", "NodeStatusUnknown"},
                  {"message", "Kubelet stopped posting node status."}},
                 deadline);
  mark_pods_not_ready({{"status", "False"}}, deadline);
}

void NodeObject::remove(const Deadline& deadline) const {
  send_unless_gone(client_, {.method = "DELETE", .path = path()}, deadline);
  parallel_for_each(pods(deadline), pods_at_once, [&](const Json& pod) {
    send_unless_gone(client_,
                     {.method = "DELETE", .path = path_of_pod(pod), .query = {{"gracePeriodSeconds", "0"}}},
                     deadline);
  });
}

std::vector<Json> NodeObject::pods(const Deadline& deadline) const {
  const auto list = client_.request(
      {.path = kube::builtin::pods().path(), .query = {{"fieldSelector", "spec.nodeName=" + record_.name}}},
      deadline);
  const auto items = items_at(list, {"items"});
  return {items.begin(), items.end()};
}

void NodeObject::mark_pods_not_ready(const JsonObject& cause, const Deadline& deadline) const {
  parallel_for_each(pods(deadline), pods_at_once, [&](const Json& pod) {
    if (kube::condition_of(pod, "Ready").is_true())
      set_conditions(client_, path_of_pod(pod), {"Ready"}, cause, deadline);
  });
}

}  // namespace slipway::cluster
