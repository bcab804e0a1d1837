#include <fmt/core.h>
#include <openssl/sha.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "fuzz/targets.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/kube/watch.hpp"
#include "slipway/net/http/server.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::fuzz {
namespace {

using namespace std::chrono_literals;

/// All that a watch makes of a stream that arrives in pieces of this size.
std::string events_in(std::string_view stream, std::size_t piece) {
  std::string seen;
  const kube::WatchHandler note = [&](const kube::WatchEvent& event) {
    for (const auto& object : event.objects)
      seen += fmt::format("{} {}\n", static_cast<int>(event.type), to_json(object));
    return true;
  };
  kube::WatchCursor cursor{note};
  cursor.on_list({.resource_version = "1"});
  for (std::size_t at = 0; at < stream.size() && cursor.on_bytes(stream.substr(at, piece));) at += piece;
  return seen + cursor.resource_version();
}

std::string acceptance_of(const net::IncomingRequest& request) {
  const auto key = request.header("sec-websocket-key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";  // RFC 6455
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(key.data()), key.size(), digest.data());
  return "HTTP/1.1 101 -\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Protocol: "
         "v5.channel.k8s.io\r\n"
         "Sec-WebSocket-Accept: " +
         to_base64(std::string{digest.begin(), digest.end()}) + "\r\n\r\n";
}

void answer_once(const net::ReservedPort& port, std::string_view input) try {
  const Fd socket{accept4(port.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)};
  std::string unread;
  const auto request = net::read_request(unread, [&] { return read_some(socket.get(), unread); }, mebibyte);
  write_all(socket.get(), (input.starts_with("HTTP") ? "" : acceptance_of(request)) + std::string{input});
  shutdown(socket.get(), SHUT_WR);
  while (read_some(socket.get(), unread)) continue;
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the client has left
}

}  // namespace

void watch_stream(std::string_view input) {
  require(events_in(input, input.size()) == events_in(input, 3), "a stream's pieces do not matter");
}

/// The frames that a server on loopback sends, or if it starts with "HTTP" its whole answer.
void exec_stream(std::string_view input) {
  static const auto port = net::reserve_port();
  net::start_listening(port);
  const std::jthread server{[input] { answer_once(port, input); }};
  const kube::Pod pod{kube::Endpoint{{.server = fmt::format("http://127.0.0.1:{}", port.number)}}, "pod"};
  try {
    const auto result = pod.exec({"true"}, {.timeout = 2min});
    require(result.output.size() + result.errors.size() <= input.size(), "no output is made up");
  } catch (const TimedOut&) {
    require(false, "the end of a stream is noticed");
  }
}

}  // namespace slipway::fuzz
