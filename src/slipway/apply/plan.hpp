#pragma once

#include <deque>
#include <set>
#include <string>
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
  /// The kind is served, in this version, only once a CRD or APIService of the same input is.
  bool kind_is_new = false;
  /// If only the version is new: the kind in a version that is served already.
  const kube::Resource* served_version = nullptr;
  /// The kind comes with an APIService. Until that answers, `resource` and the namespace are guesses.
  bool awaits_api = false;
  /// A member of the ApplySet that the input lacks, and that is to be deleted.
  bool is_stray = false;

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

  /// Replaces the guesses of a target that awaited its API with what the server now offers.
  void resolve_late(Target& target, const kube::Resource& resource);

  Report report() const;

 private:
  void note_definitions(const std::vector<Manifest>& manifests, Purpose purpose);
  void resolve_kind(const Manifest& manifest, Purpose purpose, Target& target);
  Error unknown_kind(const Manifest& manifest) const;

  kube::Discovery discovery_;
  std::vector<kube::Resource> defined_in_input_;
  /// The API versions that the input's APIServices hand to another server.
  std::set<std::string> aggregated_in_input_;
  std::deque<kube::Resource> aggregated_resources_;
  std::vector<Target> targets_;
};

/// The resources that a CRD makes a server offer.
std::vector<kube::Resource> resources_defined_by(const Json& crd);

/// The API version that an APIService hands to another server. Empty for any other object.
std::string api_version_delegated_by(const kube::ObjectRef& ref, std::string_view body);

/// Where objects go that name no namespace.
std::string default_namespace(const Operation& operation);

/// Runs the part of an operation that writes, and puts whatever ends it early into the report.
Report report_on(const Plan& plan, const std::function<void()>& work);

}  // namespace slipway::apply
