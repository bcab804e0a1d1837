#include "slipway/kube/pod/channels.hpp"

#include "slipway/kube/transport.hpp"

namespace slipway::kube {
namespace {

constexpr unsigned char closing_channel = 255;
constexpr std::size_t largest_piece = 32'768;

Call offering_protocols(Call call) {
  call.headers.emplace_back("Sec-WebSocket-Protocol", "v5.channel.k8s.io, v4.channel.k8s.io");
  call.accept = "application/json, */*";
  return call;
}

}  // namespace

Channels::Channels(Client& client, Call call, const Deadline& deadline)
    : socket_{client.transport().upgrade(client.connection().server, offering_protocols(std::move(call)),
                                         deadline)} {}

bool Channels::can_close() const {
  return socket_.response().header("sec-websocket-protocol") == "v5.channel.k8s.io";
}

void Channels::send(unsigned char channel, std::string_view bytes, const Deadline& deadline) {
  for (std::size_t at = 0; at < bytes.size(); at += largest_piece) {
    socket_.send(std::string(1, static_cast<char>(channel)).append(bytes.substr(at, largest_piece)),
                 deadline);
  }
}

void Channels::close(unsigned char channel, const Deadline& deadline) {
  send(closing_channel, std::string(1, static_cast<char>(channel)), deadline);
}

std::optional<Channels::Message> Channels::receive(const Deadline& deadline) {
  while (const auto message = socket_.receive(deadline)) {
    if (message->size() > 1) return Message{static_cast<unsigned char>(message->front()), message->substr(1)};
  }
  return std::nullopt;
}

}  // namespace slipway::kube
