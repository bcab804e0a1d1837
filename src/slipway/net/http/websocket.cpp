#include "slipway/net/http/websocket.hpp"

#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/net/http/curl/raw_connection.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::net {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;

/// A `RawConnection` as the stream that Beast frames over. Writes are only queued, so Beast never waits in
/// one. It waits in reads alone, between frames or within one, where sending a message disturbs nothing.
class Wire {
 public:
  using executor_type = asio::any_io_executor;

  struct Reader {
    RawConnection::Lock* lock = nullptr;
    const Deadline* deadline = nullptr;
  };

  Wire(RawConnection& connection, const Reader& reader, asio::io_context& context)
      : connection_{connection}, reader_{reader}, executor_{context.get_executor()} {}

  executor_type get_executor() const { return executor_; }

  std::size_t write_some(const auto& buffers, beast::error_code& problem) {
    problem = {};
    return write_some(buffers);
  }
  std::size_t write_some(const auto& buffers) {
    connection_.queue(beast::buffers_to_string(buffers));
    return beast::buffer_bytes(buffers);
  }

  std::size_t read_some(const auto& buffers, beast::error_code& problem) {
    const auto count = read_some(buffers);
    problem = count == 0 ? asio::error::eof : beast::error_code{};
    return count;
  }
  std::size_t read_some(const auto& buffers) {
    const asio::mutable_buffer first = beast::buffers_front(buffers);
    return connection_.read({static_cast<char*>(first.data()), first.size()}, *reader_.lock,
                            *reader_.deadline);
  }

  /// Beast's last step after a close frame. libcurl closes the socket.
  friend void teardown(beast::role_type, Wire&, beast::error_code& problem) { problem = {}; }

 private:
  RawConnection& connection_;
  const Reader& reader_;
  executor_type executor_;
};

}  // namespace

struct WebSocket::Framing {
  Framing(const std::string& url, const HttpOptions& options, const Deadline& deadline)
      : server{Url::parse(url).authority()}, connection{url, options, deadline} {}

  [[noreturn]] void fail(const beast::error_code& problem) const {
    throw TransportError{TransportError::Kind::broken,
                         fmt::format("lost the WebSocket to {}: {}", server, problem.message()), "try again"};
  }

  std::string server;
  RawConnection connection;
  Wire::Reader reader;
  /// Never run: Beast's stream cannot be made without one.
  asio::io_context context;
  beast::websocket::stream<Wire, false> stream{connection, reader, context};
};

WebSocket::WebSocket(const Request& request, const HttpOptions& options, const Deadline& deadline)
    : framing_{std::make_unique<Framing>(request.url, options, deadline)} {
  auto& stream = framing_->stream;
  for (const auto& [name, value] : request.headers) check_header(name, value);
  stream.set_option(beast::websocket::stream_base::decorator{
      [headers = request.headers](beast::websocket::request_type& upgrade) {
        upgrade.set(beast::http::field::user_agent, user_agent());
        for (const auto& [name, value] : headers) upgrade.insert(name, value);
      }});
  stream.binary(true);
  stream.auto_fragment(false);

  auto lock = framing_->connection.lock();
  framing_->reader = {&lock, &deadline};
  beast::websocket::response_type answer;
  beast::error_code problem;
  stream.handshake(answer, framing_->server, Url::parse(request.url).target, problem);
  if (problem && problem != beast::websocket::error::upgrade_declined) framing_->fail(problem);

  response_ = {.status = static_cast<int>(answer.result_int()), .body = std::move(answer.body())};
  for (const auto& field : answer) {
    response_.headers.emplace_back(to_lower(std::string{field.name_string()}), field.value());
  }
}

WebSocket::WebSocket(WebSocket&&) noexcept = default;
WebSocket& WebSocket::operator=(WebSocket&&) noexcept = default;
WebSocket::~WebSocket() = default;

void WebSocket::send(std::string_view message, const Deadline& deadline) {
  auto lock = framing_->connection.lock();
  beast::error_code problem;
  framing_->stream.write(asio::buffer(message), problem);
  if (problem) framing_->fail(problem);
  framing_->connection.flush(lock, deadline);
}

std::optional<std::string> WebSocket::receive(const Deadline& deadline) {
  auto lock = framing_->connection.lock();
  framing_->reader = {&lock, &deadline};
  beast::flat_buffer message;
  beast::error_code problem;
  framing_->stream.read(message, problem);
  if (problem == beast::websocket::error::closed || problem == asio::error::eof) return std::nullopt;
  if (problem) framing_->fail(problem);
  return beast::buffers_to_string(message.data());
}

}  // namespace slipway::net
