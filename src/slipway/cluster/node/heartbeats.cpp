#include "slipway/cluster/node/heartbeats.hpp"

#include <cstdlib>

#include "slipway/base/error.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

const kube::Resource node_leases{"coordination.k8s.io", "v1", "Lease", "leases", true};
constexpr auto lease_namespace = "kube-node-lease";

/// A kubelet renews after a quarter of the Lease's duration, and a little more.
Duration longest_silence_of(const Json& lease) {
  return 250ms * integer_at(lease, {"spec", "leaseDurationSeconds"}).value_or(0) + 4s;
}

bool is_machine_busy() {
  double load = 0;
  return getloadavg(&load, 1) != 1 || load > 2.0 * std::thread::hardware_concurrency();
}

}  // namespace

HeartbeatWatch::HeartbeatWatch(kube::Client& client, std::function<Clock::time_point()> last_exit,
                               OnSilence on_silence, Progress progress)
    : client_{client},
      last_exit_{std::move(last_exit)},
      on_silence_{std::move(on_silence)},
      progress_{std::move(progress)},
      workers_{1, [this](const std::string& node,
                         const std::stop_token& stop) { check(node, Deadline{1min, stop}); }},
      leases_{client,
              {.resource = node_leases, .namespace_name = lease_namespace, .quiet = true, .watch_length = 1h},
              {.on_event = [this](const kube::WatchEvent& event) { note(event); },
               .on_trouble = [this](const Error& error) { progress_.warning(error.message()); }}} {}

void HeartbeatWatch::note(const kube::WatchEvent& event) {
  const std::scoped_lock lock{mutex_};
  for (const auto& lease : event.objects) {
    last_[kube::name_of(lease)] = {kube::resource_version_of(lease),
                                   Clock::now() + longest_silence_of(lease)};
    workers_.add(kube::name_of(lease), longest_silence_of(lease));
  }
}

void HeartbeatWatch::check(const std::string& node, const Deadline& deadline) try {
  std::unique_lock lock{mutex_};
  const auto last = last_.at(node);
  lock.unlock();
  if (Clock::now() < last.overdue) return workers_.add(node, last.overdue - Clock::now());
  if (is_machine_busy() || Clock::now() - last_exit_() < 1min) return;
  // The kubelet is not to blame if the watch lags, or if the API server is slow.
  const auto lease = client_.get(node_leases, lease_namespace, node, deadline.at_most(500ms));
  if (lease && kube::resource_version_of(*lease) == last.version) on_silence_(node, deadline);
} catch (const Error& error) {
  progress_.warning("cannot check on the node " + node + ": " + error.message());
}

std::jthread vouch_for(std::vector<std::string> nodes, kube::Connection cluster) {
  return std::jthread{[nodes = std::move(nodes), cluster = std::move(cluster)](const std::stop_token& stop) {
    try {
      kube::Client client{cluster};
      const Deadline until_stopped{stop};
      do {
        auto now = format_timestamp(std::chrono::system_clock::now());
        const JsonObject renewal{{"spec", JsonObject{{"renewTime", now.insert(now.size() - 1, ".000000")}}}};
        for (const auto& node : nodes)
          client.send(kube::merge_patch(node_leases.path(lease_namespace, node), renewal), until_stopped);
      } while (until_stopped.pause_for(3s));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): at worst they are NotReady
    }
  }};
}

}  // namespace slipway::cluster
