#include "slipway/apply/requests.hpp"

#include <fmt/core.h>

#include <atomic>

#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {

namespace {

/// Whoever answered had given up waiting for the next in line: a proxy for the server, or the server for
/// etcd.
bool leaves_outcome_open(const net::Response& response) {
  const auto says = [&](std::string_view words) {
    return response.status == 500 && contains(response.body, words);
  };
  return response.status == 502 || response.status == 504 || says("etcdserver: request timed out") ||
         says("code = Unavailable");
}

}  // namespace

net::Response send_write(const Operation& operation, Target& target, const kube::Call& call) {
  operation.deadline.throw_if_cancelled();
  auto& action = target.change.action;
  const auto earlier = action;
  if (!operation.options.dry_run) action = Action::unknown;
  try {
    auto response = operation.client.send(call, operation.deadline);
    if (!leaves_outcome_open(response)) action = earlier;
    return response;
  } catch (const net::TransportError& error) {
    if (error.kind() != net::TransportError::Kind::broken) action = earlier;
    throw;
  }
}

void for_each_target(const Operation& operation, const Targets& targets,
                     const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> done = 0;
  parallel_for(targets.size(), requests_in_flight, [&](std::size_t index) {
    auto& target = *targets[index];
    try {
      work(index);
    } catch (const TimedOut&) {
      throw TimedOut{fmt::format("timed out after {} before every object was answered",
                                 format_duration(operation.deadline.timeout())),
                     hint_for(Cause::requests_timed_out)};
    } catch (const Error& error) {
      const auto* transport = dynamic_cast<const net::TransportError*>(&error);
      if (transport != nullptr && transport->kind() != net::TransportError::Kind::broken) {
        throw;  // no other would get through
      }
      target.fail(error, target.change.action == Action::unknown ? Action::unknown : Action::failed);
    }
    operation.options.progress.status(
        fmt::format("{} of {}: {}", ++done, targets.size(), target.ref().to_string()));
  });
}

}  // namespace slipway::apply
