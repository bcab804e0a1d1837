#include "slipway/function/deploy.hpp"

#include <fmt/core.h>

#include "slipway/base/text.hpp"
#include "slipway/function/edits.hpp"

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

void refuse_what_is_left_out(const Function& function, const Survey& cluster) {
  if (function.uses_kafka) {
    throw Error{"func.yaml sets run.kafka, and Slipway does not deploy Kafka consumers",
                "remove it, or deploy with func"};
  }
  if (cluster.has_operator && !function.build.git_url.empty() && !function.management_disabled) {
    throw Error{"the cluster has the function operator, and Slipway does not hand functions over to it",
                "to deploy without it, add: --management-disabled"};
  }
}

/// All that is settled before the image is.
struct Plan {
  Survey cluster;
  Release release;
  std::string deployer;

  Plan(const Client& client, const Function& function, const DeployOptions& options, const Deadline& deadline)
      : release{.function = function,
                .namespace_name = first_of(
                    {function.namespace_name, function.deployed.namespace_name, options.default_namespace})},
        deployer{first_of({function.deployer, function.deployed.deployer, options.default_deployer})} {
    if (!deployer.empty()) client.deployer(deployer);
    if (client.cluster) cluster = Survey::of(*client.cluster, deadline);
    refuse_what_is_left_out(function, cluster);
    cluster.decorate(release);
    if (deployer.empty()) choose_deployer(client, deadline);
  }

  void choose_deployer(const Client& client, const Deadline& deadline) {
    const auto present = client.cluster ? client.find(release.ref(), deadline) : std::vector<Description>{};
    const auto* reason =
        cluster.has_knative ? "the cluster serves Knative" : "the cluster does not serve Knative";
    deployer = present.empty() ? (cluster.has_knative ? "knative" : "raw") : present.front().deployer;
    if (!present.empty()) reason = "it has the function now";
    if (!client.cluster) reason = "there is no cluster to ask";
    client.progress.notice(fmt::format("using the {} deployer, since {}", deployer, reason));
  }
};

}  // namespace

DeployReport deploy(const Client& client, Project& project, const DeployOptions& options) {
  const Deadline checking{options.timeout, options.stop};
  auto [cluster, release, deployer] = Plan{client, project.function(), options, checking};
  client.check(release, deployer, checking);

  const auto published = publish(project, cluster, options.publish, Deadline{options.stop});
  if (!published.is_in_registry && !image_name(release.function, cluster, options.publish)) {
    throw Error{"there is no registry for the image", "add --registry"};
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
    project.save();
  } catch (Error& error) {
    error.add_context("the function is deployed, but that cannot be recorded");
    throw;
  }
  return {outcome, release.ref(), deployer, release.image};
}

std::vector<Json> dry_run(const Client& client, const Project& project, const DeployOptions& options) {
  auto [cluster, release, deployer] =
      Plan{client, project.function(), options, Deadline{options.timeout, options.stop}};
  client.deployer(deployer).objects(release);
  const auto published = publish(project, cluster, options.publish, Deadline{options.stop});
  if (!published.is_in_registry) client.progress.notice("the image was not pushed; for that, add --push");
  release.image = published.image;
  // The same image must give the same objects on any day and machine.
  release.built = format_built(project.function().created);
  return client.deployer(deployer).objects(release);
}

}  // namespace slipway::function
