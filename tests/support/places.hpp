#pragma once

#include <optional>
#include <string>

#include "slipway/base/fs/files.hpp"

namespace slipway::test {

Path source_directory();
Path slipway_program();

/// A component, installed if it is missing.
Path component(const std::string& name);

/// Real "manifests" or "bundles" that are kept beside the checkout, if they are there.
std::optional<Path> real_data(const std::string& kind);

/// A Go program that `./dev test` builds. Nothing where there is no Go; in CI that is an `Error`.
std::optional<Path> go_peer(const std::string& name);

}  // namespace slipway::test
