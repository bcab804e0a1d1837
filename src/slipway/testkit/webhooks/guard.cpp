#include "slipway/testkit/webhooks/guard.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/supervisor/standalone.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/net/socket/sockets.hpp"
#include "slipway/testkit/webhooks/webhooks.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;

constexpr int owner_fd = 3;
constexpr int kubeconfig_fd = 4;
constexpr std::string_view ready_word = "ready\n";

void await_owners_end(const std::stop_token& stop) try {
  wait_readable(owner_fd, Deadline{stop});
} catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): whoever ends the run's processes ends the run
}

void withdraw_patiently(kube::Client& client, const std::string& run_id) {
  const Deadline deadline{2min};
  retry_until({100ms, 5s}, deadline, [&] { withdraw_webhooks(client, run_id, deadline); });
}

}  // namespace

WebhookGuard::WebhookGuard(const kube::Connection& cluster, const std::string& run_id,
                           const cluster::StartOptions& options) try {
  // The credentials reach neither the disk nor a command line.
  const auto kubeconfig = make_memory_file("kubeconfig");
  write_all(kubeconfig.get(), kube::format_kubeconfig(cluster, "slipway"));
  auto [ours, theirs] = net::make_socket_pair();
  socket_ = std::move(ours);
  auto command = cluster::standalone_command(options, {guard_command, run_id});
  command.directory.clear();  // a credential plugin may be named by a relative path
  command.descriptors.insert(
      {{STDERR_FILENO, theirs.get()}, {owner_fd, theirs.get()}, {kubeconfig_fd, kubeconfig.get()}});
  process_.emplace(command);
  theirs.close();

  const Deadline deadline{2min, options.stop};
  for (std::string said; !contains(said, ready_word);) {
    if (!wait_readable(socket_.get(), deadline) || !read_some(socket_.get(), said)) {
      throw Error{fmt::format("it did not answer{}{}", said.empty() ? "" : ":\n", quote_last_lines(said, 5)),
                  "the slipway program must be of the library's release"};
    }
  }
} catch (Error& error) {
  error.add_context("cannot start the process that removes the test's webhooks if the test is killed");
}

void guard_webhooks(const std::string& run_id, const std::stop_token& stop) {
  const auto connection =
      kube::Kubeconfig{{.path = fmt::format("/proc/self/fd/{}", kubeconfig_fd)}}.connection();
  write_all(owner_fd, ready_word);
  await_owners_end(stop);

  kube::Client client{connection};
  withdraw_patiently(client, run_id);
  // The owner's last write may still have been on its way.
  Deadline{}.pause_for(1s);
  withdraw_patiently(client, run_id);
}

}  // namespace slipway::testkit
