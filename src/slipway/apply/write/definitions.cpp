#include "slipway/apply/write/definitions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/apply/wait/observer.hpp"
#include "slipway/apply/wait/readiness.hpp"
#include "slipway/base/backoff.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

using namespace std::chrono_literals;

std::vector<kube::Resource> missing_from(const kube::Discovery& discovery,
                                         std::vector<kube::Resource> resources) {
  std::erase_if(resources, [&](const kube::Resource& each) {
    return discovery.find(each.api_version(), each.kind) != nullptr;
  });
  return resources;
}

/// Discovery follows a moment after a CRD is established, and cannot be watched.
void await_discovery(const Operation& operation, std::vector<kube::Resource> missing) {
  const auto all_are_offered = [&] {
    missing = missing_from(kube::Discovery::fetch(operation.client, operation.deadline), std::move(missing));
    return missing.empty();
  };
  if (missing.empty() || poll_until({2ms, 200ms}, operation.deadline, all_are_offered)) return;
  throw TimedOut{fmt::format("timed out waiting for the server to offer {} in {}", missing[0].kind,
                             missing[0].api_version())};
}

void skip_instances(Plan& plan, const Target& crd) {
  for (const auto& resource : resources_defined_by(parse_json(crd.body))) {
    for (auto* instance :
         plan.select([&](const Target& each) { return each.kind_is_new && *each.resource == resource; })) {
      instance->fail(Error{fmt::format("its definition at {} failed", crd.change.source)}, Action::skipped);
    }
  }
}

Verdict assess_availability(const Json* service) {
  if (service == nullptr) return {Verdict::State::pending, "it does not exist"};
  const auto available = kube::condition_of(*service, "Available");
  if (available.is_true()) return {Verdict::State::done};
  return {Verdict::State::pending, available.exists() ? available.describe() : "it has no status yet"};
}

/// The server routes to an API a moment after it calls it available.
kube::Discovery discover_api(const Operation& operation, Target& service, const std::string& api_version) {
  operation.options.progress.step(fmt::format("waiting for the API {}", api_version));
  const auto verdicts = observe(operation, {&service}, {},
                                [](std::size_t, const Json* live) { return assess_availability(live); });
  require_none_pending(operation, {&service}, verdicts, "to be available");

  std::string problem = "it offers no resources";
  auto discovered = poll_until({5ms, 500ms}, operation.deadline, [&]() -> std::optional<kube::Discovery> {
    try {
      kube::Discovery discovery;
      discovery.fetch_more(operation.client, api_version, operation.deadline);
      if (!discovery.resources().empty()) return discovery;
    } catch (const kube::ApiError& error) {
      problem = error.message();
    }
    return std::nullopt;
  });
  if (!discovered) throw TimedOut{fmt::format("timed out waiting for the API {}: {}", api_version, problem)};
  return std::move(*discovered);
}

void resolve_instances(const Operation& operation, Plan& plan, Target& service) {
  const auto api_version = api_version_delegated_by(service.ref(), service.body);
  const auto instances = plan.select(
      [&](const Target& each) { return each.awaits_api && each.resource->api_version() == api_version; });
  if (instances.empty()) return;
  if (service.change.error) {
    const Error error{fmt::format("its APIService at {} failed", service.change.source)};
    for (auto* instance : instances) instance->fail(error, Action::skipped);
    return;
  }
  if (operation.options.dry_run) return;

  const auto discovery = discover_api(operation, service, api_version);
  for (auto* instance : instances) {
    const auto& kind = instance->ref().kind;
    if (const auto* resource = discovery.find(api_version, kind, "patch")) {
      plan.resolve_late(*instance, *resource);
    } else {
      instance->fail(Error{fmt::format("the cluster has no kind {} in {}", kind, api_version),
                           "see `kubectl api-resources` for the kinds of that API"});
    }
  }
}

}  // namespace

void await_definitions(const Operation& operation, Plan& plan, const Targets& crds) {
  Targets unsettled;
  for (auto* crd : crds) {
    if (operation.options.dry_run || crd->change.error) continue;
    const bool has_news =
        crd->change.action != Action::unchanged ||
        !missing_from(plan.discovery(), resources_defined_by(parse_json(crd->body))).empty();
    if (has_news) unsettled.push_back(crd);
  }

  std::vector<std::vector<kube::Resource>> defined(unsettled.size());
  const auto verdicts =
      observe(operation, unsettled, {}, [&](std::size_t index, const Json* live) -> Verdict {
        if (live == nullptr) return {Verdict::State::failed, "someone deleted it"};
        defined[index] = resources_defined_by(*live);
        return assess_readiness(unsettled[index]->ref(), *live);
      });
  require_none_pending(operation, unsettled, verdicts, "to be established");

  std::vector<kube::Resource> expected;
  for (std::size_t index = 0; index < unsettled.size(); ++index) {
    if (verdicts[index].state == Verdict::State::failed) {
      unsettled[index]->change.error = Error{"it cannot be established: " + verdicts[index].message};
    } else {
      std::ranges::move(defined[index], std::back_inserter(expected));
    }
  }
  await_discovery(operation, missing_from(plan.discovery(), std::move(expected)));
  for (const auto* crd : crds) {
    if (crd->change.error) skip_instances(plan, *crd);
  }
}

void await_apis(const Operation& operation, Plan& plan) {
  for (auto* service : plan.select([](const Target& each) { return is_api_service(each.ref()); })) {
    resolve_instances(operation, plan, *service);
  }
}

}  // namespace slipway::apply
