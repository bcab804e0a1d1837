// A local server plays the makers' sites. Most tests serve small scripts that only print a version; the last
// serves the real programs.

#include <fmt/core.h>

#include <atomic>
#include <list>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/toolbox.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"
#include "support/places.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

using components::Toolbox;
using components::Version;

class Install : public testing::Test {
 protected:
  Install() {
    for (const auto* name : {"KUBEBUILDER_ASSETS", "TEST_ASSET_ETCD", "TEST_ASSET_KUBE_APISERVER",
                             "TEST_ASSET_KUBECTL", "SLIPWAY_INSTALL_FROM"}) {
      variables.emplace_back(name, std::nullopt);
    }
  }

  void use_empty_cache() {
    variables.emplace_back("SLIPWAY_CACHE_DIR", scratch / "cache");
    variables.emplace_back("SLIPWAY_MIRROR", server.url());
    variables.emplace_back("SLIPWAY_INSTALL_FROM", "makers");
  }

  std::string fake(const Path& file, const std::string& version) const {
    return scratch.script(file, "echo Version: v" + version);
  }

  /// Packs the directory "stage" as controller-tools does, and lists it in the index.
  void publish_archive(const std::string& version) {
    const auto name = fmt::format("envtest-v{}-linux-{}.tar.gz", version, host_architecture());
    const auto link = fmt::format(
        "github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v{}/{}", version, name);
    const auto file = scratch.write("site/" + link, "");
    run_checked(
        {.arguments = {"tar", "-chf", file, "-I", "gzip -1", "-C", scratch / "stage", "controller-tools"}},
        Deadline{2min});
    Hasher hasher{Hasher::Algorithm::sha512};
    hasher.add(read_file(file));
    index += fmt::format("  v{}:\n    {}:\n      hash: {}\n      selfLink: https://{}\n", version, name,
                         to_hex(hasher.finish()), link);
    scratch.write(
        "site/raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml", index);
    last_archive = file;
  }

  void publish_program(const std::string& version, const std::string& name,
                       const std::string& content) const {
    const auto file =
        fmt::format("site/dl.k8s.io/release/v{}/bin/linux/{}/{}", version, host_architecture(), name);
    scratch.write(file, content);
    scratch.write(file + ".sha256", sha256_hex(content));
  }

  void publish_etcd(const std::string& version) const {
    const auto name = fmt::format("etcd-v{}-linux-{}", version, host_architecture());
    const auto release = fmt::format("site/github.com/etcd-io/etcd/releases/download/v{}/", version);
    const auto file = scratch.write(release + name + ".tar.gz", "");
    fake("stage/" + name + "/etcd", version);
    run_checked({.arguments = {"tar", "-czf", file, "-C", scratch / "stage", name}}, Deadline{1min});
    scratch.write(release + "SHA256SUMS", fmt::format("{}  {}.tar.gz\n", sha256_hex(read_file(file)), name));
  }

  void publish_fakes(const std::string& version) {
    for (const auto* name : {"kube-apiserver", "kubectl"}) {
      fake(Path{"stage/controller-tools/envtest"} / name, version);
    }
    fake("stage/controller-tools/envtest/etcd", "3.6.4");
    publish_archive(version);
    publish_program(version, "kube-controller-manager", read_file(fake("manager", version)));
  }

  static std::string version_of(const std::string& name, const std::string& kubernetes = {}) {
    return Toolbox{Version::parse(kubernetes)}.require(name, Deadline{1min}).version.to_string();
  }

  std::size_t downloads_of(std::string_view suffix) const {
    return std::ranges::count_if(server.requests(),
                                 [&](const HttpRequest& each) { return each.target.ends_with(suffix); });
  }

  void TearDown() override {
    while (!variables.empty()) variables.pop_back();
  }

