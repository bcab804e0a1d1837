#include "slipway/cluster/channel.hpp"

#include <sys/socket.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"

namespace slipway::cluster {

bool Channel::send(std::string_view type, JsonObject message) const {
  message["type"] = type;
  try {
    write_all(fd(), to_json(std::move(message)) + "\n");
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<Json> Channel::receive(const Deadline& deadline) {
  while (!contains(unread_, "\n")) {
    if (!wait_readable(fd(), deadline)) throw TimedOut{"the cluster's supervisor does not answer"};
    if (!read_some(fd(), unread_)) return std::nullopt;
  }
  const auto line = cut(unread_, "\n").before;
  auto message = parse_json(line);
  unread_.erase(0, line.size() + 1);
  return message;
}

void Channel::hang_up() const {
  shutdown(fd(), SHUT_WR);
}

}  // namespace slipway::cluster
