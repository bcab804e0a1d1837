#pragma once

#include <span>
#include <string_view>

#include "slipway/base/deadline.hpp"
#include "slipway/base/files.hpp"
#include "slipway/components/version.hpp"

namespace slipway::components {

/// The project that releases a program, and so decides its version numbers.
enum class Maker { kubernetes, etcd, kustomize };

/// What Slipway knows of a program that it runs.
struct Program {
  std::string_view name;
  Maker maker;
  std::string_view conda_package;
  /// Space-separated arguments that make it print its version.
  std::string_view version_arguments;
  /// controller-tools' envtest archives hold it.
  bool in_envtest_archive = false;
};

std::span<const Program> catalog();

/// Throws an `Error` that lists the names.
const Program& program_named(std::string_view name);

/// The release to install when the user names none.
Version pinned_version(Maker maker);

bool is_supported(const Program& program, const Version& version);
void require_supported(const Program& program, const Version& version);

/// Runs the program at `path` to ask. Throws `Error`.
Version ask_version(const Program& program, const Path& path, const Deadline& deadline);

}  // namespace slipway::components
