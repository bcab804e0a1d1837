#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "slipway/net/http/curl/easy_handle.hpp"

namespace slipway::net {

/// One request: a libcurl handle, and the mailbox between the engine's thread, which fills it, and the
/// caller's, which drains it.
class Transfer {
 public:
  struct Delivery {
    std::optional<Response> head;  ///< Comes once, with the first bytes or the end.
    std::string bytes;
    std::optional<CURLcode> result;  ///< Set at the end.
    bool paused = false;             ///< The mailbox was full, and the engine must be told to resume.
  };

  Transfer(Request request, const HttpOptions& options, bool streamed);

  CURL* handle() const { return easy_.get(); }
  const Request& request() const { return request_; }
  bool streamed() const { return streamed_; }

  /// Waits for news, or for the deadline or a stop, when it returns nothing.
  std::optional<Delivery> collect(const Deadline& deadline);
  /// The caller is leaving, and what its callbacks refer to with it.
  void silence_callbacks();
  /// Called by the engine.
  void finish(CURLcode result);
  /// Call it after the end.
  [[noreturn]] void throw_failure(CURLcode result) const;

  /// When the last byte came, or else when the transfer was made.
  Clock::time_point last_heard();

 private:
  void send_body();
  void send_upload();
  void track_sending();
  std::size_t on_upload(std::span<char> buffer);
  void on_header(std::string_view line);
  bool on_body(std::string_view bytes);

  Request request_;
  bool streamed_;
  EasyHandle easy_;
  std::uint64_t uploaded_ = 0;
  bool write_was_sent_ = false;

  std::mutex mutex_;
  std::condition_variable_any news_;
  std::optional<Response> head_{std::in_place};
  Delivery mailbox_;
  Clock::time_point last_heard_ = Clock::now();
};

}  // namespace slipway::net
