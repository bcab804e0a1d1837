#include <fmt/core.h>
#include <malloc.h>

#include "slipway/agent/agent.hpp"
#include "slipway/agent/status.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/agent/render.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/kube/selector.hpp"

namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

/// Which server to ask, and which work is meant.
class ScopeFlags {
 public:
  void add_to(Subcommand command) {
    command.option("--config-workspace", "PATH", scope_.config_workspace,
                   "The kcp workspace that has the targets");
    command.flag("--namespaces", namespaces_, "Work on a plain cluster's namespaces");
    command.option("--init-target-selector", "SELECTOR", scope_.selector,
                   "Take only targets with these labels");
    add_environment_flag(command, scope_.allow_environment);
    target_.add_to(command);
  }

  /// Its errors are no usage errors, because init-agent exits with 1 for them.
  const agent::Scope& scope() const {
    if (namespaces_ && !scope_.config_workspace.empty()) {
      throw Error{"--namespaces cannot go with --config-workspace", "leave one out"};
    }
    if (!namespaces_ && scope_.config_workspace.empty()) {
      throw Error{"--config-workspace is required",
                  "name the workspace that has the targets, or give --namespaces"};
    }
    try {
      kube::Selector::parse(scope_.selector);
    } catch (Error& error) {
      error.add_context("--init-target-selector");
      throw;
    }
    return scope_;
  }

  kube::Connection connection() const { return target_.connection(); }
  void announce(const Progress& progress) const { target_.announce(progress); }

 private:
  agent::Scope scope_;
  bool namespaces_ = false;
  TargetFlags target_;
};

class AgentCommand {
 public:
  void add_to(Subcommand command) {
    scope_.add_to(command);
    command.flag("--enable-leader-election", elects_, "Elect a leader among the replicas");
    command.option("--leader-election-namespace", "NAME", options_.election_namespace,
                   "The namespace of the Lease");
    command.option("--metrics-address", "HOST:PORT", options_.metrics_address,
                   "Where to serve /metrics (default 127.0.0.1:8085; 0 is off)");
    command.option("--health-address", "HOST:PORT", options_.health_address,
                   "Where to serve /healthz and /readyz");
    command.choice("--log-format", {"json", "console"}, log_format_, "Format of the log");
    command.flag("--log-debug", debug_, "Also log each object");
    command.example("slipway agent --config-workspace root:init --health-address :8081");
  }

  int run(const Context& context) {
    options_.scope = scope_.scope();
    if (elects_ && options_.election_namespace.empty()) {
      throw Error{"--enable-leader-election needs --leader-election-namespace"};
    }
    if (!elects_) options_.election_namespace.clear();
    for (auto* address : {&options_.metrics_address, &options_.health_address}) {
      if (*address == "0") address->clear();
    }
    // The workers mostly wait, and an arena for each would keep the most that each has ever held.
    mallopt(M_ARENA_MAX, 2);
    const agent::Log log{
        {log_format_ == "json", debug_, [&](std::string_view line) { context.console.tell(line); }}};
    scope_.announce(log.progress());
    agent::run(scope_.connection(), options_, log, context.interrupts.token());
    return 0;
  }

 private:
  ScopeFlags scope_;
  agent::Options options_{.metrics_address = "127.0.0.1:8085"};
  bool elects_ = false;
  std::string log_format_ = "json";
  bool debug_ = false;
};

class StatusCommand {
 public:
  void add_to(Subcommand command) {
    scope_.add_to(command);
    add_timeout_flag(command, timeout_, "all of it");
    add_output_flag(command, json_);
    command.example("slipway agent status --config-workspace root:init");
  }

  int run(const Context& context) const {
    const auto& scope = scope_.scope();
    const auto status =
        agent::read_status(scope_.connection(), scope, Deadline{timeout_, context.interrupts.token()});
    if (json_) {
      print_json(status, context.console);
    } else if (!status.waiting.empty()) {
      print_table(status, scope.config_workspace.empty(), context.console);
    } else if (status.problems.empty()) {
      context.console.tell("Nothing is waiting.");
    }
    for (const auto& problem : status.problems) context.console.error(problem);
    return status.problems.empty() ? 0 : 1;
  }

 private:
  static void print_json(const agent::Status& status, Console& console) {
    JsonArray waiting;
    for (const auto& [subject, initializer, created, reason] : status.waiting) {
      StringMap fields{{"name", subject.name},       {"path", subject.path}, {"target", subject.target},
                       {"initializer", initializer}, {"created", created},   {"reason", reason}};
      std::erase_if(fields, [](const auto& field) { return field.second.empty(); });
      waiting.emplace_back(to_json_object(fields));
    }
    console.print_json(JsonObject{{"waiting", waiting}});
  }

  static void print_table(const agent::Status& status, bool namespaces, Console& console) {
    using Row = std::vector<std::string>;
    std::vector<Row> rows{namespaces ? Row{"NAMESPACE", "TARGET", "CREATED", "REASON"}
                                     : Row{"WORKSPACE", "CLUSTER", "INITIALIZER", "CREATED", "REASON"}};
    for (auto [subject, initializer, created, reason] : status.waiting) {
      std::ranges::replace(reason, '\n', ' ');
      rows.push_back(namespaces ? Row{subject.name, subject.target, created, reason}
                                : Row{subject.path, subject.name, initializer, created, reason});
    }
    console.print_table(rows);
  }

  ScopeFlags scope_;
  Duration timeout_ = 2min;
  bool json_ = false;
};

}  // namespace

void add_agent_commands(Subcommand root) {
  const auto agent = root.add("agent", "Fill new kcp workspaces, or namespaces, from templates");
  declare<AgentCommand>(agent);
  add_agent_render_command(agent);
  declare<StatusCommand>(agent.add("status", "List what is still waiting, and why"));
}

}  // namespace slipway::cli
