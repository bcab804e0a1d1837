#include <fmt/core.h>

#include <thread>

#include "slipway/apply/wait/readiness_judge.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/tls/certificates.hpp"
#include "support/cluster_fixture.hpp"

namespace slipway::test {
namespace {

using Wait = ClusterTest;
using State = apply::Verdict::State;

const std::string widgets = crd_yaml(
    "Widget", "{}",
    R"(additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}])");
const std::string widget_path = "/apis/test.slipway.dev/v1/namespaces/default/widgets/";
const kube::ObjectRef web_ref{"apps", "Deployment", "default", "web"};
const std::string web_path = "/apis/apps/v1/namespaces/default/deployments/web";
const std::string node = "---\n{apiVersion: v1, kind: Node, metadata: {name: pretend}}\n";

std::string condition(const std::string& type, const std::string& status) {
  return fmt::format(R"({{"status":{{"conditions":[{{"type":"{}","status":"{}","reason":"Because"}}]}}}})",
                     type, status);
}

TEST_F(Wait, EndsWhenAControllerHasReportedOnEveryObject) {
  constexpr int count = 40;  // more than are watched by name
  auto input = widgets;
  for (int i = 0; i < count; ++i) input += instance_yaml("Widget", fmt::format("w{}", i));
  const std::jthread controller{[&] {
    for (int i = 0; i < count; ++i) {
      const auto path = fmt::format("{}w{}", widget_path, i);
      if (eventually([&] { return !get(path).is_null(); })) patch(path, condition("Ready", "True"));
    }
  }};
  apply(input, {.wait = true});
  EXPECT_THAT(to_json(get(fmt::format("{}w{}", widget_path, count - 1))), HasSubstr("Because"));
}

TEST_F(Wait, ATimeoutNamesEachStragglerWithItsLastStatus) {
  const auto input = widgets + instance_yaml("Widget", "silent") + instance_yaml("Widget", "slow") +
                     config_map_yaml("fine") + node + deployment_yaml("web");
  apply(input);
  patch(widget_path + "slow", condition("Ready", "False"));
  EXPECT_TRUE(fails_at_timeout(
      [&](Duration timeout) { apply(input, {.wait = true, .timeout = timeout}); },
      AllOf(StartsWith("timed out after "),
            HasSubstr("s waiting for 3 objects to be ready:\n"
                      "  deployment.apps/web in default: replicas is 0 of 1\n"
                      "  widget.test.slipway.dev/silent in default: no Ready condition yet\n"
                      "  widget.test.slipway.dev/slow in default: Ready=False (Because)\n"))));
}

TEST_F(Wait, OneFailureEndsIt) {
  const auto input = widgets + instance_yaml("Widget", "silent") + instance_yaml("Widget", "broken");
  apply(input);
  patch(widget_path + "broken", condition("Stalled", "True"));
  EXPECT_THAT(error_of([&] { apply(input, {.wait = true, .timeout = 1h}); }),
              AllOf(HasSubstr("broken in default: Stalled=True"), HasSubstr("not ready yet:")));
}

TEST_F(Wait, TheLackOfANodeEndsItOnlyOnAClusterOfSlipways) {
  EXPECT_THAT(error_of([&] { apply(deployment_yaml("web"), {.wait = true, .timeout = 1h}); }),
              HasSubstr("web in default: it cannot become ready, because the cluster has no node"));

  auto other_authority = environment.connection();
  other_authority.ca_pem.insert(0, net::make_authority("elsewhere").certificate_pem);
  auto other_name = environment.connection();
  other_name.cluster_name = "elsewhere";
  const auto unschedulable = parse_json(R"({"metadata": {"creationTimestamp": "2001-01-01T00:00:00Z"},
      "status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}})");
  for (const auto& connection : {other_authority, other_name}) {
    kube::Client elsewhere{connection};
    apply::ReadinessJudge judge{elsewhere, deadline};
    EXPECT_EQ(judge.judge(web_ref, get(web_path)).state, State::pending);
    const auto verdict = judge.judge({"", "Pod", "default", "p"}, unschedulable);
    EXPECT_EQ(verdict.state, State::pending);
    EXPECT_FALSE(verdict.may_pass);
  }
}

TEST_F(Wait, APodThatWaitsForAClaimIsNotGivenUp) {
  apply(node);
  const auto is_set_back_by = [&](const char* cause) {
    auto pod = parse_json(R"({"metadata": {"creationTimestamp": "2001-01-01T00:00:00Z"},
        "status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}})");
    set_at(find_at(pod, {"status", "conditions"})->at(0), {"message"}, cause);
    return apply::ReadinessJudge{client, deadline}.judge({"", "Pod", "default", "p"}, pod).may_pass;
  };
  EXPECT_FALSE(is_set_back_by("pod has unbound immediate PersistentVolumeClaims"));
  EXPECT_TRUE(is_set_back_by("1 Insufficient cpu"));
}

TEST_F(Wait, AStatusThatMayBeOutOfDateDecidesNothing) {
  apply(node + deployment_yaml("web") + R"(---
apiVersion: v1
kind: Pod
metadata:
  name: web-a-b
  labels: {app: web, pod-template-hash: a}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-a, uid: "1"}]
spec: {containers: [{name: main, image: "example.invalid/app:1"}]}
)");
  const std::string pod_path = "/api/v1/namespaces/default/pods/web-a-b";
  apply::ReadinessJudge judge{client, deadline};
  const auto verdict_on = [&](const std::string& progress) {
    patch(web_path + "/status", R"({"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1,
        "readyReplicas": 1, "availableReplicas": 1, "conditions": [{"type": "Available", "status": "True"},
        {"type": "Progressing", "status": "True", "reason": ")" +
                                    progress + R"("}]}})");
    return judge.judge(web_ref, get(web_path));
  };
  EXPECT_EQ(verdict_on("ProgressDeadlineExceeded").state, State::pending);

  const auto refuted = verdict_on("NewReplicaSetAvailable");
  EXPECT_EQ(refuted.state, State::pending);
  apply(fmt::format(
      R"({{apiVersion: v1, kind: Event, metadata: {{name: e}}, type: Warning, reason: FailedCreatePodSandBox,
      message: no address, involvedObject: {{namespace: default, uid: {}}}}})",
      kube::uid_of(get(pod_path))));
  EXPECT_EQ(apply::explain_unreadiness(client, web_ref, get(web_path), refuted.message, deadline),
            "0 of 1 pod ready; pod/web-a-b is pending; last warning: FailedCreatePodSandBox: no address");

  patch(pod_path + "/status", condition("Ready", "True"));
  EXPECT_EQ(verdict_on("NewReplicaSetAvailable").state, State::done);
  EXPECT_EQ(verdict_on("ProgressDeadlineExceeded").state, State::failed);  // now it is news
}

