#pragma once

#include <deque>
#include <set>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// Puts CRDs, kcp's APIExports and APIBindings, and Namespaces first, in that order, and keeps the order
/// among equals.
void sort_for_creation(std::vector<Manifest>& manifests);

/// The server has no such kind, or not yet.
class UnknownKind : public Error {
 public:
  using Error::Error;
};

/// Writes objects one at a time, for a cluster that gains kinds as it is filled. Where a `Plan` looks up
/// every kind first, this looks for each when its turn has come, and remembers only what it learnt. Every
/// call must be handed a client of the same cluster.
class Sequence {
 public:
  /// For namespaced objects that name none. If it is empty, those are errors.
  explicit Sequence(std::string default_namespace) : default_namespace_{std::move(default_namespace)} {}

  /// Returns the object's target, which lives as long as this object does. Throws `UnknownKind`, and
  /// otherwise as `kube::Client` does; an `Error` starts with the manifest's place.
  Target& write(const Operation& operation, Manifest manifest);

 private:
  void resolve_kind(const Operation& operation, const Manifest& manifest, Target& target);
  UnknownKind unknown_kind(const Manifest& manifest) const;

  std::string default_namespace_;
  kube::Discovery discovery_;
  std::set<std::string> discovered_versions_;
  std::deque<kube::Resource> resources_;
  std::deque<Target> targets_;
};

}  // namespace slipway::apply
