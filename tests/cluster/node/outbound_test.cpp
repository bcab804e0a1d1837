#include <fmt/core.h>
#include <sys/mount.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "support/http_server.hpp"
#include "support/node_fixture.hpp"
#include "support/places.hpp"
#include "support/registry.hpp"

namespace slipway::test {
namespace {

class Outbound : public NodeTest {
 protected:
  void SetUp() override {
    if (!is_root()) GTEST_SKIP() << "only root can make the network that plays the internet";
    HostTest::SetUp();
  }
};

TEST_F(Outbound, PodsReachTheOutsideAndPullFromItButNotTheHostsLoopback) {
  const auto zone =
      fmt::format(". {{\n bind 127.0.0.1\n hosts /dev/null {{\n  {} example.test\n }}\n}}\n", outside);
  const Child resolver{{.arguments = {component("coredns"), "-conf", scratch.write("Corefile", zone)}}};
  const HttpServer site{HttpServer::in_turn({{.body = "from outside"}}), {}, 80, outside};
  const HttpServer private_to_host{HttpServer::in_turn({{}})};

  const auto authority = net::make_authority("test");
  const auto identity = net::issue_certificate(authority, {"registry", {}, {"example.test"}});
  const Registry registry{{.http = fmt::format("tls: {{certificate: {}, key: {}}}",
                                               scratch.write("crt", identity.certificate_pem),
                                               scratch.write("key", identity.key_pem)),
                           .address = outside}};
  const ScopedVariable trusted{"SSL_CERT_FILE", scratch.write("ca.pem", authority.certificate_pem)};
  create();

  const auto image = fmt::format("example.test:{}/public/app", registry.port());
  succeeding(slipway({"image", "pack", "/bin/echo", "--tag", image, "--", "pulled"}));
  EXPECT_EQ(output_of(fmt::format("image: '{}'", image)), "pulled\n");

  const auto pod = start_pod("client");
  EXPECT_EQ(shell_in(pod, "wget -qO- http://example.test"), "from outside");
  for (const auto* address : {"10.0.2.2", "10.0.2.3", "10.244.0.1", "127.0.0.1"}) {
    EXPECT_EQ(shell_in(pod, fmt::format("timeout 2 wget -qO- http://{}:{} || echo closed", address,
                                        private_to_host.port())),
              "closed\n");
  }
  EXPECT_THAT(private_to_host.requests(), IsEmpty());
}

TEST_F(Outbound, WithoutItTheNodeStartsAndSaysSo) {
  succeeding(run({find_system_program("ip").value_or("ip"), "route", "delete", "default"}));
  const auto offline = slipway({"run", "--node", "--", "true"});
  EXPECT_EQ(offline.code, 0);
  EXPECT_THAT(offline.err, HasSubstr("note: this machine is offline"));

  ASSERT_EQ(mount("tmpfs", "/dev/net", "tmpfs", 0, nullptr), 0);
  const auto without_device = slipway(
      {"run", "--node", "--cluster-network", "--", "curl", "-sS", "--noproxy", "*", "http://example.test"});
  EXPECT_THAT(without_device.err, AllOf(HasSubstr("note: pods have no outbound traffic"),
                                        HasSubstr("modprobe tun"), HasSubstr("Could not resolve host")));
}

}  // namespace
}  // namespace slipway::test
