#pragma once

#include <functional>
#include <thread>

#include "slipway/kube/watch.hpp"

namespace slipway::controller {

/// Watches a collection on a thread of its own for as long as it lives. It outlasts refusals as well as
/// outages, and after a refusal begins with a new list.
class Follower {
 public:
  struct Listener {
    std::function<void(const kube::WatchEvent&)> on_event;
    /// Hears of a failure once, until another comes or an object changes.
    std::function<void(const Error&)> on_trouble;
    /// If set, a list holds only the objects for which it is true.
    std::function<bool(const Json&)> is_wanted;
    /// As in `kube::WatchOptions`.
    bool lists_again = false;
  };

  /// `client` must outlive this object.
  Follower(kube::Client& client, kube::Collection collection, Listener listener);

 private:
  void follow(const std::stop_token& stop) const;

  kube::Client& client_;
  kube::Collection collection_;
  Listener listener_;
  std::jthread thread_{[this](const std::stop_token& stop) { follow(stop); }};
};

}  // namespace slipway::controller
