#include <fmt/core.h>

#include "slipway/base/text/encoding.hpp"
#include "slipway/cli/kind/command.hpp"
#include "slipway/cluster/user_kubeconfig.hpp"
#include "slipway/kube/config/kubeconfig_edits.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/testkit/diagnostics.hpp"

namespace slipway::cli {
namespace {

class KindClustersCommand : KindCommand {
 public:
  void add_to(Subcommand command) { add_common_flags(command, false); }

  int run(const Context& context) const {
    const auto clusters = kind_clusters(context);
    if (clusters.empty()) tell(context, "No kind clusters found.");
    for (const auto& each : clusters) context.console.print(each.name() + "\n");
    return 0;
  }
};

class KindNodesCommand : KindCommand {
 public:
  void add_to(Subcommand command) {
    add_common_flags(command);
    command.flag("-A,--all-clusters", all_, "List those of all clusters");
  }

  int run(const Context& context) const {
    auto clusters = kind_clusters(context);
    std::erase_if(clusters, [this](const cluster::Cluster& each) { return !all_ && each.name() != name(); });
    if (clusters.empty()) {
      tell(context, all_ ? "No kind nodes for any cluster."
                         : fmt::format("No kind nodes found for cluster \"{}\".", name()));
    }
    for (const auto& each : clusters) {
      const auto record = each.record();
      for (const auto& node : record.data_plane->nodes) context.console.print(node.name + "\n");
    }
    return 0;
  }

 private:
  bool all_ = false;
};

/// `get kubeconfig`, and with `Merges` `export kubeconfig`.
template <bool Merges>
class KindKubeconfigCommand : KindCommand {
 public:
  void add_to(Subcommand command) {
    add_common_flags(command);
    command.flag("--internal", is_internal_, "For the pods of kind's clusters, and not for the host");
    if (Merges) command.option("--kubeconfig", "FILE", file_, "The kubeconfig to add the cluster to");
  }

  int run(const Context& context) const {
    const auto cluster = get_cluster();
    const auto record = cluster.record();
    auto connection = cluster.admin();
    connection.server = is_internal_ ? cluster::internal_url(record) : record.public_url();
    if (!Merges) {
      context.console.print(kube::format_kubeconfig(connection, record.context));
      return 0;
    }
    const auto file = cluster::use_cluster(cluster, progress(context), context.interrupts.token(), file_);
    if (is_internal_) {
      kube::merge_context(file, connection, record.context,
                          Deadline{std::chrono::seconds{10}, context.interrupts.token()});
    }
    tell(context, fmt::format("Set kubectl context to \"{}\"", record.context));
    return 0;
  }

 private:
  bool is_internal_ = false;
  std::string file_;
};

class KindLogsCommand : KindCommand {
 public:
  void add_to(Subcommand command) {
    add_common_flags(command);
    command.optional_arguments("DIR", words_, "Where to write (default: a new temporary directory)");
    command.usage("[DIR]");
  }

  int run(const Context& context) const {
    if (words_.size() > 1) throw UsageError{fmt::format("unexpected argument \"{}\"", words_[1])};
    const auto retained = retained_logs_of(name());
    const auto cluster = path_exists(retained) ? std::nullopt : std::optional{get_cluster()};
    const auto directory = words_.empty()
                               ? std::filesystem::temp_directory_path() / ("kind-logs-" + random_hex(8))
                               : Path{words_.front()};
    tell(context, fmt::format("Exporting logs for cluster \"{}\" to:", name()));
    if (cluster) {
      kube::Client client{cluster->admin()};
      testkit::write_diagnostics(client, directory,
                                 {.occasion = "kind export logs",
                                  .patience = {std::chrono::minutes{2}, context.interrupts.token()}});
    } else {
      make_private_directories(directory);
      copy_path(retained, directory / ("slipway-failed-start-" + random_hex(4)));
    }
    context.console.print(directory.string() + "\n");
    return 0;
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace

void add_kind_query_commands(Subcommand kind) {
  const auto getting = kind.add("get", "Print clusters, nodes or a kubeconfig");
  declare<KindClustersCommand>(getting.add("clusters", "List the clusters that were made through kind"));
  declare<KindNodesCommand>(getting.add("nodes", "List a cluster's nodes"));
  declare<KindKubeconfigCommand<false>>(getting.add("kubeconfig", "Print a cluster's kubeconfig"));
  const auto exporting = kind.add("export", "Write a kubeconfig or logs");
  declare<KindKubeconfigCommand<true>>(exporting.add("kubeconfig", "Make a cluster the current context"));
  declare<KindLogsCommand>(
      exporting.add("logs", "Write a cluster's objects, events and logs into a directory"));
}

}  // namespace slipway::cli
