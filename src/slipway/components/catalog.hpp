#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/components/version.hpp"

namespace slipway::components {

/// The project that releases a program, and so decides its version numbers.
enum class Maker { kubernetes, other };

/// What is wrong with a program's early releases. Such a one is run only while no later one can be had.
struct Flaw {
  Version mended_in;
  /// Follows the program's name and version in a sentence.
  std::string_view description;
};

/// What Slipway knows of a program that it runs.
struct Program {
  std::string_view name;
  Maker maker = Maker::other;
  /// The release to install when the user names none, and where the source leaves a choice.
  Version pinned;
  /// The newest that conda-forge has, if that is older.
  std::optional<Version> conda_release;
  Version oldest;
  /// The first release that no longer fits, if one is known.
  std::optional<Version> too_new;
  /// Latest first.
  std::span<const Flaw> flaws;
  /// A cluster keeps this program's data, which an earlier minor version may not read.
  bool stores_data = false;
  /// For a program whose data must pass through each minor version: the release between the flawed ones and
  /// `pinned`.
  std::optional<Version> stepping_stone;
  /// Space-separated arguments that make it print its version. One that cannot is taken to be `pinned`.
  std::string_view version_arguments = "--version";
  /// What stands before its own version, if it prints another first.
  std::string_view version_marker;
  /// Space-separated, if it is more than one file or has another name. The first is the one that is run.
  std::string_view file_names;
  std::string_view conda_package;
  /// Space-separated packages of the shared libraries that the conda build needs, and that hosts lack or have
  /// in an older release.
  std::string_view conda_libraries;
  std::string_view debian_package;
  /// What that package calls the program, if that differs.
  std::string_view debian_name;
  /// The makers' download and the list that holds its SHA-256. `{version}`, `{arch}` (amd64) and `{machine}`
  /// (x86_64) are filled in, and in the second also `{url}`. Kubernetes is found another way.
  std::string_view download;
  std::string_view checksums;
  /// The SHA-256 itself, where the makers publish no list.
  std::string_view checksum;
  /// controller-tools' envtest archives hold it.
  bool in_envtest_archive = false;
  /// A copy on `PATH` will do, if its version fits.
  bool from_path = false;
  /// Space-separated files in which Fedora or Arch keep such a copy.
  std::string_view places;
  /// Names a copy to use. By default it is envtest's kind, such as `TEST_ASSET_ETCD`.
  std::string_view variable;
  /// Few need it, so installing "all" leaves it out.
  bool on_demand = false;

  std::vector<std::string> files() const;
  /// The gravest flaw of that release, or null.
  const Flaw* flaw_of(const Version& version) const;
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
