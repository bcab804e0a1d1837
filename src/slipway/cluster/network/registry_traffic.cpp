#include "slipway/cluster/network/registry_traffic.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

constexpr auto patience_with_a_push = 10min;

struct RequestLine {
  std::string_view method;
  /// What follows "/v2/".
  std::string target;

  /// The repository, if the request is about its "manifests" or "blobs", whatever it is called itself.
  std::string repository_with(std::string_view kind) const {
    auto parts = split(cut(target, "?").before, '/');
    if (parts.size() < 3) return {};
    parts.pop_back();
    if (parts.back() == "uploads") parts.pop_back();
    if (parts.back() != kind || parts.size() < 2) return {};
    return {parts.front().begin(), parts[parts.size() - 2].end()};
  }

  bool stores_manifest() const { return method == "PUT" && !repository_with("manifests").empty(); }

  bool names_other_digest() const { return contains(target, "sha384:") || contains(target, "sha512:"); }

  /// Empty for a request that is no part of a push.
  std::string repository_pushed_to() const {
    if (stores_manifest()) return repository_with("manifests");
    return is_one_of(method, {"GET", "DELETE"}) ? "" : repository_with("blobs");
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

/// `tap` sees each piece before it is passed on.
void copy_one_way(const Fd& from, const Fd& to, const std::function<void(std::string_view)>& tap) {
  net::send_without_delay(to);
  try {
    for (std::string bytes; read_some(from.get(), bytes); bytes.clear()) {
      tap(bytes);
      write_all(to.get(), bytes);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the other direction may still hold a last answer
  }
  shutdown(to.get(), SHUT_WR);
}

}  // namespace

void RegistryTraffic::relay(const Fd& client, const Fd& registry, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  const auto connection = connections_.emplace(connections_.end());
  lock.unlock();
  try {
    const std::stop_callback interrupt{stop, [&] {
                                         shutdown(client.get(), SHUT_RDWR);
                                         shutdown(registry.get(), SHUT_RDWR);
                                       }};
    const std::jthread back{[&] {
      copy_one_way(registry, client, [&](std::string_view bytes) { hear_answer(*connection, bytes); });
    }};
    copy_one_way(client, registry, [&](std::string_view bytes) { hear_request(*connection, bytes); });
  } catch (...) {
    hear_end(connection);
    throw;
  }
  hear_end(connection);
}

void RegistryTraffic::hear_request(Connection& connection, std::string_view bytes) {
  const auto request = request_at_start_of(bytes);
  const std::scoped_lock lock{mutex_};
  if (request) {
    const auto digests = oci::digests_in(request->target);
    connection.claims.insert(digests.begin(), digests.end());
    connection.has_written |= !is_one_of(request->method, {"GET", "HEAD"});
    connection.pushing_to = request->repository_pushed_to();
    if (!connection.pushing_to.empty())
      pushes_[connection.pushing_to].claims.insert(digests.begin(), digests.end());
    if (!connection.pushing_to.empty() && request->names_other_digest())
      pushes_[connection.pushing_to].claims.emplace(unnamed_blob);
    if (request->stores_manifest()) connection.manifest_request = bytes;
  } else if (auto& text = connection.manifest_request; !text.empty() && text.size() < oci::largest_document) {
    text += bytes;
  }
  if (!connection.pushing_to.empty()) pushes_[connection.pushing_to].lapse = now_() + patience_with_a_push;
}

void RegistryTraffic::hear_answer(Connection& connection, std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  const auto status = cut(bytes, " ").after.substr(0, 3);
  if (connection.manifest_request.empty() || status == "100") return;
  const auto request = std::exchange(connection.manifest_request, {});
  answered_.notify_all();
  if (status != "201") return;
  // The answer has the manifest's own digest. One that has come without a tag may be waiting for its index.
  auto settled = oci::digests_in(request);
  settled.merge(oci::digests_in(bytes));
  for (const auto& own : oci::digests_in(request_at_start_of(request).value_or(RequestLine{}).target))
    settled.erase(own);
  settled.emplace(unnamed_blob);
  for (const auto& digest : settled) pushes_[connection.pushing_to].claims.erase(digest);
  if (listener_) listener_();
}

void RegistryTraffic::hear_end(std::list<Connection>::iterator connection) {
  const std::scoped_lock lock{mutex_};
  drop_lapsed_pushes();
  if (connection->has_written && listener_) listener_();
  connections_.erase(connection);
  answered_.notify_all();
}

void RegistryTraffic::drop_lapsed_pushes() {
  std::erase_if(pushes_, [now = now_()](const auto& each) { return each.second.lapse < now; });
}

void RegistryTraffic::release(const std::string& digest) {
  const std::scoped_lock lock{mutex_};
  for (auto& [repository, pushes] : pushes_) pushes.claims.erase(digest);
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
  drop_lapsed_pushes();
  for (const auto& [repository, pushes] : pushes_) claimed.insert(pushes.claims.begin(), pushes.claims.end());
  work(claimed);
}

}  // namespace slipway::cluster
