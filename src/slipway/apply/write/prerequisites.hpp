#pragma once

#include <vector>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// The objects that a run has created or changed so far, and the refusals of other objects that they may
/// lift. A real run gets such a refusal until the server's caches catch up; a dry run gets it for good.
class Prerequisites {
 public:
  explicit Prerequisites(const Operation& operation) : operation_{operation} {}

  /// `target` must outlive this object.
  void note(const Target& target) { changed_.push_back(&target); }

  /// Whether the refusal is about one of them: a service account, a quota, a namespace's labels and so on.
  bool may_lift(const Target& refused, const kube::Status& refusal) const;

  /// Whether they may bring up the webhook that did not answer.
  bool may_start_webhook(const kube::Status& refusal) const;

 private:
  Json parameter_kind_in(const kube::Status& refusal) const;

  const Operation& operation_;
  std::vector<const Target*> changed_;
};

}  // namespace slipway::apply
