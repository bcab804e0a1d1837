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

  static Verdict done() { return {State::done}; }
  static Verdict pending(std::string message) { return {State::pending, std::move(message)}; }
  static Verdict failed(std::string message) { return {State::failed, std::move(message)}; }
  static Verdict setback(std::string message) { return {State::failed, std::move(message), true}; }
};

/// With `expects_ready`, a kind without rules of its own must show a Ready condition.
Verdict assess_readiness(const kube::ObjectRef& ref, const Json& live, bool expects_ready = false);

/// Done if the condition is true, and is about the object as it is now. Otherwise pending.
Verdict assess_condition(const kube::ObjectRef& ref, const Json& live, std::string_view type);

/// Whether the names that a CRD has now are accepted. It has failed if they clash with another's.
Verdict assess_names(const Json& crd);

/// Whether the status is about an earlier generation of the object.
bool is_status_behind(const Json& live);

/// Whether a CRD shows a Ready condition in kubectl's table for this version, and so promises one.
bool promises_ready_condition(const Json& crd, std::string_view version);

/// Whether the kind runs pods.
bool is_workload(const kube::ObjectRef& ref);

/// False for kinds that are ready as soon as they exist.
bool has_status(const kube::ObjectRef& ref);

}  // namespace slipway::apply
