#include <fmt/format.h>
#include <unistd.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/cli/kind/command.hpp"
#include "slipway/cli/kind/config/config.hpp"
#include "slipway/cluster/user_kubeconfig.hpp"
#include "slipway/kube/config/kubeconfig_edits.hpp"
#include "slipway/kube/config/own_cluster.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/kube/syntax.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/net/socket/sockets.hpp"

namespace slipway::cli {
namespace {

/// The CA of a cluster that the real kind has left in the file under this name. kind would replace that
/// entry, and can write it again. Throws if the cluster may still be in use.
std::optional<std::string> leftover_in(const Path& file, const std::string& name, const Deadline& deadline) {
  kube::Connection present;
  try {
    present = kube::Kubeconfig{{.path = file, .context = name}}.connection();
  } catch (const Error&) {
    return std::nullopt;
  }
  if (kube::is_own_cluster(present)) return std::nullopt;
  const auto server = net::Url::parse(present.server);
  if ((net::is_loopback(server.host) || server.host == "0.0.0.0") &&
      !net::dial(server.host, std::stoi(server.port), deadline)) {
    return present.ca_pem;
  }
  throw Error{
      fmt::format("{} has the context {} for a cluster at {}, which is not Slipway's", file.string(), name,
                  present.server),
      fmt::format("choose another --name, delete that cluster with the real kind, or run: kubectl config "
                  "delete-context {0}; kubectl config delete-cluster {0}; kubectl config delete-user {0}",
                  name)};
}

class KindCreateCommand : KindCommand {
 public:
  void add_to(Subcommand command) {
    add_common_flags(command);
    command.option("--config", "FILE|-", file_, "A configuration of kind's");
    command.option(
        "--image", "IMAGE",
        [this](const std::string& image) { version_ = image.empty() ? "" : version_of_node_image(image); },
        "Its tag is the version of Kubernetes, as in kindest/node:v1.34.3");
    command.option("--kubeconfig", "FILE", kubeconfig_, "The kubeconfig to add the cluster to");
    command.option(
        "--wait", "DURATION", [this](const std::string& text) { wait_ = parse_duration(text); },
        "Allow the start this long, if that is more than usual; it always waits");
    command.flag("--retain", retains_, "If the start fails, keep the servers' logs for export logs");
    command.example("slipway kind create cluster --name e2e --config hack/kind.yaml");
  }

  int run(const Context& context) const {
    auto config = read_config(context);
    if (find_kind_cluster(config.name)) {
      throw Error{fmt::format("node(s) already exist for a cluster with the name \"{}\"", config.name),
                  "remove it with: kind delete cluster --name " + config.name};
    }
    tell(context, fmt::format("Creating cluster \"{}\" ...", config.name));
    config.prepare(progress(context));
    auto& options = config.options;
    options.context = "kind-" + config.name;
    const auto kubeconfig =
        kubeconfig_.empty() ? kube::file_to_edit(kube::kubeconfig_files()) : Path{kubeconfig_};
    const auto briefly = [&] { return Deadline{std::chrono::seconds{10}, context.interrupts.token()}; };
    const auto leftover = leftover_in(kubeconfig, options.context, briefly());
    // Docker puts all of kind's clusters on one network.
    if (kube::is_dns_subdomain(config.name))
      options.network = env("KIND_EXPERIMENTAL_DOCKER_NETWORK").value_or("kind");
    options.start = attached({.timeout = std::max<Duration>(wait_, std::chrono::minutes{5})}, context);
    options.start.progress = progress(context);
    remove_tree(retained_logs_of(config.name));
    auto cluster =
        cluster::Cluster::create({.options = options,
                                  .name = config.name,
                                  .logs_of_failure = retains_ ? retained_logs_of(config.name) : Path{}});
    cluster.keep();
    try {
      if (leftover) {
        options.start.progress.notice(
            fmt::format("replacing the context {}, whose cluster does not run", options.context));
        kube::remove_context(kubeconfig, *leftover, options.context, briefly());
      }
      cluster::use_cluster(cluster, options.start.progress, options.start.stop, kubeconfig_);
    } catch (...) {
      cluster.remove({}, {});
      throw;
    }
    tell(context, fmt::format("Set kubectl context to \"{0}\"\nYou can now use your cluster with:\n\nkubectl "
                              "cluster-info --context {0}{1}",
                              options.context, kubeconfig_.empty() ? "" : " --kubeconfig " + kubeconfig_));
    return 0;
  }

