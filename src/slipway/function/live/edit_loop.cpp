#include "slipway/function/live/edit_loop.hpp"

#include <fmt/core.h>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/live/feeder.hpp"
#include "slipway/function/live/launcher.hpp"
#include "slipway/oci/pack/base_files.hpp"
#include "slipway/oci/registry/push.hpp"

namespace slipway::function {
namespace {

constexpr auto image_launcher = "/.slipway/slipway";

/// The launcher runs as the function's user, and must be able to replace its files.
bool can_be_fed(const Build& build) {
  return build.images.size() == 1 && build.own_layers > 0 &&
         parse_integer(cut(text_at(build.images.front().config, {"config", "User"}), ":").before) ==
             function_user;
}

/// The first edit after a commit makes the revision dirty, which is no reason for a new pod.
std::string foundation_of(const Build& build, const FunctionRef& ref) {
  const auto& image = build.images.front();
  auto facts = strings_at(image.config, {"config", "Env"});
  std::erase_if(facts, [](const std::string& each) { return each.starts_with("FUNC_VERSION="); });
  facts.insert(facts.end(),
               {ref.name, ref.namespace_name, to_json(value_at(image.config, {"config", "Cmd"}))});
  for (const auto& layer : std::span{image.layers}.first(image.layers.size() - build.own_layers))
    facts.push_back(layer.diff_id);
  return to_json(to_json_array(facts));
}

oci::Image with_launcher(oci::Image image, const std::string& token, const Deadline& deadline) {
  const auto program = this_program();
  auto [files, command] = oci::libraries_apart(oci::read_linkage(program, deadline).value());
  files.add_from_host(image_launcher, program);
  archive::Tree writable{function_user};
  writable.add_directory(Path{image_program}.parent_path());
  writable.add_directory(image_directory);
  for (auto* tree : {&files, &writable})
    image.layers.push_back(oci::make_layer(std::move(*tree), oci::Packing::plain, deadline));
  oci::add_history(image.config, 2, "slipway func deploy --watch");
  command.insert(command.end(), {image_launcher, launcher_command, sha256_hex(token)});
  set_at(image.config, {"config", "Entrypoint"}, to_json_array(command));
  return oci::Image::assemble(image.config, image.layers);
}

}  // namespace

EditLoop::EditLoop(const Client& client) : client_{client} {}
EditLoop::~EditLoop() = default;

DeployReport EditLoop::deploy(Project& project, const DeployOptions& options) {
  const auto plan = make_plan(client_, project, options);
  const bool may_feed = plan.cluster.is_slipways_node() && options.publish.push && !needs_own_pods_;
  auto publishing = plan.publishing;
  publishing.push = publishing.push && !may_feed;
  const auto published = publish(project, plan.cluster, publishing, Deadline{options.stop});
  Round round{project, plan, published, options};

  std::optional<Error> failure;
  if (may_feed && published.build && can_be_fed(*published.build)) {
    auto served = unfinished_;
    try {
      unfinished_ = round;
      return deploy_in_place(round);
    } catch (const Error& error) {
      failure = error;
      client_.progress.notice("trying a pod without the launcher, since: " +
                              std::string{cut(error.message(), "\n").before});
      unfinished_ = std::move(served);
      if (unfinished_ &&
          foundation_of(*unfinished_->published.build, unfinished_->plan.release.ref()) == foundation_) {
        return_to_served(options.stop);
      }
    }
  }
  auto report = deploy_plainly(round);
  unfinished_.reset();
  needs_own_pods_ = needs_own_pods_ || failure;
  if (failure) client_.progress.notice("the function runs only in a pod of its own, so each save makes one");
  return report;
}

std::optional<DeployReport> EditLoop::finish() {
  if (!unfinished_) return std::nullopt;
  client_.progress.step("rolling out the final image; Ctrl-C again leaves the pods as they are");
  unfinished_->options.stop = {};
  return deploy_plainly(*unfinished_);
}

DeployReport EditLoop::deploy_in_place(Round& round) {
  const auto& build = *round.published.build;
  const auto& release = round.plan.release;
  const Deadline deadline{round.options.stop};
  if (const auto foundation = foundation_of(build, release.ref()); foundation != foundation_) {
    const auto token = random_hex(32);
    const auto image = with_launcher(build.images.front(), token, deadline);
    const auto name = oci::Reference::parse(
        fmt::format("{}/{}:watched", round.plan.cluster.registry->host, release.function.name));
    oci::push(image, name, client_.progress, deadline);
    with_launcher_ = {name.at(image.digest()).to_string(), build.time};
    feeder_ = std::make_unique<Feeder>(client_.cluster, release.ref(), with_launcher_.image, token, build,
                                       round.options.timeout, client_.progress);
    foundation_ = foundation;
  }
  feeder_->want(build, release.function.readiness_path);
  auto report = roll_out(client_, round.project, round.plan, with_launcher_, round.options);
  if (feeder_->feed_all(round.options.stop))
    report.outcome.change = std::min(report.outcome.change, Outcome::Change::updated);
  return report;
}

/// The failed build's files are in the pods, where the process that still serves may come to read them.
void EditLoop::return_to_served(const std::stop_token& stop) try {
  feeder_->want(*unfinished_->published.build, unfinished_->plan.release.function.readiness_path);
  feeder_->feed_all(stop);
} catch (const Error& error) {
  client_.progress.warning("cannot put the last build's files back: " +
                           std::string{cut(error.message(), "\n").before});
}

DeployReport EditLoop::deploy_plainly(Round& round) const {
  auto& [project, plan, published, options] = round;
  const bool needs_push = published.build && !published.is_in_registry;
  return roll_out(client_, project, plan,
                  needs_push ? push_build(project, plan.cluster, plan.publishing, *published.build,
                                          Deadline{options.stop})
                             : published,
                  options);
}

}  // namespace slipway::function
