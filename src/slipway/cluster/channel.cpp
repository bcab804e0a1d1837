#include "slipway/cluster/channel.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::cluster {

bool has_owner() {
  struct stat owner{};
  return fstat(owner_socket_fd, &owner) == 0 && S_ISSOCK(owner.st_mode);
}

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

bool Channel::await(std::string_view type, const Progress& progress, const Deadline& deadline) {
  while (const auto message = receive(deadline)) {
    const auto received = text_at(*message, {"type"});
    if (received == type) return true;
    if (received == "failed") throw Error{text_at(*message, {"message"}), text_at(*message, {"hint"})};
    progress.report({static_cast<ProgressEvent::Kind>(integer_at(*message, {"kind"}).value_or(0)),
                     text_at(*message, {"text"})});
  }
  return false;
}

Progress Channel::progress() const {
  return Progress{[this](const ProgressEvent& event) {
    send("step", {{"kind", static_cast<int>(event.kind)}, {"text", event.text}});
  }};
}

void Channel::hang_up() const {
  shutdown(fd(), SHUT_WR);
}

}  // namespace slipway::cluster
