#pragma once

#include <functional>
#include <memory>

#include "slipway/kube/client.hpp"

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
  Controller(kube::Client& client, Rules rules, Progress progress = {});
  Controller(Controller&&) noexcept;
  Controller& operator=(Controller&&) noexcept;
  ~Controller();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace slipway::controller
