#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/components/version.hpp"

namespace slipway::components {

/// The project that releases a program, and so decides its version numbers.
enum class Maker { kubernetes, etcd, other };

/// What Slipway knows of a program that it runs.
struct Program {
  std::string_view name;
  Maker maker = Maker::other;
  /// The release to install when the user names none, and where the source leaves a choice.
  Version pinned;
  Version oldest;
  /// The first release that no longer fits, if one is known.
  std::optional<Version> too_new;
  /// For a program that stores data: earlier releases can lose some. They are run, but replaced where that is
  /// possible.
  std::optional<Version> sound_from;
  /// Space-separated arguments that make it print its version. One that cannot is taken to be `pinned`.
  std::string_view version_arguments = "--version";
  /// What stands before its own version, if it prints another first.
  std::string_view version_marker;
  /// Space-separated, if it is more than one file or has another name. The first is the one that is run.
  std::string_view file_names;
  std::string_view conda_package;
  /// A package whose shared library the conda build needs in a newer release than hosts have.
  std::string_view conda_library;
  /// The package may call the program by this name too.
  std::string_view debian_package;
  /// The makers' download and the list that holds its SHA-256. `{version}`, `{arch}` (amd64) and `{machine}`
  /// (x86_64) are filled in, and in the second also `{url}`. Kubernetes and etcd are found another way.
  std::string_view download;
  std::string_view checksums;
  /// controller-tools' envtest archives hold it.
  bool in_envtest_archive = false;
  /// A copy on `PATH` will do, if its version fits.
  bool from_path = false;
  /// Names a copy to use. By default it is envtest's kind, such as `TEST_ASSET_ETCD`.
  std::string_view variable;
  /// Few need it, so installing "all" leaves it out.
  bool on_demand = false;

  std::vector<std::string> files() const;
  bool is_sound(const Version& version) const { return !sound_from || version >= *sound_from; }
};

/// Where a program from conda looks for its library, if that is not in "lib" beside it.
constexpr std::string_view spare_library_directory = "/run/slipway/lib";

std::span<const Program> catalog();

/// Throws an `Error` that lists the names.
const Program& program_named(std::string_view name);

bool is_supported(const Program& program, const Version& version);
void require_supported(const Program& program, const Version& version);

/// Runs the program at `path` to ask, with `libraries` on its library path if there are any. Throws `Error`.
Version ask_version(const Program& program, const Path& path, const Deadline& deadline,
                    const Path& libraries = {});

}  // namespace slipway::components
