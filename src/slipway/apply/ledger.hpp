#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "slipway/base/memo.hpp"
#include "slipway/kube/connection.hpp"

namespace slipway::apply {

/// Remembers what earlier applies returned, so that a write which provably changes nothing can be skipped.
///
/// If one manager sends the same body to an object that still has the UID and resourceVersion which that
/// very body produced, no one has touched the object since. A cluster is known by its authority, because
/// addresses are reused; for one without, nothing is remembered. Only hashes are stored. Thread-safe.
class Ledger {
 public:
  Ledger(const kube::Connection& connection, std::string field_manager);

  bool proves_unchanged(std::string_view body, const std::string& uid, std::string_view resource_version);
  void record(std::string_view body, const std::string& uid, std::string_view resource_version);
  void save();

 private:
  struct Entry {
    std::string fingerprint;
    bool used = false;
  };

  std::string fingerprint(std::string_view body, std::string_view resource_version) const;

  std::string field_manager_;
  std::optional<Memo> memo_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> by_uid_;
  bool modified_ = false;
};

}  // namespace slipway::apply
