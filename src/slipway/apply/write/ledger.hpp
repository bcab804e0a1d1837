#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "slipway/apply/plan.hpp"
#include "slipway/apply/write/admission.hpp"
#include "slipway/base/fs/memo.hpp"

namespace slipway::apply {

/// Remembers what earlier applies returned, so that a write which provably changes nothing can be skipped.
///
/// If one manager sends the same body to an object that still has the UID and resourceVersion which that very
/// body produced, no one has touched the object since. Its CRD, which decides what is stored of a body, must
/// be the same too, and no webhook or admission policy may match it, then or now. A cluster is known by its
/// CA, because addresses are reused; for one without, nothing is remembered. Only hashes are stored.
/// Thread-safe.
class Ledger {
 public:
  /// One that proves and remembers nothing.
  explicit Ledger(const Operation& operation) : operation_{operation} {}
  /// It too stays empty for a dry run, and for a plan so small that a proof would cost more than the writes.
  Ledger(const Operation& operation, const Plan& plan);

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

  std::optional<std::string> fingerprint(const kube::Resource& resource, std::string_view body,
                                         std::string_view resource_version);
  std::optional<std::string> rules_for(const kube::Resource& resource);
  std::optional<std::string> definition_of(const kube::Resource& resource) const;

  const Operation& operation_;
  const kube::Discovery* discovery_ = nullptr;
  std::optional<Memo> memo_;
  std::mutex mutex_;
  std::unordered_map<std::string, Entry> by_uid_;
  std::optional<AdmissionRules> admission_;
  std::map<const kube::Resource*, std::optional<std::string>> rules_;
  bool modified_ = false;
};

}  // namespace slipway::apply
