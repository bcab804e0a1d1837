#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"
#include "slipway/base/progress.hpp"
#include "slipway/components/sources.hpp"

namespace slipway::components {

/// A program on this machine.
struct Component {
  std::string name;
  Version version;
  Path path;
  /// "cache", "PATH", or the variable that named it.
  std::string origin;

  /// Tells by the path, which is all that a stored cluster keeps.
  bool is_from_store() const { return path.parent_path().filename() == version.to_string(); }
  /// A directory of shared libraries that came with it, for `LD_LIBRARY_PATH`. Usually empty.
  Path libraries() const;
};

enum class Source { conda, debian, makers };

struct StoreSettings {
  Path cache;
  /// Tried in order.
  std::vector<Source> sources;
  /// A base URL that stands in for the makers' hosts.
  std::string mirror;

  /// The cache directory, `SLIPWAY_INSTALL_FROM` and `SLIPWAY_MIRROR`. Throws `Error`.
  static StoreSettings from_environment();
};

/// The programs in Slipway's cache. Several processes may use it at once, and any may be killed: a program
/// appears by rename, after it was verified and has run.
class Store {
 public:
  explicit Store(StoreSettings settings, Progress progress = {});

  /// Newest first.
  std::vector<Component> installed(const Program& program) const;

  /// The newest supported release that `version` admits, and that runs on this host.
  std::optional<Component> find(const Program& program, const std::optional<Version>& version) const;

  /// As `find`, installing a release if there is none. `kubernetes` is the release that it is for.
  /// Throws an `Error` with each source's reason.
  Component install(const Program& program, const std::optional<Version>& version, const Version& kubernetes,
                    const Deadline& deadline) const;

  /// The same for any release that is sound, from the sources that may have one.
  Component install_sound(const Program& program, const Version& kubernetes, const Deadline& deadline) const;

 private:
  using Lookup = std::function<std::optional<Component>()>;

  std::vector<Source> sources_of(const Program& program) const;
  Component install(const FetchRequest& request, const std::vector<Source>& sources, const Lookup& look_up,
                    const Deadline& deadline) const;
  Path root() const;
  void fetch(Source source, const FetchRequest& request, const Deadline& deadline) const;
  void admit_programs(const Path& directory, const Deadline& deadline) const;

  StoreSettings settings_;
  Progress progress_;
};

}  // namespace slipway::components
