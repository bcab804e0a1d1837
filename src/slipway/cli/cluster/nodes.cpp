#include "slipway/cluster/nodes.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/cluster/environment_flags.hpp"
#include "slipway/cli/cluster/program.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cluster/node/exec.hpp"
#include "slipway/cluster/node/requests.hpp"

namespace slipway::cli {
namespace {

using cluster::Cluster;
using cluster::Nodes;

/// The words "[CLUSTER] NODE", and how long to wait.
class NodeChoice {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments(
        "CLUSTER", words_, "The cluster's name (default: that of the enclosing slipway run), and the node's");
    command.usage("[CLUSTER] NODE");
  }
  void add_timeout_to(Subcommand command) { add_timeout_flag(command, timeout_, "the node"); }

  /// For a node that needs no name. Inside a run, a lone word is the node's unless a cluster has it.
  void allow_no_node() {
    const auto is_cluster = [](const std::string& word) {
      return !Cluster::enclosing() ||
             (cluster::is_allowed_name(word) && cluster::Directory::named(word).is_committed());
    };
    if (words_.empty() || (words_.size() == 1 && is_cluster(words_.front()))) words_.emplace_back();
  }

  Cluster cluster() const {
    if (words_.empty() || words_.size() > 2 ||
        (words_.size() == 1 && !node().empty() && !Cluster::enclosing())) {
      throw UsageError{"a cluster and a node must be named",
                       "see the nodes with: slipway cluster node list CLUSTER"};
    }
    ClusterChoice choice;
    if (words_.size() == 2) choice.choose(words_.front());
    return choice.get();
  }
  Nodes nodes(const Context& context) const { return Nodes{cluster(), timeout_, context.interrupts.token()}; }
  const std::string& node() const { return words_.back(); }

 private:
  std::vector<std::string> words_;
  Duration timeout_ = std::chrono::minutes{2};
};

/// A command that lists something of a cluster's.
struct ListingFlags {
  void add_to(Subcommand command) {
    cluster.add_argument_to(command);
    add_output_flag(command, json);
  }
  Nodes nodes(const Context& context) const {
    return Nodes{cluster.get(), std::chrono::minutes{2}, context.interrupts.token()};
  }

  ClusterChoice cluster;
  bool json = false;
};

struct ListNodesCommand : ListingFlags {
  int run(const Context& context) const {
    const auto all = nodes(context).list();
    std::vector<std::vector<std::string>> rows{{"NAME", "STATUS", "ADDRESS"}};
    for (const auto& each : all) {
      rows.push_back({each.name, std::string{to_string(each.state)}, join(each.addresses, ",")});
      if (!each.reason.empty())
        context.console.progress().warning(fmt::format("{} has failed: {}", each.name, each.reason));
    }
    json ? context.console.print_json(cluster::nodes_json(all)) : context.console.print_table(rows);
    return 0;
  }
};

struct PortsCommand : ListingFlags {
  int run(const Context& context) const {
    const auto all = nodes(context).ports();
    std::vector<std::vector<std::string>> rows{{"NAMESPACE", "SERVICE", "PORT", "PROTOCOL", "ADDRESS"}};
    for (const auto& each : all) {
      rows.push_back({each.namespace_name, each.service, std::to_string(each.port),
                      std::string{to_string(each.protocol)}, each.address});
    }
    json ? context.console.print_json(cluster::ports_json(all)) : context.console.print_table(rows);
    return 0;
  }
};

class AddNodeCommand {
 public:
  void add_to(Subcommand command) {
    choice_.add_to(command);
    command.usage("[CLUSTER] [NODE]");
    command.option(
        "--label", "KEY=VALUE",
        [this](const std::string& text) {
          options_.labels[std::string{cut(text, "=").before}] = cut(text, "=").after;
        },
        "A label for the node; repeatable");
    command.option(
        "--taint", "KEY[=VALUE]:EFFECT", [this](const std::string& text) { options_.taints.push_back(text); },
        "A taint for it; repeatable");
    add_mount_flag(command, options_.mounts, "the node");
    add_publish_flag(command, options_.ports, "the node");
    choice_.add_timeout_to(command);
    command.example("slipway cluster node add dev --label topology.kubernetes.io/zone=b");
  }

