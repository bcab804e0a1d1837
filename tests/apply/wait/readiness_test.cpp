#include "slipway/apply/wait/readiness.hpp"

#include "slipway/apply/wait/workload.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/read/document.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using enum apply::Verdict::State;

struct Case {
  std::string kind_and_group;
  apply::Verdict::State expected;
  std::string yaml;
};

TEST(Readiness, FollowsTheRuleOfEachKind) {
  const std::string rolled_out =
      "conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'True', reason: "
      "NewReplicaSetAvailable}]";
  const std::string unschedulable =
      "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}";
  const std::string paused = "spec: {paused: true}, status: {";
  const std::string on_delete = "spec: {updateStrategy: {type: OnDelete}}, status: {";
  const auto edited_pod = [](const std::string& image, const std::string& started) {
    return "metadata: {generation: 2, managedFields: [{time: '2020-01-01T00:00:00Z', fieldsV1: {'f:spec': "
           "{}}}]}, "
           "spec: {containers: [{name: c, image: 'a:2'}]}, status: {phase: Running, conditions: [{type: "
           "Ready, status: 'True'}], "
           "containerStatuses: [{name: c, image: '" +
           image + "', state: {running: {startedAt: '" + started + "-01-01T00:00:00Z'}}}]}";
  };
  const auto restarted_pod = [](const std::string& year) {
    return "status: {phase: Running, conditions: [{type: Ready, status: 'True'}], containerStatuses: "
           "[{lastState: {terminated: "
           "{startedAt: '2001-01-01T00:00:00Z', finishedAt: '2001-01-01T00:00:01Z'}}, state: {running: "
           "{startedAt: '" +
           year + "-01-01T00:00:00Z'}}}]}";
  };
  const std::string crd = "CustomResourceDefinition.apiextensions.k8s.io";
  const std::string clash =
      R"(status: {conditions: [{type: NamesAccepted, status: 'False', message: '"w" is already in use'}]})";
  const std::string established =
      "status: {acceptedNames: {plural: ws}, conditions: [{type: NamesAccepted, status: 'True'}, "
      "{type: Established, status: 'True'}]}";
  const std::string one_ended =
      "status: {phase: Running, containerStatuses: [{state: {terminated: {exitCode: 1}}}, {state: {running: "
      "{}}}]}";
  const std::vector<Case> cases{
      {"Widget.g", done, "spec: {}"},
      {"Widget.g", pending, "metadata: {deletionTimestamp: now}"},
      {"Widget.g", pending, "metadata: {generation: 2}, status: {observedGeneration: 1}"},
      {"Widget.g", pending, "status: {conditions: [{type: Reconciling, status: 'True'}]}"},
      {"Widget.g", failed, "status: {conditions: [{type: Stalled, status: 'True'}]}"},
      {"Widget.g", pending, "status: {conditions: [{type: Ready, status: Unknown}]}"},
      {"Widget.g", done, "status: {conditions: [{type: Ready, status: 'True'}]}"},
      {"Widget.g", pending,
       "metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: "
       "1}]}"},
      {"Deployment.apps", pending, "spec: {}"},
      {"Deployment.apps", done,
       "spec: {progressDeadlineSeconds: 9}, status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, "
       "availableReplicas: 1, " +
           rolled_out + "}"},
      {"Deployment.apps", pending,
       "status: {replicas: 2, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2, " + rolled_out +
           "}"},
      {"Deployment.apps", pending,
       "spec: {replicas: 0, progressDeadlineSeconds: 9}, status: {conditions: [{type: Available, status: "
       "'True'}]}"},
      {"Deployment.apps", failed,
       "status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}"},
      {"Deployment.apps", done, paused + "replicas: 1, readyReplicas: 1, availableReplicas: 1}"},
      {"Deployment.apps", done,
       paused + "replicas: 2, updatedReplicas: 1, readyReplicas: 2, availableReplicas: 2}"},
      {"Deployment.apps", pending,
       paused + "replicas: 2, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}"},
      {"Deployment.apps", pending,
       paused + "replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}"},
      {"Deployment.apps", failed, paused + "observedGeneration: 1}"},
      {"StatefulSet.apps", pending, on_delete + "replicas: 1}"},
      {"StatefulSet.apps", done,
       on_delete + "replicas: 1, readyReplicas: 1, currentRevision: a, updateRevision: b}"},
      {"StatefulSet.apps", pending,
       "spec: {minReadySeconds: 5}, status: {replicas: 1, readyReplicas: 1, currentReplicas: 1}"},
      {"DaemonSet.apps", done,
       on_delete + "observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1, "
                   "numberAvailable: 1, numberReady: 1}"},
      {"DaemonSet.apps", pending,
       on_delete + "observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1}"},
      {"StatefulSet.apps", done,
       "status: {replicas: 1, readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: a}"},
      {"StatefulSet.apps", pending,
       "status: {replicas: 1, readyReplicas: 1, currentReplicas: 1, currentRevision: a, updateRevision: b}"},
      {"StatefulSet.apps", done,
       "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {replicas: 3, "
       "readyReplicas: 3, updatedReplicas: 1}"},
      {"StatefulSet.apps", pending,
       "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 1}}}, status: {replicas: 3, "
       "readyReplicas: 3, updatedReplicas: 1}"},
      {"DaemonSet.apps", pending, "status: {desiredNumberScheduled: 0}"},
      {"DaemonSet.apps", done,
       "status: {observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1, "
       "updatedNumberScheduled: 1, numberAvailable: 1, numberReady: 1}"},
      {"DaemonSet.apps", pending,
       "status: {observedGeneration: 1, desiredNumberScheduled: 1, currentNumberScheduled: 1, "
       "numberAvailable: 1, numberReady: 1}"},
      {"ReplicaSet.apps", done, "status: {replicas: 1, availableReplicas: 1, readyReplicas: 1}"},
      {"ReplicaSet.apps", pending,
       "spec: {replicas: 0}, status: {conditions: [{type: ReplicaFailure, status: 'True'}]}"},
      {"Pod", done, "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"},
      {"Pod", done, "status: {phase: Succeeded}"},
      {"Pod", pending, "status: {phase: Running}"},
      {"Pod", failed, "status: {phase: Failed}"},
      {"Pod", failed, "status: {initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}"},
      {"Pod", failed, "status: {containerStatuses: [{state: {waiting: {reason: InvalidImageName}}}]}"},
      {"Pod", pending, "status: {containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}"},
      {"Pod", pending, unschedulable},
      {"Pod", failed, "spec: {restartPolicy: Never}, " + one_ended},
      {"Pod", pending, "spec: {restartPolicy: Always}, " + one_ended},
      {"Pod", pending, edited_pod("docker.io/library/a:1", "2019")},
      {"Pod", done, edited_pod("docker.io/library/a:2", "2019")},
      {"Pod", done, edited_pod("docker.io/library/a:alias", "2021")},
      {"Pod", pending, restarted_pod("2201")},
      {"Pod", done, restarted_pod("2002")},
      {"CronJob.batch", done, "spec: {}"},
      {"Job.batch", done, "spec: {parallelism: 0}"},
      {"PersistentVolumeClaim", failed, "status: {phase: Lost}"},
      {"Job.batch", pending, "status: {startTime: now, active: 1}"},
      {"Job.batch", done, "status: {conditions: [{type: Complete, status: 'True'}]}"},
      {"Job.batch", done, "spec: {suspend: true}"},
      {"Job.batch", failed, "status: {conditions: [{type: Failed, status: 'True'}]}"},
      {"PersistentVolumeClaim", pending, "status: {phase: Pending}"},
      {"PersistentVolumeClaim", done, "status: {phase: Bound}"},
      {"Service", done, "spec: {type: ClusterIP}"},
      {"Service", pending, "spec: {type: LoadBalancer, clusterIP: 10.0.0.2}"},
      {"Service", done, "spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{hostname: a}]}}"},
      {crd, pending, "status: {conditions: [{type: Established, status: 'False', reason: Installing}]}"},
      {crd, failed, "status: {conditions: [{type: NamesAccepted, status: 'False'}]}"},
      {crd, failed, "spec: {names: {shortNames: [w]}}, " + clash},
      {crd, pending, "spec: {names: {shortNames: [wd]}}, " + clash},
      {crd, done, "spec: {names: {plural: ws}}, " + established},
      {crd, pending, "spec: {names: {plural: ws, shortNames: [w]}}, " + established},
      {"Gateway.gateway.networking.k8s.io", pending, "spec: {}"},
      {"Gateway.gateway.networking.k8s.io", done,
       "status: {conditions: [{type: Programmed, status: 'True'}]}"},
      {"APIService.apiregistration.k8s.io", pending,
       "status: {conditions: [{type: Available, status: 'False'}]}"},
  };
  for (const auto& [kind_and_group, expected, yaml] : cases) {
    const auto parts = cut(kind_and_group, ".");
    const auto verdict = apply::assess_readiness({std::string{parts.after}, std::string{parts.before}},
                                                 document::read_values("{" + yaml + "}", "case").at(0));
    EXPECT_EQ(verdict.state, expected) << kind_and_group << " " << yaml << "\n" << verdict.message;
    EXPECT_EQ(verdict.message.empty(), expected == done) << kind_and_group << " " << yaml;
  }
}

