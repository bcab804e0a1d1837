#include "slipway/cluster/etcd/election.hpp"

#include <thread>

#include "slipway/base/backoff.hpp"
#include "slipway/cluster/cri/protobuf.hpp"
#include "slipway/cluster/etcd/client.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// Raft's MsgTimeoutNow.
std::string order_to_campaign(std::uint64_t member) {
  return Protobuf::field(1, 14) + Protobuf::field(2, member);
}

/// A member ignores it while it replays its log, and once it leads.
void urge_to_campaign(net::HttpClient& peer, const std::string& origin, const Deadline& deadline) {
  const auto members = peer.send({.url = origin + "/members"}, deadline);
  const auto versions = parse_json(peer.send({.url = origin + "/version"}, deadline).body);
  const auto listed = parse_json(members.body);
  for (const auto& member : items_at(listed, {})) {
    peer.send({.method = "POST",
               .url = origin + "/raft",
               .headers = {{"X-Etcd-Cluster-ID", members.header("x-etcd-cluster-id")},
                           {"X-Server-Version", text_at(versions, {"etcdserver"})},
                           {"X-Min-Cluster-Version", "3.0.0"}},
               .body = order_to_campaign(value_at(member, {"id"}).to_number<std::uint64_t>())},
              deadline);
  }
}

void urge_until_it_serves(net::HttpClient& peer, const std::string& origin, EtcdClient etcd) {
  const std::jthread urging{[&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        Deadline{stop}.pause_for(5ms);
        urge_to_campaign(peer, origin, Deadline{stop});
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is not listening yet, or elected
      }
    }
  }};
  etcd.await();
}

}  // namespace

void elect_etcd(const Directory& directory, const Deadline& deadline) {
  const net::SocketPath socket{directory.path() / etcd_peer_socket};
  net::HttpClient peer{{.unix_socket = socket.string()}};
  urge_until_it_serves(peer, "http://localhost", {directory, deadline});
}

void elect_etcd(const std::string& peer_url, const std::string& client_url, const Deadline& deadline) {
  net::HttpClient peer;
  urge_until_it_serves(peer, peer_url, {client_url, deadline});
}

}  // namespace slipway::cluster
