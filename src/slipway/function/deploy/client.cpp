#include "slipway/function/deploy/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/handover.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/peers.hpp"
#include "slipway/function/deploy/pod_state.hpp"
#include "slipway/function/deploy/references.hpp"
#include "slipway/function/deploy/route.hpp"

namespace slipway::function {
namespace {

constexpr auto time_for_undoing = std::chrono::seconds{90};
/// An event that came before a new Trigger was ready has this long to pass the old one.
constexpr auto time_in_a_broker = std::chrono::seconds{1};

bool has(const std::vector<Description>& present, std::string_view deployer) {
  return std::ranges::count(present, deployer, &Description::deployer) > 0;
}

/// A tag proves nothing, since it may have moved.
bool is_same_image(const std::string& first, const std::string& second) {
  const auto digest = cut(first, "@").after;
  return !digest.empty() && digest == cut(second, "@").after;
}

void remove_from(const Client& client, const std::function<bool(const std::string&)>& is_chosen,
                 const FunctionRef& ref, const Deadline& deadline) {
  for (const auto& remover : client.removers) {
    if (is_chosen(remover->deployer_name())) remover->remove(ref, deadline);
  }
}

/// Before the first write, it says what callers will notice.
void announce_move(const Client& client, const Release& release, Description from, const std::string& to,
                   Handover& handover, const Deadline& deadline) {
  const auto& progress = client.progress;
  progress.notice(fmt::format("changing from the {} deployer to {}", from.deployer, to));
  for (const auto& describer : client.describers) describer->inspect(from, deadline);
  const bool leaves_knative = from.deployer == "knative";
  if (!leaves_knative && from.url != service_url(from.ref)) {
    progress.warning(
        fmt::format("{} will stop answering; every deployer serves {}", from.url, service_url(from.ref)));
  }
  if (to == "keda" && release.function.scale.min == 0) {
    progress.warning(
        "with scale.min 0, the function's present addresses answer only while it is awake; only requests to "
        "its new URL wake it and keep it so");
  }
  if (!leaves_knative && to != "knative") return;
  if (const auto missing = handover.find_missing_rights(deadline); !missing.empty()) {
    progress.warning(fmt::format(
        "{}, since you may not {}",
        leaves_knative ? "Knative's addresses will stop answering, and open connections will get status 404"
                       : "requests will fail for some seconds",
        join(missing, " or ")));
  } else if (leaves_knative && !from.url.empty() && !is_in_cluster(from.url)) {
    progress.notice(from.url + " will go on answering, through Knative's gateway");
  }
  if (!release.function.subscriptions.empty())
    progress.notice("for about two seconds, an event may arrive twice");
}

}  // namespace

Client Client::with_built_in_deployers(const std::shared_ptr<kube::Client>& cluster,
                                       const Progress& progress) {
  const auto knative = make_knative_peer(cluster, progress);
  const auto raw = make_raw_peer(cluster, progress);
  const auto keda = make_keda_peer(cluster, progress);
  return {cluster,
          progress,
          {knative, raw, keda},
          {knative, raw, keda},
          {knative, raw, keda},
          {knative, raw, keda}};
}

Deployer& Client::deployer(const std::string& name) const {
  std::vector<std::string> names;
  for (const auto& each : deployers) {
    if (names.emplace_back(each->deployer_name()) == name) return *each;
  }
  throw Error{fmt::format("Slipway does not have the {} deployer", name),
              hint_for(Cause::unknown_deployer, join(names, ", "))};
}

std::vector<Summary> Client::list(const std::string& namespace_name, const Deadline& deadline) const {
  std::vector<std::vector<Summary>> lists(listers.size());
  parallel_for(listers.size(), listers.size(),
               [&](std::size_t index) { lists[index] = listers[index]->list(namespace_name, deadline); });
  std::vector<Summary> all;
  for (const auto& each : lists) all.insert(all.end(), each.begin(), each.end());
  std::ranges::stable_sort(
      all, {}, [](const Summary& each) { return std::tie(each.ref.namespace_name, each.ref.name); });
  return all;
}

std::vector<Description> Client::find(const FunctionRef& ref, const Deadline& deadline) const {
  std::vector<std::optional<Description>> answers(describers.size());
  parallel_for(describers.size(), describers.size(),
               [&](std::size_t index) { answers[index] = describers[index]->describe(ref, deadline); });
  std::vector<Description> found;
  for (const auto& answer : answers) {
    if (answer) found.push_back(*answer);
  }
  return found;
}

std::vector<Description> Client::find_former(const Release& release, const Deadline& deadline) const {
  const auto& former = release.function.deployed.namespace_name;
  if (is_one_of(former, {"", release.namespace_name})) return {};
  return find({release.function.name, former}, deadline);
}

Description Client::describe(const FunctionRef& ref, const Deadline& deadline) const {
  auto found = find(ref, deadline);
  if (found.empty()) throw no_such_function(ref);
  auto& description = found.front();
  for (const auto& describer : describers) describer->inspect(description, deadline);
  description.restarts = count_restarts(pods_of(*cluster, ref, deadline));
  return description;
}

bool Client::remove(const FunctionRef& ref, const Deadline& deadline) const {
  bool found = false;
  for (const auto& remover : removers) found |= remover->remove(ref, deadline);
  return found;
}

std::string Client::check(const Release& release, const std::string& deployer_name,
                          const Deadline& deadline) const {
  auto& chosen = deployer(deployer_name);
  chosen.objects(release);
  std::string configuration;
  const std::vector<std::function<void()>> checks{
      [&] { chosen.check(release, deadline); }, [&] { Handover{*cluster, release.ref()}.check(deadline); },
      [&] { configuration = require_references(*cluster, release, progress, deadline); }};
  parallel_for_each(checks, checks.size(), [](const auto& each) { each(); });
  return configuration;
}

Outcome Client::deploy(Release release, const std::string& deployer_name, const Deadline& deadline) const {
  const auto ref = release.ref();
  const auto present = find(ref, deadline);
  const FunctionRef former{ref.name, release.function.deployed.namespace_name};
  const auto left_behind = find_former(release, deadline);
  for (const auto& each : present.empty() ? left_behind : present) {
    if (is_same_image(each.image, release.image) && !each.built.empty()) release.built = each.built;
  }
  const auto is_chosen = [&](const std::string& name) { return name == deployer_name; };
  const auto other = std::ranges::find_if_not(present, is_chosen, &Description::deployer);
  if (other != present.end() && !release.may_change_deployer) {
    throw Error{fmt::format("the {} deployer has {} in {}, so nothing was written", other->deployer, ref.name,
                            ref.namespace_name),
                hint_for(Cause::deployer_unclear)};
  }
  Handover service{*cluster, ref};
  if (other != present.end()) announce_move(*this, release, *other, deployer_name, service, deadline);
  Outcome outcome;
  try {
    const auto hand_over = [&](const std::optional<Json>& successor) {
      service.hand_over(successor, deadline);
    };
    outcome = deployer(deployer_name).deploy(release, hand_over, deadline);
  } catch (...) {
    const Deadline undoing{time_for_undoing};
    try {
      service.restore(undoing);  // first, or it would go with its new owner
      if (!has(present, deployer_name) && !(present.empty() && left_behind.empty())) {
        remove_from(*this, is_chosen, ref, undoing);
      }
    } catch (const Error& error) {
      progress.warning("cannot put the previous version back: " + error.message());
    }
    throw;
  }

  if (other != present.end()) {
    if (!release.function.subscriptions.empty()) deadline.pause_for(time_in_a_broker);
    const Deadline leaving{deadline.timeout(), deadline.stop()};
    service.finish(leaving);
    remove_from(*this, std::not_fn(is_chosen), ref, leaving);
  }
  if (!left_behind.empty() && remove(former, deadline)) {
    progress.notice(fmt::format("removed {} from the namespace {}", ref.name, former.namespace_name));
  }
  return outcome;
}

Error no_such_function(const FunctionRef& ref) {
  return Error{fmt::format("there is no function {} in the namespace {}", ref.name, ref.namespace_name),
               hint_for(Cause::no_such_function)};
}

}  // namespace slipway::function
