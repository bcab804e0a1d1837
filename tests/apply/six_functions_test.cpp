// One suite for apply and delete by text, URL and kustomization, on every sort of cluster that has the one
// method which they ask for.

#include <unistd.h>

#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "support/cluster_fixture.hpp"
#include "support/http_server.hpp"
#include "support/places.hpp"

namespace slipway::test {
namespace {

struct ThreeLines : kube::Connectable {
  kube::Connection connection() const override { return kube::Kubeconfig{}.connection(); }
};

/// A cluster that controller-runtime's envtest starts, known by host, authority, certificate and key alone.
class Envtest : public kube::Connectable {
 public:
  explicit Envtest(const Path& program)
      : child_{{.arguments = {program, "-hold"},
                .environment = {{"TEST_ASSET_ETCD", component("etcd")},
                                {"TEST_ASSET_KUBE_APISERVER", component("kube-apiserver")},
                                {"TMPDIR", files_.path()}},
                .descriptors = {{STDIN_FILENO, input_.read.get()},
                                {STDOUT_FILENO, output_.write.get()},
                                {STDERR_FILENO, STDERR_FILENO}}}} {
    output_.write.close();
    std::string line;
    while (!line.ends_with('\n') && read_some(output_.read.get(), line)) continue;
    access_ = parse_json(line);
  }
  ~Envtest() override {
    input_.write.close();
    child_.wait();
  }

  kube::Connection connection() const override {
    return {text_at(access_, {"host"}), text_at(access_, {"ca"}), text_at(access_, {"certificate"}),
            text_at(access_, {"key"})};
  }

 private:
  Scratch files_;
  Pipe input_ = make_pipe();
  Pipe output_ = make_pipe();
  Child child_;
  Json access_;
};

using Function = apply::Report (*)(const kube::Connectable&, const std::string&, const apply::Options&);

class SixFunctions : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "Envtest") {
      const auto program = go_peer("envtest");
      if (!program) GTEST_SKIP() << "the envtest peer needs Go";
      cluster = std::make_shared<Envtest>(*program);
      return;
    }
    cluster = own = std::make_shared<cluster::ControlPlane>();
    if (GetParam() == "Kubeconfig") {
      cluster = std::make_shared<kube::Kubeconfig>(kube::KubeconfigOptions{.path = own->kubeconfig()});
    }
    if (GetParam() == "ThreeLines") {
      variable.emplace("KUBECONFIG", own->kubeconfig());
      cluster = std::make_shared<ThreeLines>();
    }
  }

  void expect_life_cycle(Function apply, Function remove, const std::string& source) {
    SCOPED_TRACE(source);
    const apply::Options options{.namespace_name = "shop", .wait = true};
    auto rehearsal = options;
    rehearsal.dry_run = true;
    auto forced = options;
    forced.force = true;
    kube::Client client{cluster->connection()};
    const std::string widget = "/apis/test.slipway.dev/v1/namespaces/shop/widgets/w";
    const auto status_of = [&](const std::string& path) {
      return client.send({.path = path}, Deadline{1min}).status;
    };

    EXPECT_EQ(apply(*cluster, source, rehearsal).summary(), "4 created");
    EXPECT_EQ(status_of("/api/v1/namespaces/shop"), 404);
    EXPECT_EQ(apply(*cluster, source, options).summary(), "4 created");
    EXPECT_EQ(apply(*cluster, source, options).summary(), "4 unchanged");

    client.request({.method = "PATCH",
                    .path = widget,
                    .body = R"({"spec":{"size":9}})",
                    .content_type = "application/merge-patch+json"},
                   Deadline{1min});
    EXPECT_THROW(apply(*cluster, source, options), apply::Incomplete);
    EXPECT_EQ(apply(*cluster, source, forced).summary(), "1 configured, 3 unchanged");

    EXPECT_EQ(remove(*cluster, source, rehearsal).summary(), "4 deleted");
    EXPECT_EQ(status_of(widget), 200);
    EXPECT_EQ(remove(*cluster, source, options).summary(), "4 deleted");
    EXPECT_EQ(status_of("/api/v1/namespaces/shop"), 404);
    EXPECT_EQ(remove(*cluster, source, options).summary(), "4 absent");
  }

  std::shared_ptr<cluster::ControlPlane> own;
  std::shared_ptr<kube::Connectable> cluster;
  std::optional<ScopedVariable> variable;
};

TEST_P(SixFunctions, ApplyAndDelete) {
  const auto yaml = instance_yaml("Widget", "w", "{size: 1}") + config_map_yaml("c") + crd_yaml("Widget") +
                    namespace_yaml("shop");
  const Scratch scratch;
  scratch.write("app/all.yaml", yaml);
  scratch.write("app/kustomization.yaml", "resources: [all.yaml]\n");
  const HttpServer site{HttpServer::files_in(scratch.path())};
  run_checked({.arguments = {"sh", "-ec",
                             "git init -qb v1; git add .; git -c user.name=t -c user.email=t@test.invalid -c "
                             "commit.gpgsign=false commit -qm app"},
               .environment = {{"GIT_DIR", std::nullopt}, {"GIT_INDEX_FILE", std::nullopt}},
               .directory = scratch.path()},
              Deadline{1min});

  expect_life_cycle(apply::apply_yaml, apply::delete_yaml, yaml);
  expect_life_cycle(apply::apply_url, apply::delete_url, site.url() + "/app/all.yaml");
  expect_life_cycle(apply::apply_kustomization, apply::delete_kustomization, scratch / "app");
  expect_life_cycle(apply::apply_kustomization, apply::delete_kustomization,
                    "file://" + scratch.path().string() + "//app?ref=v1&timeout=2m");
}

INSTANTIATE_TEST_SUITE_P(On, SixFunctions,
                         testing::Values("ControlPlane", "Envtest", "Kubeconfig", "ThreeLines"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace slipway::test
