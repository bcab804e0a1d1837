#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mount.h>
#include <unistd.h>

#include "faults/outcomes.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "slipway/sandbox/namespaces.hpp"
#include "support/cluster_fixture.hpp"
#include "support/empty_cache.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

using cluster::NamedCluster;

/// The state directory is on a small disk, in this test's own mounts.
class FullDisk : public testing::Test {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "only root can mount a small disk";
    ASSERT_TRUE(sandbox::isolate_mounts());
    ASSERT_EQ(mount("tmpfs", disk.path().c_str(), "tmpfs", 0, "size=300m,mode=700"), 0);
  }

  void TearDown() override {
    for (const auto& each : NamedCluster::list()) each.remove();
    umount2(disk.path().c_str(), MNT_DETACH);
  }

  void leave_free(std::uintmax_t bytes) const {
    make_room();
    const auto ballast = open_file(disk / "ballast", O_WRONLY | O_CREAT);
    // A running etcd may take some of the room between the two calls.
    ASSERT_TRUE(eventually([&] {
      const auto size = std::filesystem::space(disk.path()).available - bytes;
      return posix_fallocate(ballast.get(), 0, static_cast<off_t>(size)) == 0;
    }));
  }
  void make_room() const { remove_tree(disk / "ballast"); }

  static void expect_refusal(const Words& words, int code = 1, const EnvironmentChanges& changes = {}) {
    const auto outcome = slipway(words, {}, changes);
    EXPECT_TRUE(fails_clearly(outcome, code)) << join(words, " ");
    EXPECT_THAT(to_lower(outcome.err), HasSubstr("no space left")) << join(words, " ");
  }

  Scratch disk;
  ScopedVariable state{"SLIPWAY_STATE_DIR", disk / "state"};
  const Words create{"cluster", "create", "dev", "--controllers", "none"};
};

TEST_F(FullDisk, AClusterThatDoesNotFitLeavesNothing) {
  succeeding(slipway({"run", "--controllers", "none", "--", "true"}));  // making the seed takes more room
  for (const std::size_t room : {0UL, 16'384UL, mebibyte, 20 * mebibyte}) {
    SCOPED_TRACE(room);
    leave_free(room);
    const auto outcome = slipway(create);
    if (outcome.code == 0) {
      NamedCluster::open("dev").remove();
    } else {
      expect_refusal(create);
      expect_refusal({"run", "--controllers", "none", "--", "true"}, 125);
    }
    EXPECT_THAT(cluster_directories(), IsEmpty());
    EXPECT_TRUE(eventually([] { return cluster_processes().empty(); }));
  }
}

TEST_F(FullDisk, ASeedThatDoesNotFitIsMadeOnceThereIsRoom) {
  const EmptyCache cache;
  for (const std::size_t room : {mebibyte, 20 * mebibyte}) {
    SCOPED_TRACE(room);
    leave_free(room);
    expect_refusal(create);
    EXPECT_THAT(cluster_directories(), IsEmpty());
  }
  make_room();
  succeeding(slipway(create));
  EXPECT_THAT(list_directory(cache.seeds()),
              testing::Contains(testing::Truly([](const Path& each) { return path_exists(each / "etcd"); })));
}

TEST_F(FullDisk, AClusterKeepsWhatItAcknowledgedAndASnapshotWhatItHad) {
  succeeding(slipway(create));
  const auto dev = NamedCluster::open("dev");
  const cluster::Snapshot snapshot{"s"};
  snapshot.take(dev);
  const auto saved = read_file(snapshot.file());

  leave_free(0);
  expect_refusal({"cluster", "snapshot", "dev", "s", "--force"});
  EXPECT_EQ(read_file(snapshot.file()), saved);
  EXPECT_THAT(list_directory(snapshot.file().parent_path()),
              ElementsAre(snapshot.file().parent_path() / ".lock", snapshot.file()));

  std::string acknowledged = namespace_yaml("default");
  Outcome outcome;
  for (int i = 0; i < 100 && outcome.code == 0; ++i) {
    const auto yaml = config_map_yaml(fmt::format("c{}", i), "{a: " + std::string(500'000, 'a') + "}");
    outcome = slipway({"apply", "--cluster", "dev", "-f", "-", "--timeout", "2m"}, yaml);
    if (outcome.code == 0) acknowledged += yaml;
  }
  EXPECT_TRUE(fails_clearly(outcome));
  ASSERT_TRUE(eventually([&] { return dev.status().state == cluster::ClusterStatus::State::failed; }));
  EXPECT_THAT(dev.status().reason, AllOf(StartsWith("etcd "), HasSubstr("the disk is full")));
  dev.stop();

  make_room();
  dev.start();
  EXPECT_EQ(apply::apply_yaml(dev, acknowledged).count(apply::Action::created), 0U);
  leave_free(0);
  succeeding(slipway({"cluster", "delete", "dev"}));
}

TEST_F(FullDisk, AProjectIsNeverHalfWritten) {
  succeeding(slipway({"func", "create", "-l", "go", disk / "old"}));
  const auto before = read_file(disk / "old/func.yaml");
  const auto files = list_directory(disk / "old");
  leave_free(0);
  expect_refusal({"func", "subscribe", "-p", disk / "old", "-f", "type=a"});
  EXPECT_EQ(read_file(disk / "old/func.yaml"), before);
  EXPECT_EQ(list_directory(disk / "old"), files);
  for (std::size_t pages = 0; pages < 20 && !path_exists(disk / "new"); ++pages) {
    leave_free(pages * 4096);
    const auto outcome = slipway({"func", "create", "-l", "go", disk / "new"});
    EXPECT_EQ(list_directory(disk / "new").size(), outcome.code == 0 ? files.size() : 0) << outcome.err;
  }
}

TEST_F(FullDisk, AFullCacheStopsOnlyWhatNeedsIt) {
  succeeding(slipway(create));
  const Registry registry;
  const auto program = component("busybox");
  const Scratch small;
  ASSERT_EQ(mount("tmpfs", small.path().c_str(), "tmpfs", 0, "size=4k"), 0);
  small.write("ballast", "x");
  const EnvironmentChanges cache{{"SLIPWAY_CACHE_DIR", small.path()}};
  succeeding(slipway({"apply", "--cluster", "dev", "-f", "-"}, config_map_yaml("a"), cache));
  expect_refusal({"image", "pack", program, "--tag", registry.host() + "/a"}, 1, cache);
  umount(small.path().c_str());
}

TEST(FullOutput, IsAFailure) {
  EXPECT_TRUE(fails_clearly(run({"sh", "-c", "$0 version >/dev/full", slipway_program()})));
}

}  // namespace
}  // namespace slipway::test
