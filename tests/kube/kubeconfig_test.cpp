#include "slipway/kube/kubeconfig.hpp"

#include <fmt/core.h>

#include "slipway/kube/selector.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

std::string config(const std::string& cluster, const std::string& user, const std::string& name = "c") {
  return fmt::format(
      "current-context: {2}\ncontexts: [{{name: {2}, context: {{cluster: c, user: u}}}}]\n"
      "clusters:\n- {{name: c, cluster: {{{0}}}}}\nusers:\n- {{name: u, user: {{{1}}}}}\n",
      cluster, user, name);
}

class KubeconfigTest : public testing::Test {
 protected:
  kube::Connection read(const std::string& text) const {
    return kube::Kubeconfig{{.path = scratch.write("dir/config", text)}}.connection();
  }

  Scratch scratch;
};

TEST_F(KubeconfigTest, TheFirstFileToDefineANameSuppliesAllOfIt) {
  const auto first =
      scratch.write("a", "clusters: [{name: c, cluster: {server: 'https://first'}}]\ncurrent-context: ''");
  const auto second =
      scratch.write("b", config("server: 'https://second', tls-server-name: x", "token: two", "second"));
  const auto third = scratch.write(
      "c", "current-context: third\ncontexts: [{name: third, context: {cluster: c, namespace: ns}}]");
  const ScopedVariable list{"KUBECONFIG", fmt::format(":{}:{}:{}:{}:{}", scratch / "missing",
                                                      scratch.write("empty", ""), first, second, third)};

  const auto merged = kube::Kubeconfig{}.connection();
  EXPECT_EQ(merged.server, "https://first");
  EXPECT_EQ(merged.tls_server_name, "");
  EXPECT_EQ(merged.token, "two");
  EXPECT_EQ(merged.default_namespace, "default");
  EXPECT_EQ(kube::Kubeconfig{{.context = "third"}}.connection().default_namespace, "ns");
  EXPECT_EQ(kube::Kubeconfig{{.path = second}}.connection().server, "https://second");
  EXPECT_THAT(error_of([] { kube::Kubeconfig{{.context = "typo"}}.connection(); }),
              HasSubstr("it has: second, third"));
  EXPECT_THAT(error_of([&] { kube::Kubeconfig{{.path = scratch / "missing"}}.connection(); }),
              HasSubstr("No such file"));
}

TEST_F(KubeconfigTest, PathsStartAtTheFileThatNamesThem) {
  scratch.write("dir/ca.pem", "CA");
  const auto connection =
      read(config("server: s, certificate-authority: ca.pem",
                  "tokenFile: t, client-certificate-data: Q1JU, client-key: ca.pem, exec: {apiVersion: "
                  "client.authentication.k8s.io/v1beta1, command: ./login}"));
  EXPECT_EQ(connection.ca_pem, "CA");
  EXPECT_EQ(connection.certificate_pem, "CRT");
  EXPECT_EQ(connection.token_file, scratch / "dir/t");
  EXPECT_EQ(connection.exec->command, scratch / "dir/./login");
}

TEST_F(KubeconfigTest, ContradictionsAreRefusedWithTheirLine) {
  const std::vector<std::array<std::string, 3>> cases{
      {"server: s, certificate-authority: a, certificate-authority-data: YQ==", "",
       ":4: certificate-authority and"},
      {"server: s, certificate-authority-data: YQ==, insecure-skip-tls-verify: true", "",
       ":4: certificate-authority-data and insecure"},
      {"server: s, certificate-authority-data: '?'", "", ":4: certificate-authority-data is not base64"},
      {"server: s, proxy-url: 'ftp://p'", "", ":4: proxy-url must be"},
      {"server: s, insecure-skip-tls-verify: 'true'", "",
       ":4: insecure-skip-tls-verify must be true or false"},
      {"", "", ":4: this cluster has no server"},
      {"server: s", "token: t, username: u", ":6: token and username"},
      {"server: s", "token: 5", ":6: token must be a string"},
      {"server: s", "client-certificate-data: YQ==", ":6: this user has a client certificate but no"},
      {"server: s", "as-groups: [g]", ":6: as-uid, as-groups and as-user-extra need"},
      {"server: s", "auth-provider: {name: gcp}", ":6: the auth-provider \"gcp\""},
      {"server: s", "auth-provider: {name: oidc}, exec: {command: x}", ":6: auth-provider and exec"},
      {"server: s", "exec: {apiVersion: client.authentication.k8s.io/v1, command: x}",
       ":6: exec needs an interactiveMode"},
      {"server: s", "exec: {apiVersion: client.authentication.k8s.io/v1alpha1, command: x}",
       ":6: exec needs the apiVersion"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(error_of([&] { read(config(each[0], each[1])); }), HasSubstr("config" + each[2]));
  }
}

TEST_F(KubeconfigTest, FallsBackToHomeAndThenToThePodsAccount) {
  const ScopedVariable none{"KUBECONFIG", std::nullopt};
  const ScopedVariable home{"HOME", scratch.path()};
  const kube::Kubeconfig kubeconfig{{.service_account_directory = scratch / "account"}};
  EXPECT_THAT(error_of([&] { kubeconfig.connection(); }), HasSubstr("no cluster is configured"));

  scratch.write("account/token", "t");
  scratch.write("account/ca.crt", "CA");
  scratch.write("account/namespace", "pods\n");
  const ScopedVariable host{"KUBERNETES_SERVICE_HOST", "::1"};
  const ScopedVariable port{"KUBERNETES_SERVICE_PORT", "443"};
  const auto inside = kubeconfig.connection();
  EXPECT_EQ(inside.server, "https://[::1]:443");
  EXPECT_EQ(inside.token_file, scratch / "account/token");
  EXPECT_EQ(inside.ca_pem, "CA");
  EXPECT_EQ(inside.default_namespace, "pods");
  const ScopedVariable chosen{"POD_NAMESPACE", "chosen"};
  EXPECT_EQ(kubeconfig.connection().default_namespace, "chosen");

  scratch.write(".kube/config", config("server: 'https://home'", ""));
  EXPECT_EQ(kubeconfig.connection().server, "https://home");
}

TEST(Selector, MatchesAsKubectlDoes) {
  const StringMap labels{{"app", "web"}, {"example.com/size", "5"}, {"empty", ""}};
  for (const auto* text :
       {"", "app", "app=web", " app == web ", "app!=db", "tier!=db", "!tier", "app in (db, web)",
        "tier notin (a)", "empty=", "example.com/size>4,example.com/size<6"}) {
    EXPECT_TRUE(kube::Selector::parse(text).matches(labels)) << text;
  }
  for (const auto* text : {"tier", "!app", "app=db", "app notin (web)", "app>1", "app,tier", "tier in (a)"}) {
    EXPECT_FALSE(kube::Selector::parse(text).matches(labels)) << text;
  }
  for (const auto* text : {"=a", "a,", "a in b", "a in (b", "a>b", "a b", "a=b=c"}) {
    EXPECT_THROW(kube::Selector::parse(text), Error) << text;
  }
}

}  // namespace
}  // namespace slipway::test
