#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/cli/commands.hpp"
#include "slipway/cluster/cluster.hpp"

namespace slipway::cli {

/// The release of kind whose commands these are.
constexpr std::string_view kind_release = "0.33.0";

/// What each of kind's commands has.
class KindCommand {
 public:
  /// `-q` and `-v`, and with `takes_name` also `--name`.
  void add_common_flags(Subcommand command, bool takes_name = true);

  /// From the flag or the variable, and else empty.
  std::string given_name() const;
  /// The same, and else "kind".
  std::string name() const;
  /// Throws `Error` if kind has made no cluster of that name.
  cluster::Cluster get_cluster() const;

  bool is_quiet() const { return is_quiet_; }
  void tell(const Context& context, std::string_view text) const;
  Progress progress(const Context& context) const;

 private:
  std::string name_;
  bool is_quiet_ = false;
  bool is_verbose_ = false;
};

// Only the clusters that were made through kind, so that no script of kind's deletes another.
std::vector<cluster::Cluster> kind_clusters(const Context& context);
std::optional<cluster::Cluster> find_kind_cluster(const std::string& name);

/// Where `--retain` keeps the logs of a start that has failed. Throws `Error` for a name that is not allowed.
Path retained_logs_of(const std::string& name);

void add_kind_cluster_commands(Subcommand kind);
void add_kind_query_commands(Subcommand kind);
void add_kind_load_commands(Subcommand kind);

}  // namespace slipway::cli
