#include "slipway/function/deploy/deploy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/build_flags.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/document/write/yaml_writer.hpp"
#include "slipway/function/build/source_watcher.hpp"
#include "slipway/function/live/edit_loop.hpp"
#include "slipway/function/project/edits.hpp"

namespace slipway::cli {
namespace {

using function::Project;

constexpr auto builds_on_the_cluster = "builds on the cluster";

class DeployCommand : public BuildingCommand {
  void declare_flags() override {
    add_namespace_flag("Deploy here, and then remove the function from where it was");
    const auto take_deployer = [this](const std::string& text) {
      const auto name = parse_choice(text, {"raw", "knative", "keda"});
      if (flags().was_given("--deployer")) options_.deployer = name;
      edits.push_back(function::edits::set("deployer", Json(name)));
    };
    const auto take_unmanaged = [this](const std::string& text) {
      edits.push_back(function::edits::set("deploy.managementDisabled", parse_switch(text)));
    };
    flags().option("--deployer", "raw|knative|keda", take_deployer,
                   "Also moves a deployed function (default: knative where it is served)");
    flags().flag("--watch", watch_, "Deploy again on each save, until Ctrl-C");
    flags().flag("--dry-run", dry_run_, "Print the objects, and change neither the cluster nor func.yaml");
    flags().output({"human", "yaml", "json"}, format_,
                   "Format of the result (default human; yaml for a dry run)");
    add_timeout_flag(flags().command(), options_.timeout, "the pods to become ready");
    add_env_flag();
    add_setting("--domain", "NAME", "domain", "The label func.domain, and the domain of an exposed function");
    add_exposure_flags();
    add_setting("--service-account", "NAME", "deploy.serviceAccountName", "For the pods");
    add_setting("--image-pull-secret", "NAME", "deploy.imagePullSecret", "For the pods");
    flags().flag("--management-disabled", take_unmanaged, "Deploy without the function operator");
    add_build_mode_flag();
    add_build_flags();
    add_image_flags();
    flags().flag("-R,--remote", [this](const std::string& text) { remote_ = parse_switch(text); }, "");
    flags().command().hide("--remote");
    for (const auto* names :
         {"-g,--git-url", "-t,--git-branch", "-d,--git-dir", "--pvc-size", "--remote-storage-class"}) {
      add_refused_flag(names, builds_on_the_cluster, "clone the repository, and deploy from there");
    }
    flags().command().example("slipway func deploy --cluster dev --watch");
  }

  void add_exposure_flags() {
    using function::Exposure;
    using function::edits::annotate;
    const auto take_kind = [this](const std::string& text) {
      const auto kind = parse_choice(text, {"ingress", "httproute", "none"});
      edits.push_back(annotate(Exposure::kind_key, kind == "none" ? "" : kind));
    };
    flags().option("--expose", "ingress|httproute|none", take_kind,
                   "Route requests from outside to a raw function");
    // FUNC_HOST is too likely to mean something else.
    flags().command().option(
        "--host", "NAME",
        [this](const std::string& text) { edits.push_back(annotate(Exposure::host_key, text)); },
        "The host name of an exposed function (default NAME.NAMESPACE.DOMAIN)");
    flags().option(
        "--gateway", "[NAMESPACE/]NAME",
        [this](const std::string& text) { edits.push_back(annotate(Exposure::gateway_key, text)); },
        "For the HTTPRoute (default: the cluster's only one)");
  }

  void carry_out() override {
    if (watch_ && dry_run_) throw UsageError{"--watch and --dry-run do not go together"};
    if (remote_.value_or(was_last_built_remotely())) {
      throw Error{fmt::format("Slipway does not support {}", builds_on_the_cluster),
                  "to build here, add: --remote=false"};
    }
    if (!namespace_name.empty()) edits.push_back(function::edits::set("namespace", Json(namespace_name)));
    options_.publish = publish_options();
    options_.publish.push = push.value_or(!dry_run_);
    options_.default_deployer = settings().deployer;
    options_.stop = stop();

    auto project = open_project(cluster_identity());
    if (dry_run_) return print_objects(project);
    options_.default_namespace = default_namespace();
    target.announce(progress());
    confirm(fmt::format("Deploy {} to {}?", project.function().name, client().cluster->connection().server));
    watch_ ? watch(project.directory()) : print(function::deploy(client(), project, options_));
  }

  /// func remembers --remote beside the project.
  bool was_last_built_remotely() const {
    const auto file = Path{directory} / ".func/local.yaml";
    return path_exists(file) &&
           std::ranges::any_of(document::read_values(read_file(file), file),
                               [](const Json& local) { return flag_at(local, {"remote"}); });
  }

  void print(const function::DeployReport& report) const {
    const auto* change =
        std::array{"created", "updated", "unchanged"}.at(static_cast<std::size_t>(report.outcome.change));
    const auto& [name, in] = report.ref;
    const JsonObject json{{"name", name},          {"namespace", in},           {"deployer", report.deployer},
                          {"image", report.image}, {"url", report.outcome.url}, {"action", change}};
    if (format_ == "json") return console().print_json(json);
    console().print(format_ == "yaml"
                        ? "---\n" + document::to_yaml(json)
                        : fmt::format("{} {} in {}: {}\n", name, change, in, report.outcome.url));
  }

  void print_objects(const Project& project) {
    const auto objects = function::dry_run(client_for_dry_run(), project, options_);
    if (format_ == "json") {
      return console().print_json(JsonObject{
          {"apiVersion", "v1"}, {"kind", "List"}, {"items", JsonArray(objects.begin(), objects.end())}});
    }
    for (const auto& object : objects) console().print_verbatim("---\n" + document::to_yaml(object));
  }

  /// A pipeline that feeds GitOps has no cluster.
  function::Client client_for_dry_run() {
    try {
      options_.default_namespace = default_namespace();
      client().cluster->send({.path = "/version"}, brief_deadline().at_most(std::chrono::seconds{5}));
      return client();
    } catch (const Error& error) {
      if (target.is_chosen()) throw;
      progress().notice("going without a cluster, since: " + error.message());
      return function::Client::with_built_in_deployers(nullptr, progress());
    }
  }

  void watch(const Path& project_directory) {
    function::EditLoop loop{client()};
    bool is_settled = false;
    try {
      function::on_each_change(project_directory, stop(), [&](const std::stop_token& round) {
        is_settled = deploy_once(loop, round, std::exchange(is_settled, false));
      });
    } catch (...) {
      if (const auto report = loop.finish()) print(*report);
      throw;
    }
  }

  /// Returns whether it succeeded. A deploy's own note in func.yaml leads to one more, about which nothing is
  /// said.
  bool deploy_once(function::EditLoop& loop, const std::stop_token& round, bool was_settled) try {
    options_.stop = round;
    auto project = open_project(cluster_identity());
    const auto report = loop.deploy(project, options_);
    edits.clear();  // they are saved now
    options_.publish.insecure.reset();
    if (was_settled && report.outcome.change == function::Outcome::Change::unchanged) return true;
    print(report);
    progress().step("watching for changes");
    return true;
  } catch (const Error& error) {
    console().error(error);
    progress().step("watching for changes");
    return false;
  }

  function::DeployOptions options_;
  std::string format_;
  bool watch_ = false;
  bool dry_run_ = false;
  std::optional<bool> remote_;
};

}  // namespace

void add_func_deploy_command(Subcommand func) {
  declare<DeployCommand>(func.add("deploy", "Build what has changed, push it, and run it on a cluster"));
}

}  // namespace slipway::cli
