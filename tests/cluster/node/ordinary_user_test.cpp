#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/sandbox/id_map.hpp"
#include "support/http_server.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

/// Root prepares the user "nobody" as a distribution would prepare a person, in this test's mounts alone.
class OrdinaryUser : public HostTest {
 protected:
  void SetUp() override {
    if (!is_root()) GTEST_SKIP() << "all other tests of a node are run by an ordinary user already";
    HostTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    give_range("nobody:300000:65536\n");
    ASSERT_EQ(mount("tmpfs", "/dev/net", "tmpfs", 0, "mode=755"), 0);
    ASSERT_EQ(mknod("/dev/net/tun", S_IFCHR, makedev(10, 200)), 0);
    chmod("/dev/net/tun", 0666);

    make_private_directories(home / "cache");
    succeeding(run({"sh", "-ec", R"(
cp -al "$1" "$2/cache/" 2>/dev/null || cp -au "$1" "$2/cache/"
cp "$3" "$2/slipway"
find "$2" -type d -exec chown 65534:65534 {} +
chmod 755 "$2/..")",
                    "sh", cache_directory() / "components-v1", home, slipway_program()}));
  }

  void TearDown() override {
    if (path_exists(home / "state/clusters/own")) as_user("slipway cluster delete own");
  }

  void give_range(const std::string& table) {
    for (const auto* file : {"/etc/subuid", "/etc/subgid"}) cover(file, table);
  }

  Outcome as_user(const std::string& script, const std::string& input = {}) const {
    return run({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "-i", "-C", home,
                "HOME=" + home.string(), fmt::format("PATH={}:/usr/bin:/bin", home.string()),
                "SLIPWAY_STATE_DIR=state", "SLIPWAY_CACHE_DIR=cache", "SLIPWAY_INSTALL_FROM=nowhere", "sh",
                "-ec", script},
               input);
  }

  const Path home = scratch.path() / "home";
};

TEST_F(OrdinaryUser, RunsANodeAndRemovesEveryFile) {
  const HttpServer site{HttpServer::in_turn({{.body = "from outside"}}), {}, 80, outside};
  const auto created =
      as_user(R"sh(
mkdir www && printf hello >www/index.html
slipway cluster create own --nodes 2 --mount www:/shared
slipway cluster exec own -- slipway cluster node exec own slipway-2 -- cp /shared/index.html /shared/copy
test "$(stat -c %u www/copy)" = 65534
slipway cluster exec own -- slipway image pack "$(slipway components path busybox)" --tag box:1 --cluster own --add www:/www
slipway apply --cluster own --wait --timeout 3m -f -)sh",
              web_yaml() + pod_yaml("writer", "mkdir -m 700 /data/own; touch /data/own/file; sleep 1000", R"(
    volumeMounts: [{name: data, mountPath: /data}]
  nodeSelector: {kubernetes.io/hostname: slipway}
  volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})"));
  ASSERT_EQ(created.code, 0) << created.err;

  const auto visit = [&](const std::string& command) {
    return as_user("slipway cluster exec own -- " + command).out;
  };
  EXPECT_TRUE(eventually([&] { return visit("curl -s http://web.default.svc") == "hello"; }));
  EXPECT_EQ(visit("sh -c 'id -u; touch made; stat -c %u made'"), "65534\n65534\n");
  EXPECT_EQ(visit(fmt::format("kubectl exec writer -- /busybox wget -qO- http://{}", outside)),
            "from outside");

  const auto registry =
      text_at(parse_json(as_user("slipway cluster list -o json").out).at("clusters").at(0), {"registry"});
  EXPECT_EQ(as_user(fmt::format("curl -sS http://{}/v2/", registry)).out, "{}");
  EXPECT_THAT(slipway({"image", "pack", "true", "--tag", registry + "/theirs"}).err,
              HasSubstr("answers only the user who started its cluster"));

  EXPECT_EQ(as_user(R"sh(
slipway cluster node stop own slipway >&2
slipway cluster snapshot own saved >&2
slipway cluster node remove own slipway-2 >&2
slipway run --from saved -- slipway cluster node exec slipway -- find /var/lib/slipway -name file -printf %U)sh")
                .out,
            "65532");

  succeeding(as_user("slipway cluster stop own"));
  give_range("nobody:500000:65536\n");
  EXPECT_THAT(as_user("slipway cluster start own").err, HasSubstr("restore your ranges"));
  EXPECT_THAT(as_user("slipway cluster delete own").err, HasSubstr("remove that directory as root"));
  give_range("nobody:300000:65536\n");
  succeeding(as_user("slipway run --node -- true"));
  EXPECT_THAT(list_directory(home / "state/clusters"), ElementsAre(home / "state/clusters/.lock"));
}

