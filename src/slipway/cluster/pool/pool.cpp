#include "slipway/cluster/pool/pool.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/pool/spare_identity.hpp"
#include "slipway/cluster/resolution.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/net/socket/fd_message.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

std::string describe(const Spec& spec, const PoolOptions& options) {
  std::vector parts{fmt::format("{} {}", spec.kcp ? "kcp" : "Kubernetes",
                                spec.component(spec.api_server()).version.to_string())};
  if (!spec.kcp) {
    parts.push_back(spec.node ? "node" : fmt::format("controllers {}", to_string(spec.controllers)));
  }
  if (!spec.apiserver_args.empty() || !spec.feature_gates.empty()) parts.emplace_back("extra flags");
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
  return answer ? std::optional{PoolStatus::from_json(parse_json(answer->text))} : std::nullopt;
}

void launch(const std::string& id, FileLock lock, JsonObject order, const StartOptions& options) {
  auto [ours, theirs] = net::make_socket_pair();
  const auto log = open_file(pool_file(id, ".log"), O_WRONLY | O_CREAT | O_TRUNC);
  auto command = own_process(options, {std::string{pool_command}, id});
  command.descriptors = {
      {STDERR_FILENO, log.get()}, {owner_socket_fd, theirs.get()}, {directory_lock_fd, lock.fd()}};
  Child keeper{command};
  theirs.close();
  Channel channel{std::move(ours)};
  channel.send("start", std::move(order));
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

PoolStatus PoolStatus::from_json(const Json& json) {
  const auto number = [&](std::string_view key) { return integer_at(json, {key}).value_or(0); };
  return {text_at(json, {"id"}), text_at(json, {"description"}),
          number("pid"),         number("size"),
          number("ready"),       number("handedOut"),
          number("secondsLeft"), text_at(json, {"problem"})};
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
  const auto spec = make_spec(options.cluster);
  require_fit_for_spares(spec);
  const auto id = spare_identity(spec, options.content);
  JsonObject order{{"type", "configure"}, {"size", options.size}, {"idleMs", options.idle / 1ms}};
  make_private_directories(pool_file(id, "").parent_path());
  // One that holds the lock and does not answer is starting or stopping.
  const Deadline deadline{options.cluster.start.stop};
  for (Backoff backoff{10ms, 200ms};; backoff.pause(deadline)) {
    if (auto status = ask_status(id, order)) return *status;
    auto lock = FileLock::try_acquire(pool_file(id, ".lock"));
    if (!lock) continue;
    auto whole = order;
    whole.insert({{"spec", spec.to_order()},
                  {"description", describe(spec, options)},
                  {"timeoutMs", start_timeout(options.cluster.start) / 1ms},
                  {"content", options.content},
                  {"preload", options.preload}});
    launch(id, std::move(*lock), std::move(whole), options.cluster.start);
    return ask_status(id).value_or(PoolStatus{.id = id});
  }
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
  for (Backoff backoff{2ms, 100ms}; is_running();) {
    ask(id, {{"type", "stop"}}, deadline);
    if (!backoff.pause(deadline)) throw TimedOut{fmt::format("the pool {} does not stop", id)};
  }
  return true;
}

std::unique_ptr<Supervised> take_or_start(const Directory& place, const Spec& spec,
                                          const std::string& content, const StartOptions& options) {
  std::vector<std::string> contents{content};
  if (!content.empty()) contents.emplace_back();
  if (attaches_output() || running_pools().empty()) contents.clear();
  for (const auto& each : contents) {
    auto answer = ask(spare_identity(spec, each), {{"type", "take"}}, Deadline{options.stop});
    if (!answer || answer->descriptors.empty()) continue;
    return std::make_unique<Supervised>(Directory{text_at(parse_json(answer->text), {"directory"})},
                                        std::move(answer->descriptors.front()));
  }
  return std::make_unique<Supervised>(place, place.create(options.stop), spec, options);
}

}  // namespace slipway::cluster
