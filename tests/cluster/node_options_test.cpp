#include "slipway/cluster/node_options.hpp"

#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/network.hpp"
#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

TEST(NodeOptions, PortsAndMountsAreReadAsDockerSpellsThem) {
  for (const auto& [text, whole] : StringMap{{"8080:80", "127.0.0.1:8080:80"},
                                             {"localhost:1:2/TCP", "127.0.0.1:1:2"},
                                             {"0.0.0.0:53:30053/udp", "0.0.0.0:53:30053/udp"},
                                             {"[::1]:1:65535", "[::1]:1:65535"}}) {
    EXPECT_EQ(cluster::PublishedPort::parse(text).to_string(), whole);
  }
  for (const auto* text : {"", "80", "80:", "0:80", "80:65536", "host:80:80", "80:80/sctp", "80-90:80-90"}) {
    EXPECT_THAT(error_of([&] { cluster::PublishedPort::parse(text); }), HasSubstr("not a port to publish"))
        << text;
  }
  const auto mount = cluster::Mount::parse("a:b c:/data:ro");
  EXPECT_EQ(mount.host, "a:b c");
  EXPECT_EQ(mount.node, "/data");
  EXPECT_TRUE(mount.read_only);
}

TEST(NodeOptions, TheRangesSettleTheFamiliesAndTheNodesAddresses) {
  const auto addresses = [](const cluster::Options& options, int slot) {
    return join(cluster::to_strings(cluster::Network::choose(options).addresses_of(slot)), " ");
  };
  EXPECT_EQ(addresses({}, 0), "10.244.0.1");
  EXPECT_EQ(addresses({.ip_family = cluster::IpFamily::dual, .pod_range = "192.168.9.9/20"}, 11),
            "192.168.11.1 fd00:10:244:b::1");
  EXPECT_EQ(addresses({.service_range = "fd01::/112"}, 1), "fd00:10:244:1::1");
  EXPECT_EQ(addresses({.service_range = "fd01::/112, 10.1.0.0/16"}, 1), "fd00:10:244:1::1 10.244.1.1");
}

TEST(NodeOptions, WhatIsWrongIsRefusedBeforeAStart) {
  const Scratch scratch;
  int count = 0;
  const auto file = [&](const std::string& cluster) {
    return "--config=" +
           scratch.write(std::to_string(++count) + ".yaml", "version: 1\ncluster:\n  " + cluster);
  };
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--nodes=0"}, "not a number from 1 to 64"},
      {{"--nodes=2", "--kcp"}, "kcp has no nodes"},
      {{"--publish=1:2"}, "add --node"},
      {{"--ip-family=dual"}, "only a cluster with nodes"},
      {{"--node", "--network=a"}, "needs a name"},
      {{"--nodes=3", "--pod-range=10.1.0.0/23"}, "room for 2 nodes"},
      {{"--node", "--pod-range=10.96.0.0/20"}, "overlaps 10.96.0.0/16, which is for Services"},
      {{"--node", "--service-range=10.0.0.0/16"}, "overlaps 10.0.2.0/24"},
      {{"--node", "--pod-range=10.1.0.0/25"}, "too small"},
      {{"--node", "--ip-family=ipv4", "--pod-range=fd00::/56"}, "not of the cluster's IP family"},
      {{"--node", "--mount=/tmp:data"}, "is not a mount"},
      {{"--node", "--mount=/tmp:/var"}, "in the way of the node's own /var/lib/containerd"},
      {{"--node", "--mount=/tmp:/var/log/pods"}, "in the way of the node's own /var/log/pods"},
      {{"--node", "--mount=/tmp:/a", "--mount=/usr:/a/"}, "two mounts are at /a"},
      {{"--node", "--mount=/no/such:/data"}, "/no/such: it does not exist"},
      {{"--node", "--publish=192.0.2.99:8080:80"}, "no address 192.0.2.99"},
      {{file("nodes: [{name: a}, {name: a}]")}, ".yaml:3: there is already a node"},
      {{file("nodes:\n  - taints: [gpu]")}, ".yaml:4: \"gpu\" is not a taint"},
      {{file("nodes: [{kubelet: {cgroupDriver: systemd}}]")}, "set the kubelet's cgroupDriver itself"},
      {{file("nodes: [{name: A_b}]")}, "cannot be a node's name"},
      {{file("nodes: 1.5")}, "from 1 to 64 nodes"},
      {{file("{kind: control-plane, nodes: 2}")}, "cannot go with the kind"},
      {{file("nodes: 3"), "--nodes=2"}, "lists 3 nodes"}};
  for (auto [words, reason] : cases) {
    words.insert(words.begin(), "run");
    words.insert(words.end(), {"--", "true"});
    const auto outcome = slipway(words);
    EXPECT_NE(outcome.code, 0);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
  EXPECT_THAT(slipway({"pool", "start", "--node", "--publish=8080:80"}).err, HasSubstr("cannot all publish"));
  EXPECT_THAT(cluster_directories(), IsEmpty());
}

}  // namespace
}  // namespace slipway::test