TEST_F(Wait, AClaimIsNotAwaitedBeforeItsFirstConsumer) {
  const std::string input = R"(
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: a.invalid/b, volumeBindingMode: WaitForFirstConsumer}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
)";
  apply(input, {.wait = true});
  const std::string path = "/api/v1/namespaces/default/persistentvolumeclaims/data";
  patch(path, R"({"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "a"}}})");
  apply::ReadinessJudge judge{client, deadline};
  EXPECT_EQ(judge.judge({"", "PersistentVolumeClaim", "default", "data"}, get(path)).message,
            "it is not bound");
}

TEST_F(Wait, ADefinitionIsJudgedByTheNamesThatItHasNow) {
  apply(widgets + crd_yaml("Gadget"));
  auto clashing = crd_yaml("Gadget");
  clashing.insert(clashing.find("plural: "), "shortNames: [widgets], ");
  for (int round = 0; round < 3; ++round) {
    EXPECT_THAT(error_of([&] { apply(clashing, {.wait = true}); }), HasSubstr("its names clash"));
    apply(crd_yaml("Gadget"), {.wait = true});
  }

  remove(crd_yaml("Gadget"));
  EXPECT_THAT(error_of([&] { apply(clashing); }), HasSubstr("its names clash"));
  EXPECT_THAT(error_of([&] { apply(crd_yaml("Gadget")); }), HasSubstr("delete it and create it anew"));
}

TEST_F(Wait, AFailedJobGivesTheReasonOfAPodThatIsGone) {
  apply(node + R"(---
{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {
  restartPolicy: OnFailure, containers: [{name: main, image: "example.invalid/app:1"}]}}}}
)");
  auto live = get("/apis/batch/v1/namespaces/default/jobs/once");
  const auto pod = fmt::format(R"(
apiVersion: v1
kind: Pod
metadata:
  name: once-a
  labels: {{batch.kubernetes.io/controller-uid: "{0}"}}
  ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: once, uid: "{0}"}}]
spec: {{containers: [{{name: main, image: "example.invalid/app:1"}}]}}
)",
                               kube::uid_of(live));
  apply(pod);
  patch(
      "/api/v1/namespaces/default/pods/once-a/status",
      R"({"status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}})");
  const kube::ObjectRef job{"batch", "Job", "default", "once"};
  apply::ReadinessJudge judge{client, deadline};
  EXPECT_EQ(judge.judge(job, live).state, State::pending);

  remove(pod);
  set_at(live, {"status"}, value_at(parse_json(condition("Failed", "True")), {"status"}));
  EXPECT_EQ(judge.explain(job, judge.judge(job, live)),
            "Failed=True (Because); as last seen, pod/once-a is pending: PodScheduled=False (Unschedulable)");
}

TEST_F(Wait, AStopRequestCancelsIt) {
  std::stop_source stop;
  const std::jthread user{[&] {
    eventually([&] { return !get(widget_path + "w").is_null(); });
    stop.request_stop();
  }};
  EXPECT_THROW(
      apply(widgets + instance_yaml("Widget", "w"), {.wait = true, .timeout = 1h, .stop = stop.get_token()}),
      Cancelled);
}

}  // namespace
}  // namespace slipway::test