  Scratch scratch;
  std::string index = "releases:\n";
  std::string last_archive;
  std::atomic<bool> stall = false;
  HttpServer server{[this, serve = HttpServer::files_in(scratch / "site")](const HttpRequest& request) {
    if (request.target.ends_with(".tar.gz")) eventually([this] { return !stall; });
    return serve(request);
  }};
  std::list<ScopedVariable> variables;
};

TEST_F(Install, TakesTheNewestListedPatchAndTheRestFromTheSameRelease) {
  use_empty_cache();
  for (const auto* version : {"1.33.0", "1.34.10", "1.34.2", "1.35.0"}) publish_fakes(version);
  EXPECT_EQ(version_of("kube-apiserver"), "1.34.10");
  EXPECT_EQ(version_of("etcd"), "3.6.4");
  EXPECT_EQ(version_of("kubectl"), "1.34.10");
  EXPECT_EQ(version_of("kube-controller-manager"), "1.34.10");
  EXPECT_EQ(downloads_of(".tar.gz"), 1);
  EXPECT_EQ(version_of("kubectl", "1.33"), "1.33.0");
  EXPECT_THAT(error_of([] { version_of("kubectl", "1.31"); }), HasSubstr("stable-1.31.txt"));
}

TEST_F(Install, APatchWithoutAnArchiveComesFromTheKubernetesRelease) {
  use_empty_cache();
  publish_fakes("1.33.0");
  publish_program("1.33.7", "kube-apiserver", read_file(fake("server", "1.33.7")));
  EXPECT_EQ(version_of("kube-apiserver", "1.33.7"), "1.33.7");
  EXPECT_EQ(version_of("etcd", "1.33.7"), "3.6.4");
}

TEST_F(Install, AVersionThatEnvtestHasNotPackedAndTheLatestComeFromTheirOwnReleases) {
  use_empty_cache();
  publish_fakes("1.34.1");
  publish_etcd("3.6.10");
  for (const auto* marker : {"stable", "stable-1.37"})
    scratch.write(fmt::format("site/dl.k8s.io/release/{}.txt", marker), "v1.37.3\n");
  for (const auto* name : {"kube-apiserver", "kubectl"})
    publish_program("1.37.3", name, read_file(fake("server", "1.37.3")));
  EXPECT_EQ(version_of("kube-apiserver", "1.37"), "1.37.3");
  EXPECT_EQ(version_of("etcd", "1.37"), "3.6.10");
  const Words latest{"components", "path", "kubectl", "--kubernetes-version", "latest"};
  EXPECT_THAT(slipway(latest).out, HasSubstr("kubectl/1.37.3/"));

  remove_tree(scratch / "site/dl.k8s.io");
  EXPECT_THAT(slipway(latest).err, HasSubstr("taking Kubernetes 1.37.3, the latest that can be had"));
}

TEST_F(Install, KustomizeIsCheckedAgainstItsReleasesList) {
  use_empty_cache();
  const auto release = "site/github.com/kubernetes-sigs/kustomize/releases/download/kustomize/v5.8.1/";
  const auto name = fmt::format("kustomize_v5.8.1_linux_{}.tar.gz", host_architecture());
  const auto file = scratch.write(release + name, "");
  fake("stage/kustomize", "5.8.1");
  run_checked({.arguments = {"tar", "-czf", file, "-C", scratch / "stage", "kustomize"}}, Deadline{1min});
  scratch.write(std::string{release} + "checksums.txt",
                fmt::format("00  other.zip\n{}  {}\n", sha256_hex(read_file(file)), name));
  EXPECT_EQ(version_of("kustomize"), "5.8.1");
}

