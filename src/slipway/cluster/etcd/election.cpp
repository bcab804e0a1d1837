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

std::vector<net::Request> orders_for_members(net::HttpClient& peer, const std::string& origin,
                                             const Deadline& deadline) {
  const auto members = peer.send({.url = origin + "/members"}, deadline);
  const auto versions = parse_json(peer.send({.url = origin + "/version"}, deadline).body);
  const auto listed = parse_json(members.body);
  std::vector<net::Request> orders;
  for (const auto& member : items_at(listed, {})) {
    orders.push_back({.method = "POST",
                      .url = origin + "/raft",
                      .headers = {{"X-Etcd-Cluster-ID", members.header("x-etcd-cluster-id")},
                                  {"X-Server-Version", text_at(versions, {"etcdserver"})},
                                  {"X-Min-Cluster-Version", "3.0.0"}},
                      .body = order_to_campaign(value_at(member, {"id"}).to_number<std::uint64_t>())});
  }
  if (orders.empty()) throw Error{"etcd has no member yet"};
  return orders;
}

/// A member ignores the order while it replays its log, and once it leads.
void keep_urging(net::HttpClient& peer, const std::string& origin, const Deadline& deadline) try {
  const auto orders =
      retry_until({5ms, 5ms}, deadline, [&] { return orders_for_members(peer, origin, deadline); });
  do {
    for (const auto& order : orders) retry_until({5ms, 5ms}, deadline, [&] { peer.send(order, deadline); });
  } while (deadline.pause_for(5ms));
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it serves, or its own timer will elect it
}

void urge_until_it_serves(net::HttpClient& peer, const std::string& origin, EtcdClient etcd) {
  const std::jthread urging{[&](const std::stop_token& stop) { keep_urging(peer, origin, Deadline{stop}); }};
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
