#pragma once

#include <vector>

#include "slipway/apply/operations.hpp"
#include "slipway/apply/stage.hpp"
#include "slipway/kube/discovery.hpp"

namespace slipway::apply {

/// An object to work on, with where it lives on the server and what has become of it so far.
struct Target {
  /// `change.object` is the object's real identity, with its namespace settled.
  Change change;
  /// Null if the server has no such kind, or its API is down; `change` then says so.
  const kube::Resource* resource = nullptr;
  /// The manifest as JSON text.
  std::string body;
  /// The kind is served only once a CRD of the same input is.
  bool kind_is_new = false;

  const kube::ObjectRef& ref() const { return change.object; }
  std::string path() const { return resource->path(ref().namespace_name, ref().name); }
  void fail(Error error, Action action = Action::failed);
};

using Targets = std::vector<Target*>;

/// The input matched to a cluster, in the order of its stages.
class Plan {
 public:
  enum class Purpose { apply, remove, wait };

  /// Throws an `Error` that lists every unknown kind, wrong namespace and object given twice.
  Plan(const Operation& operation, std::vector<Manifest> manifests, Purpose purpose);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  const kube::Discovery& discovery() const { return discovery_; }
  std::vector<Target>& targets() { return targets_; }
  const std::vector<Target>& targets() const { return targets_; }

  /// The targets that have a resource and meet a condition.
  Targets select(const std::function<bool(const Target&)>& wanted);

  /// Adds an object that is not in the input. Pointers to targets become invalid.
  void add(Target target) { targets_.push_back(std::move(target)); }

  Report report() const;

 private:
  void resolve_kind(const Manifest& manifest, Purpose purpose, Target& target) const;
  Error unknown_kind(const Manifest& manifest) const;

  kube::Discovery discovery_;
  std::vector<kube::Resource> defined_in_input_;
  std::vector<Target> targets_;
};

/// The resources that a CRD makes a server offer.
std::vector<kube::Resource> resources_defined_by(const Json& crd);

/// Where objects go that name no namespace.
std::string default_namespace(const Operation& operation);

/// Runs the part of an operation that writes, and puts whatever ends it early into the report.
Report report_on(const Plan& plan, const std::function<void()>& work);

}  // namespace slipway::apply
