#pragma once

#include <span>

#include "slipway/apply/wait/readiness.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::apply {

/// An object whose controller makes pods from `spec.template`, as its pods show it. They know what its status
/// does not: that it is out of date, and why they do not run. Nothing here does I/O.
class Workload {
 public:
  /// Both must outlive this object.
  Workload(const kube::ObjectRef& ref, const Json& live) : ref_{ref}, live_{live} {}

  /// There may be pods among them that are not its own.
  kube::Collection selected_pods() const;
  bool owns(const Json& pod) const;
  /// How many pods must be ready for it to be.
  std::int64_t pods_wanted() const;

  // These take the pods that it owns.

  /// `verdict` is the one on its status.
  Verdict corrected(Verdict verdict, std::span<const Json> pods) const;
  /// The pod that best says why it is not ready, or null.
  const Json* most_troubled(std::span<const Json> pods) const;

 private:
  bool has_template_images(const Json& pod) const;
  bool has_old_revision(const Json& pod) const;
  std::string how_to_replace(const Json& pod) const;

  const kube::ObjectRef& ref_;
  const Json& live_;
};

}  // namespace slipway::apply
