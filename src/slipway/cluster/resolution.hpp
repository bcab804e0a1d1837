#pragma once

#include "slipway/cluster/state/spec.hpp"

// From what a caller asks for to a cluster's `Spec`. All of it throws `Error`.
namespace slipway::cluster {

/// Refuses what is malformed or does not go together, without reading any file.
void check_options(const Options& options);
/// Whether such a cluster gets a node, which its snapshot may settle.
bool has_node(const Options& options);

/// Checks the options, and finds or installs the programs.
Spec make_spec(Options options);

/// Finds or installs a stored cluster's programs again.
void recover_components(Spec& spec, const StartOptions& options);

}  // namespace slipway::cluster