TEST_F(Install, ANodesProgramsComeFromTheirMakersWithTheirCompanions) {
  use_empty_cache();
  const auto name = fmt::format("containerd-2.3.4-linux-{}.tar.gz", host_architecture());
  const auto file =
      scratch.write("site/github.com/containerd/containerd/releases/download/v2.3.4/" + name, "");
  for (const auto* each : {"containerd", "containerd-shim-runc-v2"}) fake(Path{"stage/bin"} / each, "2.3.4");
  run_checked({.arguments = {"tar", "-czf", file, "-C", scratch / "stage", "bin"}}, Deadline{1min});
  write_file(file + ".sha256sum", fmt::format("{} *{}\n", sha256_hex(read_file(file)), name));

  const std::string release = "site/github.com/opencontainers/runc/releases/download/v1.4.1/";
  const auto runc = fake(release + "runc." + host_architecture(), "1.4.1");
  scratch.write(release + "runc.sha256sum", fmt::format("00  runc.other\n{}  runc.{}\n",
                                                        sha256_hex(read_file(runc)), host_architecture()));

  const components::Store store{components::StoreSettings::from_environment()};
  const auto install = [&](const char* program) {
    return store.install(components::program_named(program), {}, {}, Deadline{1min});
  };
  EXPECT_TRUE(path_exists(install("containerd").path.parent_path() / "containerd-shim-runc-v2"));
  EXPECT_EQ(install("runc").version.to_string(), "1.4.1");
  EXPECT_THAT(error_of([&] { install("nft"); }), HasSubstr("Debian's is nftables"));
}

TEST_F(Install, ANodesProgramIsTakenFromPathIfItFits) {
  const auto real = component("registry");
  use_empty_cache();
  const ScopedVariable path{"PATH", scratch / "bin"};
  make_private_directories(scratch / "bin");
  create_symlink(real, scratch.path() / "bin/docker-registry");
  create_symlink(real, scratch.path() / "bin/kubelet");  // it says 2.8.2
  create_symlink(real, scratch.path() / "bin/kustomize");
  EXPECT_EQ(Toolbox{}.require("registry", Deadline{1min}).origin, "PATH");
  for (const auto* name : {"kubelet", "kustomize"}) {
    EXPECT_FALSE(Toolbox{}.find(name, Deadline{1min})) << name;
  }
}

TEST_F(Install, ABrokenVariableIsReportedUnlessTheChosenVersionOverrulesIt) {
  const ScopedVariable etcd{"TEST_ASSET_ETCD", scratch / "absent"};
  EXPECT_THAT(error_of([] { version_of("etcd", "1.34"); }), HasSubstr("TEST_ASSET_ETCD"));
}

TEST_F(Install, DebianGivesAProgramWithTheLibrariesThatTheHostLacksAndAgainIfOneIsLost) {
  if (!find_program("apt-get")) GTEST_SKIP() << "apt-get is not installed";
  const components::Store store{{scratch / "cache", {components::Source::debian}, {}}};
  const auto& program = components::program_named("nft");
  const auto install = [&] {
    auto nft = store.install(program, {}, {}, Deadline{4min});
    EXPECT_THAT(run({nft.path, "--version"}, {}, {{"LD_LIBRARY_PATH", nft.libraries()}}).out,
                StartsWith("nftables v1."));
    return nft;
  };
  const auto libraries = install().path.parent_path() / "lib";
  make_private_directories(libraries);
  write_file(libraries / "libnftables.so.1", "no library");
  EXPECT_FALSE(store.find(program, {}));
  install();
}

TEST_F(Install, ADamagedDownloadInstallsNothing) {
  use_empty_cache();
  publish_fakes("1.34.1");
  write_file(last_archive, read_file(last_archive) + "x");
  scratch.write(
      fmt::format("site/dl.k8s.io/release/v1.34.1/bin/linux/{}/kube-controller-manager", host_architecture()),
      "altered");
  for (const auto* name : {"etcd", "kube-controller-manager"}) {
    EXPECT_THAT(error_of([&] { version_of(name); }), HasSubstr("has the checksum"));
    EXPECT_FALSE(Toolbox{}.find(name, Deadline{1min}));
  }
}

