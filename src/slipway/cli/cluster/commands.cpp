#include <fmt/core.h>

#include <memory>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/cluster/environment_flags.hpp"
#include "slipway/cli/cluster/program.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cli/report_format.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/testkit/environment.hpp"

namespace slipway::cli {
namespace {

using cluster::Cluster;

struct Arguments {
  ClusterChoice choice;
  std::string new_name;
  cluster::StartOptions start;
  std::optional<Duration> grace;
  bool now = false;
  EnvironmentFlags environment;
  bool json = false;
  bool path_only = false;
  std::optional<std::string> user;
  std::vector<std::string> groups;
};

using Perform = void (*)(const Arguments&, const Context&);

std::shared_ptr<Arguments> performing(Subcommand command, Perform perform) {
  auto arguments = std::make_shared<Arguments>();
  command.action([arguments, perform](const Context& context) {
    perform(*arguments, context);
    return 0;
  });
  return arguments;
}

/// Declares a command that is about a cluster which exists.
std::shared_ptr<Arguments> on_cluster(Subcommand command, Perform perform) {
  auto arguments = performing(command, perform);
  arguments->choice.add_argument_to(command);
  return arguments;
}

JsonObject to_json(const Cluster& each, const cluster::ClusterStatus& status) {
  JsonObject json{{"name", each.name()},
                  {"status", to_string(status.state)},
                  {"kubeconfig", each.directory().kubeconfig().string()},
                  {"directory", each.directory().path().string()}};
  if (!status.reason.empty()) json["reason"] = status.reason;
  if (status.state == cluster::ClusterStatus::State::unreadable) return json;
  json.insert({{"server", status.server},
               {status.kcp_version.empty() ? "kubernetesVersion" : "kcpVersion",
                status.kubernetes_version + status.kcp_version},
               {"etcdVersion", status.etcd_version},
               {"controllers", to_string(status.controllers)},
               {"node", !status.registry.empty()},
               {"registry", status.registry}});
  json["restarts"] = cluster::restarts_to_json(status.restarts);
  return json;
}

void create(const Arguments& arguments, const Context& context) {
  check_usage([&] { cluster::check_name(arguments.new_name, "cluster"); });
  auto blueprint = arguments.environment.blueprint(context);
  blueprint.name = arguments.new_name;
  const auto started = Clock::now();
  const testkit::Environment environment{blueprint};
  const auto made = Cluster::named(arguments.new_name);
  if (!environment.report().changes.empty()) {
    context.console.tell(trim(format_changes(environment.report(), false)));
  }
  const auto status = made.status();
  if (arguments.json) return context.console.print_json(to_json(made, status));
  context.console.print(fmt::format("cluster/{} created\n", made.name()));
  context.console.tell(fmt::format(
      "{0} was ready after {1}. Use it with --cluster {2}, or:\n"
      "  export KUBECONFIG=\"$(slipway cluster kubeconfig {2} --path)\"",
      blueprint.cluster.kcp ? "kcp " + status.kcp_version : "Kubernetes " + status.kubernetes_version,
      format_duration(Clock::now() - started), made.name()));
}

void start(const Arguments& arguments, const Context& context) {
  const auto chosen = arguments.choice.get();
  const bool started = chosen.start(attached(arguments.start, context));
  if (arguments.json) return context.console.print_json(to_json(chosen, chosen.status()));
  context.console.print(
      fmt::format("cluster/{} {}\n", chosen.name(), started ? "started" : "is already running"));
}

void stop(const Arguments& arguments, const Context& context) {
  if (arguments.now && arguments.grace) throw UsageError{"--now cannot go with --grace-period"};
  cluster::StopOptions options{.progress = context.console.progress(), .stop = context.interrupts.token()};
  options.grace = arguments.now ? Duration::zero() : arguments.grace.value_or(options.grace);
  const auto chosen = arguments.choice.get();
  const bool stopped = chosen.stop(options);
  context.console.print(
      fmt::format("cluster/{} {}\n", chosen.name(), stopped ? "stopped" : "is already stopped"));
}

void remove(const Arguments& arguments, const Context& context) {
  const auto chosen = arguments.choice.get();
  chosen.remove(context.console.progress(), context.interrupts.token());
  context.console.print(fmt::format("cluster/{} deleted\n", chosen.name()));
}

void kubeconfig(const Arguments& arguments, const Context& context) {
  if (!arguments.user && !arguments.groups.empty()) throw UsageError{"--group needs --user"};
  if (arguments.user && arguments.path_only) {
    throw UsageError{"another user's kubeconfig is not stored, and has no --path"};
  }
  const auto chosen = arguments.choice.get();
  if (arguments.user) {
    return context.console.print(kube::format_kubeconfig(chosen.user(*arguments.user, arguments.groups),
                                                         *arguments.user + "@slipway-" + chosen.name()));
  }
  const auto path = chosen.directory().kubeconfig();
  context.console.print(arguments.path_only ? path.string() + "\n" : read_file(path));
}

std::vector<std::string> row_of(const Cluster& each, const cluster::ClusterStatus& status) {
  const std::string state{to_string(status.state)};
  if (status.state == cluster::ClusterStatus::State::unreadable)
    return {each.name(), state, "", "", "", "", ""};
  std::int64_t restarts = 0;
  for (const auto& server : status.restarts) restarts += server.count;
  return {each.name(),
          state,
          std::to_string(restarts),
          status.kcp_version.empty() ? status.kubernetes_version : "kcp " + status.kcp_version,
          std::string{to_string(status.controllers)},
          status.server,
          status.registry};
}

int list(bool json, const Context& context) {
  JsonArray clusters;
  std::vector<std::vector<std::string>> rows{
      {"NAME", "STATUS", "RESTARTS", "KUBERNETES", "CONTROLLERS", "SERVER", "REGISTRY"}};
  std::string remarks;
  for (const auto& each : Cluster::all_named(context.interrupts.token())) {
    const auto status = each.status();
    clusters.emplace_back(to_json(each, status));
    rows.push_back(row_of(each, status));
    const auto trouble = status.reason + "\n" + describe(status.restarts, each.directory());
    for (const auto line : split(trim(trouble), '\n')) remarks += fmt::format("{}: {}\n", each.name(), line);
  }
  if (json) {
    context.console.print_json(JsonObject{{"clusters", clusters}});
    return 0;
  }
  context.console.print_table(rows);
  if (!remarks.empty()) context.console.print("\n" + remarks);
  return 0;
}

class ExecCommand {
 public:
  void add_to(Subcommand command) {
    cluster_.add_argument_to(command);
    command.trailing_command(words_);
    command.usage("[CLUSTER] -- COMMAND [ARGUMENT...]");
    command.example("slipway cluster exec dev -- curl http://web.default.svc");
  }

