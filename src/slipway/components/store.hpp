#pragma once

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
  bool is_from_store() const;
  /// A directory of shared libraries that came with it, for `LD_LIBRARY_PATH`. Usually empty.
  Path libraries() const;
};

enum class Source { conda, debian, later_debian, makers };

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

  /// The newest supported release that is wanted, and that runs on this host.
  std::optional<Component> find(const Program& program, const Wanted& wanted) const;

  /// As `find`, installing a release if there is none. `kubernetes` is the release that it is for.
  /// Throws an `Error` with each source's reason.
  Component install(const Program& program, const Wanted& wanted, const Version& kubernetes,
                    const Deadline& deadline) const;
  bool may_install() const { return !settings_.sources.empty(); }

  /// What its makers call their newest release. If they cannot be asked, the newest that can be had, with a
  /// notice.
  Version newest_kubernetes(const Deadline& deadline) const;

 private:
  bool uses(Source source) const;
  Path root() const;
  void fetch(Source source, const FetchRequest& request, const Deadline& deadline) const;
  void admit_programs(const Path& directory, const Deadline& deadline) const;

  StoreSettings settings_;
  Progress progress_;
};

}  // namespace slipway::components
