#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "slipway/cluster/state/directory.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::cluster {

/// What the registry's files do not tell of one of a repository's manifests.
///
/// A manifest that has no note, has never had a tag and is in no index was pushed by its digest alone, and is
/// kept for that. One that has a note is kept so only if a note pins it.
struct ImageNote {
  std::string repository;
  std::string digest;
  /// Those that were loaded with it. They are stored as blobs, and last as long as it does.
  std::vector<std::string> indexes;
  bool pinned = false;

  JsonObject to_json() const;
  static ImageNote from(const Fields& fields);

  bool operator==(const ImageNote&) const = default;
};

/// A cluster's notes, a file for each, so that writers need not take turns. Calls throw `Error`.
class ImageLedger {
 public:
  enum class Purpose : std::uint8_t { loading, freeing };

  explicit ImageLedger(const Directory& directory) : directory_{directory.hub().path / "images-v1"} {}

  /// Any number of loads go together, but none with freeing. The lock lasts as long as the descriptor.
  Fd lock(Purpose purpose, const Deadline& deadline) const;
  std::optional<Fd> try_lock(Purpose purpose) const;

  std::vector<ImageNote> read() const;
  void add(const ImageNote& note) const;
  void remove(const ImageNote& note) const;

 private:
  Path file_of(const ImageNote& note) const;

  Path directory_;
};

}  // namespace slipway::cluster
