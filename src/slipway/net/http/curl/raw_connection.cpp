#include "slipway/net/http/curl/raw_connection.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "slipway/base/fs/fd.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::net {

RawConnection::RawConnection(const std::string& url, const HttpOptions& options, const Deadline& deadline)
    : easy_{url, options}, server_{Url::parse(url).authority()} {
  easy_.set(CURLOPT_CONNECT_ONLY, 1L);
  easy_.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  easy_.set(CURLOPT_HTTPPROXYTUNNEL, 1L);
  easy_.set(CURLOPT_NOPROGRESS, 0L);
  easy_.set(CURLOPT_XFERINFODATA, &deadline);
  easy_.set(
      CURLOPT_XFERINFOFUNCTION, +[](void* data, curl_off_t, curl_off_t, curl_off_t, curl_off_t) noexcept {
        const auto& limit = *static_cast<const Deadline*>(data);
        return limit.expired() || limit.stop().stop_requested() ? 1 : 0;
      });
  const auto result = curl_easy_perform(easy_.get());
  easy_.set(CURLOPT_NOPROGRESS, 1L);
  deadline.throw_if_cancelled();
  if (result == CURLE_ABORTED_BY_CALLBACK) throw TimedOut{fmt::format("timed out connecting to {}", server_)};
  if (result != CURLE_OK) easy_.throw_failure(result);
  curl_easy_getinfo(easy_.get(), CURLINFO_ACTIVESOCKET, &socket_);
}

CURLcode RawConnection::send_what_fits() {
  while (!unsent_.empty()) {
    const auto rest = std::string_view{unsent_.front()}.substr(sent_of_first_);
    std::size_t count = 0;
    const auto result = curl_easy_send(easy_.get(), rest.data(), rest.size(), &count);
    if (result != CURLE_OK) return result;
    sent_of_first_ = count == rest.size() ? 0 : sent_of_first_ + count;
    if (count == rest.size()) unsent_.pop_front();
  }
  return CURLE_OK;
}

void RawConnection::flush(Lock& lock, const Deadline& deadline) {
  for (auto result = send_what_fits(); result != CURLE_OK; result = send_what_fits()) {
    if (result != CURLE_AGAIN) easy_.throw_failure(CURLE_SEND_ERROR);
    await(POLLOUT, lock, deadline);
  }
}

std::size_t RawConnection::read(std::span<char> buffer, Lock& lock, const Deadline& deadline) {
  while (true) {
    deadline.throw_if_cancelled();
    // A write that fails is for the writer to report. What the server sent before can still be read.
    const bool wants_room = send_what_fits() == CURLE_AGAIN;
    std::size_t count = 0;
    const auto result = curl_easy_recv(easy_.get(), buffer.data(), buffer.size(), &count);
    if (result == CURLE_OK) return count;
    if (result != CURLE_AGAIN) easy_.throw_failure(CURLE_RECV_ERROR);
    await(wants_room ? POLLIN | POLLOUT : POLLIN, lock, deadline);
  }
}

void RawConnection::await(short events, Lock& lock, const Deadline& deadline) const {
  lock.unlock();
  const bool ready = wait_for_events(std::array{socket_}, events, deadline).has_value();
  lock.lock();
  if (!ready) {
    throw TimedOut{fmt::format("{} did not answer within {}", server_, format_duration(deadline.timeout()))};
  }
}

}  // namespace slipway::net
