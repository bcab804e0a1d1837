#include "slipway/cluster/snapshot.hpp"

#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/cluster_choice.hpp"
#include "slipway/cli/framework/flags.hpp"

namespace slipway::cli {
namespace {

using cluster::Snapshot;

class TakeCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("CLUSTER", words_,
                               "The cluster's name (default: that of the enclosing slipway run), and the "
                               "snapshot's name or a path with a slash");
    command.usage("[CLUSTER] SNAPSHOT");
    command.flag("--force", force_, "Replace one that exists");
    command.example("slipway cluster snapshot dev base && slipway run --from base -- make test");
  }

  int run(const Context& context) const {
    if (words_.empty() || words_.size() > 2 || (words_.size() == 1 && !cluster::Cluster::enclosing())) {
      throw UsageError{"a cluster and a snapshot must be named",
                       "write: slipway cluster snapshot CLUSTER SNAPSHOT"};
    }
    ClusterChoice choice;
    if (words_.size() == 2) choice.choose(words_.front());
    Snapshot{words_.back()}.take(choice.get(), force_, context.interrupts.token());
    context.console.print(fmt::format("snapshot/{} created\n", words_.back()));
    return 0;
  }

 private:
  std::vector<std::string> words_;
  bool force_ = false;
};

class ListSnapshotsCommand {
 public:
  void add_to(Subcommand command) { add_output_flag(command, json_); }

  int run(const Context& context) const {
    JsonArray snapshots;
    std::vector<std::vector<std::string>> rows{{"NAME", "KUBERNETES", "NODES", "OBJECTS", "CREATED"}};
    for (const auto& each : Snapshot::list()) {
      JsonObject json{{"name", each.name()}, {"file", each.file().string()}};
      try {
        const auto summary = each.summary();
        json.insert({{"kubernetesVersion", summary.kubernetes_version},
                     {"node", summary.node},
                     {"nodes", summary.nodes},
                     {"objects", summary.objects},
                     {"created", summary.created}});
        rows.push_back({each.name(), summary.kubernetes_version, std::to_string(summary.nodes),
                        std::to_string(summary.objects), summary.created});
      } catch (const Error& error) {
        json["reason"] = error.message();
        rows.push_back({each.name(), "unreadable", "", "", ""});
        context.console.progress().warning(error.message());
      }
      snapshots.emplace_back(std::move(json));
    }
    json_ ? context.console.print_json(JsonObject{{"snapshots", snapshots}})
          : context.console.print_table(rows);
    return 0;
  }

 private:
  bool json_ = false;
};

class DeleteCommand {
 public:
  void add_to(Subcommand command) { command.argument("SNAPSHOT", name_, "The snapshot's name"); }

  int run(const Context& context) const {
    Snapshot{name_}.remove();
    context.console.print(fmt::format("snapshot/{} deleted\n", name_));
    return 0;
  }

 private:
  std::string name_;
};

}  // namespace

void add_snapshot_commands(Subcommand cluster) {
  declare<TakeCommand>(cluster.add(
      "snapshot", "Save a cluster's objects, volumes and images, for new clusters to start --from"));
  const auto group = cluster.add("snapshots", "List and delete snapshots");
  declare<ListSnapshotsCommand>(group);
  declare<ListSnapshotsCommand>(group.add("list", "List the snapshots"));
  declare<DeleteCommand>(group.add("delete", "Delete a snapshot; clusters made from it are not affected"));
}

}  // namespace slipway::cli
