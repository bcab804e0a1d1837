#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "slipway/cli/framework/console.hpp"
#include "slipway/components/stand_ins.hpp"

// The `slipway` program under the names of others.
namespace slipway::cli {

/// What the program is called where it stands in for docker.
constexpr std::string_view container_tool_name = "slipway-docker";

/// Under the name of one of envtest's programs, does that program's job and returns the exit code. Nothing
/// under any other name.
std::optional<int> stand_in_for_envtest(std::span<const std::string> arguments, Console& console);

/// Slipway's own command line for one of docker's. Throws `Error` for what it lacks.
std::vector<std::string> translate_docker(std::span<const std::string> words);

/// Makes or mends a directory of stand-ins in the cache, and returns it.
Path cached_stand_ins(const components::StandIns& stand_ins);

/// As one word for a POSIX shell, and for fish.
std::string shell_quoted(std::string_view text);

}  // namespace slipway::cli
