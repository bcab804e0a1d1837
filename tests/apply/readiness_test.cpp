#include "slipway/apply/readiness.hpp"

#include "slipway/base/text.hpp"
#include "slipway/document/document.hpp"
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
  const std::string crd = "CustomResourceDefinition.apiextensions.k8s.io";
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
      {"StatefulSet.apps", done, "spec: {updateStrategy: {type: OnDelete}}"},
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
      {"ReplicaSet.apps", done,
       "status: {replicas: 1, fullyLabeledReplicas: 1, availableReplicas: 1, readyReplicas: 1}"},
      {"ReplicaSet.apps", pending,
       "spec: {replicas: 0}, status: {conditions: [{type: ReplicaFailure, status: 'True'}]}"},
      {"Pod", done, "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"},
      {"Pod", done, "status: {phase: Succeeded}"},
      {"Pod", pending, "status: {phase: Running}"},
      {"Pod", failed, "status: {phase: Failed}"},
      {"Pod", failed, "status: {initContainerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}"},
      {"Pod", failed, "metadata: {creationTimestamp: '2001-01-01T00:00:00Z'}, " + unschedulable},
      {"Pod", pending, "metadata: {creationTimestamp: '2201-01-01T00:00:00Z'}, " + unschedulable},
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
      {crd, done, "status: {conditions: [{type: Established, status: 'True'}]}"},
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

}  // namespace
}  // namespace slipway::test
