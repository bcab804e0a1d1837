#include "slipway/function/deploy/deploy.hpp"

#include <fmt/core.h>

#include <future>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/deploy/objects.hpp"
#include "slipway/function/deploy/requests.hpp"
#include "slipway/function/deploy/resources.hpp"
#include "slipway/function/deploy/route.hpp"
#include "slipway/function/project/edits.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::function {
namespace {

std::string first_of(std::initializer_list<std::string> choices) {
  for (const auto& choice : choices) {
    if (!choice.empty()) return choice;
  }
  return {};
}

std::string format_built(std::chrono::system_clock::time_point time) {
  auto text = format_timestamp(time);
  std::erase_if(text, [](char c) { return contains("-:Z", {&c, 1}); });
  return text;
}

void refuse_what_is_left_out(const Function& function, const ClusterFeatures& cluster) {
  if (function.uses_kafka) {
    throw Error{"func.yaml sets run.kafka, and Slipway does not deploy Kafka consumers",
                "remove it, or deploy with func"};
  }
  if (cluster.has_operator && !function.build.git_url.empty() && !function.management_disabled) {
    throw Error{"the cluster has the function operator, and Slipway does not hand functions over to it",
                hint_for(Cause::has_operator)};
  }
}

/// For a function that is deployed nowhere on the cluster.
std::string first_deployer(const Client& client, const Function& function, const ClusterFeatures& cluster,
                           const DeployOptions& options) {
  // What func.yaml records is never about a node of Slipway's.
  const auto recorded = cluster.is_slipways_node() ? "" : function.deployed.deployer;
  auto deployer = first_of({function.deployer, recorded, options.default_deployer});
  if (!deployer.empty()) return deployer;
  deployer = cluster.has_knative ? "knative" : "raw";
  const auto* reason =
      cluster.has_knative ? "the cluster serves Knative" : "the cluster does not serve Knative";
  if (!client.cluster) reason = "there is no cluster to ask";
  client.progress.notice(fmt::format("using the {} deployer, since {}", deployer, reason));
  return deployer;
}

std::string choose_deployer(const Client& client, const Function& function, const ClusterFeatures& cluster,
                            const std::vector<Description>& live, const DeployOptions& options) {
  if (!options.deployer.empty()) return options.deployer;
  if (live.empty()) return first_deployer(client, function, cluster, options);
  if (live.size() > 1) {
    throw Error{fmt::format("both the {} and the {} deployer have {}", live[0].deployer, live[1].deployer,
                            function.name),
                hint_for(Cause::deployer_unclear)};
  }
  const auto& deployer = live.front().deployer;
  if (!is_one_of(function.deployer, {"", deployer})) {
    client.progress.notice(
        with_hint(fmt::format("keeping the {} deployer, which has {}", deployer, function.name),
                  Cause::deployer_kept, function.deployer));
  }
  return deployer;
}

/// Returns the function where it is to be, or else where it was.
std::vector<Description> look_around(const Client& client, DeployPlan& plan, const Deadline& deadline) {
  auto detected =
      std::async(std::launch::async, [&] { return ClusterFeatures::of(*client.cluster, deadline); });
  auto live = client.find(plan.release.ref(), deadline);
  if (live.empty()) live = client.find_former(plan.release, deadline);
  plan.cluster = detected.get();
  return live;
}

/// A function without a public address gets none by a move.
void keep_private(const Client& client, DeployPlan& plan, const Description& live, const Deadline& deadline) {
  auto& release = plan.release;
  const bool moves = live.deployer != plan.deployer || live.ref.namespace_name != release.namespace_name;
  const auto has_no_public_address = [&] {
    const auto whole = client.describe(live.ref, deadline);
    return !whole.url.empty() && is_in_cluster(whole.url) &&
           std::ranges::all_of(whole.more_urls, is_in_cluster);
  };
  release.is_private = is_cluster_local(live.labels) || (moves && has_no_public_address());
  if (!release.is_private || !moves || plan.deployer != "knative") return;
  client.progress.notice(
      fmt::format("{} stays private, with the label {}={}", live.ref.name, visibility_label, cluster_local));
}

void complete_exposure(const Client& client, DeployPlan& plan, const Deadline& deadline) {
  auto& function = plan.release.function;
  auto& exposure = function.exposure;
  if (exposure.kind == Exposure::Kind::none) return;
  if (plan.deployer == "knative") {
    return client.progress.notice(
        "Knative has a gateway of its own, so the function gets no Ingress or HTTPRoute");
  }
  const auto domain = first_of({function.domain, plan.cluster.is_slipways_node() ? "localhost" : ""});
  if (exposure.host.empty() && !domain.empty())
    exposure.host = fmt::format("{}.{}.{}", function.name, plan.release.namespace_name, domain);
  if (exposure.kind != Exposure::Kind::http_route || !exposure.gateway.empty() || !client.cluster) return;
  const auto gateways = list_if_allowed(*client.cluster, {resources::gateways}, deadline);
  if (gateways.size() == 1)
    exposure.gateway = fmt::format("{}/{}", kube::namespace_of(gateways[0]), kube::name_of(gateways[0]));
}

DeployPlan choose(const Client& client, const Function& function, const DeployOptions& options,
                  const Deadline& deadline) {
  DeployPlan plan{
      .release = {.function = function,
                  .namespace_name = first_of(
                      {function.namespace_name, function.deployed.namespace_name, options.default_namespace}),
                  .may_change_deployer = !options.deployer.empty()},
      .publishing = options.publish};
  const auto live = client.cluster ? look_around(client, plan, deadline) : std::vector<Description>{};
  refuse_what_is_left_out(function, plan.cluster);
  plan.cluster.decorate(plan.release);
  plan.publishing.is_for_node_alone = plan.cluster.is_slipways_node();
  plan.deployer = choose_deployer(client, function, plan.cluster, live, options);
  if (!live.empty()) keep_private(client, plan, live.front(), deadline);
  complete_exposure(client, plan, deadline);
  return plan;
}

}  // namespace

