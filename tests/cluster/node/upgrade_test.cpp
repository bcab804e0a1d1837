// A stored cluster whose etcd and containerd are the distribution's, and are then replaced by later ones.

#include "slipway/base/environment.hpp"
#include "slipway/cluster/cluster.hpp"
#include "slipway/components/store.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

class Upgrade : public NodeTest {
 protected:
  void SetUp() override {
    if (!find_program("apt-get")) GTEST_SKIP() << "apt-get is not installed";
    const components::Store store{{cache_directory() / "distribution", {components::Source::debian}, {}}};
    const auto install = [&](const char* name) {
      return store.install(components::program_named(name), {}, {}, Deadline{5min});
    };
    etcd = install("etcd");
    containerd = install("containerd");
    ctr = component("ctr");
    const ScopedVariable old_etcd{"TEST_ASSET_ETCD", etcd.path};
    const ScopedVariable old_containerd{"TEST_ASSET_CONTAINERD", containerd.path};
    NodeTest::SetUp();
  }

  static components::Version version_of(const char* name) {
    return cluster::Cluster::named("test").record().component(name).version;
  }

  components::Component etcd;
  components::Component containerd;
  Path ctr;
};

TEST_F(Upgrade, ObjectsImagesAndVolumesStay) {
  const auto pod = pod_yaml("keeper", "sleep 1000", R"(    volumeMounts: [{name: data, mountPath: /data}]
    imagePullPolicy: Never
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}})");
  apply_and_wait(pod);
  shell_in({named(), "keeper"}, "echo kept >/data/file");
  EXPECT_EQ(version_of("etcd"), etcd.version);
  EXPECT_EQ(version_of("containerd"), containerd.version);
  const auto uid = field("pod/keeper", ".metadata.uid");

  named().stop({.grace = 0s});
  named().start();
  apply_and_wait(pod);
  EXPECT_GE(version_of("etcd"), (components::Version{3, 5, 13}));
  EXPECT_EQ(version_of("containerd").major, 2);
  EXPECT_EQ(field("pod/keeper", ".metadata.uid"), uid);
  EXPECT_EQ(shell_in({named(), "keeper"}, "cat /data/file"), "kept\n");
  EXPECT_THAT(kubectl({"get", "--raw",
                       "/api/v1/"
                       "pods?watch=1&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&"
                       "allowWatchBookmarks=true&timeoutSeconds=1"}),
              HasSubstr(R"("type":"ADDED")"));
  EXPECT_THAT(succeeding(slipway({"cluster", "exec", "test", "--", ctr, "containers", "list"})),
              HasSubstr("box:1"));
}

}  // namespace
}  // namespace slipway::test
