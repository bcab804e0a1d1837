#include "slipway/net/socket/forwarder.hpp"

#include <sys/resource.h>

#include <thread>

#include "slipway/net/socket/sockets.hpp"
#include "support/basics.hpp"

namespace slipway::test {
namespace {

class Forwarding : public testing::Test {
 protected:
  static net::SocketAddress loopback(int port) { return {net::IpAddress::of("127.0.0.1"), port}; }

  static Fd serving(int type) {
    auto socket = net::make_socket(AF_INET, type);
    EXPECT_TRUE(net::serve_at(socket, loopback(0)));
    return socket;
  }

  void open(int type) {
    server = serving(type);
    auto listener = serving(type);
    number = net::port_of(listener);
    port = forwarder.open(std::move(listener), {loopback(net::port_of(server)), net::make_socket, true});
  }

  Fd client(int type) const {
    auto socket = net::make_socket(AF_INET, type);
    EXPECT_TRUE(net::connect_tcp(socket, loopback(number), Deadline{1min}));
    return socket;
  }

  Fd accepted() const { return Fd{accept(server.get(), nullptr, nullptr)}; }

  static std::string next_bytes(const Fd& socket) {
    std::string bytes;
    if (wait_readable(socket.get(), Deadline{1min})) read_some(socket.get(), bytes);
    return bytes;
  }

  net::Forwarder forwarder;
  net::Forwarder::Port port;
  Fd server;
  int number = 0;
};

TEST_F(Forwarding, AThousandConnectionsTakeNoThreadAndLeaveNoDescriptor) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  if (limit.rlim_max < 4096 || setrlimit(RLIMIT_NOFILE, &limit) != 0)
    GTEST_SKIP() << "this process may not open 4,096 files";
  open(SOCK_STREAM);
  const auto threads = list_directory("/proc/self/task").size();
  const auto descriptors = list_directory("/proc/self/fd").size();
  std::vector<std::pair<Fd, Fd>> connections;
  while (connections.size() < 1000) connections.push_back({client(SOCK_STREAM), accepted()});
  for (const auto& [near, far] : connections) write_all(near.get(), std::to_string(near.get()));
  for (const auto& [near, far] : connections) EXPECT_EQ(next_bytes(far), std::to_string(near.get()));
  EXPECT_EQ(list_directory("/proc/self/task").size(), threads);
  connections.clear();
  EXPECT_TRUE(eventually([&] { return list_directory("/proc/self/fd").size() == descriptors; }));
}

TEST_F(Forwarding, MuchArrivesWholeAndTheAnswerFollowsAHalfCloseAlsoAfterThePortHasGone) {
  open(SOCK_STREAM);
  const auto near = client(SOCK_STREAM);
  const auto far = accepted();
  port.reset();
  EXPECT_FALSE(net::dial("127.0.0.1", number, Deadline{1min}));
  std::string much;
  while (much.size() < 32 * mebibyte) much += std::to_string(much.size()) + std::string(1000, ' ');
  const std::jthread sender{[&] {
    write_all(near.get(), much);
    shutdown(near.get(), SHUT_WR);
  }};
  EXPECT_TRUE(read_all(far.get(), much.size(), Deadline{2min}) == much);
  write_all(far.get(), "thanks");
  EXPECT_EQ(next_bytes(near), "thanks");
}

TEST_F(Forwarding, AResetIsNoCleanEnd) {
  open(SOCK_STREAM);
  const auto near = client(SOCK_STREAM);
  auto far = accepted();
  const linger at_once{.l_onoff = 1};
  setsockopt(far.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  far.close();
  char byte = 0;
  EXPECT_EQ(recv(near.get(), &byte, 1, 0), -1);
}

TEST_F(Forwarding, EachUdpClientGetsItsOwnAnswers) {
  open(SOCK_DGRAM);
  const std::array clients{client(SOCK_DGRAM), client(SOCK_DGRAM)};
  for (const auto& each : clients) write_all(each.get(), std::to_string(each.get()));
  for (std::size_t count = 0; count < clients.size(); ++count) {
    std::array<char, 16> bytes{};
    sockaddr sender{};
    socklen_t size = sizeof sender;
    const auto length = recvfrom(server.get(), bytes.data(), bytes.size(), 0, &sender, &size);
    sendto(server.get(), bytes.data(), length, 0, &sender, size);
  }
  for (const auto& each : clients) EXPECT_EQ(next_bytes(each), std::to_string(each.get()));
}

}  // namespace
}  // namespace slipway::test
