// A GOAWAY that refuses a connection's first request is a framing error to libcurl. A real server brings that
// about only by chance, so these tests write HTTP/2's frames themselves.

#include <sys/socket.h>

#include <atomic>
#include <thread>

#include "slipway/net/http/client.hpp"
#include "slipway/net/http/retries.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

using namespace std::string_view_literals;

constexpr auto settings = "\0\0\0\4\0\0\0\0\0"sv;
constexpr auto status_200 = "\0\0\1\1\5\0\0\0\1\x88"sv;
constexpr auto goaway = "\0\0\x08\7\0\0\0\0\0\0\0\0\0\0\0\0\0"sv;

class CutOff : public testing::Test {
 protected:
  /// Sends one request to a server that spoils its first `spoiled` connections. Returns the status.
  int send(const std::string& method, int spoiled) {
    const auto port = net::reserve_port();
    net::start_listening(port);
    const std::jthread server{[&](const std::stop_token& stop) {
      std::vector<Fd> open;
      while (!stop.stop_requested()) {
        if (!wait_readable(port.socket.get(), Deadline{10ms})) continue;
        const int client =
            open.emplace_back(accept4(port.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)).get();
        std::string heard;
        while (!heard.ends_with("the body") && read_some(client, heard)) {
        }
        write_all(client, std::string{settings}.append(++connections <= spoiled ? goaway : status_200));
      }
    }};
    const auto url = "http://127.0.0.1:" + std::to_string(port.number);
    net::HttpClient client{{.plain_http2 = true}};
    const Deadline deadline{1min};
    const auto send_once = [&] {
      return client.send({.method = method, .url = url, .body = "the body"}, deadline);
    };
    const auto never = [](const auto&) { return false; };
    return net::send_with_retries({retries, {1h, 1h}}, deadline, send_once, never, never).status;
  }

  static constexpr int retries = 4;
  std::atomic<int> connections = 0;
};

TEST_F(CutOff, AWriteIsSentAgain) {
  EXPECT_EQ(send("DELETE", 2), 200);
  EXPECT_EQ(connections, 3);
}

TEST_F(CutOff, APostGoesOnce) {
  EXPECT_THROW(send("POST", 1), net::TransportError);
  EXPECT_EQ(connections, 1);
}

TEST_F(CutOff, TheRepeatsEnd) {
  EXPECT_THAT(error_of([&] { send("PATCH", 100); }), HasSubstr("before it answered"));
  EXPECT_EQ(connections, 1 + retries);
}

}  // namespace
}  // namespace slipway::test
