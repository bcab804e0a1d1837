#include "slipway/cluster/registry_traffic.hpp"

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/net/relay.hpp"
#include "slipway/net/url.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto patience_with_a_push = 10min;

struct RequestLine {
  std::string_view method;
  std::string target;

  /// "manifests" or "blobs", whatever the repository is called.
  bool is_about(std::string_view kind) const {
    const auto parts = split(cut(target, "?").before, '/');
    const auto from_end = [&](std::size_t count) {
      return parts.size() < count ? "" : parts[parts.size() - count];
    };
    return from_end(2) == kind || (from_end(2) == "uploads" && from_end(3) == kind);
  }
};

/// A client waits for each answer, so a request starts a piece. A body that looks like one only claims too
/// much.
std::optional<RequestLine> request_at_start_of(std::string_view bytes) {
  constexpr std::size_t longest_line = 8192;
  const auto [method, rest, found] = cut(bytes.substr(0, longest_line), " /v2/");
  if (!found || !is_one_of(method, {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"})) return std::nullopt;
  return RequestLine{method, net::percent_decode(cut(rest, " ").before)};
}

}  // namespace

void RegistryTraffic::relay(const Fd& client, const Fd& registry, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const auto connection = connections_.emplace(connections_.end());
  lock.unlock();
  try {
    net::relay(
        client, registry, stop, [&](std::string_view bytes) { hear_request(*connection, bytes); },
        [&](std::string_view bytes) { hear_answer(*connection, bytes); });
  } catch (...) {
    hear_end(connection);
    throw;
  }
  hear_end(connection);
}

void RegistryTraffic::hear_request(Connection& connection, std::string_view bytes) {
  const auto request = request_at_start_of(bytes);
  const std::scoped_lock lock{mutex_};
  if (!request) {
    auto& text = connection.manifest_request;
    if (!text.empty() && text.size() < oci::largest_document) text += bytes;
    return;
  }
  const auto digests = oci::digests_in(request->target);
  connection.claims.insert(digests.begin(), digests.end());
  connection.has_written |= !is_one_of(request->method, {"GET", "HEAD"});
  if (request->is_about("blobs") && !is_one_of(request->method, {"GET", "DELETE"})) {
    connection.unsettled.insert(digests.begin(), digests.end());
  }
  if (request->method == "PUT" && request->is_about("manifests")) connection.manifest_request = bytes;
}

void RegistryTraffic::hear_answer(Connection& connection, std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  const auto status = cut(bytes, " ").after.substr(0, 3);
  if (connection.manifest_request.empty() || status == "100") return;
  const auto request = std::exchange(connection.manifest_request, {});
  answered_.notify_all();
  if (status != "201") return;
  for (const auto& digest : oci::digests_in(request)) {
    left_claims_.erase(digest);
    for (auto& each : connections_) each.unsettled.erase(digest);
  }
  if (listener_) listener_();
}

void RegistryTraffic::hear_end(std::list<Connection>::iterator connection) {
  const std::scoped_lock lock{mutex_};
  std::erase_if(left_claims_, [now = Clock::now()](const auto& claim) { return claim.second < now; });
  for (const auto& digest : connection->unsettled) left_claims_[digest] = Clock::now() + patience_with_a_push;
  if (connection->has_written && listener_) listener_();
  connections_.erase(connection);
  answered_.notify_all();
}

void RegistryTraffic::on_change(std::function<void()> listener) {
  const std::scoped_lock lock{mutex_};
  listener_ = std::move(listener);
}

void RegistryTraffic::hold(const Deadline& deadline,
                           const std::function<void(const std::set<std::string>&)>& work) {
  const auto is_calm = [this] {
    return std::ranges::all_of(connections_,
                               [](const Connection& each) { return each.manifest_request.empty(); });
  };
  std::unique_lock lock{mutex_};
  if (!answered_.wait_until(lock, deadline.stop(), deadline.time(), is_calm)) {
    deadline.throw_if_cancelled();
    throw TimedOut{"a push to the node's registry does not end"};
  }
  std::set<std::string> claimed;
  for (const auto& each : connections_) claimed.insert(each.claims.begin(), each.claims.end());
  for (const auto& [digest, lapse] : left_claims_) {
    if (lapse > Clock::now()) claimed.insert(digest);
  }
  work(claimed);
}

}  // namespace slipway::cluster
