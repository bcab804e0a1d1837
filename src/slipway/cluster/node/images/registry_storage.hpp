#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "slipway/base/fs/files.hpp"
#include "slipway/document/json.hpp"

// The files of a cluster's registry. Its API lists no untagged image and frees no file, and its own collector
// needs it stopped, so they are read directly.
namespace slipway::cluster {

/// A manifest or an index.
struct StoredManifest {
  std::string config;
  std::vector<std::string> layers;
  /// An index's manifests.
  std::vector<std::string> children;
  /// Of the configuration and the layers.
  std::uint64_t size = 0;
};

/// What one repository links to, by digest.
struct StoredRepository {
  StringMap tags;
  /// All that each tag has ever named.
  std::map<std::string, std::set<std::string>> history;
  std::set<std::string> manifests;
  std::set<std::string> blobs;
};

struct RegistryContents {
  struct Upload {
    Path path;
    /// Nothing has been added to it for an hour.
    bool is_abandoned = false;
  };

  std::map<std::string, StoredRepository> repositories;
  /// Has each that a repository has.
  std::map<std::string, StoredManifest> manifests;
  /// All that takes room, manifests included.
  std::set<std::string> blobs;
  std::vector<Upload> uploads;

  /// Follows no link to a directory. Throws `Error`.
  static RegistryContents read(const Path& storage);
};

/// The storage's directory, given the hub's "/".
Path storage_in(const Path& root);

// Directories, relative to that.
Path blob_path(const std::string& digest);
Path repository_path(const std::string& repository);
Path tag_path(const std::string& repository, const std::string& tag);
Path history_path(const std::string& repository, const std::string& tag, const std::string& digest);
Path manifest_link_path(const std::string& repository, const std::string& digest);
Path blob_link_path(const std::string& repository, const std::string& digest);
/// Those without which a repository is no longer listed. Its own directory may hold other repositories.
std::vector<Path> repository_content_paths(const std::string& repository);

}  // namespace slipway::cluster
