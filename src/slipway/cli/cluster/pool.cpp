#include "slipway/cluster/pool/pool.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/cluster/environment_flags.hpp"
#include "slipway/cluster/envtest/stand_ins.hpp"
#include "slipway/testkit/cluster_setup.hpp"

namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

class StartCommand {
 public:
  void add_to(Subcommand command) {
    command.option(
        "--size", "N", [this](const std::string& text) { options_.size = parse_size(text); },
        "How many spare clusters to keep (default 2)");
    const auto take_idle = [this](const std::string& text) {
      options_.idle = std::min<Duration>(parse_duration(text), std::chrono::years{1});
      if (options_.idle < 1s) throw Error{"a pool must last at least a second"};
    };
    command.option("--idle", "DURATION", take_idle, "Stop after so long without a request (default 30m)");
    flags_.add_to(command);
    command.flag("--envtest", for_envtest_,
                 "Keep spare clusters for envtest's own Environments, under slipway shims");
    add_output_flag(command, json_);
    command.example("slipway pool start --size 4 -f config/crd");
  }

  int run(const Context& context) {
    const auto blueprint = flags_.blueprint(context);
    const testkit::ClusterSetup setup{blueprint, nullptr, true};
    options_.cluster = blueprint.cluster;
    options_.content = setup.content();
    options_.preload = setup.preload();
    if (for_envtest_) {
      const cluster::Request plain{.options = {.kubernetes_version = blueprint.cluster.kubernetes_version}};
      if (!blueprint.manifests.empty() ||
          cluster::Request{.options = blueprint.cluster}.to_json() != plain.to_json()) {
        throw UsageError{"spares for envtest have envtest's usual flags, and nothing in them",
                         "give --envtest only --kubernetes-version, --size and --idle"};
      }
      cluster::fit_pool_to_envtest(options_);
    }
    const auto status = cluster::start_pool(options_);
    if (json_) {
      context.console.print_json(status.to_json());
    } else {
      context.console.print(fmt::format("pool/{} has {} of {} ready: {}\n", status.id, status.ready,
                                        status.size, status.description));
    }
    return 0;
  }

 private:
  static std::size_t parse_size(const std::string& text) {
    constexpr int largest = 64;
    const auto size = parse_integer(text).value_or(0);
    if (size < 1 || size > largest) {
      throw Error{fmt::format("\"{}\" is not a number from 1 to {}", text, largest)};
    }
    return size;
  }

  cluster::PoolOptions options_;
  EnvironmentFlags flags_;
  bool for_envtest_ = false;
  bool json_ = false;
};

class StatusCommand {
 public:
  void add_to(Subcommand command) { add_output_flag(command, json_); }

  int run(const Context& context) const {
    JsonArray pools;
    std::vector<std::vector<std::string>> rows{{"POOL", "READY", "HANDED OUT", "STOPS IN", "CLUSTERS"}};
    for (const auto& each : cluster::list_pools()) {
      pools.push_back(each.to_json());
      rows.push_back({each.id, fmt::format("{}/{}", each.ready, each.size), std::to_string(each.handed_out),
                      format_duration(1s * each.seconds_left), each.description});
      if (!each.problem.empty()) {
        context.console.progress().warning(fmt::format("pool {} cannot refill: {}", each.id, each.problem));
      }
    }
    json_ ? context.console.print_json(JsonObject{{"pools", pools}}) : context.console.print_table(rows);
    return 0;
  }

 private:
  bool json_ = false;
};

class StopCommand {
 public:
  void add_to(Subcommand command) { command.optional_arguments("POOL", ids_, "Which to stop (default all)"); }

  int run(const Context& context) {
    const bool all = ids_.empty();
    if (all) ids_ = cluster::running_pools();
    if (ids_.empty()) context.console.tell("No pool is running.");
    for (const auto& id : ids_) {
      if (!cluster::stop_pool(id, context.interrupts.token()) && !all) {
        throw Error{fmt::format("no pool \"{}\" is running", id), "see: slipway pool status"};
      }
      context.console.print(fmt::format("pool/{} stopped\n", id));
    }
    return 0;
  }

 private:
  std::vector<std::string> ids_;
};

}  // namespace

void add_pool_commands(Subcommand root) {
  const auto group = root.add("pool", "Keep clusters ready, so that the next one takes no time");
  declare<StartCommand>(group.add("start", "Start a pool, and return when it is full"));
  declare<StatusCommand>(group.add("status", "List the running pools").alias("list"));
  declare<StopCommand>(group.add("stop", "Stop pools and their spare clusters"));
}

}  // namespace slipway::cli
