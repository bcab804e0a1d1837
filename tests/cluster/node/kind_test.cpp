#include <fmt/core.h>

#include <csignal>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/config/kubeconfig_edits.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/net/tls/certificates.hpp"
#include "slipway/oci/store.hpp"
#include "support/background.hpp"
#include "support/image_files.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

class UnchangedProject : public HostTest {
 protected:
  /// Through the shims, in the project's directory.
  Outcome script(const std::string& commands) const {
    return slipway({"shims", "--", "sh", "-ec", "cd \"$0\"; " + commands, scratch.path()}, {},
                   {{"CONTAINER_TOOL", tool}});
  }
  void pack_busybox(const std::string& tag) const {
    succeeding(slipway({"image", "pack", busybox, "--tag", tag, "--user", "0"}));
  }

  const Path busybox = component("busybox");
  /// Before the test has left the host's network.
  const Path buildah = component("buildah");
  const std::string tool =
      Path{trim(succeeding(slipway({"shims", "--dir"})))}.parent_path() / "slipway-docker";
  const ScopedVariable kubeconfig{"KUBECONFIG", scratch.write("kubeconfig", "# mine\n")};
};

TEST_F(UnchangedProject, BuildsItsDockerfileAndRunsItOnKindsCluster) {
  const Registry registry;
  pack_busybox(registry.host() + "/builder:1");
  succeeding(slipway({"image", "remove", registry.host() + "/builder:1"}));
  pack_busybox("runtime:1");
  scratch.write("app/Dockerfile", fmt::format(R"(FROM {}/builder:1 AS builder
ARG WORD
COPY . /source
RUN ["/busybox", "sh", "-c", "mkdir /www && echo $WORD $(find /source -type f | sort) >/www/index.html"]
FROM runtime:1
COPY --from=builder /www /www
USER 65532
CMD ["httpd", "-f", "-p", "8080", "-h", "/www"]
)",
                                              registry.host()));
  // As kubebuilder's, and as Windows saves it.
  scratch.write("app/.dockerignore", "\xEF\xBB\xBF**\r\n!**/*.go\r\n**/*_test.go\r\n!go.mod");
  for (const Path file : {"secret", "go.mod", "api/v1/types.go", "api/v1/types_test.go", "api/v1/secret"})
    scratch.write("app" / file, "");
  const std::string build =
      "$CONTAINER_TOOL build --build-arg WORD=built -t app:dev app; kind load docker-image app:dev --name "
      "e2e";

  const auto api = net::reserve_port();
  const auto web = net::reserve_port();
  scratch.write("audit/policy.yaml",
                "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata, resources: "
                "[{resources: [secrets]}]}]");
  scratch.write("kind.yaml", fmt::format(R"(kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking: {{apiServerAddress: 127.0.0.2, apiServerPort: {}, dnsSearch: [corp.example]}}
containerdConfigPatches:
- |
  [plugins."io.containerd.grpc.v1.cri".registry.mirrors."{}"]
  endpoint = ["http://kind-registry:5000"]
nodes:
- role: control-plane
  extraMounts: [{{hostPath: audit, containerPath: /audit}}]
  kubeadmConfigPatches:
  - |
    kind: ClusterConfiguration
    apiServer: {{certSANs: [docker], extraArgs: {{audit-policy-file: /audit/policy.yaml, audit-log-path: /audit/log}}}}
- role: worker
  extraPortMappings: [{{containerPort: 8080, hostPort: {}, listenAddress: 127.0.0.1}}]
  kubeadmConfigPatches:
  - |
    kind: JoinConfiguration
    nodeRegistration: {{kubeletExtraArgs: {{max-pods: "20"}}, taints: [{{key: own, effect: NoExecute}}]}}
)",
                                         api.number, registry.host(), web.number));
  // The real kind has left an entry behind.
  kube::merge_context(
      scratch / "kubeconfig",
      {.server = "https://127.0.0.1:1", .ca_pem = net::make_authority("kubernetes").certificate_pem},
      "kind-e2e", Deadline{1min});
  succeeding(script("kind create cluster --name e2e --config kind.yaml --wait 5m; " + build));
  EXPECT_EQ(succeeding(script("kind get clusters; kind get nodes -n e2e")),
            "e2e\ne2e-control-plane\ne2e-worker\n");
  EXPECT_THAT(script("kind create cluster --name e2e").err,
              HasSubstr("already exist for a cluster with the name"));
  EXPECT_EQ(kubectl({"config", "current-context"}), "kind-e2e\n");
  EXPECT_EQ(kube::Kubeconfig{}.connection().server, fmt::format("https://127.0.0.2:{}", api.number));
  kubectl({"get", "secrets", "--tls-server-name=docker"});
  EXPECT_TRUE(
      eventually([&] { return contains(read_file(scratch / "audit/log"), "namespaces/default/secrets"); }));
  EXPECT_EQ(kubectl({"get", "node/e2e-worker", "-o=jsonpath={.status.capacity.pods}"}), "20");
  EXPECT_EQ(kubectl({"get", "storageclass/standard", "-o=jsonpath={.volumeBindingMode}"}),
            "WaitForFirstConsumer");

  kubectl({"apply", "-f-"}, fmt::format(R"(apiVersion: v1
kind: Pod
metadata: {{name: app}}
spec:
  tolerations: [{{key: own, operator: Exists}}]
  containers:
  - {{name: app, image: app:dev, ports: [{{containerPort: 8080, hostPort: 8080}}], readinessProbe: {{tcpSocket: {{port: 8080}}, periodSeconds: 1, timeoutSeconds: 30}}}}
  - {{name: mirrored, image: "{}/builder:1", args: [sleep, "1000"]}}
)",
                                        registry.host()));
  kubectl({"wait", "pod/app", "--for=condition=Ready", "--timeout=4m"});
  EXPECT_EQ(
      net::HttpClient{}.send({.url = fmt::format("http://127.0.0.1:{}/", web.number)}, Deadline{1min}).body,
      "built /source/api/v1/types.go /source/go.mod\n");
  EXPECT_THAT(kubectl({"exec", "app", "-c", "app", "--", "/busybox", "cat", "/etc/resolv.conf"}),
              HasSubstr("cluster.local corp.example"));
  EXPECT_THAT(script(build).err, AllOf(HasSubstr("Using cache"), HasSubstr("sent 0 blobs")));

  // An engine's image counts if the store has none, or an older one.
  scratch.write("engine.tar", to_tar(docker_archive(image_of({"engine"}), "app:dev")));
  const auto loaded_with_engine = [&](const std::string& created) {
    scratch.script(
        "engine/docker",
        fmt::format(
            R"(if [ $1 = save ]; then cat engine.tar; else echo '[{{"Id": "1", "Created": "{}"}}]'; fi)",
            created));
    return script("PATH=$PWD/engine:$PATH kind load docker-image app:dev -n e2e").err;
  };
  EXPECT_THAT(loaded_with_engine("2020-01-01T00:00:00.5Z"), HasSubstr("local store"));
  EXPECT_THAT(loaded_with_engine("2100-01-01T00:00:00.5+01:00"),
              HasSubstr(image_of({"engine"}).config_blob->descriptor().digest));

  // The servers' pods.
  EXPECT_EQ(
      kubectl({"get", "pods", "-n", "kube-system",
               "-o=jsonpath={.items[*].metadata.labels.component} {.items[*].metadata.labels.k8s-app}"}),
      "etcd kube-apiserver kube-controller-manager kube-scheduler kube-dns kindnet kindnet kube-proxy "
      "kube-proxy");
  const auto scheduler = [](Words words) {
    words.insert(words.end(), {"-n", "kube-system", "pod/kube-scheduler-e2e-control-plane"});
    return kubectl(words);
  };
  EXPECT_THAT(scheduler({"logs"}), HasSubstr("Starting Kubernetes Scheduler"));
  // Each restart comes later than the one before.
  EXPECT_TRUE(eventually([&] {
    for (const auto pid : cluster_processes("kube-scheduler")) kill(pid, SIGKILL);
    return scheduler({"get", "-o=jsonpath={.status.containerStatuses[0].ready}"}) == "false";
  }));
  scheduler({"wait", "--for=condition=Ready", "--timeout=4m"});

  EXPECT_EQ(succeeding(script("kind export logs logs -n e2e; ls logs/*/servers/etcd.log | wc -l")),
            "logs\n1\n");
  succeeding(script("KIND_CLUSTER_NAME=e2e kind delete cluster"));
  EXPECT_THAT(read_file(scratch / "kubeconfig"), AllOf(HasSubstr("# mine"), Not(HasSubstr("kind-e2e"))));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

