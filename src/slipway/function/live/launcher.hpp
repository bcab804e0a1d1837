#pragma once

#include <span>
#include <string>

#include "slipway/base/deadline.hpp"

// While `deploy --watch` runs, the `slipway` program is the first process of the function's container. It
// serves the function's port, and runs each build that it is fed as a child on another.
//
// A feed is one connection to `feed_port` on the pod's loopback. It has a line of JSON, and then layers:
//   {"token": "...", "remove": [PATH...], "layers": [{"size": N}...], "readinessPath": "/", "timeoutMs": N}
// The answer is a line of JSON too, with an "error" if the build does not serve.
namespace slipway::function {

constexpr auto launcher_command = "launch-function";
constexpr int feed_port = 58080;

/// The arguments are the SHA-256 of the token, and the function's command. Returns the function's exit code.
int run_launcher(std::span<const std::string> arguments);

/// Reads up to the end of a line and no further. Throws `Error`.
std::string read_feed_line(int socket, const Deadline& deadline);

}  // namespace slipway::function
