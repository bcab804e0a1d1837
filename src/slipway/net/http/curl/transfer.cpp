#include "slipway/net/http/curl/transfer.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::net {
namespace {

constexpr std::size_t mailbox_capacity = std::size_t{2} << 20;

}  // namespace

Transfer::Transfer(Request request, const HttpOptions& options, bool streamed)
    : request_{std::move(request)}, streamed_{streamed}, easy_{request_.url, options} {
  easy_.set(CURLOPT_PIPEWAIT, 1L);
  if (options.compression) easy_.set(CURLOPT_ACCEPT_ENCODING, "gzip");
  if (options.plain_http2) easy_.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE});
  if (request_.method == "HEAD") {
    easy_.set(CURLOPT_NOBODY, 1L);
  } else if (request_.method != "GET" || !request_.body.empty()) {
    easy_.set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    request_.upload ? send_upload() : send_body();
    easy_.omit_header("Expect");
    track_sending();
  }
  for (const auto& [name, value] : request_.headers) easy_.add_header(name, value);

  easy_.set(CURLOPT_HEADERDATA, this);
  easy_.set(
      CURLOPT_HEADERFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
        static_cast<Transfer*>(self)->on_header({bytes, size});
        return size;
      });
  easy_.set(CURLOPT_WRITEDATA, this);
  easy_.set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
        return static_cast<Transfer*>(self)->on_body({bytes, size}) ? size : CURL_WRITEFUNC_PAUSE;
      });
}

void Transfer::send_body() {
  easy_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
  easy_.set(CURLOPT_POSTFIELDS, request_.body.data());
}

void Transfer::send_upload() {
  easy_.set(CURLOPT_UPLOAD, 1L);
  easy_.set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.upload->size));
  easy_.set(CURLOPT_READDATA, this);
  easy_.set(
      CURLOPT_READFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
        return static_cast<Transfer*>(self)->on_upload({bytes, size});
      });
  easy_.set(CURLOPT_SEEKDATA, this);
  easy_.set(
      CURLOPT_SEEKFUNCTION, +[](void* self, curl_off_t offset, int) noexcept {
        static_cast<Transfer*>(self)->uploaded_ = offset;
        return CURL_SEEKFUNC_OK;
      });
}

std::size_t Transfer::on_upload(std::span<char> buffer) try {
  const auto count = request_.upload->read_at(uploaded_, buffer);
  uploaded_ += count;
  const std::scoped_lock lock{mutex_};
  last_heard_ = Clock::now();
  if (request_.on_uploaded) request_.on_uploaded(uploaded_);
  return count;
} catch (const std::exception&) {
  return CURL_READFUNC_ABORT;
}

void Transfer::silence_callbacks() {
  const std::scoped_lock lock{mutex_};
  request_.on_uploaded = nullptr;
}

/// libcurl sends a request again when a reused connection ends before any answer, and does not say whether a
/// GOAWAY proved it unprocessed. Other writes are idempotent or carry a precondition, but a POST must go
/// once.
void Transfer::track_sending() {
  easy_.set(CURLOPT_PREREQDATA, this);
  easy_.set(
      CURLOPT_PREREQFUNCTION, +[](void* data, char*, char*, int, int) noexcept {
        auto& self = *static_cast<Transfer*>(data);
        const bool again = std::exchange(self.write_was_sent_, true);
        return again && self.request_.method == "POST" ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
      });
}

void Transfer::on_header(std::string_view line) {
  const std::scoped_lock lock{mutex_};
  last_heard_ = Clock::now();
  if (!head_) return;  // a trailer
  if (line.starts_with("HTTP/")) {
    head_ =
        Response{.status = static_cast<int>(parse_integer(cut(line, " ").after.substr(0, 3)).value_or(0))};
  } else if (const auto field = cut(line, ":"); field.found) {
    head_->headers.emplace_back(to_lower(field.before), trim(field.after));
  }
}

bool Transfer::on_body(std::string_view bytes) {
  const std::scoped_lock lock{mutex_};
  last_heard_ = Clock::now();
  mailbox_.paused = mailbox_.bytes.size() >= mailbox_capacity;
  if (!mailbox_.paused) mailbox_.bytes += bytes;
  if (streamed_ || mailbox_.paused) news_.notify_one();
  return !mailbox_.paused;
}

void Transfer::finish(CURLcode result) {
  const std::scoped_lock lock{mutex_};
  mailbox_.result = result;
  news_.notify_one();
}

std::optional<Transfer::Delivery> Transfer::collect(const Deadline& deadline) {
  std::unique_lock lock{mutex_};
  const auto has_news = [&] { return mailbox_.result || !mailbox_.bytes.empty(); };
  if (!news_.wait_until(lock, deadline.stop(), deadline.time(), has_news)) return std::nullopt;
  if (mailbox_.paused) last_heard_ = Clock::now();
  mailbox_.head = std::exchange(head_, std::nullopt);
  return std::exchange(mailbox_, {});
}

Clock::time_point Transfer::last_heard() {
  const std::scoped_lock lock{mutex_};
  return last_heard_;
}

void Transfer::throw_failure(CURLcode result) const {
  if (write_was_sent_) {
    throw TransportError{
        TransportError::Kind::broken,
        fmt::format("lost the connection to {} before it answered", Url::parse(request_.url).authority()),
        "try again"};
  }
  easy_.throw_failure(result);
}

}  // namespace slipway::net