Json object_of(const std::string& fields) {
  return document::read_values("{" + fields + "}", "case").at(0);
}

Json pod_with(const std::string& image, const std::string& reason) {
  return object_of("metadata: {name: p, labels: {controller-revision-hash: " + image +
                   "}}, spec: {containers: [{image: " + image +
                   "}]}, status: {containerStatuses: [{state: {waiting: {reason: " + reason + "}}}]}");
}

Json workload_with(const std::string& more_spec) {
  return object_of("spec: {template: {spec: {containers: [{image: new}]}}, " + more_spec +
                   "}, status: {updateRevision: new}");
}

TEST(Readiness, OnlyAPodThatStaysCanFailItsWorkload) {
  const auto state_of = [&](const std::string& kind, const Json& pod, const std::string& more_spec = "") {
    const kube::ObjectRef ref{"apps", kind};
    const auto live = workload_with(more_spec);
    return apply::Workload{ref, live}.corrected({pending, "not yet"}, {&pod, 1}).state;
  };
  const auto earlier = pod_with("old", "ErrImageNeverPull");
  EXPECT_EQ(state_of("Deployment", pod_with("new", "ErrImageNeverPull")), failed);
  EXPECT_EQ(state_of("Deployment", pod_with("new", "CrashLoopBackOff")), pending);
  EXPECT_EQ(state_of("Deployment", earlier), pending);
  EXPECT_EQ(state_of("Deployment", earlier, "paused: true"), failed);
  EXPECT_EQ(state_of("DaemonSet", earlier), pending);
  EXPECT_EQ(state_of("DaemonSet", earlier, "updateStrategy: {type: OnDelete}"), failed);
  EXPECT_EQ(state_of("ReplicaSet", earlier), failed);
  EXPECT_EQ(state_of("StatefulSet", pod_with("new", "ImagePullBackOff")), pending);
  EXPECT_EQ(state_of("StatefulSet", pod_with("old", "ImagePullBackOff")), failed);
  EXPECT_EQ(state_of("StatefulSet", earlier, "podManagementPolicy: Parallel"), pending);
}

TEST(Readiness, ThePodToBlameIsOneThatHoldsTheWorkloadUpNow) {
  const kube::ObjectRef ref{"apps", "Deployment"};
  const auto live = workload_with("");
  const auto blamed = [&](const std::vector<Json>& pods) {
    return apply::Workload{ref, live}.most_troubled(pods) - pods.data();
  };
  const auto pod_in = [](const std::string& status) {
    return object_of("spec: {containers: [{image: new}]}, status: {" + status + "}");
  };
  const auto creating = pod_with("new", "ContainerCreating");
  const auto evicted = pod_in("phase: Failed, reason: Evicted");
  EXPECT_EQ(blamed({pod_with("old", "ErrImagePull"), creating}), 1);
  EXPECT_EQ(blamed({evicted, creating}), 1);
  EXPECT_EQ(blamed({evicted, pod_in("phase: Pending")}), 0);
}

}  // namespace
}  // namespace slipway::test
