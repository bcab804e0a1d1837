#include "slipway/scorecard/test_pod.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod/trouble.hpp"

namespace slipway::scorecard {
namespace {

constexpr auto archive_volume = "scorecard-bundle";
constexpr auto bundle_volume = "scorecard-untar";
constexpr auto storage_volume = "scorecard-storage";
constexpr auto stock_untar_image =
    "quay.io/operator-framework/"
    "scorecard-untar@sha256:2e728c5e67a7f4dec0df157a322dd5671212e8ae60f69137463bd4fdfbff8747";
constexpr auto stock_storage_image =
    "quay.io/operator-framework/"
    "scorecard-storage@sha256:a3bfda71281393c7794cabdd39c563fb050d3020fd0b642ea164646bdd39a0e2";

JsonObject mount(std::string_view volume, std::string_view path, bool read_only) {
  return {{"name", volume}, {"mountPath", path}, {"readOnly", read_only}};
}

class PodBuilder {
 public:
  PodBuilder(const Test& test, const PodSetting& setting)
      : test_{test}, setting_{setting}, options_{setting.options} {}

  Json build() const {
    JsonArray volumes{
        JsonObject{{"name", archive_volume}, {"configMap", JsonObject{{"name", setting_.config_map}}}},
        JsonObject{{"name", bundle_volume}, {"emptyDir", JsonObject{}}}};
    JsonArray containers(1, test());
    if (!test_.storage_path.empty()) {
      volumes.emplace_back(JsonObject{{"name", storage_volume}, {"emptyDir", JsonObject{}}});
      containers.emplace_back(gatherer());
    }
    JsonObject spec{{"restartPolicy", "Never"},
                    {"serviceAccountName",
                     test_.service_account.empty() ? options_.service_account : test_.service_account},
                    {"containers", containers},
                    {"volumes", volumes}};
    if (!unpacks_itself_) spec["initContainers"] = JsonArray(1, unpacker());
    if (is_own_) {
      spec["automountServiceAccountToken"] = false;  // it needs none, and the kubelet is slow to fetch one
    }
    if (options_.restricted) {
      spec["securityContext"] =
          parse_json(R"({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}})");
    }
    return JsonObject{
        {"metadata",
         JsonObject{{"labels", JsonObject{{"app", "scorecard-test"}, {"testrun", setting_.config_map}}}}},
        {"spec", spec}};
  }

 private:
  JsonObject container(std::string_view name, std::string_view image, JsonArray mounts) const {
    JsonObject json{{"name", name},
                    {"image", image},
                    {"imagePullPolicy", "IfNotPresent"},
                    {"volumeMounts", std::move(mounts)}};
    if (options_.restricted) {
      json["securityContext"] = parse_json(
          R"({"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}})");
    }
    return json;
  }

  std::string helper_image(const std::string& chosen, const char* stock) const {
    if (!chosen.empty()) return chosen;
    return setting_.own_image.empty() ? stock : setting_.own_image;
  }

  JsonObject unpacker() const {
    auto json = container(
        "scorecard-untar", helper_image(options_.untar_image, stock_untar_image),
        {mount(archive_volume, archive_mount, true), mount(bundle_volume, "/scorecard-bundle", false)});
    json["args"] = JsonArray{"tar", "xvzf", fmt::format("{}/{}", archive_mount, archive_name), "-C",
                             "/scorecard-bundle"};
    // With this, the status of a container that fails holds its last words.
    json["terminationMessagePolicy"] = "FallbackToLogsOnError";
    return json;
  }

  JsonObject test() const {
    JsonArray mounts(1, mount(bundle_volume, bundle_mount, !unpacks_itself_));
    JsonArray environment(
        1,
        parse_json(
            R"({"name": "SCORECARD_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}})"));
    if (unpacks_itself_) mounts.emplace_back(mount(archive_volume, archive_mount, true));
    if (!test_.storage_path.empty()) {
      mounts.emplace_back(mount(storage_volume, test_.storage_path, false));
      environment.emplace_back(JsonObject{{"name", "SCORECARD_STORAGE"}, {"value", test_.storage_path}});
    }
    auto json = container(test_container, is_own_ ? setting_.own_image : test_.image, mounts);
    json["env"] = environment;
    if (!test_.entrypoint.empty()) json["command"] = to_json_array(test_.entrypoint);
    return json;
  }

  JsonObject gatherer() const {
    auto json = container(gather_container, helper_image(options_.storage_image, stock_storage_image),
                          JsonArray(1, mount(storage_volume, test_.storage_path, true)));
    json["args"] = JsonArray{"/bin/sh", "-c", "sleep 86400"};
    return json;
  }

  const Test& test_;
  const PodSetting& setting_;
  const PodOptions& options_;
  const bool is_own_ = !setting_.own_image.empty() && is_built_in(test_);
  const bool unpacks_itself_ = is_own_ && options_.untar_image.empty();
};

/// Reads one container's status into `state`. Returns whether it is as a finished test needs it.
bool note_container(const Json& pod, const Json& status, bool is_init, PodState& state) {
  using Kind = kube::PodTrouble::Kind;
  const auto trouble = kube::PodTrouble::of_container(pod, status);
  const bool gathers = trouble.container == gather_container;
  const bool has_ended = find_at(status, {"state", "terminated"}) != nullptr;
  const bool is_running = find_at(status, {"state", "running"}) != nullptr;

  if (trouble.kind == Kind::image) {
    state.failure =
        Error{trouble.description, "check the image's name, and the service account's pull secrets"};
  } else if (trouble.kind == Kind::setup) {
    state.failure = Error{trouble.description, has_ended ? "check the entrypoint" : ""};
  } else if (has_ended && (gathers || (is_init && trouble.kind == Kind::crash))) {
    state.failure = Error{trouble.description};
  }
  const bool is_routine =
      trouble.reason == "PodInitializing" || (gathers && is_running) || (is_init && has_ended);
  if (!is_routine) state.description = trouble.description;
  return has_ended || (gathers && is_running);
}

}  // namespace

Json make_test_pod(const Test& test, const PodSetting& setting) {
  return PodBuilder{test, setting}.build();
}

PodState PodState::of(const Json& pod) {
  const auto trouble = kube::PodTrouble::of(pod);
  PodState state{.description = trouble.description};
  for (const auto& status : items_at(pod, {"status", "initContainerStatuses"})) {
    note_container(pod, status, true, state);
  }

  // Containers that an admission webhook has added are none of ours.
  std::size_t awaited = 0;
  for (const auto& container : items_at(pod, {"spec", "containers"})) {
    if (is_one_of(text_at(container, {"name"}), {test_container, gather_container})) ++awaited;
  }
  for (const auto& status : items_at(pod, {"status", "containerStatuses"})) {
    if (state.failure || !is_one_of(text_at(status, {"name"}), {test_container, gather_container})) continue;
    if (note_container(pod, status, false, state)) --awaited;
  }
  state.ended = awaited == 0;
  if (!state.ended && !state.failure && text_at(pod, {"status", "phase"}) == "Failed") {
    state.failure = Error{trouble.description};
  }
  return state;
}

}  // namespace slipway::scorecard
