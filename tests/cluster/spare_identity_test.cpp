#include "slipway/cluster/spare_identity.hpp"

#include <set>

#include "support/basics.hpp"

namespace slipway::test {
namespace {

class SpareIdentity : public testing::Test {
 protected:
  /// Whether the identity is one that it has not been before.
  bool is_new() { return seen_.insert(cluster::spare_identity({record}, "")).second; }

  Scratch scratch;
  cluster::Record record{.components = {{"etcd", {"etcd", {3, 5, 0}, scratch.write("etcd", "one build")}}}};

 private:
  std::set<std::string> seen_;
};

TEST_F(SpareIdentity, FollowsTheContentOfFilesThatFlagsNameAndThatThoseName) {
  const auto admission = scratch.write("a b/admission.yaml", "plugins: [{name: A, path: inner/a.yaml}]");
  scratch.write("a b/inner/a.yaml",
                "{kubeConfigFile: " + scratch / "hook.pem" + ", again: ../admission.yaml}");
  record.apiserver_args = {"--admission-control-config-file=" + admission,
                           "--tls-sni-cert-key=" + scratch / "crt" + "," + scratch / "key" + ":example.test"};
  EXPECT_TRUE(is_new());
  for (const auto* file : {"crt", "key", "hook.pem", "a b/inner/a.yaml", "a b/admission.yaml"}) {
    scratch.write(file, "\"not YAML");
    EXPECT_TRUE(is_new()) << file;
    scratch.write(file, "\"not YAML");
    EXPECT_FALSE(is_new()) << file;
  }
}

TEST_F(SpareIdentity, FollowsProgramsAndTheVariablesThatServersHeed) {
  EXPECT_TRUE(is_new());
  scratch.write("etcd", "another build");
  EXPECT_TRUE(is_new());
  for (const auto* name : {"HTTPS_PROXY", "no_proxy", "GODEBUG", "KUBE_FEATURE_WatchListClient", "TZ"}) {
    const ScopedVariable variable{name, "changed"};
    EXPECT_TRUE(is_new()) << name;
  }
  const ScopedVariable authorities{"SSL_CERT_FILE", scratch.write("ca.pem", "one")};
  EXPECT_TRUE(is_new());
  scratch.write("ca.pem", "two");
  EXPECT_TRUE(is_new());

  const ScopedVariable unheeded{"PWD", "/elsewhere"};
  EXPECT_FALSE(is_new());
}

TEST_F(SpareIdentity, SparesMayNotShareAnAuditLog) {
  record.apiserver_args = {"--audit-log-path=-"};
  EXPECT_NO_THROW(cluster::require_fit_for_spares(record));
  record.apiserver_args = {"--audit-log-path=/tmp/audit.log"};
  EXPECT_THAT(error_of([&] { cluster::require_fit_for_spares(record); }), HasSubstr("/tmp/audit.log"));
}

}  // namespace
}  // namespace slipway::test
