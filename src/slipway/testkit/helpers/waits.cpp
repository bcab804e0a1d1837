#include "slipway/testkit/waits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "slipway/apply/wait/readiness_judge.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/client.hpp"
#include "slipway/net/http/url.hpp"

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
  const auto is_reached = [&] {
    try {
      last = lack(deadline.at_most(5s));
    } catch (const net::TransportError& error) {
      last = error.message();
    } catch (const TimedOut&) {  // NOLINT(bugprone-empty-catch): the answer before says more
    }
    return last.empty();
  };
  if (!poll_until({10ms, 250ms}, deadline, is_reached)) give_up(patience, goal, last);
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

/// Empty if the condition is true, and is about the object as it is now.
std::string lack_of_condition(const kube::ObjectRef& ref, const Json& object, const std::string& type) {
  return object.is_null() ? "it does not exist" : apply::assess_condition(ref, object, type).message;
}

/// Its conditions will not change again.
bool has_ended(const kube::ObjectRef& ref, const Json& object) {
  if (ref.is("", "Pod")) return is_one_of(text_at(object, {"status", "phase"}), {"Succeeded", "Failed"});
  return ref.is("batch", "Job") &&
         (kube::condition_of(object, "Complete").is_true() || kube::condition_of(object, "Failed").is_true());
}

/// The workloads and Services of a namespace.
std::map<kube::ObjectRef, Json> read_namespace(kube::Client& client, const std::string& name,
                                               const Deadline& deadline) {
  std::map<kube::ObjectRef, Json> objects;
  for (const auto& resource :
       {kube::builtin::deployments(), kube::Resource{"apps", "v1", "StatefulSet", "statefulsets", true},
        kube::Resource{"apps", "v1", "DaemonSet", "daemonsets", true}, kube::builtin::services()}) {
    for (auto& object : client.list({resource, name}, deadline).items) {
      kube::ObjectRef ref{resource.group, resource.kind, name, kube::name_of(object)};
      objects.emplace(std::move(ref), std::move(object));
    }
  }
  return objects;
}

}  // namespace

Json wait_for_condition(kube::Client& client, const ObjectName& name, const std::string& type,
                        const Patience& patience) {
  const auto ref_of = [&](const Json& object) {
    return kube::ObjectRef{kube::GroupVersion::parse(name.api_version).group, name.kind,
                           kube::namespace_of(object), name.name};
  };
  const auto is_settled = [&](const Json& object) {
    return lack_of_condition(ref_of(object), object, type).empty() || has_ended(ref_of(object), object);
  };
  auto last = await_object(client, name, is_settled, patience).last;
  const auto ref = ref_of(last);
  auto lack = lack_of_condition(ref, last, type);
  if (lack.empty()) return last;

  lack = apply::explain_unreadiness(client, ref, last, std::move(lack),
                                    Deadline{apply::time_to_explain, patience.stop});
  if (has_ended(ref, last)) {
    throw Error{fmt::format("{} has ended, and will not be {}: {}", name.describe(), type, lack)};
  }
  give_up(patience, fmt::format("{} to be {}", name.describe(), type), lack);
}

Json wait_for_certificate(kube::Client& client, const std::string& name, const std::string& namespace_name,
                          const Patience& patience) {
  return wait_for_condition(client, {"cert-manager.io/v1", "Certificate", name, namespace_name}, "Ready",
                            patience);
}

std::string wait_for_load_balancer(kube::Client& client, const std::string& name,
                                   const std::string& namespace_name, const Patience& patience) {
  const ObjectName service{"v1", "Service", name, namespace_name};
  const auto observation =
      await_object(client, service, [](const Json& each) { return !address_of(each).empty(); }, patience);
  if (observation.is_as_wanted) return address_of(observation.last);
  give_up(patience, "an address of " + service.describe(),
          observation.last.is_null()
              ? "it does not exist"
              : "it has the type " + text_at(observation.last, {"spec", "type"}) + ", and none yet");
}

void wait_for_namespace(kube::Client& client, const std::string& name, const Patience& patience) {
  using State = apply::Verdict::State;
  apply::ReadinessJudge judge{client, patience.deadline()};
  std::map<kube::ObjectRef, apply::Verdict> unready;
  const auto describe_unready = [&] {
    std::vector<std::string> each;
    for (const auto& [ref, verdict] : unready) {
      each.push_back(fmt::format("{} ({})", ref.to_string(), judge.explain(ref, verdict)));
    }
    return join(each, ", ");
  };
  const auto lack = [&](const Deadline& deadline) -> std::string {
    const auto objects = read_namespace(client, name, deadline);
    unready.clear();
    if (std::ranges::none_of(objects, [](const auto& each) { return apply::is_workload(each.first); })) {
      return "it has no workload";
    }
    for (const auto& [ref, object] : objects) {
      if (auto verdict = judge.judge(ref, object); verdict.state != State::done) {
        unready[ref] = std::move(verdict);
      }
    }
    if (std::ranges::any_of(unready, [](const auto& each) { return each.second.state == State::failed; })) {
      throw Error{fmt::format("the namespace {} will not become ready: {}", name, describe_unready())};
    }
    return unready.empty() ? "" : "it is not ready";
  };

  const auto goal = "the namespace " + name;
  try {
    poll(patience, goal, lack);
  } catch (const TimedOut&) {
    if (unready.empty()) throw;
    give_up(patience, goal, describe_unready());
  }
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
