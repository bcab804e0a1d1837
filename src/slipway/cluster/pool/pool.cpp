#include "slipway/cluster/pool/pool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/spare_identity.hpp"
#include "slipway/cluster/supervisor/standalone.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

std::string describe(const Record& record, const PoolOptions& options) {
  std::vector parts{fmt::format("{} {}", record.is_kcp() ? "kcp" : "Kubernetes",
                                record.component(record.api_server()).version.to_string())};
  if (!record.is_kcp()) {
    parts.push_back(record.data_plane ? count_of(record.data_plane->nodes.size(), "node")
                                      : fmt::format("controllers {}", to_string(record.controllers)));
  }
  if (options.content == envtest_content) return parts.front() + ", for envtest";
  if (!record.apiserver_args.empty() || !record.feature_gates.empty()) parts.emplace_back("extra flags");
  if (!options.cluster.snapshot.empty()) parts.push_back("from " + options.cluster.snapshot);
  if (!options.preload.is_null()) parts.emplace_back("manifests");
  return join(parts, ", ");
}

/// Nothing if no such pool runs, or it does not answer.
std::optional<net::FdMessage> ask(const std::string& id, const JsonObject& request,
                                  const Deadline& deadline) {
  if (!path_exists(pool_file(id, ".socket"))) return std::nullopt;
  const auto socket = net::connect_unix(pool_file(id, ".socket"), net::Framing::packets);
  if (!socket || !net::send_message(*socket, to_json(request)) ||
      !wait_readable(socket->get(), deadline.at_most(10s))) {
    return std::nullopt;
  }
  return net::receive_message(*socket);
}

std::optional<PoolStatus> ask_status(const std::string& id,
                                     const JsonObject& request = {{"type", "status"}}) {
  const auto answer = ask(id, request, Deadline{});
  if (!answer) return std::nullopt;
  const auto json = parse_json(answer->text);
  return PoolStatus::from(Fields{json});
}

std::unique_ptr<Supervised> take_from(const std::string& id, const Deadline& deadline) {
  auto answer = ask(id, {{"type", "take"}}, deadline);
  if (!answer || answer->descriptors.empty()) return nullptr;
  const auto json = parse_json(answer->text);
  return std::make_unique<Supervised>(Directory{Fields{json}.text("directory")},
                                      std::move(answer->descriptors.front()));
}

void launch(const std::string& id, FileLock lock, JsonObject settings, const StartOptions& options) {
  auto [ours, theirs] = net::make_socket_pair();
  const auto log = open_file(pool_file(id, ".log"), O_WRONLY | O_CREAT | O_TRUNC);
  auto command = standalone_command(options, {std::string{pool_command}, id});
  command.descriptors.insert(
      {{STDERR_FILENO, log.get()}, {owner_socket_fd, theirs.get()}, {pool_lock_fd, lock.fd()}});
  Child keeper{command};
  theirs.close();
  Channel channel{std::move(ours)};
  channel.send("start", std::move(settings));
  try {
    if (!channel.await("ready", options.progress, Deadline{options.stop})) {
      throw Error{
          fmt::format("the pool {}\n{}", keeper.wait().describe(), quote_log(pool_file(id, ".log"), 12))};
    }
  } catch (...) {
    keeper.terminate(30s);
    throw;
  }
  channel.send("release");
  keeper.release();
}

}  // namespace

Json PoolStatus::to_json() const {
  JsonObject json{{"id", id},
                  {"description", description},
                  {"pid", pid},
                  {"size", size},
                  {"ready", ready},
                  {"handedOut", handed_out},
                  {"secondsLeft", seconds_left}};
  if (!problem.empty()) json["problem"] = problem;
  return json;
}

PoolStatus PoolStatus::from(const Fields& fields) {
  return {.id = fields.text("id"),
          .description = fields.text("description"),
          .pid = fields.count("pid"),
          .size = fields.count("size"),
          .ready = fields.count("ready"),
          .handed_out = fields.count("handedOut"),
          .seconds_left = fields.count("secondsLeft"),
          .problem = fields.has("problem") ? fields.text("problem") : ""};
}

