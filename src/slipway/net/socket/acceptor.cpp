#include "slipway/net/socket/acceptor.hpp"

#include <sys/socket.h>

#include "slipway/base/error.hpp"

namespace slipway::net {

using namespace std::chrono_literals;

Acceptor::Acceptor(Fd listener, Handler handler)
    : listener_{std::move(listener)},
      handler_{std::move(handler)},
      thread_{[this](const std::stop_token& stop) { accept_all(stop); }} {}

void Acceptor::accept_all(const std::stop_token& stop) const {
  const std::stop_callback interrupt{stop, [this] { shutdown(listener_.get(), SHUT_RDWR); }};
  std::list<Conversation> conversations;
  while (!stop.stop_requested()) {
    Fd connection{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
    conversations.remove_if([](const Conversation& each) { return each.over.load(); });
    if (!connection) {
      if (!stop.stop_requested()) std::this_thread::sleep_for(20ms);  // out of descriptors, for now
      continue;
    }
    auto& conversation = conversations.emplace_back();
    try {
      conversation.thread = std::jthread{[&, socket = std::move(connection)]() mutable {
        converse(std::move(socket), stop);
        conversation.over = true;
      }};
    } catch (const std::system_error&) {
      conversations.pop_back();  // out of threads, for now
    }
  }
}

void Acceptor::converse(Fd connection, const std::stop_token& stop) const {
  try {
    handler_(connection, stop);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the peer sees its connection close
  }
  connection.close();
}

}  // namespace slipway::net
