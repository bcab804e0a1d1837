#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/build_flags.hpp"
#include "slipway/function/build/source_watcher.hpp"
#include "slipway/function/deploy/deploy.hpp"
#include "slipway/function/invoke/local_run.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/address.hpp"

// The commands that compile and need no cluster: build and run.
namespace slipway::cli {
namespace {

using function::Project;

class BuildCommand : public BuildingCommand {
  void declare_flags() override {
    add_build_flags();
    add_image_flags();
    flags().output({"human", "json"}, format_, "Format of the result (default human)");
    target.add_to(flags().command());
    flags().command().example("slipway func build --registry ghcr.io/me --push");
  }

  void carry_out() override {
    auto options = publish_options();
    options.build = function::PublishOptions::When::always;
    options.push = push.value_or(false);
    target.take_enclosing();
    auto project = open_project(target.is_chosen() ? cluster_identity() : "");
    const auto cluster = detect_features(project, options);
    const auto published = function::publish(project, cluster, options, Deadline{stop()});
    target.is_chosen() && cluster.is_slipways_node() ? project.save_for_node() : project.save();
    format_ == "json" ? console().print_json(JsonObject{{"image", published.image}})
                      : console().print(published.image + "\n");
  }

  /// A build needs no cluster. The current one is asked only for its registry, and only if that is cheap or
  /// needed.
  function::ClusterFeatures detect_features(const Project& project, const function::PublishOptions& options) {
    if (target.is_chosen()) return function::ClusterFeatures::of(*client().cluster, brief_deadline());
    if (function::image_name(project.function(), {}, options)) return {};
    try {
      auto& cluster = *client().cluster;
      if (!options.push && !net::is_loopback(net::Url::parse(cluster.connection().server).host)) return {};
      return function::ClusterFeatures::of(cluster, brief_deadline().at_most(std::chrono::seconds{5}));
    } catch (const Error&) {
      return {};
    }
  }

  std::string format_;
};

class RunCommand : public BuildingCommand {
  void declare_flags() override {
    flags().option("--address", "HOST:PORT", address_,
                   "Where it listens (default 127.0.0.1:8080, or a free port)");
    flags().output({"human", "json"}, format_, "Format of the address (default human)");
    flags().flag("--json", json_, "The same as -o json");
    flags().flag("--watch", watch_, "Build and start it again on each save, at the same address");
    add_env_flag();
    add_build_mode_flag();
    add_build_flags();
  }

  void carry_out() override {
    json_ = json_ || format_ == "json";
    const auto project = open_project();
    function::LocalRun run{
        {.address = address_, .output_fd = json_ ? STDERR_FILENO : STDOUT_FILENO, .progress = progress()}};
    if (!watch_) {
      start(run, project, stop());
      throw failure_of(run, stop());
    }
    function::on_each_change(project.directory(), stop(), [&](const std::stop_token& round) {
      try {
        start(run, open_project(), round);
      } catch (const Error& error) {
        report(error);
      }
      if (run.is_running()) report(failure_of(run, round));
    });
  }

  void start(function::LocalRun& run, const Project& project, const std::stop_token& until) const {
    run.start(project, until);
    const JsonObject json{
        {"address", run.address()}, {"host", run.host()}, {"port", std::to_string(run.port())}};
    console().print(json_ ? to_json(json) + "\n" : fmt::format("Function running on {}\n", run.address()));
  }

  /// Any end is a failure, since Node's runtime exits with 0 after a crash.
  static Error failure_of(function::LocalRun& run, const std::stop_token& until) {
    return Error{"the function " + run.wait(until).describe()};
  }

  void report(const Error& error) const {
    console().error(error);
    progress().step("watching for changes");
  }

  std::string address_;
  std::string format_;
  bool json_ = false;
  bool watch_ = false;
};

}  // namespace

void add_func_build_commands(Subcommand func) {
  declare<BuildCommand>(func.add("build", "Build the function's image with this machine's toolchain"));
  declare<RunCommand>(func.add("run", "Run the function on this machine"));
}

}  // namespace slipway::cli
