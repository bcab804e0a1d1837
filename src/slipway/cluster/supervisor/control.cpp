#include "slipway/cluster/supervisor/control.hpp"

#include <fmt/core.h>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/failure_record.hpp"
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
  return {{"controllers", to_string(controllers)}, {"restarts", restarts_to_json(restarts)}};
}

LiveStatus ask_for_status(const Directory& directory) try {
  auto supervisor = visit_supervisor(directory);
  if (!supervisor || !supervisor->send("status")) return {};
  const auto answer = supervisor->receive(Deadline{5s}).value_or(nullptr);
  LiveStatus status{.controllers = parse_controllers(text_at(answer, {"controllers"}))};
  for (const auto& each : items_at(answer, {"restarts"})) {
    status.restarts.push_back({text_at(each, {"server"}), integer_at(each, {"count"}).value_or(0),
                               flag_at(each, {"running"}), text_at(each, {"reason"})});
  }
  return status;
} catch (const Error&) {
  return {};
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

std::optional<std::string> describe_trouble(const Directory& directory) {
  // First, since a supervisor that is giving up answers only once it has recorded why.
  const auto restarts = ask_for_status(directory).restarts;
  if (const auto failure = FailureRecord{directory}.read()) return "the cluster has failed: " + *failure;
  if (auto no_space = lack_of_space(directory)) return no_space;
  if (!restarts.empty()) return describe(restarts, directory);
  if (directory.is_committed() && !FileLock::is_held(directory.lock_file())) {
    return fmt::format("the cluster is stopped; start it with: slipway cluster start {}", directory.name());
  }
  return std::nullopt;
}

}  // namespace slipway::cluster
