#include "slipway/cluster/channel.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::cluster {

bool has_owner() {
  struct stat owner{};
  return fstat(owner_socket_fd, &owner) == 0 && S_ISSOCK(owner.st_mode);
}

Message Message::parse(std::string_view text) try {
  Json body = parse_json(text);
  auto type = Fields{body}.text("type");
  return {std::move(type), std::move(body)};
} catch (Error& error) {
  error.add_context("cannot read another Slipway process's message");
  throw;
}

void Message::require_type(std::string_view wanted) const {
  if (type == wanted) return;
  if (type == "failed") throw Error{fields().text("message"), fields().text("hint")};
  throw Error{fmt::format(R"(another Slipway process has sent "{}" in place of "{}")", type, wanted),
              "check that both are of one release"};
}

bool Channel::send(std::string_view type, JsonObject body) const {
  body["type"] = type;
  try {
    write_all(fd(), to_json(std::move(body)) + "\n");
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Channel::send_failure(const Error& error) const {
  return send("failed", {{"message", error.message()}, {"hint", error.hint()}});
}

std::optional<Message> Channel::receive(const Deadline& deadline) {
  while (!contains(unread_, "\n")) {
    if (!wait_readable(fd(), deadline)) throw TimedOut{"the cluster's supervisor does not answer"};
    if (!read_some(fd(), unread_)) return std::nullopt;
  }
  const std::string line{cut(unread_, "\n").before};
  unread_.erase(0, line.size() + 1);
  return Message::parse(line);
}

bool Channel::await(std::string_view type, const Progress& progress, const Deadline& deadline) {
  while (const auto message = receive(deadline)) {
    if (message->type != "progress") {
      message->require_type(type);
      return true;
    }
    const auto kind = message->fields().count("kind", static_cast<int>(ProgressEvent::Kind::warning));
    progress.report({static_cast<ProgressEvent::Kind>(kind), message->fields().text("text")});
  }
  return false;
}

Progress Channel::progress() const {
  return Progress{[this](const ProgressEvent& event) {
    send("progress", {{"kind", static_cast<int>(event.kind)}, {"text", event.text}});
  }};
}

void Channel::hang_up() const {
  shutdown(fd(), SHUT_WR);
}

}  // namespace slipway::cluster
