#pragma once

#include <string>

#include "slipway/document/json.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/kube/object_ref.hpp"

// When an object counts as ready. These are kstatus's rules, made stricter where it passes an object that
// does not work yet. Nothing here does I/O.
namespace slipway::apply {

struct Verdict {
  enum class State { done, pending, failed };

  State state = State::pending;
  /// Why it is not done.
  std::string message;
  /// Kubernetes goes on trying after this failure, and reports it until a try succeeds.
  bool may_pass = false;

  static Verdict setback(std::string message) { return {State::failed, std::move(message), true}; }
};

/// With `expects_ready`, a kind without rules of its own must show a Ready condition.
Verdict assess_readiness(const kube::ObjectRef& ref, const Json& live, bool expects_ready = false);

/// A container without a probe is ready for a moment in each round of a crash loop. So one that has crashed
/// soon after its start must first outlive that run.
bool may_crash_again(const Json& pod);

/// Whether the status is about an earlier generation of the object.
bool is_status_behind(const Json& live);

/// False if the condition, or else the status that it is part of, is about an earlier generation.
bool is_current(const kube::Condition& condition, const Json& live);

/// Whether a CRD shows a Ready condition in kubectl's table for this version, and so promises one.
bool promises_ready_condition(const Json& crd, std::string_view version);

/// Whether the kind runs pods.
bool is_workload(const kube::ObjectRef& ref);

/// False for kinds that are ready as soon as they exist.
bool has_status(const kube::ObjectRef& ref);

}  // namespace slipway::apply
