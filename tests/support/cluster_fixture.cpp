#include "support/cluster_fixture.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"

namespace slipway::test {

Json ClusterTest::get(const std::string& path) {
  const auto response = client.send({.path = path}, deadline);
  return response.status == 404 ? Json{} : kube::body_of(response);
}

Json ClusterTest::config_map(const std::string& name, const std::string& in_namespace) {
  return get(fmt::format("/api/v1/namespaces/{}/configmaps/{}", in_namespace, name));
}

void ClusterTest::patch(const std::string& path, const std::string& json) {
  client.request({.method = "PATCH",
                  .path = path,
                  .query = {{"fieldManager", "someone-else"}},
                  .body = json,
                  .content_type = "application/merge-patch+json"},
                 deadline);
}

std::string ClusterTest::apply(const std::string& yaml, const apply::Options& options) {
  return lines_of(apply::apply_yaml(environment, yaml, options));
}

std::string ClusterTest::remove(const std::string& yaml, const apply::Options& options) {
  return lines_of(apply::delete_yaml(environment, yaml, options));
}

apply::Report ClusterTest::failure_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const apply::Incomplete& failure) {
    return failure.report();
  }
  throw Error{"the call did not fail"};
}

std::string lines_of(const apply::Report& report) {
  std::string lines;
  for (const auto& change : report.changes) {
    lines += fmt::format("{} {}\n", change.object.to_string(), to_string(change.action));
  }
  return lines;
}

std::string config_map_yaml(const std::string& name, const std::string& data, const std::string& more) {
  return fmt::format("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {}, {}}}\ndata: {}\n", name,
                     more, data);
}

std::string namespace_yaml(const std::string& name) {
  return fmt::format("---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: {}}}\n", name);
}

std::string deployment_yaml(const std::string& name, const std::string& container_fields) {
  return fmt::format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}}}
spec:
  selector: {{matchLabels: {{app: {0}}}}}
  template:
    metadata: {{labels: {{app: {0}}}}}
    spec:
      containers: [{{name: main, image: "example.invalid/app:1", {1}}}]
)",
                     name, container_fields);
}

std::string crd_yaml(const std::string& kind, const std::string& spec_properties,
                     const std::string& version_fields) {
  return fmt::format(R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {1}s.test.slipway.dev}}
spec:
  group: test.slipway.dev
  scope: Namespaced
  names: {{kind: {0}, plural: {1}s}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {{type: object, properties: {2}}}
            status: {{type: object, x-kubernetes-preserve-unknown-fields: true}}
      {3}
)",
                     kind, to_lower(kind), spec_properties, version_fields);
}

std::string instance_yaml(const std::string& kind, const std::string& name, const std::string& spec,
                          const std::string& more) {
  return fmt::format("---\napiVersion: test.slipway.dev/v1\nkind: {}\nmetadata: {{name: {}, {}}}\nspec: {}\n",
                     kind, name, more, spec);
}

}  // namespace slipway::test
