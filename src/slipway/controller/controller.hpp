#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "slipway/controller/work_queue.hpp"
#include "slipway/kube/watch.hpp"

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

  void follow(const std::stop_token& stop);
  void note(const kube::WatchEvent& event);
  void work(const std::stop_token& stop);
  void reconcile(const std::string& key, const Deadline& deadline);

  kube::Client& client_;
  Rules rules_;
  Progress progress_;
  WorkQueue queue_;
  std::mutex mutex_;
  std::map<std::string, Pending> pending_;
  std::jthread watcher_{[this](const std::stop_token& stop) { follow(stop); }};
  std::jthread worker_{[this](const std::stop_token& stop) { work(stop); }};
};

}  // namespace slipway::controller