TEST_F(Install, RacingInstallsDownloadOnceAndPrintOnlyThePath) {
  use_empty_cache();
  publish_fakes("1.34.1");
  std::vector<Outcome> outcomes(4);
  parallel_for_each(outcomes, 4, [](Outcome& each) { each = slipway({"components", "path", "kubectl"}); });
  for (const auto& each : outcomes) {
    EXPECT_EQ(each.out, scratch / "cache/components-v1/kubectl/1.34.1/kubectl\n") << each.err;
  }
  EXPECT_EQ(downloads_of(".tar.gz"), 1);
  EXPECT_THAT(slipway({"components", "list"}).out,
              testing::ContainsRegex("kubectl +1.34.1 +selected.*\nkustomize +missing"));
}

TEST_F(Install, AKilledInstallIsClearedByTheNext) {
  use_empty_cache();
  publish_fakes("1.34.1");
  stall = true;
  {
    const Child killed{slipway_command({"components", "install", "etcd"})};
    ASSERT_TRUE(eventually([&] { return downloads_of(".tar.gz") == 1; }));
  }
  stall = false;
  EXPECT_THAT(list_directory(scratch / "cache/components-v1/.staging"), Not(IsEmpty()));
  EXPECT_EQ(version_of("etcd"), "3.6.4");
  EXPECT_THAT(list_directory(scratch / "cache/components-v1/.staging"), IsEmpty());
}

TEST_F(Install, VariablesComeFirstUnlessAVersionIsChosen) {
  use_empty_cache();
  publish_fakes("1.34.1");
  publish_fakes("1.32.0");
  fake("assets/kube-apiserver", "1.32.0");
  fake("assets/etcd", "3.5.1");
  const ScopedVariable assets{"KUBEBUILDER_ASSETS", scratch / "assets"};
  const ScopedVariable etcd{"TEST_ASSET_ETCD", fake("own-etcd", "3.5.2")};
  EXPECT_EQ(version_of("kube-apiserver"), "1.32.0");
  EXPECT_EQ(version_of("etcd"), "3.5.2");
  EXPECT_THAT(server.requests(), IsEmpty());
  EXPECT_EQ(version_of("kube-controller-manager"), "1.32.0");
  EXPECT_EQ(version_of("kube-apiserver", "1.34"), "1.34.1");

  fake("assets/kube-apiserver", "1.29.10");
  EXPECT_THAT(error_of([] { version_of("kube-apiserver"); }),
              HasSubstr("KUBEBUILDER_ASSETS: Kubernetes 1.29.10 is too old"));
}

TEST_F(Install, AFailedInstallIsTriedAgainByTheNextCall) {
  use_empty_cache();
  EXPECT_THROW(version_of("kube-controller-manager"), Error);
  publish_fakes("1.34.1");
  EXPECT_EQ(version_of("kube-controller-manager"), "1.34.1");
}

TEST_F(Install, AFlawedEtcdIsReplacedAndAStoredClusterMovesByOneMinorVersionAtMost) {
  use_empty_cache();
  ProgressLog log;
  const Toolbox toolbox{{}, log.progress()};
  const Deadline deadline{1min};
  fake("cache/components-v1/etcd/3.4.16/etcd", "3.4.16");
  const auto recorded = toolbox.require("etcd", deadline);
  toolbox.mend("etcd", deadline);
  EXPECT_THAT(log.text(), HasSubstr("etcd 3.4.16 can lose its last write"));

  publish_etcd("3.6.10");
  toolbox.mend("etcd", deadline);
  EXPECT_EQ(version_of("etcd"), "3.6.10");
  EXPECT_EQ(toolbox.recover(recorded, deadline).version.to_string(), "3.4.16");
  fake("cache/components-v1/etcd/3.4.23/etcd", "3.4.23");
  EXPECT_EQ(toolbox.recover(recorded, deadline).version.to_string(), "3.4.23");
  EXPECT_THAT(log.text(), HasSubstr("etcd 3.4.23 cannot serve streaming lists"));
  publish_etcd("3.5.29");
  EXPECT_EQ(toolbox.recover(recorded, deadline).version.to_string(), "3.5.29");
}

