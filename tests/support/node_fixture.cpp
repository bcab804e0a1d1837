#include "support/node_fixture.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "slipway/apply/apply.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/sandbox/doctor/doctor.hpp"
#include "slipway/sandbox/namespaces.hpp"
#include "slipway/testkit/gtest.hpp"
#include "support/places.hpp"

namespace slipway::test {

void HostTest::SetUp() {
  for (const auto& finding : sandbox::examine_host(state_directory())) {
    if (finding.state != sandbox::Finding::State::failed) continue;
    ASSERT_FALSE(env("CI")) << finding.describe();
    GTEST_SKIP() << finding.describe();
  }
  if (!is_root()) return;
  ASSERT_EQ(unshare(CLONE_NEWNET), 0);
  ASSERT_TRUE(sandbox::isolate_mounts());
  succeeding(run({find_system_program("ip").value_or("ip"), "-batch", "-"},
                 fmt::format("link set lo up\nlink add outside type bridge\naddress add {}/24 dev outside\n"
                             "link set outside up\nroute add default dev outside\n",
                             outside)));
  cover("/etc/resolv.conf", "nameserver 127.0.0.1\n");
}

bool HostTest::is_root() {
  return geteuid() == 0;
}

void HostTest::cover(const Path& file, std::string_view content) {
  // Nothing can be mounted over a cover whose file is gone, and a group's tests share their mounts.
  static const Scratch lasting;
  umount(file.c_str());
  const auto stand_in = lasting.write("covers" / file.filename(), content);
  chmod(stand_in.c_str(), 0644);
  if (mount(stand_in.c_str(), file.c_str(), nullptr, MS_BIND, nullptr) != 0) {
    throw_system_error("cannot cover " + file.string());
  }
}

void NodeTest::SetUp() {
  HostTest::SetUp();
  if (!IsSkipped() && !HasFailure()) create();
}

void NodeTest::TearDown() {
  if (HasFailure() && kubeconfig_) {
    fmt::print("{}", run({component("kubectl"), "get", "pods,events", "-A"}).out);
    kube::Client client{kube::Kubeconfig{}.connection()};
    testkit::diagnose_if_failed(client);
  }
  for (const auto& each : cluster::NamedCluster::list()) each.remove();
}

void NodeTest::create(const Words& flags) {
  Words words{"cluster", "create", "test", "--node"};
  words.insert(words.end(), flags.begin(), flags.end());
  succeeding(slipway(words));
  kubeconfig_.emplace("KUBECONFIG", named().kubeconfig());
  succeeding(slipway({"image", "pack", component("busybox"), "--tag", "box:1", "--cluster", "test", "--add",
                      scratch.write("index.html", "hello") + ":/www/"}));
}

void NodeTest::apply_and_wait(const std::string& yaml) {
  apply::apply_yaml(named(), yaml, {.wait = true, .timeout = 3min});
}

kube::Pod NodeTest::start_pod(const std::string& name, const std::string& script,
                              const std::string& more_spec) {
  apply_and_wait(pod_yaml(name, script, more_spec));
  return {named(), name};
}

std::string NodeTest::output_of(const std::string& container_fields) {
  const auto name = fmt::format("once-{}", ++pods_run_);
  apply::apply_yaml(named(), fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}, "
                                         "spec: {{restartPolicy: Never, containers: [{{name: main, {}}}]}}}}",
                                         name, container_fields));
  kubectl({"wait", "pod/" + name,
           "--for=jsonpath={.status.containerStatuses[0].state.terminated.reason}=Completed",
           "--timeout=3m"});
  return kube::Pod{named(), name}.logs();
}

std::string NodeTest::field(const std::string& object, const std::string& json_path) {
  return kubectl({"get", object, "-o", "jsonpath={" + json_path + "}"});
}

std::string NodeTest::fetch(const std::string& url) {
  std::string body;
  eventually([&] {
    body = slipway({"cluster", "exec", "test", "--", "curl", "-fsg", "--noproxy", "*", "--connect-timeout",
                    "2", url})
               .out;
    return !body.empty();
  });
  return body;
}

std::string succeeding(const Outcome& outcome) {
  if (outcome.code != 0) {
    throw Error{fmt::format("exit code {}: {}{}", outcome.code, outcome.out, outcome.err)};
  }
  return outcome.out;
}

std::string shell_in(const kube::Pod& pod, const std::string& script) {
  return pod.exec({"/busybox", "sh", "-c", script}, {.timeout = 1min}).output;
}

std::string web_yaml(const std::string& service_type) {
  return fmt::format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      securityContext: {{runAsNonRoot: true, seccompProfile: {{type: RuntimeDefault}}}}
      containers:
        - name: web
          image: box:1
          args: [httpd, -f, -p, "8080", -h, /www]
          resources: {{limits: {{cpu: 100m, memory: 64Mi, ephemeral-storage: 1Mi}}}}
          readinessProbe: {{httpGet: {{port: 8080}}, periodSeconds: 1, timeoutSeconds: 30}}
---
apiVersion: v1
kind: Service
metadata: {{name: web}}
spec: {{type: {}, selector: {{app: web}}, ports: [{{port: 80, targetPort: 8080}}]}}
)",
                     service_type);
}

std::string pod_yaml(const std::string& name, const std::string& script, const std::string& more_spec) {
  return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata: {{name: {}}}
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - name: main
    image: box:1
    args: [sh, -c, {}]
{}
)",
                     name, to_json(Json(script)), more_spec);
}

std::string gateway_definitions() {
  std::string yaml;
  for (const auto& [kind, plural] : StringMap{{"GatewayClass", "gatewayclasses"},
                                              {"Gateway", "gateways"},
                                              {"HTTPRoute", "httproutes"},
                                              {"GRPCRoute", "grpcroutes"},
                                              {"TLSRoute", "tlsroutes"},
                                              {"ReferenceGrant", "referencegrants"},
                                              {"BackendTLSPolicy", "backendtlspolicies"}}) {
    const auto version = [](const char* name, bool is_stored) {
      return fmt::format(
          "{{name: {}, served: true, storage: {}, subresources: {{status: {{}}}}, "
          "schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}",
          name, is_stored);
    };
    yaml += fmt::format(R"(---
{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {{name: {1}.gateway.networking.k8s.io, annotations: {{api-approved.kubernetes.io: unapproved}}}},
 spec: {{group: gateway.networking.k8s.io, scope: {2}, names: {{kind: {0}, plural: {1}}}, versions: [{3}, {4}]}}}}
)",
                        kind, plural, kind == "GatewayClass" ? "Cluster" : "Namespaced", version("v1", true),
                        version("v1beta1", false));
  }
  return yaml;
}

}  // namespace slipway::test
