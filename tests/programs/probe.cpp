// probe serve PORT...        answers on these TCP and UDP ports with the client's address
// probe try TARGET...        each "tcp|udp ADDRESS PORT MILLISECONDS"; prints a line for each: its answer, or
// "-"

#include <netdb.h>
#include <unistd.h>

#include <array>
#include <iostream>
#include <list>
#include <sstream>
#include <thread>

#include "slipway/base/parallel.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace {

using namespace slipway;

void answer_for_ever(const Fd& listener, int type) {
  while (true) {
    sockaddr_in6 storage{};
    auto* client = reinterpret_cast<sockaddr*>(&storage);
    socklen_t size = sizeof storage;
    std::array<char, NI_MAXHOST> text{};
    const Fd connection{type == SOCK_STREAM ? accept(listener.get(), client, &size) : -1};
    if (type == SOCK_DGRAM) recvfrom(listener.get(), text.data(), text.size(), 0, client, &size);
    getnameinfo(client, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    const std::string_view address{text.data()};
    sendto(connection ? connection.get() : listener.get(), address.data(), address.size(), MSG_NOSIGNAL,
           client, size);
  }
}

void serve(const std::vector<std::string>& ports) {
  std::list<std::jthread> servers;
  for (const auto& port : ports) {
    for (const auto* any : {"0.0.0.0", "::"}) {
      for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
        const auto address = net::IpAddress::of(any);
        auto socket = net::make_socket(address.family(), type);
        if (net::serve_at(socket, {address, std::stoi(port)}))
          servers.emplace_back(answer_for_ever, std::move(socket), type);
      }
    }
  }
}

/// It sends one datagram, and within a second one SYN.
std::string ask(const std::string& target) try {
  std::string protocol;
  std::string host;
  int port = 0;
  int milliseconds = 0;
  std::istringstream{target} >> protocol >> host >> port >> milliseconds;
  const Deadline deadline{std::chrono::milliseconds{milliseconds}};
  const auto address = net::IpAddress::of(host);
  const auto socket = net::make_socket(address.family(), protocol == "tcp" ? SOCK_STREAM : SOCK_DGRAM);
  if (!net::connect_tcp(socket, {address, port}, deadline)) return "-";
  if (protocol == "udp") write_all(socket.get(), "?");
  std::string answer;
  return wait_readable(socket.get(), deadline) && read_some(socket.get(), answer) ? answer : "-";
} catch (const std::exception&) {
  return "-";
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> words{argv + 2, argv + argc};
  if (std::string_view{argv[1]} == "serve") serve(words);
  parallel_for_each(words, words.size(), [](std::string& each) { each = ask(each); });
  for (const auto& each : words) std::cout << each << "\n";
  std::cout.flush();
  _exit(0);  // a pod has no room for the leak check
} catch (const std::exception& error) {
  std::cerr << error.what();
  return 1;
}