  int run(const Context& context) const {
    if (words_.empty()) {
      throw UsageError{"no command was given", "write: slipway cluster exec NAME -- COMMAND [ARGUMENT]..."};
    }
    if (const auto code = refuse_unrunnable(words_.front(), context.console)) return *code;
    const auto chosen = cluster_.get();
    const auto node = chosen.node();
    const auto& directory = chosen.directory();
    auto command = with_cluster(words_, {directory.kubeconfig(), chosen.programs(attached({}, context)),
                                         node.registry(), cluster_.is_named() ? Path{} : directory.path()});
    node.put_on_network(command);
    return hand_over_to(std::move(command), context);
  }

 private:
  ClusterChoice cluster_;
  std::vector<std::string> words_;
};

}  // namespace

void add_cluster_commands(Subcommand root) {
  const auto group = root.add("cluster", "Manage clusters that outlive a command");

  const auto create_command = group.add("create", "Create and start a cluster");
  const auto creation = performing(create_command, create);
  create_command.argument("NAME", creation->new_name, "The cluster's name");
  creation->environment.add_to(create_command);
  creation->environment.add_extras_to(create_command);
  add_output_flag(create_command, creation->json);
  create_command.example("slipway cluster create dev --node --kubernetes-version 1.33");

  const auto list_command = group.add("list", "List the clusters");
  const auto json = std::make_shared<bool>();
  add_output_flag(list_command, *json);
  list_command.action([json](const Context& context) { return list(*json, context); });

  const auto stop_command =
      group.add("stop", "Let a cluster's pods shut down, stop it, and keep its content");
  const auto stopping = on_cluster(stop_command, stop);
  stop_command.flag("--now", stopping->now, "Kill the pods");
  stop_command.option(
      "--grace-period", "DURATION",
      [stopping](const std::string& text) {
        stopping->grace = std::min<Duration>(parse_duration(text), std::chrono::days{1});
      },
      fmt::format("The most that pods get to shut down (default {})",
                  format_duration(cluster::StopOptions{}.grace)));

  const auto start_command = group.add("start", "Start a stopped cluster again");
  const auto starting = on_cluster(start_command, start);
  add_timeout_flag(start_command, starting->start, "the start");
  add_output_flag(start_command, starting->json);
  on_cluster(group.add("delete", "Stop a cluster and remove all its files"), remove);

  declare<ExecCommand>(group.add("exec", "Run a program of this machine on a node's network"),
                       slipway_failed);

  const auto kubeconfig_command = group.add("kubeconfig", "Print a cluster's kubeconfig");
  const auto whose = on_cluster(kubeconfig_command, kubeconfig);
  kubeconfig_command.flag("--path", whose->path_only, "Print where it is instead");
  kubeconfig_command.option(
      "--user", "NAME", [whose](const std::string& name) { whose->user = not_empty(name); },
      "Make one for this user, who has no rights but those of RBAC");
  kubeconfig_command.option(
      "--group", "NAME", [whose](const std::string& name) { whose->groups.push_back(name); },
      "One of the user's groups; repeatable");

  add_snapshot_commands(group);
  add_addon_commands(group);
  add_diagnose_command(group);
}

}  // namespace slipway::cli