TEST_F(Install, ACondaOnPathDoesNotBringItsOldEtcd) {
  use_empty_cache();
  publish_etcd("3.6.10");
  scratch.script("bin/conda", ": >" + scratch / "asked");
  const ScopedVariable path{"PATH", scratch / "bin"};
  const Toolbox toolbox{
      {}, {}, {cache_directory(), {components::Source::conda, components::Source::makers}, server.url()}};
  EXPECT_EQ(toolbox.require("etcd", Deadline{1min}).version.to_string(), "3.6.10");
  EXPECT_FALSE(path_exists(scratch / "asked"));
}

TEST_F(Install, AStoredClusterNeverGetsAnEarlierContainerd) {
  use_empty_cache();
  const ScopedVariable path{"PATH", scratch / "bin"};
  for (const auto* file : {"containerd", "containerd-shim-runc-v2"})
    fake(Path{"cache/components-v1/containerd/1.7.24"} / file, "1.7.24");
  EXPECT_THAT(error_of([&] {
                Toolbox{}.recover({"containerd", {2, 1, 9}, scratch / "gone/2.1.9/containerd"},
                                  Deadline{1min});
              }),
              HasSubstr("cannot install containerd 2.1 or later"));
}

TEST_F(Install, AFailingCondaFallsBackToTheMakers) {
  use_empty_cache();
  publish_fakes("1.34.1");
  scratch.script("bin/micromamba", "echo \"$@\" >" + scratch / "asked" + "; exit 1");
  const ScopedVariable path{"PATH", scratch / "bin"};
  const Toolbox toolbox{
      {}, {}, {cache_directory(), {components::Source::conda, components::Source::makers}, server.url()}};
  EXPECT_EQ(toolbox.require("kubectl", Deadline{1min}).version.to_string(), "1.34.1");
  EXPECT_THAT(read_file(scratch / "asked"), HasSubstr("kubernetes-client=1.34.3"));
}

TEST_F(Install, CondaForgeGivesThePinnedRelease) {
  if (!find_program("micromamba")) GTEST_SKIP() << "micromamba is not installed";
  const Toolbox toolbox{{}, {}, {scratch / "cache", {components::Source::conda}, {}}};
  EXPECT_EQ(toolbox.require("kustomize", Deadline{4min}).version.to_string(), "5.8.1");
}

TEST_F(Install, TheMakersPathRunsARealCluster) {
  const auto version = version_of("kube-apiserver");
  make_private_directories(scratch / "stage/controller-tools/envtest");
  for (const auto* name : {"etcd", "kube-apiserver", "kubectl"}) {
    create_symlink(component(name), scratch.path() / "stage/controller-tools/envtest" / name);
  }
  publish_archive(version);
  use_empty_cache();

  const auto outcome = slipway({"run", "--", "kubectl", "get", "namespace", "default", "-o", "name"});
  EXPECT_EQ(outcome.out, "namespace/default\n") << outcome.err;
  // The site has no controller manager.
  EXPECT_THAT(outcome.err,
              AllOf(HasSubstr("installing kube-apiserver"), HasSubstr("note: running without controllers")));
}

TEST(Version, IsReadFromUsersAndPrograms) {
  EXPECT_EQ(components::checked_kubernetes_version("v1.33.x"), "1.33");
  EXPECT_EQ(Version::find_in("k8s v1.35.0-alpha.3")->to_string(), "1.35.0");
  for (const auto* bad : {"1", "1.x.3", "newest", "1.-3", "1.29"}) {
    EXPECT_THROW(components::parse_kubernetes_version(bad), Error) << bad;
  }
}

}  // namespace
}  // namespace slipway::test