 private:
  KindConfig read_config(const Context& context) const {
    const KindConfig::Overrides overrides{given_name(), version_};
    if (!overrides.name.empty()) check_kind_name(overrides.name);
    if (file_.empty()) return KindConfig::usual(overrides);
    const Deadline deadline{context.interrupts.token()};
    if (file_ == "-")
      return KindConfig::read(read_all(STDIN_FILENO, 16 * mebibyte, deadline), "standard input", overrides);
    return KindConfig::read(read_file(file_, 16 * mebibyte, deadline), file_, overrides);
  }

  std::string file_;
  std::string version_;
  std::string kubeconfig_;
  Duration wait_{};
  bool retains_ = false;
};

/// `delete cluster`, and with `Several` `delete clusters`.
template <bool Several>
class KindDeleteCommand : KindCommand {
 public:
  void add_to(Subcommand command) {
    add_common_flags(command, !Several);
    command.option("--kubeconfig", "FILE", kubeconfig_, "A further kubeconfig to take the cluster out of");
    if (!Several) return;
    command.optional_arguments("NAME", names_, "The clusters' names");
    command.flag("-A,--all", all_, "Delete all that were made through kind");
  }

  int run(const Context& context) {
    if (!Several) names_ = {name()};
    if (!all_ && names_.empty()) throw UsageError{"no cluster names provided", "name some, or give --all"};
    if (all_) {
      names_.clear();
      for (const auto& each : kind_clusters(context)) names_.push_back(each.name());
    }
    for (const auto& each : names_) remove(each, context);
    return 0;
  }

 private:
  void remove(const std::string& cluster_name, const Context& context) const {
    tell(context, fmt::format("Deleting cluster \"{}\" ...", cluster_name));
    const auto cluster = find_kind_cluster(cluster_name);
    if (cluster::is_allowed_name(cluster_name)) remove_tree(retained_logs_of(cluster_name));
    if (!cluster) {
      if (cluster::is_allowed_name(cluster_name) && cluster::Directory::named(cluster_name).is_committed()) {
        progress(context).notice(
            "it was not made through kind, and stays; remove it with: slipway cluster delete " +
            cluster_name);
      }
      return;
    }
    const auto record = cluster->record();
    const auto authority = cluster->admin().ca_pem;
    cluster->remove(progress(context), context.interrupts.token());
    // The cluster knows the files that Slipway has written, but not the user's copies of `get kubeconfig`.
    for (const auto& file : kubeconfig_.empty() ? kube::kubeconfig_files() : std::vector<Path>{kubeconfig_}) {
      if (path_exists(file)) {
        kube::remove_context(file, authority, record.context,
                             Deadline{std::chrono::seconds{10}, context.interrupts.token()});
      }
    }
    std::vector<std::string> nodes;
    for (const auto& node : record.data_plane->nodes) nodes.push_back('"' + node.name + '"');
    tell(context, fmt::format("Deleted nodes: [{}]", join(nodes, " ")));
  }

  std::vector<std::string> names_;
  bool all_ = false;
  std::string kubeconfig_;
};

}  // namespace

void add_kind_cluster_commands(Subcommand kind) {
  declare<KindCreateCommand>(kind.add("create", "Create a cluster")
                                 .add("cluster", "Create a cluster, and make it the current context"));
  const auto removal = kind.add("delete", "Delete clusters");
  declare<KindDeleteCommand<false>>(removal.add("cluster", "Delete a cluster, if it is there"));
  declare<KindDeleteCommand<true>>(removal.add("clusters", "Delete several clusters"));
}

}  // namespace slipway::cli
