#include "slipway/agent/reconcile/gate.hpp"

#include "slipway/base/error.hpp"

namespace slipway::agent {

Gate::Ticket Gate::enter(const std::string& name, const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  if (!left_.wait(lock, stop, [&] { return inside_.count(name) < width_; })) throw Cancelled{};
  return admit(name);
}

Gate::Ticket Gate::try_enter(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  return inside_.count(name) < width_ ? admit(name) : nullptr;
}

Gate::Ticket Gate::admit(const std::string& name) {
  return {this, [this, place = inside_.insert(name)](void*) {
            const std::scoped_lock lock{mutex_};
            inside_.erase(place);
            left_.notify_all();
          }};
}

}  // namespace slipway::agent
