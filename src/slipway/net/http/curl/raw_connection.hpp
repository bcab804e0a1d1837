#pragma once

#include <deque>
#include <mutex>
#include <span>
#include <string>

#include "slipway/net/http/curl/easy_handle.hpp"

namespace slipway::net {

/// The bytes of a connection that libcurl has made, with no protocol on top.
///
/// Every call needs the lock, and gives it up while it waits. So one thread can read while another writes,
/// and what they share above this class is guarded too.
class RawConnection {
 public:
  using Lock = std::unique_lock<std::mutex>;

  RawConnection(const std::string& url, const HttpOptions& options, const Deadline& deadline);

  Lock lock() { return Lock{mutex_}; }
  /// Never waits. The bytes go out with the next `flush` or `read`.
  void queue(std::string bytes) { unsent_.push_back(std::move(bytes)); }
  void flush(Lock& lock, const Deadline& deadline);
  /// Returns 0 at the end.
  std::size_t read(std::span<char> buffer, Lock& lock, const Deadline& deadline);

 private:
  CURLcode send_what_fits();
  void await(short events, Lock& lock, const Deadline& deadline) const;

  EasyHandle easy_;
  std::string server_;
  curl_socket_t socket_ = CURL_SOCKET_BAD;
  std::mutex mutex_;
  /// OpenSSL wants a write that it could not finish repeated from the same address, which a deque keeps.
  std::deque<std::string> unsent_;
  std::size_t sent_of_first_ = 0;
};

}  // namespace slipway::net
