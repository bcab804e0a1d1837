#pragma once

#include <span>
#include <string>
#include <vector>

#include "slipway/cli/framework/command_line.hpp"
#include "slipway/cli/framework/console.hpp"
#include "slipway/cli/framework/interrupts.hpp"

namespace slipway::cli {

/// What every command is given.
struct Context {
  Console& console;
  Interrupts& interrupts;
};

/// Declares a command that is a class with `add_to(Subcommand)` and `int run(const Context&)`.
template <class Self>
void declare(Subcommand command, int failure_code = 1) {
  const auto self = std::make_shared<Self>();
  self->add_to(command);
  command.action([self](const Context& context) { return self->run(context); }, failure_code);
}

void add_run_command(Subcommand root);
void add_cluster_commands(Subcommand root);
void add_pool_commands(Subcommand root);
void add_manifest_commands(Subcommand root);
void add_image_commands(Subcommand root);
void add_func_commands(Subcommand root);
void add_scorecard_commands(Subcommand root);
void add_agent_commands(Subcommand root);
void add_component_commands(Subcommand root);
void add_doctor_command(Subcommand root);
void add_self_commands(Subcommand root);
void add_shims_command(Subcommand root);
void add_kind_commands(Subcommand root);
void add_envtest_commands(Subcommand root);

/// Throws `Error` if the words after "func" name a command of func's that Slipway lacks.
void refuse_absent_func_command(std::span<const std::string> words);

// kind and setup-envtest take flags before a command too. These return the whole command line with the
// commands first, and throw `Error` for a command that Slipway lacks.
std::vector<std::string> ordered_for_kind(std::span<const std::string> words);
std::vector<std::string> ordered_for_envtest(std::span<const std::string> words);

void add_node_commands(Subcommand cluster);
void add_snapshot_commands(Subcommand cluster);
void add_addon_commands(Subcommand cluster);
void add_diagnose_command(Subcommand cluster);

}  // namespace slipway::cli
