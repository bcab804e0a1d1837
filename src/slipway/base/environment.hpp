#pragma once

#include <optional>
#include <string>

#include "slipway/base/files.hpp"

namespace slipway {

/// An environment variable. An empty one counts as unset.
std::optional<std::string> env(const std::string& name);

/// `HOME`, else the user's entry in the password database. Throws `Error`.
Path home_directory();

/// What users stored: `SLIPWAY_STATE_DIR`, else `slipway` in XDG's state directory. Absolute.
Path state_directory();

/// What can be made again: `SLIPWAY_CACHE_DIR`, else `slipway` in XDG's cache directory. Absolute.
Path cache_directory();

/// The program that a shell would run for `name`, which may also be a path.
std::optional<Path> find_program(const std::string& name,
                                 const std::optional<std::string>& search_path = env("PATH"));

}  // namespace slipway
