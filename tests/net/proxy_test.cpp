#include "slipway/net/http/proxy.hpp"

#include <fmt/core.h>

#include "slipway/net/http/client.hpp"
#include "slipway/net/http/download.hpp"
#include "support/basics.hpp"
#include "support/http_server.hpp"

namespace slipway::test {
namespace {

TEST(Proxy, FollowsGosRules) {
  const net::ProxyEnvironment environment{
      "http://secure", "http://plain",
      "Corp.test, .sub.test,*.star.test,port.test:8443,192.0.2.0/25,2001:db8::/32"};
  const auto proxy = [&](const std::string& url) {
    return net::proxy_for(net::Url::parse(url), environment);
  };
  for (const auto* direct : {"localhost", "127.9.9.9", "[::1]", "corp.test", "a.CORP.test", "a.sub.test",
                             "a.star.test", "port.test:8443", "192.0.2.127", "[2001:db8::1]"}) {
    EXPECT_EQ(proxy(std::string{"https://"} + direct), "") << direct;
  }
  for (const auto* proxied : {"notcorp.test", "sub.test", "port.test", "192.0.2.128"}) {
    EXPECT_EQ(proxy(std::string{"https://"} + proxied), "http://secure") << proxied;
  }
  EXPECT_EQ(proxy("http://other.test"), "http://plain");
}

class HttpsProxy : public testing::Test {
 protected:
  std::string outcome(net::HttpOptions options) const {
    if (options.proxy_url.empty()) options.proxy_url = proxy.url();
    return error_of([&] { net::HttpClient{options}.send({.url = server.url()}, Deadline{1min}); });
  }

  Scratch scratch;
  net::Credential of_server = net::make_authority("server");
  net::Credential of_proxy = net::make_authority("proxy");
  std::string both = of_server.certificate_pem + of_proxy.certificate_pem;
  HttpServer server{HttpServer::in_turn({{.body = "hello"}}),
                    net::issue_certificate(of_server, {"server", {}, {"127.0.0.1", "site.test"}})};
  HttpServer proxy{HttpServer::in_turn({{}}), net::issue_certificate(of_proxy, {"proxy", {}, {"127.0.0.1"}})};
};

TEST_F(HttpsProxy, ThatOfTheEnvironmentIsVerifiedEvenForAnInsecureServer) {
  const ScopedVariable variable{"HTTPS_PROXY", proxy.url()};
  const ScopedVariable exempt{"NO_PROXY", "nothing.test"};
  EXPECT_THAT(error_of([] {
                net::HttpClient{{.insecure = true}}.send({.url = "https://site.test/"}, Deadline{1min});
              }),
              StartsWith("cannot trust the proxy"));
  EXPECT_THAT(proxy.requests(), IsEmpty());
}

TEST_F(HttpsProxy, IsVerifiedByTheServersAuthoritiesOrTheUsualOnes) {
  EXPECT_EQ(outcome({.ca_pem = both}), "no error");
  EXPECT_EQ(outcome({.insecure = true}), "no error");
  EXPECT_THAT(outcome({.ca_pem = of_server.certificate_pem}),
              StartsWith("cannot trust the proxy " + proxy.url()));

  const ScopedVariable usual{"SSL_CERT_FILE", scratch.write("ca.pem", of_proxy.certificate_pem)};
  EXPECT_EQ(outcome({.ca_pem = of_server.certificate_pem}), "no error");
  EXPECT_THAT(outcome({}), HasSubstr("check the server's address and the certificate authority"));
}

TEST_F(HttpsProxy, CarriesDownloads) {
  const ScopedVariable usual{"SSL_CERT_FILE", scratch.write("ca.pem", both)};
  const ScopedVariable for_https{"HTTPS_PROXY", proxy.url()};
  const ScopedVariable for_all{"NO_PROXY", "none.test"};
  EXPECT_EQ(net::fetch_text(fmt::format("https://site.test:{}", server.port()), 100, Deadline{1min}),
            "hello");
}

TEST_F(HttpsProxy, IsNamedWithoutItsPasswordWhenItRefuses) {
  const HttpServer closed{HttpServer::in_turn({{.status = 407}})};
  EXPECT_THAT(outcome({.proxy_url = fmt::format("http://me:hunter2@127.0.0.1:{}", closed.port())}),
              AllOf(StartsWith("the proxy " + closed.url() + " refuses"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace slipway::test
