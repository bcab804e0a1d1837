#pragma once

#include <curl/curl.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "slipway/base/handle.hpp"
#include "slipway/net/http/curl/transfer.hpp"

namespace slipway::net {

/// The one thread that drives a libcurl multi handle. Other threads post orders to it, and none blocks.
class TransferEngine {
 public:
  TransferEngine();

  void start(std::shared_ptr<Transfer> transfer);
  void resume(std::shared_ptr<Transfer> transfer);
  void abandon(std::shared_ptr<Transfer> transfer);
  /// Breaks every open connection, so that later requests get new ones.
  void drop_connections();

 private:
  void post(std::function<void()> order);
  void run(const std::stop_token& stop);
  bool await_news(Duration limit);
  void finish(CURL* handle, CURLcode result);
  void track_sockets(CURL* handle);

  // Only the engine's thread touches these.
  std::set<curl_socket_t> sockets_;
  Handle<CURLM, curl_multi_cleanup> multi_;
  std::map<CURL*, std::shared_ptr<Transfer>> active_;

  std::mutex mutex_;
  std::vector<std::function<void()>> orders_;
  std::jthread thread_;
};

}  // namespace slipway::net