Path pool_file(const std::string& id, std::string_view extension) {
  return state_directory() / "pools" / (id + std::string{extension});
}

Path content_mark(const Directory& directory) {
  return directory.path() / "preloaded";
}

bool has_content(const Directory& directory) {
  return path_exists(content_mark(directory));
}

PoolStatus start_pool(const PoolOptions& options) {
  mend_components(options.cluster);
  const auto resolution = resolve(options.cluster);
  require_fit_for_spares(resolution.record);
  const auto id = spare_identity(resolution, options.content);
  Request request{.options = options.cluster, .spare = {{id, options.content}}};
  request.options.controllers = resolution.record.controllers;
  const JsonObject sizing{{"type", "configure"}, {"size", options.size}, {"idleMs", options.idle / 1ms}};
  make_private_directories(pool_file(id, "").parent_path());
  // One that holds the lock and does not answer is starting or stopping.
  return *poll_until({10ms, 200ms}, Deadline{options.cluster.start.stop}, [&]() -> std::optional<PoolStatus> {
    if (auto status = ask_status(id, sizing)) return status;
    auto lock = FileLock::try_acquire(pool_file(id, ".lock"));
    if (!lock) return std::nullopt;
    auto settings = sizing;
    settings.insert({{"request", request.to_json()},
                     {"description", describe(resolution.record, options)},
                     {"timeoutMs", start_timeout(options.cluster.start) / 1ms},
                     {"preload", options.preload}});
    launch(id, std::move(*lock), std::move(settings), options.cluster.start);
    return ask_status(id).value_or(PoolStatus{.id = id});
  });
}

std::vector<std::string> running_pools() {
  std::vector<std::string> ids;
  for (const auto& file : list_directory(pool_file("any", "").parent_path())) {
    if (file.extension() == ".lock" && FileLock::is_held(file)) ids.push_back(file.stem());
  }
  return ids;
}

std::vector<PoolStatus> list_pools() {
  std::vector<PoolStatus> pools;
  for (const auto& id : running_pools()) {
    pools.push_back(ask_status(id).value_or(PoolStatus{.id = id, .description = "starting or stopping"}));
  }
  return pools;
}

bool stop_pool(const std::string& id, const std::stop_token& stop) {
  const auto is_running = [&] { return FileLock::is_held(pool_file(id, ".lock")); };
  if (!consists_of(id, "0123456789abcdef") || !is_running()) return false;
  // One that is still filling does not listen yet.
  const Deadline deadline{5min, stop};
  const auto has_stopped = [&] {
    ask(id, {{"type", "stop"}}, deadline);
    return !is_running();
  };
  if (!poll_until({2ms, 100ms}, deadline, has_stopped))
    throw TimedOut{fmt::format("the pool {} does not stop", id)};
  return true;
}

std::unique_ptr<Supervised> take_spare(const Resolution& cluster, const std::string& content,
                                       const Deadline& deadline) {
  return take_from(spare_identity(cluster, content), deadline);
}

/// A supervisor resolves its own request. But to start one only to find a spare would add a third to the time
/// that taking it needs, so while any pool runs, the client works out which it could use.
std::unique_ptr<Supervised> take_or_start(const Directory& place, Request request,
                                          const std::string& content) {
  if (!attaches_output() && !running_pools().empty()) {
    const auto resolution = resolve(request.options);
    const Deadline deadline{request.options.start.stop};
    auto spare = take_spare(resolution, content, deadline);
    if (!spare && !content.empty()) spare = take_spare(resolution, {}, deadline);
    if (spare) return spare;
    request.options.controllers = resolution.record.controllers;  // so that a choice is made and told once
  }
  return std::make_unique<Supervised>(place, request);
}

}  // namespace slipway::cluster
