#include "slipway/net/http/curl/transfer_engine.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

namespace slipway::net {
namespace {

using namespace std::chrono_literals;

// Each pass of libcurl makes system calls for every transfer, however few have news. When many requests
// queue at a server anyway, a short pause lets one pass serve several replies.
constexpr std::ptrdiff_t crowd = 32;
constexpr auto batching_pause = 8ms;

// libcurl before 8.4 forgets a timer that is due within a millisecond, and with it an HTTP/2 reply that it
// has read already. So after any news the engine looks again soon, and then ever more rarely.
constexpr Duration shortest_sleep = 1ms;
constexpr Duration longest_sleep = 1min;
constexpr int sleep_growth = 8;

bool awaits_whole_reply(const std::pair<CURL* const, std::shared_ptr<Transfer>>& entry) {
  return !entry.second->streamed();
}

CURLM* make_multi() {
  initialize_curl();
  auto* multi = curl_multi_init();
  if (multi == nullptr) throw std::bad_alloc{};
  return multi;
}

}  // namespace

TransferEngine::TransferEngine()
    : multi_{make_multi()}, thread_{[this](const std::stop_token& stop) { run(stop); }} {}

void TransferEngine::start(std::shared_ptr<Transfer> transfer) {
  post([this, transfer = std::move(transfer)] {
    auto* handle = transfer->handle();
    track_sockets(handle);
    active_.emplace(handle, transfer);
    if (curl_multi_add_handle(multi_.get(), handle) != CURLM_OK) finish(handle, CURLE_FAILED_INIT);
  });
}

void TransferEngine::resume(std::shared_ptr<Transfer> transfer) {
  post([this, transfer = std::move(transfer)] {
    if (active_.contains(transfer->handle())) curl_easy_pause(transfer->handle(), CURLPAUSE_CONT);
  });
}

void TransferEngine::abandon(std::shared_ptr<Transfer> transfer) {
  post([this, transfer = std::move(transfer)] { finish(transfer->handle(), CURLE_ABORTED_BY_CALLBACK); });
}

void TransferEngine::drop_connections() {
  post([this] {
    for (const auto socket : sockets_) shutdown(socket, SHUT_RDWR);
  });
}

void TransferEngine::post(std::function<void()> order) {
  const std::scoped_lock lock{mutex_};
  if (orders_.empty()) curl_multi_wakeup(multi_.get());
  orders_.push_back(std::move(order));
}

void TransferEngine::run(const std::stop_token& stop) {
  // Signals are the application's business, and OpenSSL's writes would raise SIGPIPE.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  const std::stop_callback wake{stop, [this] { curl_multi_wakeup(multi_.get()); }};
  auto sleep = shortest_sleep;
  while (!stop.stop_requested()) {
    std::unique_lock lock{mutex_};
    const auto orders = std::exchange(orders_, {});
    lock.unlock();
    for (const auto& order : orders) order();
    if (!orders.empty()) sleep = shortest_sleep;

    int count = 0;
    curl_multi_perform(multi_.get(), &count);
    while (const auto* message = curl_multi_info_read(multi_.get(), &count)) {
      finish(message->easy_handle, message->data.result);
    }
    if (std::ranges::count_if(active_, awaits_whole_reply) >= crowd) {
      std::this_thread::sleep_for(batching_pause);
    }
    const bool had_news = await_news(active_.empty() ? longest_sleep : sleep);
    sleep = had_news ? shortest_sleep : std::min(sleep * sleep_growth, longest_sleep);
  }
  while (!active_.empty()) finish(active_.begin()->first, CURLE_ABORTED_BY_CALLBACK);
}

/// News are a socket that is ready, an order, or one of libcurl's own timers.
bool TransferEngine::await_news(Duration limit) {
  const auto end = Clock::now() + limit;
  int ready = 0;
  curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(limit / 1ms), &ready);
  return ready > 0 || Clock::now() < end;
}

void TransferEngine::finish(CURL* handle, CURLcode result) {
  const auto entry = active_.extract(handle);
  if (!entry) return;
  curl_multi_remove_handle(multi_.get(), handle);
  entry.mapped()->finish(result);
}

void TransferEngine::track_sockets(CURL* handle) {
  curl_easy_setopt(handle, CURLOPT_OPENSOCKETDATA, this);
  curl_easy_setopt(
      handle, CURLOPT_OPENSOCKETFUNCTION, +[](void* self, curlsocktype, curl_sockaddr* address) noexcept {
        const auto opened = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
        if (opened >= 0) static_cast<TransferEngine*>(self)->sockets_.insert(opened);
        return opened;
      });
  curl_easy_setopt(handle, CURLOPT_CLOSESOCKETDATA, this);
  curl_easy_setopt(
      handle, CURLOPT_CLOSESOCKETFUNCTION, +[](void* self, curl_socket_t socket) noexcept {
        static_cast<TransferEngine*>(self)->sockets_.erase(socket);
        return close(socket);
      });
}

}  // namespace slipway::net