TEST_F(UnchangedProject, AFailedStartLeavesOnlyTheLogsThatWereAskedFor) {
  const auto other = net::listen_tcp("127.0.0.2:0");
  kube::merge_context(scratch / "kubeconfig",
                      {.server = fmt::format("https://127.0.0.2:{}", net::port_of(other)),
                       .ca_pem = net::make_authority("kubernetes").certificate_pem},
                      "kind-real", Deadline{1min});
  EXPECT_THAT(script("kind create cluster --name real").err, HasSubstr("which is not Slipway's"));

  scratch.write("kind.yaml",
                "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nkubeadmConfigPatches: ['{kind: "
                "ClusterConfiguration, etcd: {local: {extraArgs: {wrong: 1}}}}']");
  EXPECT_THAT(succeeding(script("kind create cluster --retain --config - <kind.yaml || kind export logs "
                                "logs; cat logs/*/etcd.log")),
              HasSubstr("not defined: -wrong"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
  EXPECT_EQ(script("kind delete cluster; kind export logs").code, 1);
}

TEST_F(UnchangedProject, ABuildKeepsItsBasesFromThoseOfAnotherStateDirectory) {
  const Scratch other;
  const auto pack = [&](const std::string& owner, const EnvironmentChanges& environment) {
    succeeding(
        slipway({"image", "pack", busybox, "--tag", "common:1", "--user", "0", "--env", "OWNER=" + owner}, {},
                environment));
  };
  const EnvironmentChanges elsewhere{{"SLIPWAY_STATE_DIR", other.path()}};
  pack("first", {});
  pack("second", elsewhere);
  scratch.write("slow/Dockerfile", R"(FROM common:1
RUN ["/busybox", "sh", "-c", "echo built by the $OWNER; exec /busybox sleep 600"]
)");
  scratch.write("quick/Dockerfile", R"(FROM common:1
RUN ["/busybox", "sh", "-c", "echo built by the $OWNER"]
)");
  const auto build = [&](const char* context) {
    return slipway_command({"image", "build", "--no-cache", "-t", "app", scratch / context});
  };

  Background first{build("slow")};
  ASSERT_TRUE(first.says("built by the first"));
  auto command = build("quick");
  command.environment = elsewhere;
  Background second{command};
  ASSERT_TRUE(second.says("waiting for another build"));
  EXPECT_THAT(second.output(), Not(HasSubstr("STEP")));
  EXPECT_EQ(first.interrupt(), 130);
  EXPECT_TRUE(second.says("built by the second"));
  EXPECT_TRUE(second.says("sha256:"));
}

TEST_F(UnchangedProject, ABuildTakesStagesAndPlatformsAndKeepsTheOldImageIfItFails) {
  pack_busybox("base:1");
  scratch.write("Dockerfile", R"(FROM scratch AS files
ARG TARGETARCH
COPY Dockerfile /$TARGETARCH
FROM base:1
RUN ["/busybox", "sh", "-c", "echo it went $((6 * 7)) wrong; exit 3"]
)");
  const auto built = succeeding(slipway(
      {"image", "build", "-t", "app", "--target", "files", "--platform", "linux/s390x", scratch.path()}));
  const auto failed = slipway({"image", "build", "-q", "-t", "app", scratch.path()});
  EXPECT_EQ(failed.code, 1);
  EXPECT_THAT(failed.err, HasSubstr("it went 42 wrong"));
  EXPECT_THAT(succeeding(slipway({"image", "list"})),
              AllOf(HasSubstr(cut(built, "sha256:").after.substr(0, 12)), HasSubstr("linux/s390x")));

  const Registry registry;
  const auto remote = registry.host() + "/base:2";
  succeeding(
      script(fmt::format("$CONTAINER_TOOL tag app {0}; $CONTAINER_TOOL push {0}; $CONTAINER_TOOL save base:1 "
                         "-o base.tar; $CONTAINER_TOOL rmi base:1",
                         remote)));
  EXPECT_THAT(registry.stored("base", "_manifests/tags"), ElementsAre("2"));

  // A pull moves a name in buildah's storage, and the next build must not follow it.
  pack_busybox(registry.host() + "/moved:1");
  succeeding(slipway(
      {"image", "pack", busybox, "--local", "--tag", registry.host() + "/moved:1", "--env", "FROM=store"}));
  scratch.write("Dockerfile", "FROM " + registry.host() + "/moved:1\nLABEL a=b\n");
  const auto settings_with = [&](const char* flag) {
    succeeding(slipway({"image", "build", flag, "-t", "app", scratch.path()}));
    return to_json(oci::Store{Deadline{}}.get(oci::Reference::parse("app")).image.config);
  };
  EXPECT_THAT(settings_with("--pull"), Not(HasSubstr("FROM=store")));
  EXPECT_THAT(settings_with("--pull=false"), HasSubstr("FROM=store"));
  EXPECT_THAT(succeeding(script("$CONTAINER_TOOL load -i base.tar")),
              StartsWith("docker.io/library/base:1@sha256:"));
}

}  // namespace

}  // namespace slipway::test
