#include <fmt/core.h>

#include <exception>
#include <memory>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/push_log.hpp"
#include "slipway/cluster/control_plane.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/oci/registry/push.hpp"
#include "slipway/scorecard/runners.hpp"
#include "slipway/scorecard/runners/helper_image.hpp"

namespace slipway::cli {
namespace {

using namespace scorecard;

/// Stands for a cluster that did not start, so that the reason becomes the result of each test that needs it.
/// Make it where that reason is caught.
class FailedCluster : public kube::Connectable {
 public:
  kube::Connection connection() const override { std::rethrow_exception(reason_); }

 private:
  std::exception_ptr reason_ = std::current_exception();
};

class ScorecardCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("BUNDLE", bundles_, "A bundle's directory, or its image");
    command.usage("BUNDLE | COMMAND");
    command.option(
        "--bundle", "BUNDLE", [this](const std::string& value) { bundles_.push_back(value); },
        "The same, as a flag");
    command.option("-c,--config", "FILE", config_,
                   "The tests (default tests/scorecard/config.yaml in the bundle)");
    command.option("-l,--selector", "SELECTOR", taking_selector(selector_),
                   "Run only the tests with these labels");
    command.flag("-L,--list", list_, "List the tests, and run none");
    command.choice("-o,--output", {"text", "json", "xunit"}, format_, "Format of the report");
    command.option(
        "-w,--wait-time", "DURATION", [this](const std::string& text) { timeout_ = parse_duration(text); },
        "Time allowed for all tests (default 30s)");
    add_timeout_flag(command, timeout_, "all tests, in place of --wait-time");
    command.choice("--runner", {"auto", "pod", "local"}, runner_,
                   "Where tests run; auto runs the built-in ones here");
    command.flag("--ephemeral", ephemeral_, "Start a cluster with a node just for this run");
    target_->add_to(command);
    add_pod_flags(command);
    command.flag("-v,--verbose", verbose_, "Print each step");
    command.example("slipway scorecard bundle/ --selector suite=olm -o json");
  }

  int run(const Context& context) {
    check_flags();
    const auto bundle = open_bundle(context.console.progress(), context.interrupts.token());
    if (config_.empty() && !path_exists(bundle.configuration_file())) {
      throw Error{fmt::format("the bundle has no {}",
                              bundle.configuration_file().lexically_relative(bundle.directory()).string()),
                  "name the tests' configuration with --config"};
    }
    Scorecard scorecard{
        .configuration = Configuration::read(config_.empty() ? bundle.configuration_file() : Path{config_}),
        .selector = selector_,
        .timeout = timeout_,
        .bundle = bundle,
        .progress = progress_of_tests(context.console),
        .stop = context.interrupts.token()};
    auto report = scorecard.list();
    if (!list_) {
      scorecard.runner = make_runner(scorecard, report, context);
      report = scorecard.run();
    }
    context.console.print_verbatim(format_ == "text"   ? report.to_text()
                                   : format_ == "json" ? report.to_json()
                                                       : report.to_xunit());
    Deadline{scorecard.stop}.throw_if_cancelled();
    return report.passed() ? 0 : 1;
  }

 private:
  void add_pod_flags(Subcommand command) {
    command.option("-n,--namespace", "NAME", taking_namespace(pods_.namespace_name),
                   "Namespace for the pods");
    command.option("-s,--service-account", "NAME", pods_.service_account,
                   "For the pods, unless the configuration names one");
    command.choice("--pod-security", {"legacy", "restricted"}, security_,
                   "The level that the pods must meet");
    command.flag("-x,--skip-cleanup", pods_.keep, "Keep the pods and the ConfigMap");
    command.flag(
        "--cleanup", [this](const std::string& text) { pods_.keep = !parse_switch(text); },
        "The inverse of --skip-cleanup");
    command.option(
        "-t,--test-output", "DIR",
        [this](const std::string& path) { pods_.output_directory = path.empty() ? "." : path; },
        "Where stored files are gathered (default test-output)");
    command.option("-u,--untar-image", "REF", pods_.untar_image, "The image that unpacks the bundle");
    command.option("-b,--storage-image", "REF", pods_.storage_image,
                   "The image that hands over stored files");
  }

  void check_flags() const {
    if (bundles_.size() != 1 || bundles_[0].empty()) {
      throw UsageError{"name exactly one bundle", "write: slipway scorecard DIRECTORY|IMAGE [FLAGS]"};
    }
    if (ephemeral_ && (runner_ == "local" || pods_.keep || target_->is_chosen())) {
      throw UsageError{"--ephemeral makes a cluster of its own and removes it",
                       "leave out --runner local, --skip-cleanup and the flags that name a cluster"};
    }
  }

