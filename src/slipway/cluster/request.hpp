#pragma once

#include <optional>
#include <string>

#include "slipway/base/fs/files.hpp"
#include "slipway/cluster/options.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::cluster {

/// In place of manifests, this marks the spares for envtest's stand-ins. They never get a name.
constexpr std::string_view envtest_content = "envtest";

/// What a client asks of a supervisor, as the user said it. Nothing in it has been checked or looked up.
struct Request {
  /// What a pool's spare must turn out to be.
  struct Spare {
    std::string identity;
    /// Stands for the manifests that the pool will apply.
    std::string content;
  };

  /// For a new cluster, and with `options.start` also for a stored one. That part is not sent.
  Options options;
  /// Empty for a throwaway cluster.
  std::string name;
  /// Start the cluster that is stored under the name, and make none.
  bool is_stored = false;
  std::optional<Spare> spare;
  /// A directory for the servers' logs if the start fails. It is not sent.
  Path logs_of_failure;
  /// Where relative paths start, in the options and in variables.
  Path working_directory = current_directory();

  JsonObject to_json() const;
  /// Throws `Error`.
  static Request from(const Fields& fields);

 private:
  static Path current_directory();
};

}  // namespace slipway::cluster
