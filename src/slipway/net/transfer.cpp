#include "slipway/net/transfer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/build_info.hpp"
#include "slipway/base/text.hpp"
#include "slipway/net/proxy.hpp"
#include "slipway/net/url.hpp"

namespace slipway::net {
namespace {

constexpr std::size_t mailbox_capacity = std::size_t{8} << 20;
constexpr long connect_timeout_seconds = 30;

void append(Handle<curl_slist, curl_slist_free_all>& list, const std::string& line) {
  auto* longer = curl_slist_append(list.get(), line.c_str());
  if (longer == nullptr) throw std::bad_alloc{};
  if (!list) list.reset(longer);
}

}  // namespace

void Transfer::set(CURLoption option, auto value) {
  if (const auto code = curl_easy_setopt(easy_.get(), option, value); code != CURLE_OK) {
    throw Error{
        fmt::format("libcurl refuses option {}: {}", static_cast<int>(option), curl_easy_strerror(code))};
  }
}

Transfer::Transfer(Request request, const HttpOptions& options, bool streamed)
    : request_{std::move(request)}, streamed_{streamed}, easy_{curl_easy_init()} {
  if (!easy_) throw std::bad_alloc{};
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  set(CURLOPT_USERAGENT, fmt::format("slipway/{}", version()).c_str());
  set(CURLOPT_PIPEWAIT, 1L);
  set(CURLOPT_CONNECTTIMEOUT, connect_timeout_seconds);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, 30L);
  set(CURLOPT_TCP_KEEPINTVL, 5L);
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  if (options.compression) set(CURLOPT_ACCEPT_ENCODING, "gzip");
  configure_route(options);
  configure_tls(options);

  if (request_.method != "GET") {
    set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
    append(headers_, "Expect:");
    track_sending();
  }
  for (const auto& [name, value] : request_.headers) add_header(name, value);
  set(CURLOPT_HTTPHEADER, headers_.get());

  set(CURLOPT_HEADERDATA, this);
  set(
      CURLOPT_HEADERFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
        static_cast<Transfer*>(self)->on_header({bytes, size});
        return size;
      });
  set(CURLOPT_WRITEDATA, this);
  set(
      CURLOPT_WRITEFUNCTION, +[](char* bytes, std::size_t, std::size_t size, void* self) noexcept {
        return static_cast<Transfer*>(self)->on_body({bytes, size}) ? size : CURL_WRITEFUNC_PAUSE;
      });
}

void Transfer::add_header(const std::string& name, const std::string& value) {
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  const auto line = value.empty() ? name + ";" : name + ": " + value;
  if (std::ranges::any_of(line, is_control)) {
    throw Error{
        fmt::format("the value for the header {} holds a line break or another control character", name)};
  }
  append(headers_, line);
}

void Transfer::configure_route(const HttpOptions& options) {
  auto url = Url::parse(request_.url);
  auto proxy = options.proxy_url.empty() ? proxy_for(url, ProxyEnvironment::current()) : options.proxy_url;
  if (proxy.starts_with("socks5:")) proxy.replace(0, 6, "socks5h");  // the proxy resolves names, as for Go
  set(CURLOPT_PROXY, proxy.c_str());
  set(CURLOPT_NOPROXY, "");
  if (!options.unix_socket.empty()) set(CURLOPT_UNIX_SOCKET_PATH, options.unix_socket.c_str());

  if (options.server_name.empty() || url.scheme != "https") return set(CURLOPT_URL, request_.url.c_str());
  // libcurl verifies the URL's host, so that becomes the name, and the connection is steered back.
  add_header("Host", url.authority());
  append(connect_to_, "::" + url.authority());
  set(CURLOPT_CONNECT_TO, connect_to_.get());
  url.host = contains(options.server_name, ":") ? "[" + options.server_name + "]"
                                                : percent_encode(options.server_name);
  set(CURLOPT_URL, url.to_string().c_str());
}

void Transfer::set_pem(CURLoption option, const std::string& pem) {
  curl_blob blob{.data = const_cast<char*>(pem.data()), .len = pem.size(), .flags = CURL_BLOB_COPY};
  if (!pem.empty()) set(option, &blob);
}

void Transfer::configure_tls(const HttpOptions& options) {
  set_pem(CURLOPT_SSLCERT_BLOB, options.certificate_pem);
  set_pem(CURLOPT_SSLKEY_BLOB, options.key_pem);
  set_pem(CURLOPT_CAINFO_BLOB, options.ca_pem);
  if (options.insecure || !options.ca_pem.empty()) {
    set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
  if (options.insecure) {
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

/// libcurl sends a request again when a reused connection ends before any answer, and does not say whether a
/// GOAWAY proved it unprocessed. Other writes are idempotent or carry a precondition, but a POST must go
/// once.
void Transfer::track_sending() {
  set(CURLOPT_PREREQDATA, this);
  set(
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
  using enum TransportError::Kind;
  const auto server = Url::parse(request_.url).authority();
  const std::string_view reason = error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(result);
  if (write_was_sent_) {
    throw TransportError{broken, fmt::format("lost the connection to {} before it answered", server),
                         "try again"};
  }
  switch (result) {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PROXY:
      throw TransportError{unreachable, fmt::format("cannot connect to {}: {}", server, reason),
                           "check that the server runs, and its address and proxy"};
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      throw TransportError{broken, fmt::format("lost the connection to {}: {}", server, reason), "try again"};
    case CURLE_PEER_FAILED_VERIFICATION:
      throw TransportError{refused, fmt::format("cannot trust {}: {}", server, reason),
                           "check the server's address and the certificate authority given for it"};
    default: throw TransportError{refused, fmt::format("cannot talk to {}: {}", server, reason)};
  }
}

}  // namespace slipway::net
