#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slipway/base/process/process.hpp"
#include "slipway/cli/commands.hpp"
#include "slipway/cli/foreground/foreground.hpp"

// The user's own program, as `run` and `cluster exec` start it.
namespace slipway::cli {

/// As env(1) and timeout(1) have it, to tell our failures from the program's.
constexpr int slipway_failed = 125;
constexpr int command_not_found = 127;

/// Before anything is started: if the program cannot be run, says so and returns the exit code for that.
std::optional<int> refuse_unrunnable(const std::string& name, Console& console);

/// Where the program finds its cluster.
struct ClusterPlaces {
  Path kubeconfig;
  /// Empty for a cluster that was there before.
  Path programs;
  /// Empty without a node.
  std::string registry;
  /// The directory of a cluster that a run has made, which commands then need not name.
  Path enclosing;
};

Command with_cluster(std::vector<std::string> words, const ClusterPlaces& places);

/// Gives the terminal and the signals to the program, and returns its exit code.
int hand_over_to(Command command, const Context& context, Containment containment = Containment::keeper);

}  // namespace slipway::cli
