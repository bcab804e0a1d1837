// SIGKILL at seeded moments of each command that stores something. Nothing is damaged, and a rerun converges.

#include <fmt/core.h>

#include <random>
#include <thread>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "support/cluster_fixture.hpp"
#include "support/function_project.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

using cluster::NamedCluster;

/// Runs a command to its end to learn how long it takes, and then kills it once in each of several parts of
/// that time. `recover` follows every run: it checks, and brings back the state that the command starts from.
void kill_now_and_then(const Words& words, const std::function<void()>& recover) {
  const auto started = Clock::now();
  succeeding(slipway(words));
  const auto length = Clock::now() - started;
  recover();

  const auto asked = parse_integer(env("SLIPWAY_TEST_KILLS").value_or(""));
  const auto parts = asked.value_or(length < 500ms ? 6 : 2);
  std::mt19937 random{static_cast<unsigned>(parts)};
  for (std::int64_t part = 0; part < parts && !testing::Test::HasFailure(); ++part) {
    const auto moment = length * part / parts + length * static_cast<int>(random() % 100) / (100 * parts);
    SCOPED_TRACE(fmt::format("{} was killed after {}", join(words, " "), format_duration(moment)));
    Child child{slipway_command(words)};
    if (!child.wait(Deadline{moment})) child.signal(SIGKILL);
    child.wait();
    recover();
  }
}

