#include "slipway/testkit/waits.hpp"

#include <fmt/core.h>

#include <array>

#include "slipway/apply/readiness.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http.hpp"
#include "slipway/net/url.hpp"

namespace slipway::testkit {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void give_up(const Patience& patience, std::string_view goal, std::string_view last) {
  throw TimedOut{
      fmt::format("timed out after {} waiting for {}: {}", format_duration(patience.timeout), goal, last)};
}

/// For what cannot be watched. `lack` says what is still missing, or nothing.
void poll(const Patience& patience, std::string_view goal,
          const std::function<std::string(const Deadline&)>& lack) {
  const auto deadline = patience.deadline();
  std::string last = "no answer came";
  Backoff backoff{10ms, 250ms};
  do {
    try {
      last = lack(deadline.at_most(5s));
      if (last.empty()) return;
    } catch (const net::TransportError& error) {
      last = error.message();
    } catch (const TimedOut&) {  // NOLINT(bugprone-empty-catch): the answer before says more
    }
  } while (backoff.pause(deadline));
  give_up(patience, goal, last);
}

std::string address_of(const Json& service) {
  for (const auto& each : items_at(service, {"status", "loadBalancer", "ingress"})) {
    return text_at(each, {find_at(each, {"ip"}) != nullptr ? "ip" : "hostname"});
  }
  return {};
}

net::Response get_through_server(kube::Client& client, const ServicePort& service, const std::string& path,
                                 const Deadline& deadline) {
  const auto& place =
      service.namespace_name.empty() ? client.connection().default_namespace : service.namespace_name;
  return client.send(
      {.path = fmt::format("{}:{}/proxy{}{}", kube::builtin::services().path(place, service.name),
                           service.port, path.starts_with('/') ? "" : "/", path),
       .accept = "*/*"},
      deadline);
}

/// What the API server says when it gets no connection; empty for any other answer.
std::string failure_to_connect(const net::Response& response) {
  if (text_at(parse_json_or_null(response.body), {"kind"}) != "Status" || response.ok()) return {};
  auto message = kube::Status::from_reply(response.status, response.body).message;
  return contains(message, "error trying to reach service") && !contains(message, "dial") ? "" : message;
}

std::string await_status(const Patience& patience, std::string_view goal, int status,
                         const std::function<net::Response(const Deadline&)>& get) {
  net::Response response;
  poll(patience, goal, [&](const Deadline& deadline) {
    response = get(deadline);
    if (auto failure = failure_to_connect(response); !failure.empty()) return failure;
    return response.status == status ? "" : fmt::format("it answers {}, not {}", response.status, status);
  });
  return response.body;
}

}  // namespace

Json wait_for_condition(kube::Client& client, const ObjectName& name, const std::string& type,
                        const Patience& patience) {
  const auto holds = [&](const Json& object) {
    const auto condition = kube::condition_of(object, type);
    auto observed = condition.observed_generation;
    if (!observed) observed = integer_at(object, {"status", "observedGeneration"});
    return condition.is_true() && (!observed || observed >= integer_at(object, {"metadata", "generation"}));
  };
  auto [is_true, last] = await_object(client, name, holds, patience);
  if (is_true) return std::move(last);
  const auto condition = kube::condition_of(last, type);
  const auto goal = fmt::format("{} to be {}", name.describe(), type);
  if (last.is_null()) give_up(patience, goal, "it does not exist");
  if (condition.is_true()) give_up(patience, goal, "the condition is about an earlier generation");
  give_up(patience, goal, condition.exists() ? condition.describe() : "it has no such condition");
}

Json wait_for_certificate(kube::Client& client, const std::string& name, const std::string& namespace_name,
                          const Patience& patience) {
  return wait_for_condition(client, {"cert-manager.io/v1", "Certificate", name, namespace_name}, "Ready",
                            patience);
}

std::string wait_for_load_balancer(kube::Client& client, const std::string& name,
                                   const std::string& namespace_name, const Patience& patience) {
  const ObjectName service{"v1", "Service", name, namespace_name};
  const auto sighting =
      await_object(client, service, [](const Json& each) { return !address_of(each).empty(); }, patience);
  if (sighting.is_as_wanted) return address_of(sighting.last);
  give_up(patience, "an address of " + service.describe(),
          sighting.last.is_null()
              ? "it does not exist"
              : "it has the type " + text_at(sighting.last, {"spec", "type"}) + ", and none yet");
}

void wait_for_namespace(kube::Client& client, const std::string& name, const Patience& patience) {
  const std::array resources{
      kube::builtin::deployments(), kube::Resource{"apps", "v1", "StatefulSet", "statefulsets", true},
      kube::Resource{"apps", "v1", "DaemonSet", "daemonsets", true}, kube::builtin::services()};
  poll(patience, "the namespace " + name, [&](const Deadline& deadline) -> std::string {
    std::vector<std::string> pending;
    bool has_workload = false;
    for (const auto& resource : resources) {
      for (const auto& object : client.list({resource, name}, deadline).items) {
        const kube::ObjectRef ref{resource.group, resource.kind, name, kube::name_of(object)};
        has_workload = has_workload || apply::is_workload(ref);
        const auto verdict = apply::assess_readiness(ref, object);
        if (verdict.state != apply::Verdict::State::done) {
          pending.push_back(fmt::format("{} ({})", ref.to_string(), verdict.message));
        }
      }
    }
    return has_workload ? join(pending, ", ") : "it has no workload";
  });
}

void wait_for_port(kube::Client& client, const ServicePort& service, const Patience& patience) {
  poll(patience, fmt::format("{}:{}", service.name, service.port), [&](const Deadline& deadline) {
    return failure_to_connect(get_through_server(client, service, "/", deadline));
  });
}

std::string wait_for_http(kube::Client& client, const ServicePort& service, const std::string& path,
                          int status, const Patience& patience) {
  return await_status(
      patience, fmt::format("{}:{}{}", service.name, service.port, path), status,
      [&](const Deadline& deadline) { return get_through_server(client, service, path, deadline); });
}

std::string wait_for_http(const std::string& url, int status, const Patience& patience) {
  net::Url::parse(url);
  net::HttpClient http;
  return await_status(patience, net::redact_url(url), status,
                      [&](const Deadline& deadline) { return http.send({.url = url}, deadline); });
}

}  // namespace slipway::testkit
