#include "slipway/controller/follower.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"

namespace slipway::controller {

using namespace std::chrono_literals;

Follower::Follower(kube::Client& client, kube::Collection collection, Listener listener)
    : client_{client}, collection_{std::move(collection)}, listener_{std::move(listener)} {}

void Follower::follow(const std::stop_token& stop) const try {
  const Deadline deadline{stop};
  Backoff backoff{50ms, 5s};
  std::string last_trouble;
  const auto complain = [&](const Error& error) {
    if (std::exchange(last_trouble, error.message()) == error.message()) return;
    listener_.on_trouble(Error{
        fmt::format("cannot watch {}: {}", collection_.resource.plural, error.message()), error.hint()});
  };
  const auto handle = [&](const kube::WatchEvent& event) {
    // One who may list but not watch gets a list before each refusal.
    if (event.type != kube::WatchEvent::Type::listed) {
      last_trouble.clear();
      backoff.reset();
    }
    listener_.on_event(event);
    return true;
  };
  for (;; backoff.pause(deadline)) {
    try {
      kube::watch(client_, collection_, deadline, handle,
                  {.listing = {.keep = listener_.is_wanted},
                   .on_outage = complain,
                   .lists_again = listener_.lists_again});
    } catch (const Error& error) {
      complain(error);
    }
  }
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): this is how it ends
}

}  // namespace slipway::controller
