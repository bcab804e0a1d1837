#include "slipway/document/read/document.hpp"
#include "slipway/kube/pod/trouble.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using enum kube::PodTrouble::Kind;

TEST(PodTrouble, IsTheMostTellingThatTheStatusHolds) {
  struct Case {
    kube::PodTrouble::Kind kind;
    std::string description;
    std::string status;
  };
  const auto container = [](const std::string& fields) {
    return "containerStatuses: [{name: main, image: 'a:1', " + fields + "}]";
  };
  const std::string main = "the container main of pod/p (image a:1) ";
  const std::string killed = "lastState: {terminated: {exitCode: 137, reason: OOMKilled}}";
  const std::vector<Case> cases{
      {none, "pod/p is ready", "phase: Running, conditions: [{type: Ready, status: 'True'}]"},
      {starting, "pod/p is pending", "phase: Pending"},
      {starting, main + "is waiting: ContainerCreating",
       container("state: {waiting: {reason: ContainerCreating}}")},
      {scheduling, "pod/p is pending: PodScheduled=False (Unschedulable: no room)",
       "conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no room}]"},
      {unready, "pod/p is not ready: Ready=False (ReadinessGatesNotReady)",
       "phase: Running, conditions: [{type: Ready, status: 'False', reason: ReadinessGatesNotReady}], " +
           container("ready: true, state: {running: {}}")},
      {unready, main + "is running, but is not ready; its last run exited with code 137 (OOMKilled)",
       container("state: {running: {}}, " + killed)},
      {unready, main + "exited with code 0 (Completed)",
       "phase: Running, " + container("state: {terminated: {exitCode: 0, reason: Completed}}")},
      {restarted, main + "has only just been restarted; its last run exited with code 3 (Error)",
       "phase: Running, conditions: [{type: Ready, status: 'True'}], " +
           container("ready: true, state: {running: {startedAt: '2201-01-01T00:00:00Z'}}, "
                     "lastState: {terminated: {exitCode: 3, reason: Error, "
                     "startedAt: '2001-01-01T00:00:00Z', finishedAt: '2001-01-01T00:00:01Z'}}")},
      {crash, main + "is in CrashLoopBackOff: it exited with code 137 (OOMKilled)",
       container("state: {waiting: {reason: CrashLoopBackOff}}, " + killed)},
      {crash, "pod/p failed: Evicted: the disk is full",
       "phase: Failed, reason: Evicted, message: the disk is full, " +
           container("state: {terminated: {exitCode: 137}}")},
      {setup, main + "cannot start: CreateContainerConfigError: no secret",
       container("state: {waiting: {reason: CreateContainerConfigError, message: no secret}}")},
      {image, "the container first of pod/p (image b:2) cannot start: ErrImagePull: denied",
       "initContainerStatuses: [{name: first, image: 'b:2', state: {waiting: {reason: ErrImagePull, message: "
       "denied}}}], " +
           container("state: {waiting: {reason: PodInitializing}}")},
  };
  for (const auto& [kind, description, status] : cases) {
    const auto trouble = kube::PodTrouble::of(
        document::read_values("{metadata: {name: p}, status: {" + status + "}}", "case").at(0));
    EXPECT_EQ(trouble.kind, kind) << status;
    EXPECT_EQ(trouble.description, description);
  }
}

}  // namespace
}  // namespace slipway::test
