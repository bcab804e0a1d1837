#include "slipway/cluster/node/runner.hpp"

#include "slipway/base/backoff.hpp"

namespace slipway::cluster {

using namespace std::chrono_literals;

NodeRunner::NodeRunner(const NodeContext& context, NodeRecord record, std::unique_ptr<ServerGroup> servers,
                       Boot boot)
    : context_{context},
      record_{std::move(record)},
      servers_{std::move(servers)},
      thread_{[this, boot = std::move(boot)](const std::stop_token& stop) { live(boot, stop); }} {}

NodeRunner::State NodeRunner::await_running(const std::stop_token& stop) const {
  std::unique_lock lock{mutex_};
  if (!changed_.wait(lock, stop, [this] { return state_.sandbox || state_.failure; })) throw Cancelled{};
  if (state_.failure) throw Error{*state_.failure};
  return state_;
}

NodeRunner::State NodeRunner::state() const {
  const std::scoped_lock lock{mutex_};
  return state_;
}

void NodeRunner::note_connected(bool is_connected) {
  update([&](State& state) { state.is_connected = is_connected; });
}

void NodeRunner::cut_power() {
  thread_ = {};
}

void NodeRunner::update(const std::function<void(State&)>& change) {
  const std::scoped_lock lock{mutex_};
  change(state_);
  changed_.notify_all();
}

void NodeRunner::live(const Boot& first, const std::stop_token& stop) {
  std::optional<Error> failure;
  try {
    run_until_lost(first, stop);
    while (true) {
      if (!state().is_connected) throw Error{"its first process has ended while it was disconnected"};
      const Boot again{.deadline = Deadline{std::max<Duration>(first.deadline.timeout(), 2min), stop}};
      retry_until({1s, 10s}, again.deadline, [&] { run_until_lost(again, stop); });
    }
  } catch (const Cancelled&) {
    failure.emplace("the node " + record_.name + " was stopped");
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& error) {
    failure.emplace(error.what());
  }
  update([&](State& state) { state.failure = failure; });
}

void NodeRunner::run_until_lost(const Boot& boot, const std::stop_token& stop) {
  std::optional<Node> node;
  const auto end = [&] {
    update([](State& state) { state.sandbox = nullptr; });
    servers_->stop_all();
  };
  try {
    const auto deadline = boot.deadline.with_stop(stop);
    node.emplace(context_, record_, boot.origin, *servers_, deadline);
    StepRunner steps{*servers_, boot.progress};
    steps.run(node->steps(boot.progress), deadline);
    update([&](State& state) {
      state = {.sandbox = node->sandbox(), .restarts = servers_->restarts(), .timings = steps.timings()};
    });
    while (true) {
      wait_readable(servers_->exit_fds(), servers_->next_restart().with_stop(stop));
      servers_->tend(ServerGroup::Phase::running);
      update([this](State& state) { state.restarts = servers_->restarts(); });
    }
  } catch (const SandboxLost&) {
    end();
  } catch (...) {
    end();
    throw;
  }
}

}  // namespace slipway::cluster