DeployPlan make_plan(const Client& client, const Project& project, const DeployOptions& options) {
  const Deadline deadline{options.timeout, options.stop};
  auto plan = choose(client, project.function(), options, deadline);
  plan.release.configuration = client.check(plan.release, plan.deployer, deadline);
  return plan;
}

DeployReport roll_out(const Client& client, Project& project, DeployPlan plan, const Published& published,
                      const DeployOptions& options) {
  auto& [cluster, release, deployer, publishing] = plan;
  if (!published.is_in_registry && !image_name(release.function, cluster, options.publish)) {
    throw Error{"there is no registry for the image", hint_for(Cause::no_registry)};
  }
  release.image = published.image;
  release.built = format_built(published.built.value_or(std::chrono::system_clock::now()));
  const auto outcome = client.deploy(release, deployer, Deadline{options.timeout, options.stop});

  for (const auto* path : {"namespace", "deploy.namespace"}) {
    project.edit(edits::set(path, Json(release.namespace_name)));
  }
  project.edit(edits::set("deploy.image", Json(release.image)));
  project.edit(edits::set("deploy.deployer", Json(deployer)));
  try {
    cluster.is_slipways_node() ? project.save_for_node() : project.save();
  } catch (Error& error) {
    error.add_context("the function is deployed, but that cannot be recorded");
    throw;
  }
  return {outcome, release.ref(), deployer, release.image};
}

DeployReport deploy(const Client& client, Project& project, const DeployOptions& options) {
  const auto plan = make_plan(client, project, options);
  return roll_out(client, project, plan,
                  publish(project, plan.cluster, plan.publishing, Deadline{options.stop}), options);
}

std::vector<Json> dry_run(const Client& client, Project project, const DeployOptions& options) {
  auto [cluster, release, deployer, publishing] =
      choose(client, project.function(), options, Deadline{options.timeout, options.stop});
  client.deployer(deployer).objects(release);
  const auto published = publish(project, cluster, publishing, Deadline{options.stop});
  if (!published.is_in_registry)
    client.progress.notice(with_hint("the image was not pushed", Cause::not_pushed));
  release.image = published.image;
  // The same image must give the same objects on any day and machine.
  release.built = format_built(project.function().created);
  return client.deployer(deployer).objects(release);
}

}  // namespace slipway::function
