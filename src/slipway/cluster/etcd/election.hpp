#pragma once

#include "slipway/base/deadline.hpp"
#include "slipway/cluster/state/directory.hpp"

namespace slipway::cluster {

/// Returns once a cluster's etcd serves. Even a lone member waits up to a second before it elects itself, and
/// timers that are short enough would keep an idle one busy. So it is sent the message with which a leader
/// hands over, on which a member campaigns at once. Throws `TimedOut`.
void elect_etcd(const Directory& directory, const Deadline& deadline);
/// For another etcd, whose two URLs are like "http://HOST:PORT".
void elect_etcd(const std::string& peer_url, const std::string& client_url, const Deadline& deadline);

}  // namespace slipway::cluster
