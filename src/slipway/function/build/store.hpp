#pragma once

#include <functional>
#include <set>

#include "slipway/base/deadline.hpp"
#include "slipway/base/fs/files.hpp"

namespace slipway::function {

/// Directories that are made once, and found again by a key. Each appears whole or not at all. Several
/// processes may share a store. Calls throw `Error`.
class Store {
 public:
  explicit Store(Path directory) : directory_{std::move(directory)} {}
  /// What all of the user's projects share. An entry that was not used for 30 days goes when another is made.
  static Store shared();

  /// Removes an entry at once, so that no other process sees a part of it.
  static void discard(const Path& entry);

  /// Calls `fill` on an empty directory unless the entry is there. `kind` is a word for people who look
  /// inside.
  Path entry(std::string_view kind, std::string_view key, const Deadline& deadline,
             const std::function<void(const Path&)>& fill) const;

  /// Removes all other entries. No one else may be using the store.
  void keep_only(const std::set<Path>& entries) const;

 private:
  void remove_abandoned() const;

  Path directory_;
};

}  // namespace slipway::function
