#pragma once

#include "slipway/cli/framework/command_line.hpp"

namespace slipway::cli {

/// --allow-template-env.
void add_environment_flag(Subcommand command, bool& allowed);

void add_agent_render_command(Subcommand agent);

}  // namespace slipway::cli
