#pragma once

#include <map>

#include "slipway/base/fs/spool.hpp"
#include "slipway/cluster/etcd/client.hpp"
#include "slipway/cluster/snapshot.hpp"
#include "slipway/cluster/state/record.hpp"

namespace slipway::cluster {

/// A snapshot's content. The file begins with text: a line of JSON with the summary and the format's version,
/// a line for each entry with its key and value in base64, and a line with the SHA-256 of those. Format 1
/// ends there. In format 2, tar archives follow, whose sizes and digests are in the first line.
class SnapshotFile {
 public:
  struct Content {
    SnapshotSummary summary;
    std::vector<EtcdEntry> entries;
    /// Its network and its nodes.
    std::optional<DataPlaneRecord> data_plane;
    /// What the registry's files do not tell of its images.
    Json images;
    std::map<std::string, FileSlice> archives;
  };

  /// Checks all but the archives. Throws `Error` for one that is missing, damaged, foreign or of a later
  /// release.
  explicit SnapshotFile(const Snapshot& snapshot);

  /// Whether a file begins like one, damaged or not.
  static bool is_one(const Path& file);
  static void write(const Content& content, const ByteSink& sink, const Deadline& deadline);

  /// The names of the archives.
  static constexpr auto registry_archive = "registry";
  static std::string archive_of(const NodeRecord& node) { return "node/" + node.name; }

  const SnapshotSummary& summary() const { return content_.summary; }
  const std::optional<DataPlaneRecord>& data_plane() const { return content_.data_plane; }
  const Json& images() const { return content_.images; }
  /// It stands for the whole file.
  const std::string& digest() const { return digest_; }
  std::vector<EtcdEntry> entries() const;

  /// Checks an archive, and returns a descriptor that stands at its start. Nothing if there is none of that
  /// name.
  std::optional<Fd> open_archive(const std::string& name, const Deadline& deadline) const;
  void check_archives() const;

 private:
  void read_head(const Fields& head);
  void find_archives(const Fields& head);
  [[noreturn]] void refuse_as_damaged(std::string_view reason) const;

  Path path_;
  FileSlice file_;
  std::string text_;
  Content content_;
  StringMap archive_digests_;
  std::string digest_;
};

}  // namespace slipway::cluster