void expect_nothing_left() {
  EXPECT_TRUE(eventually([] { return cluster_processes().empty(); }));
  EXPECT_THAT(NamedCluster::list(), IsEmpty());
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

const Words create_dev{"cluster", "create", "dev", "--controllers", "none"};

void expect_content(const kube::Connectable& cluster) {
  EXPECT_EQ(lines_of(apply::apply_yaml(cluster, config_map_yaml("kept"))), "configmap/kept unchanged\n");
}

NamedCluster with_content() {
  succeeding(slipway(create_dev));
  auto dev = NamedCluster::open("dev");
  apply::apply_yaml(dev, config_map_yaml("kept"));
  return dev;
}

TEST(Killed, RunOrAPoolLeavesNothing) {
  kill_now_and_then({"run", "--controllers", "none", "--", "true"}, expect_nothing_left);
  kill_now_and_then({"pool", "start", "--size", "1", "--controllers", "none"}, [] {
    succeeding(slipway({"pool", "start", "--size", "1", "--controllers", "none"}));
    succeeding(slipway({"pool", "stop"}));
    expect_nothing_left();
  });
}

TEST(Killed, CreateAndDeleteLeaveAWholeClusterOrNone) {
  kill_now_and_then(create_dev, [] {
    const auto again = slipway(create_dev);
    EXPECT_TRUE(again.code == 0 || contains(again.err, "there is already a cluster")) << again.err;
    apply::apply_yaml(NamedCluster::open("dev"), config_map_yaml("a"));
    succeeding(slipway({"cluster", "delete", "dev"}));
    expect_nothing_left();
  });
  with_content();
  kill_now_and_then({"cluster", "delete", "dev"}, [] {
    for (const auto& dev : NamedCluster::list()) {
      dev.start();
      expect_content(dev);
    }
    if (NamedCluster::list().empty()) with_content();
    EXPECT_EQ(cluster_directories().size(), 1U);
  });
}

TEST(Killed, StopStartAndSnapshotKeepTheContent) {
  const auto dev = with_content();
  const cluster::Snapshot snapshot{"s"};
  snapshot.take(dev);
  kill_now_and_then({"cluster", "snapshot", "dev", "s", "--force"}, [&] {
    EXPECT_GT(snapshot.summary().objects, 0U);
    EXPECT_THAT(list_directory(snapshot.file().parent_path()),
                ElementsAre(snapshot.file().parent_path() / ".lock", snapshot.file()));
  });
  kill_now_and_then({"cluster", "stop", "dev"}, [&] {
    dev.start();
    expect_content(dev);
  });
  dev.stop();
  kill_now_and_then({"cluster", "start", "dev"}, [&] {
    dev.start();
    expect_content(dev);
    dev.stop();
  });
}

using KilledOnACluster = ClusterTest;

TEST_F(KilledOnACluster, ApplyPruneAndDeleteConverge) {
  const auto file_of = [&](const std::string& prefix) {
    std::string yaml;
    for (int i = 0; i < 20; ++i) yaml += config_map_yaml(fmt::format("{}{}", prefix, i));
    return scratch.write(prefix, yaml);
  };
  const auto names = [&] {
    std::string initials;
    const auto list = get("/api/v1/namespaces/default/configmaps");
    for (const auto& each : items_at(list, {"items"})) initials += kube::name_of(each).front();
    return initials;
  };
  const Words to_a{"apply", "--prune", "--applyset", "set", "-f", file_of("a")};
  const Words to_b{"apply", "--prune", "--applyset", "set", "-f", file_of("b")};
  succeeding(slipway(to_a));
  kill_now_and_then(to_b, [&] {
    succeeding(slipway(to_a));
    EXPECT_EQ(names(), std::string(20, 'a'));
  });
  kill_now_and_then({"delete", "-f", file_of("a")}, [&] {
    succeeding(slipway({"delete", "-f", file_of("a")}));
    EXPECT_EQ(names(), "");
    succeeding(slipway(to_a));
  });
}

TEST_F(KilledOnACluster, AnAddonCanBeTakenOutWhole) {
  const auto file = scratch.write("addon.yaml", config_map_yaml("one") + config_map_yaml("two"));
  const Words enable{"cluster", "addon", "enable", "--kubeconfig", environment.kubeconfig(),
                     "own",     "-f",    file};
  const Words disable{"cluster", "addon", "disable", "--kubeconfig", environment.kubeconfig(), "own"};
  kill_now_and_then(enable, [&] {
    succeeding(slipway(enable));
    succeeding(slipway(disable));
    EXPECT_EQ(kubectl({"get", "configmaps", "-o", "name"}), "");
  });
}

Words entries_of(const Path& directory) {
  Words names;
  for (const auto& each : list_directory(directory)) names.push_back(each.filename());
  return names;
}

TEST(Killed, AFunctionsProjectStaysWhole) {
  const FunctionProject project{"go"};
  const auto files = entries_of(project.directory());
  const Scratch scratch;
  const Words create{"func", "create", "-l", "go", scratch / "hello"};
  kill_now_and_then(create, [&] {
    const auto again = slipway(create);
    EXPECT_TRUE(again.code == 0 || contains(again.err, "there is a function")) << again.err;
    EXPECT_EQ(entries_of(scratch / "hello"), files);
    remove_tree(scratch / "hello");
  });

  const auto before = project.read("func.yaml");
  kill_now_and_then({"func", "subscribe", "-p", project.directory(), "-f", "type=a"}, [&] {
    const auto after = project.read("func.yaml");
    EXPECT_TRUE(after == before || (after.starts_with(before) && after.ends_with("type: a\n"))) << after;
    project.write("func.yaml", before);
  });
}

TEST(Killed, BuildsAndPushesGiveTheSameImage) {
  REQUIRE_TOOLCHAIN("go");
  const Registry registry;
  const FunctionProject project{"go"};
  const Words build{"func", "build", "-p", project.directory(), "--push", "--registry", registry.host()};
  const auto image = succeeding(slipway(build));
  remove_tree(project.directory() / ".func");
  kill_now_and_then(build, [&] {
    EXPECT_EQ(succeeding(slipway(build)), image);
    remove_tree(project.directory() / ".func");
  });

  const Scratch scratch;
  const auto data = scratch.write("data", "");
  const Words pack{"image", "pack",     component("busybox"), "--tag", registry.host() + "/a",
                   "--add", data + ":/"};
  kill_now_and_then(pack, [&] {
    EXPECT_EQ(succeeding(slipway(pack)), succeeding(slipway(pack)));
    write_file(data, read_file(data) + "more");
  });
}

}  // namespace
}  // namespace slipway::test
