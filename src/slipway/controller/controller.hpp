#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "slipway/controller/follower.hpp"
#include "slipway/controller/workers.hpp"

namespace slipway::controller {

/// Watches a collection for as long as it lives, and reconciles the objects that need it, one at a time and
/// each at its newest version. After an `Error`, which goes to `progress`, the object is tried again with
/// growing pauses. Only objects that wait for work are held in memory.
class Controller {
 public:
  struct Rules {
    kube::Collection collection;
    std::function<bool(const Json&)> needs_work;
    std::function<void(const Json&, const Deadline&)> reconcile;
  };

  /// `client` must outlive this object.
  Controller(kube::Client& client, Rules rules, Progress progress);

 private:
  struct Pending {
    Json object;
    int failures = 0;
  };

  void note(const kube::WatchEvent& event);
  void reconcile(const std::string& key, const Deadline& deadline);

  Rules rules_;
  Progress progress_;
  std::mutex mutex_;
  std::map<std::string, Pending> pending_;
  Workers workers_;
  Follower follower_;
};

}  // namespace slipway::controller