TEST_F(OrdinaryUser, ListsRemovesAndFreesImages) {
  succeeding(as_user(R"sh(
slipway cluster create own --node
for tag in box:1 box:1 box:2; do
  echo "$tag" >>history
  slipway image pack "$(slipway components path busybox)" --tag "$tag" --cluster own --add history:/history
done
slipway image remove box:2 --cluster own)sh"));
  std::string names;
  eventually([&] {
    names = as_user("slipway image list --cluster own | cut -d ' ' -f 1").out;
    return !contains(names, "@");
  });
  EXPECT_EQ(names, "NAME\ndocker.io/library/box:1\n");
}

TEST_F(OrdinaryUser, CannotUseRootsRegistryOrLoadBalancersNorPublishALowPort) {
  const auto registry = text_at(
      parse_json(succeeding(slipway({"cluster", "create", "roots", "--node", "-o", "json"}))), {"registry"});
  const auto url = fmt::format("http://{}/v2/app/blobs/uploads/", registry);
  EXPECT_THAT(as_user("curl -si -X POST " + url).out, StartsWith("HTTP/1.1 403"));
  EXPECT_THAT(run({"curl", "-si", "--noproxy", "*", "-X", "POST", url}).out, StartsWith("HTTP/1.1 202"));

  succeeding(slipway({"image", "pack", component("busybox"), "--tag", "box:1", "--cluster", "roots", "--add",
                      scratch.write("index.html", "hello") + ":/www/"}));
  succeeding(slipway({"apply", "--cluster", "roots", "--wait", "-f", "-"}, web_yaml("LoadBalancer")));
  const auto address = cluster::Nodes{cluster::NamedCluster::open("roots")}.ports().at(0).address;
  EXPECT_TRUE(eventually([&] { return run({"curl", "-s", "--noproxy", "*", address}).out == "hello"; }));
  EXPECT_EQ(as_user("curl -s " + address).out, "");

  EXPECT_THAT(as_user("slipway run --node --publish 80:30080 -- true").err,
              AllOf(HasSubstr("too low for this user"), HasSubstr("ip_unprivileged_port_start=80")));
}

TEST_F(OrdinaryUser, CanReadNoFileOfAnothersClustersAndReachNoServer) {
  // Only Slipway's own modes stand in the way.
  const ScopedVariable state{"SLIPWAY_STATE_DIR", scratch / "roots"};
  make_private_directories(state_directory());
  chmod(state_directory().c_str(), 0755);
  const auto mask = umask(0);
  succeeding(slipway({"cluster", "create", "node", "--node"}));
  succeeding(slipway({"cluster", "create", "plane"}));
  succeeding(slipway({"cluster", "snapshot", "plane", "saved"}));
  umask(mask);

  auto paths = succeeding(run({"find", state_directory(), "-type", "f,s"}));
  EXPECT_THAT(paths, AllOf(HasSubstr("ca.key"), HasSubstr("node/runtime\n"), HasSubstr("node/door\n"),
                           HasSubstr("saved")));
  for (const auto pid : cluster_processes()) paths += fmt::format("/proc/{0}/cwd/.\n/proc/{0}/ns/net\n", pid);
  EXPECT_EQ(
      as_user(R"(while read -r path; do if [ -r "$path" ] || [ -w "$path" ]; then echo "$path"; fi; done)",
              paths)
          .out,
      "");

  // This network is the test's own, so all that listens in it is Slipway's: two API servers and the registry.
  const auto sockets = succeeding(
      run({"sh", "-c", "ss -Hlntux | awk '$1 ~ /tcp|udp/ || $2 ~ /LISTEN/ && $5 ~ /^@/ {print $5}'"}));
  EXPECT_EQ(split(trim(sockets), '\n').size(), 3U) << sockets;
  for (const auto address : split(trim(sockets), '\n')) {
    EXPECT_THAT(std::string{address}, StartsWith("127.0.0.1:"));
    const auto answers =
        as_user(fmt::format("for url in https://{0}/api/v1/secrets http://{0}/v2/; do curl -sko /dev/null -w "
                            "'%{{http_code}} ' $url || true; done",
                            address));
    EXPECT_THAT(answers.out, AllOf(HasSubstr("403"), Not(HasSubstr("200")))) << address;
  }
  for (const auto* name : {"node", "plane"}) succeeding(slipway({"cluster", "delete", name}));
}

TEST_F(OrdinaryUser, IsToldWhatIsMissingByDoctorAndByAFailedStart) {
  EXPECT_THAT(succeeding(as_user("slipway doctor")), HasSubstr("This machine can run a node"));
  const auto expect_diagnosis = [&](const std::string& script, const std::string& remedy) {
    for (const auto* command : {"slipway doctor", "slipway cluster create own --node"}) {
      const auto outcome = as_user(fmt::format(fmt::runtime(script), command));
      EXPECT_EQ(outcome.code, 1) << command;
      EXPECT_THAT(outcome.out + outcome.err, HasSubstr("to fix it: " + remedy)) << command;
    }
  };

  expect_diagnosis("cp /usr/bin/newuidmap .; {}", "install your distribution's package of it again");
  remove_tree(home / "newuidmap");
  expect_diagnosis("unshare -r sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; {}'",
                   "sudo sysctl -w user.max_user_namespaces");
  give_range("other:100000:65536\nnobody:165536:1000\n");
  expect_diagnosis("{}", "sudo usermod --add-subuids 166536-232071 --add-subgids 166536-232071 nobody");

  chmod("/dev/net/tun", 0600);
  EXPECT_THAT(as_user("slipway doctor -o json").out,
              AllOf(HasSubstr(R"("ok": false)"), HasSubstr("sudo chmod 666 /dev/net/tun")));
}

TEST(SubordinateRanges, AreFoundByNameOrNumber) {
  using sandbox::find_subordinate_range;
  EXPECT_EQ(find_subordinate_range("# note\nann:1000:10\r\nanne:5:70000\nann:200000:65536\r\n", "ann", 7),
            200000);
  EXPECT_EQ(find_subordinate_range("7:300000:65535", "ann", 7), 300000);
  for (const auto* table : {"", "ann:0:65536", "ann:x:65536", "ann:100000:65534", "ann:4294967000:65536"}) {
    EXPECT_EQ(find_subordinate_range(table, "ann", 7), std::nullopt) << table;
  }
}

}  // namespace
}  // namespace slipway::test
