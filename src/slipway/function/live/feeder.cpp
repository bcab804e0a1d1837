#include "slipway/function/live/feeder.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/pod_state.hpp"
#include "slipway/function/live/launcher.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/pod.hpp"
#include "slipway/kube/watch.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::function {
namespace {

using namespace std::chrono_literals;

std::vector<oci::Layer> own_layers_of(const Build& build) {
  const auto own = std::span{build.images.front().layers}.last(build.own_layers);
  return {own.begin(), own.end()};
}

bool has_layer(const std::vector<oci::Layer>& layers, const oci::Layer& layer) {
  return std::ranges::count(layers, layer.diff_id, &oci::Layer::diff_id) > 0;
}

/// Returns the launcher's answer.
Json send_feed(const kube::Pod& pod, Json order, const std::vector<oci::Layer>& layers,
               const Deadline& deadline) {
  JsonArray sizes;
  for (const auto& layer : layers) sizes.emplace_back(JsonObject{{"size", layer.blob->descriptor().size}});
  set_at(order, {"layers"}, sizes);
  const auto forward = pod.forward_port(feed_port);
  const auto socket = net::dial("127.0.0.1", forward.local_port(), deadline).value_or(Fd{});
  const std::stop_callback on_stop{deadline.stop(), [&] { shutdown(socket.get(), SHUT_RDWR); }};
  write_all(socket.get(), to_json(order) + "\n");
  for (const auto& layer : layers) {
    layer.blob->open(deadline).copy_to([&](std::string_view bytes) { write_all(socket.get(), bytes); },
                                       deadline);
  }
  return parse_json(read_feed_line(socket.get(), deadline));
}

}  // namespace

Feeder::Feeder(std::shared_ptr<kube::Client> client, FunctionRef ref, std::string image, std::string token,
               const Build& build, Duration timeout, Progress progress)
    : client_{std::move(client)},
      ref_{std::move(ref)},
      image_{std::move(image)},
      token_{std::move(token)},
      in_image_{own_layers_of(build)},
      timeout_{timeout},
      progress_{std::move(progress)},
      follower_{[this](const std::stop_token& stop) { follow(stop); }} {}

void Feeder::want(const Build& build, const std::string& readiness_path) {
  const std::scoped_lock lock{mutex_};
  wanted_ = own_layers_of(build);
  readiness_path_ = readiness_path;
  std::erase_if(paths_by_layer_,
                [&](const auto& each) { return !has_layer(wanted_, {.diff_id = each.first}); });
}

bool Feeder::feed_all(const std::stop_token& stop) {
  const Deadline deadline{timeout_, stop};
  bool has_fed = false;
  for (const auto& pod : client_->list(pod_collection(ref_), deadline).items) {
    const std::scoped_lock lock{mutex_};
    has_fed = feed(pod, deadline) || has_fed;
  }
  return has_fed;
}

void Feeder::follow(const std::stop_token& stop) try {
  kube::watch(*client_, pod_collection(ref_), Deadline{stop}, [&](const kube::WatchEvent& event) {
    for (const auto& pod : event.objects) {
      const auto id = text_at(function_container_status(pod), {"containerID"});
      const std::scoped_lock lock{mutex_};
      try {
        if (event.type == kube::WatchEvent::Type::deleted) {
          containers_.erase(id);
        } else if (!containers_.contains(id)) {
          feed(pod, Deadline{timeout_, stop});
        }
      } catch (const Error& error) {
        progress_.warning(error.message());
      }
    }
    return true;
  });
} catch (const Error& error) {
  progress_.warning("a pod that starts from now on gets the newest build only with the next save: " +
                    error.message());
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the watch has ended
}

bool Feeder::feed(const Json& pod, const Deadline& deadline) try {
  const auto& status = function_container_status(pod);
  const auto containers = items_at(pod, {"spec", "containers"});
  if (kube::is_terminating(pod) || find_at(status, {"state", "running"}) == nullptr ||
      text_at(containers[function_container_index(containers)], {"image"}) != image_) {
    return false;
  }
  const auto id = text_at(status, {"containerID"});
  const bool is_new = !containers_.contains(id);
  if (is_new) containers_[id] = {in_image_, paths_in(in_image_, deadline)};
  auto& container = containers_[id];
  auto missing = wanted_;
  if (container.is_intact)
    std::erase_if(missing, [&](const oci::Layer& each) { return has_layer(container.layers, each); });
  const auto paths = paths_in(wanted_, deadline);
  std::vector<std::string> surplus;
  std::ranges::set_difference(container.paths, paths, std::back_inserter(surplus));
  const bool differs = !missing.empty() || !surplus.empty();
  if (!differs && !is_new) return false;

  container.is_intact = !differs;
  container.paths.insert(paths.begin(), paths.end());
  const JsonObject order{
      {"token", token_},
      {"remove", to_json_array(surplus)},
      {"readinessPath", readiness_path_},
      {"timeoutMs", std::chrono::duration_cast<std::chrono::milliseconds>(timeout_).count()}};
  const kube::Pod target{client_, kube::name_of(pod), ref_.namespace_name};
  // A container runs a moment before its launcher listens.
  const auto answer = retry_until({20ms, 200ms}, deadline.at_most(is_new ? 5s : 0s),
                                  [&] { return send_feed(target, order, missing, deadline); });
  if (const auto error = text_at(answer, {"error"}); !error.empty()) throw Error{error};
  container = {wanted_, paths};
  return differs;
} catch (Error& error) {
  deadline.throw_if_cancelled();
  error.add_context("cannot start the build in " + kube::name_of(pod));
  throw;
}

std::set<std::string> Feeder::paths_in(const Layers& layers, const Deadline& deadline) {
  std::set<std::string> all;
  for (const auto& layer : layers) {
    if (!paths_by_layer_.contains(layer.diff_id)) {
      std::set<std::string> paths;
      archive::TarReader reader{layer.blob->open(deadline), "the build", deadline};
      while (const auto entry = reader.next()) paths.insert(entry->path);
      paths_by_layer_[layer.diff_id] = std::move(paths);
    }
    all.insert(paths_by_layer_[layer.diff_id].begin(), paths_by_layer_[layer.diff_id].end());
  }
  return all;
}

}  // namespace slipway::function
