#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "slipway/cluster/state/directory.hpp"

namespace slipway::cluster {

/// Tells other processes why a cluster is down, if no one stopped it.
///
/// The cause may be a full disk, so the room for it is taken when the cluster starts. A record that was
/// neither filled in nor withdrawn shows that the supervisor itself was killed.
class FailureRecord {
 public:
  explicit FailureRecord(const Directory& directory);

  /// At a start. Forgets the last failure. Throws `Error`.
  void reserve() const;
  /// Keeps the beginning of a long `reason`.
  void fill_in(std::string_view reason) const noexcept;
  /// At a stop that was asked for.
  void withdraw() const;

  /// Its first line says what happened, and the others may quote a log.
  std::optional<std::string> read() const;

 private:
  Path lock_;
  Path reserved_;
  Path filled_;
};

/// Says so if the disk that holds `directory` has too little room for etcd.
std::optional<std::string> lack_of_space(const Directory& directory);

}  // namespace slipway::cluster
