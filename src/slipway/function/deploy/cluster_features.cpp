#include "slipway/function/deploy/cluster_features.hpp"

#include "slipway/base/parallel.hpp"
#include "slipway/function/deploy/resources.hpp"

namespace slipway::function {
namespace {

std::vector<oci::Platform> platforms_of_nodes(kube::Client& client, const Deadline& deadline) try {
  std::set<oci::Platform> platforms;
  const auto note = [&](const Json& node) {
    const auto architecture = text_at(node, {"metadata", "labels", "kubernetes.io/arch"});
    if (!architecture.empty()) platforms.insert(oci::Platform::parse(architecture));
    return false;
  };
  client.list(
      {.resource = kube::builtin::nodes(), .label_selector = "kubernetes.io/os=linux", .metadata_only = true},
      deadline, {.keep = note});
  return {platforms.begin(), platforms.end()};
} catch (const kube::ApiError& error) {
  if (error.code() != 403) throw;
  return {};
}

}  // namespace

ClusterFeatures ClusterFeatures::of(kube::Client& client, const Deadline& deadline) {
  const auto exists = [&](const std::string& path) {
    return client.send({.path = path, .quiet = true}, deadline).ok();
  };
  const auto serves = [&](std::string_view api_version) {
    return exists(kube::GroupVersion::parse(api_version).path());
  };
  ClusterFeatures features;
  const std::vector<std::function<void()>> questions{
      [&] { features.registry = kube::find_local_registry(client, deadline); },
      [&] { features.platforms = platforms_of_nodes(client, deadline); },
      [&] { features.has_knative = serves(resources::knative_services.api_version()); },
      [&] { features.has_operator = serves("functions.dev/v1alpha1"); },
      [&] { features.has_dapr = exists(kube::builtin::namespaces().path({}, "dapr-system")); },
      [&] { features.is_openshift = serves("route.openshift.io/v1"); }};
  parallel_for_each(questions, questions.size(), [](const auto& ask) { ask(); });
  return features;
}

void ClusterFeatures::decorate(Release& release) const {
  const auto& function = release.function;

  if (has_dapr) {
    release.annotations.insert({{"dapr.io/app-id", function.name},
                                {"dapr.io/enabled", "true"},
                                {"dapr.io/metrics-port", "9092"},
                                {"dapr.io/app-port", "8080"},
                                {"dapr.io/enable-api-logging", "true"}});
  }
  if (!is_openshift) return;
  static const StringMap icons{{"go", "golang"},
                               {"node", "nodejs"},
                               {"python", "python"},
                               {"quarkus", "quarkus"},
                               {"springboot", "spring-boot"}};
  release.labels["app.kubernetes.io/instance"] = function.name;
  if (icons.contains(function.runtime)) {
    release.labels["app.openshift.io/runtime"] = icons.at(function.runtime);
  }
  release.annotations["app.openshift.io/vcs-uri"] = function.build.git_url;
  release.annotations["app.openshift.io/vcs-ref"] = function.build.git_revision;
}

}  // namespace slipway::function
