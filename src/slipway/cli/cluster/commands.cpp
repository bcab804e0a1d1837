#include <fmt/core.h>

#include <memory>

#include "slipway/base/fs/files.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/cluster/environment_flags.hpp"
#include "slipway/cli/cluster/program.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cli/report_format.hpp"
#include "slipway/cluster/control.hpp"
#include "slipway/cluster/state/keys.hpp"
#include "slipway/cluster/user_kubeconfig.hpp"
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
  std::vector<std::string> names;
  bool all = false;
  bool internal = false;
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
               {"nodes", status.nodes},
               {"registry", status.registry}});
  json["restarts"] = cluster::restarts_to_json(status.restarts);
  return json;
}

void create(const Arguments& arguments, const Context& context) {
  check_usage([&] { cluster::check_name(arguments.new_name, "cluster"); });
  const auto blueprint = arguments.environment.blueprint(context, arguments.new_name);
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

/// A name that is wrong stops it before anything has gone.
std::vector<Cluster> clusters_to_remove(const Arguments& arguments, const Context& context) {
  if (arguments.all && !arguments.names.empty()) throw UsageError{"--all cannot go with names"};
  if (arguments.all) return Cluster::all_named(context.interrupts.token());
  if (arguments.names.empty()) return {arguments.choice.get()};
  std::vector<Cluster> chosen;
  for (const auto& name : arguments.names) {
    ClusterChoice choice;
    choice.choose(name);
    if (std::ranges::count(chosen, name, &Cluster::name) == 0) chosen.push_back(choice.get());
  }
  return chosen;
}

int remove(const Arguments& arguments, const Context& context) {
  int code = 0;
  for (const auto& each : clusters_to_remove(arguments, context)) {
    try {
      each.remove(context.console.progress(), context.interrupts.token());
      context.console.print(fmt::format("cluster/{} deleted\n", each.name()));
    } catch (const Error& error) {
      context.console.error(error);
      code = 1;
    }
  }
  return code;
}

void use(const Arguments& arguments, const Context& context) {
  const auto chosen = arguments.choice.get();
  const auto file = cluster::use_cluster(chosen, context.console.progress(), context.interrupts.token());
  context.console.print(
      fmt::format("{} is the current context in {}\n", chosen.record().context_name(), file.string()));
  if (const auto trouble = chosen.describe_trouble()) context.console.progress().warning(*trouble);
}

void kubeconfig(const Arguments& arguments, const Context& context) {
  if (!arguments.user && !arguments.groups.empty()) throw UsageError{"--group needs --user"};
  const bool is_stored = !arguments.user && !arguments.internal;
  if (!is_stored && arguments.path_only) {
    throw UsageError{fmt::format("{} kubeconfig is not stored, and has no --path",
                                 arguments.user ? "another user's" : "the internal")};
  }
  const auto chosen = arguments.choice.get();
  if (is_stored) {
    const auto path = chosen.directory().kubeconfig();
    return context.console.print(arguments.path_only ? path.string() + "\n" : read_file(path));
  }
  auto connection = arguments.user ? chosen.user(*arguments.user, arguments.groups) : chosen.admin();
  if (arguments.internal) connection.server = cluster::internal_url(chosen.record());
  context.console.print(kube::format_kubeconfig(
      connection, (arguments.user ? *arguments.user + "@" : "") + chosen.record().context_name()));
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
      fmt::format("The longest time that pods get to shut down (default {})",
                  format_duration(cluster::StopOptions{}.grace)));

  const auto start_command = group.add("start", "Start a stopped cluster again");
  const auto starting = on_cluster(start_command, start);
  add_timeout_flag(start_command, starting->start, "the start");
  add_output_flag(start_command, starting->json);

  const auto delete_command = group.add("delete", "Stop clusters and remove all their files");
  const auto deletion = std::make_shared<Arguments>();
  delete_command.optional_arguments("CLUSTER", deletion->names,
                                    "The clusters' names (default: that of the enclosing slipway run)");
  delete_command.flag("--all", deletion->all, "Delete every named cluster");
  delete_command.action([deletion](const Context& context) { return remove(*deletion, context); });
  on_cluster(group.add("use", "Make a cluster the current context of your kubeconfig"), use);

  declare<ExecCommand>(group.add("exec", "Run a program of this machine on a cluster's network"),
                       slipway_failed);

  const auto kubeconfig_command = group.add("kubeconfig", "Print a cluster's kubeconfig");
  const auto whose = on_cluster(kubeconfig_command, kubeconfig);
  kubeconfig_command.flag("--path", whose->path_only, "Print where it is instead");
  kubeconfig_command.flag("--internal", whose->internal,
                          "Make one for the pods of the clusters on its network");
  kubeconfig_command.option(
      "--user", "NAME", [whose](const std::string& name) { whose->user = not_empty(name); },
      "Make one for this user, who has no rights but those of RBAC");
  kubeconfig_command.option(
      "--group", "NAME", [whose](const std::string& name) { whose->groups.push_back(name); },
      "One of the user's groups; repeatable");

  add_node_commands(group);
  add_snapshot_commands(group);
  add_addon_commands(group);
  add_diagnose_command(group);
}

}  // namespace slipway::cli
