#pragma once

#include "slipway/cluster/etcd/client.hpp"
#include "slipway/cluster/snapshot.hpp"

namespace slipway::cluster {

/// A snapshot's content, checked. The format is text: a line of JSON with the summary and the format's
/// version, a line for each entry with its key and value in base64, and a line with the SHA-256 of all the
/// others.
class SnapshotFile {
 public:
  /// Throws `Error` for one that is missing, damaged, foreign or of a later release.
  explicit SnapshotFile(const Snapshot& snapshot);

  /// Whether a file begins like one, damaged or not.
  static bool is_one(const Path& file);
  static std::string format(const SnapshotSummary& summary, std::span<const EtcdEntry> entries);

  const SnapshotSummary& summary() const { return summary_; }
  const std::string& digest() const { return digest_; }
  std::vector<EtcdEntry> entries() const;

 private:
  std::string text_;
  SnapshotSummary summary_;
  std::string digest_;
};

}  // namespace slipway::cluster
