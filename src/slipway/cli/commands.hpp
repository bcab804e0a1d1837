#pragma once

#include "slipway/cli/command_line.hpp"
#include "slipway/cli/console.hpp"
#include "slipway/cli/interrupts.hpp"

namespace slipway::cli {

/// What every command is given.
struct Context {
  Console& console;
  Interrupts& interrupts;
};

void add_run_command(Subcommand root);
void add_cluster_commands(Subcommand root);
void add_manifest_commands(Subcommand root);
void add_component_commands(Subcommand root);

}  // namespace slipway::cli
