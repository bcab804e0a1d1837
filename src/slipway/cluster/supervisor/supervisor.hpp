#pragma once

#include <filesystem>
#include <string_view>

namespace slipway::cluster {

/// The hidden command of the `slipway` program that runs `supervise`.
constexpr std::string_view supervise_command = "supervise";

/// The life of the process that owns one cluster's servers; channel.hpp and control.hpp have its protocols.
/// Call it on the main thread, before any other is started. Returns once the servers have ended.
void supervise(const std::filesystem::path& path);

}  // namespace slipway::cluster
