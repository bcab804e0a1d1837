#include "slipway/agent/agent.hpp"

#include <unistd.h>

#include <array>
#include <list>

#include "slipway/agent/reconcile/engine.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/build_info.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/controller/election.hpp"
#include "slipway/net/http/server.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::agent {
namespace {

using namespace std::chrono_literals;

std::string own_identity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::string{host.data()} + "_" + random_hex(16);
}

class Agent {
 public:
  Agent(const kube::Connection& connection, const Options& options, const Log& log)
      : options_{options}, log_{log}, access_{connection, options.scope} {
    for (const auto& address : std::set{options.metrics_address, options.health_address}) {
      if (address.empty()) continue;
      servers_.emplace_back(net::listen_tcp(address), [this, address](const net::IncomingRequest& request) {
        return answer(address, request);
      });
    }
  }

  void run(const std::stop_token& stop) {
    log_.with("version", version()).with("server", access_.home.connection().server).info("starting");
    await_configuration(Deadline{stop});
    if (options_.election_namespace.empty()) return lead(stop);
    // For workspaces it is init-agent's Lease, so the two take turns while one replaces the other.
    const controller::Candidacy candidacy{options_.election_namespace,
                                          access_.kcp ? "init-agent.kcp.io" : "namespaces.agent.slipway.dev",
                                          own_identity()};
    controller::take_turns(access_.home, candidacy, log_.progress(), stop,
                           [this](const std::stop_token& term) { lead(term); });
  }

 private:
  /// A replica that stands by is ready too, or no rolling update could go on.
  void await_configuration(const Deadline& deadline) {
    std::string last_trouble;
    const auto report = [&](const Error& error) {
      if (std::exchange(last_trouble, error.message()) != error.message()) {
        log_.error("cannot read the configuration", error);
      }
      return true;
    };
    retry_until({50ms, 2s}, deadline, [&] { access_.configuration.read_after({}, deadline); }, report);
    ready_ = true;
  }

  void lead(const std::stop_token& term) {
    {
      const Engine engine{access_, metrics_, log_};
      metrics_.leading = true;
      std::mutex mutex;
      std::unique_lock lock{mutex};
      std::condition_variable_any{}.wait(lock, term, [] { return false; });
    }
    metrics_.leading = false;
  }

  net::Response answer(const std::string& address, const net::IncomingRequest& request) const {
    const auto path = cut(request.target, "?").before;
    const auto text = [](int status, std::string body) {
      return net::Response{
          status, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, std::move(body)};
    };
    if (address == options_.metrics_address && path == "/metrics") {
      return text(200, metrics_.to_text(access_.kcp ? "workspaces" : "namespaces"));
    }
    if (address != options_.health_address || !is_one_of(path, {"/healthz", "/readyz"})) {
      return text(404, "not found\n");
    }
    return ready_ || path == "/healthz" ? text(200, "ok")
                                        : text(503, "the configuration has not been read yet\n");
  }

  const Options& options_;
  const Log& log_;
  Access access_;
  Metrics metrics_;
  std::atomic<bool> ready_ = false;
  std::list<net::HttpServer> servers_;
};

}  // namespace

void run(const kube::Connection& connection, const Options& options, const Log& log,
         const std::stop_token& stop) {
  try {
    Agent{connection, options, log}.run(stop);
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): this is how it ends
  }
  log.info("stopped");
}

}  // namespace slipway::agent
