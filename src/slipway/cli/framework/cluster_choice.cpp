#include "slipway/cli/framework/cluster_choice.hpp"

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"

namespace slipway::cli {

void ClusterChoice::add_argument_to(Subcommand command) {
  command.optional_arguments("CLUSTER", names_,
                             "The cluster's name (default: that of the enclosing slipway run)");
  command.usage("[CLUSTER]");
}

void ClusterChoice::add_flag_to(Subcommand command, const std::string& help) {
  how_to_name_ = "add --cluster NAME";
  command.option(
      "--cluster", "NAME", [this](const std::string& name) { choose(not_empty(name)); },
      help + " (default: that of the enclosing slipway run)");
}

std::optional<cluster::Cluster> ClusterChoice::find() const {
  if (names_.empty()) return cluster::Cluster::enclosing();
  if (names_.size() > 1) throw UsageError{"too many names: " + join(names_, " ")};
  check_usage([this] { cluster::check_name(names_.front(), "cluster"); });
  return cluster::Cluster::named(names_.front());
}

cluster::Cluster ClusterChoice::get() const {
  auto found = find();
  if (!found)
    throw UsageError{"no cluster was named", how_to_name_ + ", or use this command inside slipway run"};
  return std::move(*found);
}

}  // namespace slipway::cli
