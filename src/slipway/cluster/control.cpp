#include "slipway/cluster/control.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {

using namespace std::chrono_literals;

std::optional<Channel> visit_supervisor(const Directory& directory) {
  auto socket = net::connect_unix(directory.control_socket());
  return socket ? std::optional{Channel{std::move(*socket)}} : std::nullopt;
}

JsonArray restarts_to_json(const std::vector<ServerRestarts>& restarts) {
  JsonArray list;
  for (const auto& each : restarts) {
    list.emplace_back(JsonObject{
        {"server", each.server}, {"count", each.count}, {"running", each.running}, {"reason", each.reason}});
  }
  return list;
}

JsonObject LiveStatus::to_json() const {
  return {{"phase", static_cast<int>(phase)}, {"restarts", restarts_to_json(restarts)}};
}

std::optional<Message> ask_supervisor(const Directory& directory, std::string_view type, JsonObject body,
                                      const Deadline& deadline) {
  auto supervisor = visit_supervisor(directory);
  body["protocol"] = protocol_version;
  if (!supervisor || !supervisor->send(type, std::move(body))) return std::nullopt;
  return supervisor->receive(deadline);
}

Message ask_about_nodes(const Directory& directory, std::string_view type, JsonObject body,
                        std::string_view expected, const Deadline& deadline) {
  auto answer = ask_supervisor(directory, type, std::move(body), deadline);
  if (!answer) {
    throw Error{directory.title() + " does not answer",
                "try again; if an earlier release of Slipway started it, stop it and start it again"};
  }
  answer->require_type(expected);
  return std::move(*answer);
}

std::optional<LiveStatus> ask_for_status(const Directory& directory) try {
  const auto answer = ask_supervisor(directory, "status", {}, Deadline{5s});
  if (!answer) return std::nullopt;
  answer->require_type("status");
  const auto fields = answer->fields();
  LiveStatus status{
      static_cast<LiveStatus::Phase>(fields.count("phase", static_cast<int>(LiveStatus::Phase::stopped)))};
  for (const auto& each : fields.objects("restarts")) {
    status.restarts.push_back(
        {each.text("server"), each.count("count"), each.flag("running"), each.text("reason")});
  }
  return status;
} catch (const Error&) {
  return std::nullopt;
}

std::string describe(const std::vector<ServerRestarts>& restarts, const Directory& directory) {
  std::vector<std::string> lines;
  lines.reserve(restarts.size());
  for (const auto& each : restarts) {
    lines.push_back(fmt::format("{}, and {} ({} so far); see {}", each.reason,
                                each.running ? "runs again" : "is about to be restarted",
                                count_of(each.count, "restart"), directory.log_of(each.server).string()));
  }
  return join(lines, "\n");
}

}  // namespace slipway::cluster