  /// Not for transfers, whose status changes with every block.
  Progress progress_of_tests(Console& console) const {
    return verbose_ ? console.verbose_progress() : console.progress();
  }

  /// A mistyped directory must not become a request to Docker Hub.
  Bundle open_bundle(const Progress& progress, const std::stop_token& stop) const {
    const auto& name = bundles_.front();
    if (path_exists(name)) return Bundle{name};
    if (name.starts_with('.') || name.starts_with('/') || name.ends_with('/') ||
        name.find_first_of("/:") == std::string::npos) {
      throw Error{"there is no directory " + name, "for an image, give its registry or its tag too"};
    }
    progress.step("pulling " + name);
    return Bundle::pull(name, progress, stop);
  }

  std::shared_ptr<TestRunner> make_runner(const Scorecard& scorecard, const Report& selected,
                                          const Context& context) {
    const bool all_in_pods = runner_ == "pod" || (runner_ == "auto" && pods_.keep);
    std::vector<std::string> here;
    std::vector<std::string> in_pods;
    for (const auto& each : selected.outcomes) {
      (all_in_pods || !is_built_in(each.test) ? in_pods : here).push_back(each.test.title());
    }
    if (!here.empty()) scorecard.progress.step("running in this process: " + join(here, ", "));
    if (runner_ == "local" || in_pods.empty()) return make_local_runner();
    scorecard.progress.step("running in pods: " + join(in_pods, ", "));

    const auto start = attached({}, context);
    pods_.program = start.program;
    pods_.progress = context.console.progress();
    pods_.restricted = security_ == "restricted";
    std::shared_ptr<const kube::Connectable> cluster = target_;
    if (ephemeral_) cluster = start_cluster(start, scorecard.configuration.service_account);
    if (!ephemeral_) target_->announce(pods_.progress);
    const auto runner = make_pod_runner(cluster, pods_);
    return all_in_pods ? runner : make_auto_runner(runner);
  }

  /// No one else could make the namespace and the service account in it.
  std::shared_ptr<const kube::Connectable> start_cluster(const cluster::StartOptions& start,
                                                         const std::string& configured_account) const try {
    auto started = std::make_shared<cluster::ControlPlane>(cluster::Options{.node = true, .start = start});
    kube::Client client{started->connection()};
    const Deadline deadline{cluster::start_timeout(start), start.stop};
    const auto namespace_name = pods_.namespace_name.empty() ? "default" : pods_.namespace_name;
    client.apply(kube::builtin::namespaces(), JsonObject{{"metadata", JsonObject{{"name", namespace_name}}}},
                 deadline);
    client.apply(
        kube::builtin::service_accounts(),
        JsonObject{{"metadata", JsonObject{{"namespace", namespace_name},
                                           {"name", configured_account.empty() ? pods_.service_account
                                                                               : configured_account}}}},
        deadline);
    return started;
  } catch (Error& error) {
    error.add_context("cannot start a cluster");
    return std::make_shared<FailedCluster>();
  } catch (const Cancelled&) {
    return std::make_shared<FailedCluster>();
  }

  std::vector<std::string> bundles_;
  std::string config_;
  std::string selector_;
  std::string format_ = "text";
  std::string runner_ = "auto";
  std::string security_ = "legacy";
  Duration timeout_ = std::chrono::seconds{30};
  bool list_ = false;
  bool ephemeral_ = false;
  bool verbose_ = false;
  PodOptions pods_;
  std::shared_ptr<TargetFlags> target_ = std::make_shared<TargetFlags>();
};

class PushCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("REF", name_, "Where to push it; end the repository in /scorecard-test");
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, log_.json);
    command.example("slipway scorecard image push registry.example.com/tools/scorecard-test:1");
  }

  int run(const Context& context) {
    const auto name = oci::Reference::parse(name_);
    const Deadline deadline{timeout_, context.interrupts.token()};
    const auto image = make_helper_image(attached({}, context).program, oci::Packing::gzip, deadline);
    log_.note("pushed", name, oci::push(image, name, context.console.progress(), deadline), context.console);
    return log_.finish(context.console);
  }

 private:
  std::string name_;
  Duration timeout_ = std::chrono::hours{1};
  PushLog log_;
};

}  // namespace

void add_scorecard_commands(Subcommand root) {
  const auto command = root.add("scorecard", "Test an operator bundle, as operator-sdk scorecard does");
  command.usage_code(1);  // as operator-sdk's
  declare<ScorecardCommand>(command);
  const auto image = command.add("image", "Slipway's image for the helper containers and the built-in tests");
  declare<PushCommand>(image.add("push", "Push it to a registry, for a cluster without internet"));
}

}  // namespace slipway::cli
