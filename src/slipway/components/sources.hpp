#pragma once

#include <optional>
#include <string>

#include "slipway/base/progress.hpp"
#include "slipway/components/catalog.hpp"

namespace slipway::components {

/// Which releases of a program will do.
struct Wanted {
  /// Without one, the source picks.
  std::optional<Version> version;
  Version least;

  bool admits(const Version& release) const {
    return release >= least && (!version || version->admits(release));
  }
};

struct FetchRequest {
  const Program& program;
  Wanted wanted;
  /// The Kubernetes release that the program is for.
  Version kubernetes;
  /// An empty private directory. The program goes here under its name, and so may others of the catalog
  /// that came with it. Shared libraries that the host lacks go into "lib".
  Path directory;
  Progress progress;
  /// Where the programs go afterwards.
  Path store;

  /// A source calls this before a download. It throws `Error` if that release is not wanted.
  void begin(const Version& release, std::string_view source) const;
};

/// micromamba, mamba or conda, if one is on `PATH`.
std::optional<Path> find_conda();
void fetch_from_conda(const Path& conda, const FetchRequest& request, const Deadline& deadline);
Version newest_kubernetes_on_conda(const Path& conda, const Deadline& deadline);

/// Downloads and unpacks the host's own release of the package, without root. If the system's package lists
/// are missing or stale, it keeps its own in `lists`.
void fetch_from_debian(const FetchRequest& request, const Path& lists, const Deadline& deadline);
/// On Debian, the same from the first of its later suites that has a wanted release. That suits only programs
/// that need no library but libc.
void fetch_from_later_debian(const FetchRequest& request, const Deadline& deadline);

/// With a `mirror`, https://HOST/PATH is fetched as MIRROR/HOST/PATH.
void fetch_from_makers(const std::string& mirror, const FetchRequest& request, const Deadline& deadline);
Version newest_kubernetes_release(const std::string& mirror, const Deadline& deadline);

}  // namespace slipway::components