  int run(const Context& context) {
    choice_.allow_no_node();
    options_.name = choice_.node();
    check_usage([this] { cluster::check_node_options(options_); });
    context.console.print(fmt::format("node/{} added\n", choice_.nodes(context).add(options_)));
    return 0;
  }

 private:
  NodeChoice choice_;
  cluster::NodeOptions options_;
};

class RemoveNodeCommand {
 public:
  void add_to(Subcommand command) {
    choice_.add_to(command);
    command.flag("--force", force_, "Remove it even if it holds volumes, whose files are then lost");
    choice_.add_timeout_to(command);
  }

  int run(const Context& context) const {
    const auto nodes = choice_.nodes(context);
    nodes.remove(choice_.node(), force_);
    context.console.print(fmt::format("node/{} removed\n", choice_.node()));
    return 0;
  }

 private:
  NodeChoice choice_;
  bool force_ = false;
};

void declare_change(Subcommand command, bool (Nodes::*change)(const std::string&) const, std::string done,
                    std::string state) {
  const auto choice = std::make_shared<NodeChoice>();
  choice->add_to(command);
  choice->add_timeout_to(command);
  command.action([choice, change, done = std::move(done), state = std::move(state)](const Context& context) {
    const auto nodes = choice->nodes(context);
    const bool changed = (nodes.*change)(choice->node());
    context.console.print(
        fmt::format("node/{} {}\n", choice->node(), changed ? done : "is already " + state));
    return 0;
  });
}

class NodeExecCommand {
 public:
  void add_to(Subcommand command) {
    choice_.add_to(command);
    command.trailing_command(words_);
    command.usage("[CLUSTER] NODE -- COMMAND [ARGUMENT...]");
    command.example("slipway cluster node exec dev slipway-2 -- ctr images list");
  }

  int run(const Context& context) const {
    if (words_.empty()) {
      throw UsageError{"no command was given",
                       "write: slipway cluster node exec CLUSTER NODE -- COMMAND [ARGUMENT]..."};
    }
    const auto cluster = choice_.cluster();
    cluster.node();
    auto process = cluster::spawn_in_node(
        cluster.directory(), choice_.node(), words_,
        {{STDIN_FILENO, STDIN_FILENO}, {STDOUT_FILENO, STDOUT_FILENO}, {STDERR_FILENO, STDERR_FILENO}},
        context.console.progress(), Deadline{context.interrupts.token()});
    context.console.clear_status();
    context.interrupts.hand_over();
    Deadline{context.interrupts.token()}.throw_if_cancelled();
    const SignalQueue signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGWINCH};
    while (wait_readable(std::array{process.exit_fd(), signals.fd()}, Deadline{}) == 1)
      process.signal(signals.take().number);
    try {
      return process.wait(Deadline{}).value().code;
    } catch (const Error& error) {
      context.console.error(error);
      return command_not_found;
    }
  }

 private:
  NodeChoice choice_;
  std::vector<std::string> words_;
};

}  // namespace

void add_node_commands(Subcommand cluster) {
  const auto group = cluster.add("node", "Add and remove a cluster's nodes, and make them fail");
  declare<ListNodesCommand>(group.add("list", "List the nodes"));
  declare<AddNodeCommand>(group.add("add", "Add a node, and return when it takes pods"));
  declare<RemoveNodeCommand>(group.add("remove", "Remove a node with its pods and files"));
  declare_change(group.add("stop", "Cut a node's power"), &Nodes::stop, "stopped", "stopped");
  declare_change(group.add("start", "Boot a stopped node, and return when it is ready"), &Nodes::start,
                 "started", "running");
  declare_change(group.add("disconnect", "Disconnect a node from the network; its pods keep running"),
                 &Nodes::disconnect, "disconnected", "disconnected");
  declare_change(group.add("connect", "Reconnect a node, and return when it is ready"), &Nodes::connect,
                 "connected", "connected");
  declare<NodeExecCommand>(group.add("exec", "Run a program in a node, as its root"), slipway_failed);
  declare<PortsCommand>(cluster.add("ports", "List where the host reaches each LoadBalancer's ports"));
}

}  // namespace slipway::cli
