#pragma once

#include <span>
#include <string>
#include <vector>

#include "slipway/cli/framework/outline.hpp"

namespace slipway::cli {

/// What someone may have meant who typed a command as kind or kubectl spell it, or left out its group:
/// "slipway cluster create" for "create cluster". `words` are a command line that was not understood.
std::vector<std::string> commands_meant(const Outline& root, std::span<const std::string> words);

}  // namespace slipway::cli
