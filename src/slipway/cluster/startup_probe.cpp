#include "slipway/cluster/startup_probe.hpp"

#include <fmt/core.h>

#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::cluster {
namespace {

using namespace std::chrono_literals;

std::string describe_refusal(const net::Response& response) {
  std::vector<std::string> failing_checks;
  for (const auto line : split(response.body, '\n')) {
    if (line.starts_with("[-]")) failing_checks.emplace_back(cut(line.substr(3), " ").before);
  }
  if (failing_checks.empty()) return kube::Status::from_reply(response.status, response.body).message;
  return "these checks fail: " + join(failing_checks, ", ");
}

}  // namespace

/// Readiness cannot be watched. Most of the wait is spent in one request, though, since the server listens
/// long before it answers.
void await_success(kube::Client& client, const kube::Call& call, const Deadline& deadline, Duration pause) {
  std::string last_answer = "it does not answer";
  const auto succeeds = [&] {
    try {
      const auto response = client.send(call, deadline);
      if (response.ok()) return true;
      last_answer = describe_refusal(response);
    } catch (const net::TransportError& error) {
      last_answer = error.message();
    } catch (const TimedOut&) {  // NOLINT(bugprone-empty-catch): the answer before says more
    }
    return false;
  };
  if (!poll_until({pause, pause}, deadline, succeeds)) throw TimedOut{last_answer};
}

void await_startup(kube::Client& client, StartupProbe probe, const Deadline& deadline) {
  kube::Call ready{.path = "/readyz"};
  if (probe.bootstrapped) {
    for (const auto hook : hooks_that_seeds_spare) ready.query.emplace_back("exclude", hook);
  }
  await_success(client, ready, deadline);
  for (const auto* name : system_namespaces) {
    await_success(client, {.path = kube::builtin::namespaces().path({}, name)}, deadline);
  }
  if (!probe.precedes_controllers) return;
  // The controllers make both in the end, should a user's admission rules refuse this.
  client.send({.method = "POST",
               .path = kube::builtin::service_accounts().path("default"),
               .body = R"({"metadata":{"name":"default"}})"},
              deadline);
  const JsonObject authority{{"metadata", JsonObject{{"name", "kube-root-ca.crt"}}},
                             {"data", JsonObject{{"ca.crt", client.connection().ca_pem}}}};
  client.send({.method = "POST",
               .path = kube::builtin::config_maps().path("kube-public"),
               .body = to_json(authority)},
              deadline);
}

void await_kcp(kube::Client& root, const Deadline& deadline) {
  for (const auto* path : {"/readyz", "/apis/tenancy.kcp.io/v1alpha1/workspacetypes/universal",
                           "/apis/tenancy.kcp.io/v1alpha1/workspaces", "/api/v1/namespaces/default"}) {
    await_success(root, {.path = path}, deadline, 100ms);
  }
}

bool is_sound(Channel& supervisor, kube::Client& admin, const Deadline& deadline) try {
  return admin.get(kube::builtin::namespaces(), {}, "default", deadline) && supervisor.send("ping") &&
         supervisor.receive(deadline).value_or(Message{}).type == "alive";
} catch (const Error&) {
  return false;
}

}  // namespace slipway::cluster
