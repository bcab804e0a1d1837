#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "slipway/apply/operations.hpp"
#include "slipway/base/memo.hpp"

namespace slipway::apply {

/// Remembers what earlier applies returned, so that a write which provably changes nothing can be skipped.
///
/// If one manager sends the same body to an object that still has the UID and resourceVersion which that very
/// body produced, no one has touched the object since. Its CRD, which decides what is stored of a body, must
/// be the same too. A cluster is known by its authority, because addresses are reused; for one without,
/// nothing is remembered. Only hashes are stored. Thread-safe.
class Ledger {
 public:
  explicit Ledger(const Operation& operation);

  bool proves_unchanged(const kube::Resource& resource, std::string_view body, const std::string& uid,
                        std::string_view resource_version);
  void record(const kube::Resource& resource, std::string_view body, const std::string& uid,
              std::string_view resource_version);
  void save();

 private:
  struct Entry {
    std::string fingerprint;
    bool used = false;
  };

  std::string fingerprint(const kube::Resource& resource, std::string_view body,
                          std::string_view resource_version);
  std::string definition_of(const kube::Resource& resource);

  const Operation& operation_;
  std::optional<Memo> memo_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> by_uid_;
  std::map<std::string, std::string> definitions_;
  bool modified_ = false;
};

}  // namespace slipway::apply
