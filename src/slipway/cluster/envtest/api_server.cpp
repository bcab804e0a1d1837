#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>

#include "slipway/base/backoff.hpp"
#include "slipway/base/stop_trigger.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/envtest/spare.hpp"
#include "slipway/cluster/envtest/stand_ins.hpp"
#include "slipway/cluster/etcd/client.hpp"
#include "slipway/cluster/startup_probe.hpp"
#include "slipway/cluster/supervisor/seed.hpp"
#include "slipway/components/toolbox.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/http/server.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

/// "HOST:PORT".
std::string address_for(const Suite& suite) {
  const auto host = suite.value_of("bind-address");
  return fmt::format("{}:{}", contains(host, ":") ? "[" + host + "]" : host, suite.value_of("secure-port"));
}

std::vector<EtcdEntry> seed_for(const Suite& suite, const Deadline& deadline) {
  Record record{.apiserver_args = suite.flags(), .service_range = "10.0.0.0/24"};
  const components::Toolbox toolbox;
  for (const auto* name : {"etcd", "kube-apiserver"})
    record.components[name] = toolbox.require(name, deadline);
  return seed_entries(record, deadline);
}

/// envtest takes the server for started once /healthz succeeds. Two hooks hold that up for a second, only to
/// find that the seed has what they would make. So the stand-in takes one of envtest's polls before the
/// server has the port, and answers it when the server's other checks pass.
void answer_poll(const Fd& poll, const Suite& suite, const Deadline& deadline) try {
  net::HttpClient server{{.insecure = true}};
  EtcdClient etcd{suite.value_of("etcd-servers"), deadline};
  const auto has_namespace = [&](const char* name) {
    return etcd.has(std::string{"/registry/namespaces/"} + name);
  };
  auto url = "https://" + address_for(suite) + "/healthz?";
  for (const auto hook : hooks_that_seeds_spare) url += fmt::format("exclude={}&", hook);
  const auto is_ready = [&] {
    try {
      return server.send({.url = url}, deadline).ok() &&
             std::ranges::all_of(system_namespaces, has_namespace);
    } catch (const Error&) {
      return false;
    }
  };
  const auto answer = [&](const net::IncomingRequest& request) {
    const bool is_healthy = request.target == "/healthz" && poll_until({8ms, 8ms}, deadline, is_ready);
    return net::Response{.status = is_healthy ? 200 : 503};
  };
  net::answer_once(poll, net::TlsServer{net::make_authority("localhost")}, answer, deadline);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next poll reaches the server
}

/// What can be done for a server on an untouched etcd, before it starts.
struct HeadStart {
  /// Set if a spare has done the server's whole job.
  std::optional<int> exit_code;
  Fd poll;
};

HeadStart prepare_start(const Suite& suite) try {
  const auto next_poll = Clock::now() + 150ms;
  const auto etcd_url = suite.value_of("etcd-servers");
  if (!etcd_url.starts_with("http://") || suite.value_of("bind-address").empty()) return {};
  const auto listener = net::listen_tcp(address_for(suite));
  const StopTrigger stopped{suite.stop_fds()};
  const Deadline deadline{5min, stopped.token()};
  EtcdClient etcd{etcd_url, deadline};
  if (!etcd.is_untouched()) return {};
  if (const auto code = serve_from_spare(suite, listener, deadline)) return {code};
  const auto seed = seed_for(suite, deadline);
  if (seed.empty() || !etcd.is_untouched()) return {};
  etcd.write_all(seed);
  if (!wait_readable(listener.get(), Deadline{next_poll - Clock::now()})) return {};
  return {.poll = Fd{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)}};
} catch (const Error&) {
  return {};  // the real server has its own words for what is wrong
} catch (const Cancelled&) {
  return {0};
}

}  // namespace

int stand_in_for_api_server(const std::vector<std::string>& flags) {
  const Suite suite{flags, "cert-dir"};
  const auto program = real_program("kube-apiserver");
  auto head_start = prepare_start(suite);
  if (head_start.exit_code) return *head_start.exit_code;
  auto server = suite.launch(program);
  const auto ends = suite.stop_fds({server.exit_fd()});
  if (head_start.poll) {
    const StopTrigger ended{ends};
    answer_poll(std::exchange(head_start.poll, {}), suite, Deadline{ended.token()});
  }
  if (!suite.wants_stop()) wait_readable(ends, Deadline{});
  // Only those that have something to flush, or were told how to stop, get the time that the server takes.
  return suite.conclude(server, std::ranges::any_of(flags, [](const std::string& each) {
                          return each.starts_with("--audit-webhook-") ||
                                 each.starts_with("--audit-log-mode") || each.starts_with("--shutdown-") ||
                                 each.starts_with("--tracing-");
                        }));
}

}  // namespace slipway::cluster
