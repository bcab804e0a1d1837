#include <sys/socket.h>
#include <unistd.h>

#include "slipway/base/error.hpp"
#include "slipway/cluster/envtest/stand_ins.hpp"
#include "slipway/cluster/envtest/suite.hpp"
#include "slipway/cluster/etcd/election.hpp"
#include "slipway/cluster/servers/flags.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/acceptor.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/forwarder.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

/// Listens for a spare, if one could take this etcd's place.
class HandoverSocket {
 public:
  explicit HandoverSocket(const Suite& suite) {
    const auto url = suite.value_of("listen-client-urls");
    const StringMap usual{{"advertise-client-urls", url},
                          {"data-dir", suite.value_of("data-dir")},
                          {"listen-client-urls", url},
                          {"listen-peer-urls", suite.value_of("listen-peer-urls")},
                          {"unsafe-no-fsync", "true"}};
    if (!url.starts_with("http://") || !suite.has_given_only(usual) || !suite.has_scratch_directory() ||
        !Suite::ignores_output() || running_pools().empty())
      return;
    path_ = Suite::handover_socket(net::Url::parse(url).port);
    listener_ = net::listen_unix(path_, net::Framing::packets);
  }
  HandoverSocket(const HandoverSocket&) = delete;
  HandoverSocket& operator=(const HandoverSocket&) = delete;
  ~HandoverSocket() {
    if (listener_) unlink(path_.c_str());
  }

  int fd() const { return listener_.get(); }
  Fd accept() const {
    return Fd::checked(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC), "cannot take a spare");
  }

 private:
  Path path_;
  Fd listener_;
};

/// The message holds the spare's directory, and its owner's socket. The spare lives for as long as we hold
/// that, and so outlasts a stop of the API server alone.
int lead_to_spare(const Suite& suite, const Fd& sender, const net::FdMessage& spare) {
  net::Forwarder forwarder;
  const net::Acceptor clients{
      net::listen_tcp(net::Url::parse(suite.value_of("listen-client-urls")).authority()),
      [&](const Fd& client, const std::stop_token&) {
        if (auto etcd = net::connect_unix(Path{spare.text} / etcd_client_socket))
          forwarder.join(client.duplicate(), std::move(*etcd));
      }};
  net::send_message(sender, "taken");
  wait_readable(suite.stop_fds({spare.descriptors.at(0).get()}), Deadline{});
  return suite.wants_stop() ? 0 : 1;
}

/// Only an etcd that is alone and on loopback, as envtest's is. Its own timer ends the election at the
/// latest.
void hasten_election(const Suite& suite, const std::stop_token& stop) try {
  const auto peers = suite.value_of("listen-peer-urls");
  if (!suite.value_of("initial-cluster").empty() || !net::is_loopback(net::Url::parse(peers).host)) return;
  elect_etcd(peers, suite.value_of("listen-client-urls"), Deadline{std::chrono::seconds{10}, stop});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): envtest says so if etcd does not come up
}

}  // namespace

int stand_in_for_etcd(const std::vector<std::string>& flags) {
  const Suite suite{flags, "data-dir"};
  auto etcd = suite.launch(real_program("etcd"));
  const std::jthread election{[&](const std::stop_token& stop) { hasten_election(suite, stop); }};
  const HandoverSocket handover{suite};
  const auto fds = suite.stop_fds({etcd.exit_fd(), handover.fd()});
  while (!suite.wants_stop() && fds.at(wait_readable(fds, Deadline{}).value()) == handover.fd()) {
    const auto sender = handover.accept();
    if (const auto spare = net::receive_message(sender)) {
      etcd.terminate(Duration::zero());
      return lead_to_spare(suite, sender, *spare);
    }
  }
  return suite.conclude(etcd, !suite.has_scratch_directory());
}

}  // namespace slipway::cluster
