#pragma once

#include "slipway/agent/config/configuration.hpp"

namespace slipway::agent {

/// A workspace or a namespace that waits for its content.
struct Subject {
  /// The cluster's name, or the namespace's.
  std::string name;
  std::string uid;
  /// A workspace's path.
  std::string path;
  /// The target that a namespace asks for.
  std::string target;

  bool operator==(const Subject&) const = default;
};

/// What a subject is to get.
struct Assignment {
  Json context;
  std::string default_namespace;
  Sources sources;

  bool operator==(const Assignment&) const = default;
};

/// Where subjects come from, and how they are marked: one initializer on one shard of a kcp, or a cluster's
/// namespaces. It alone makes clients for them, so nothing about a subject can go elsewhere. Thread-safe.
class Origin {
 public:
  struct Traits {
    /// "workspace" or "namespace".
    std::string noun;
    /// Empty for namespaces.
    std::string initializer;
    kube::Collection collection;
    /// What follows an object's path where it is marked.
    std::string marked_at;
  };

  explicit Origin(Traits traits) : traits_{std::move(traits)} {}
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;
  virtual ~Origin() = default;

  const Traits& traits() const { return traits_; }

  /// For the collection.
  virtual kube::Client& client() = 0;
  /// For a subject's own object and its content.
  virtual kube::Client client_for(const Subject& subject, Progress progress) const = 0;

  // These take an object of the collection, and do no I/O.
  virtual Subject subject_of(const Json& object) const = 0;
  virtual bool is_waiting(const Json& object) const = 0;
  /// Merge patches.
  virtual Json release_patch(const Json& object) const = 0;
  virtual Json reason_patch(const Json& object, const std::string& reason) const = 0;
  /// What the last `reason_patch` said, if it is there.
  virtual std::string reason_in(const Json& object) const = 0;
  /// Who the server takes requests for its content to come from, if that is not the agent.
  virtual std::string creator_in(const Json& object) const = 0;

  /// The name of the subject's own object.
  virtual std::string object_name(const Subject& subject) const = 0;
  /// Nothing if it is not this agent's to fill. Throws `Error`.
  virtual std::optional<Assignment> assignment_for(const Subject& subject, const Configuration& configuration,
                                                   const Deadline& deadline) const = 0;

 private:
  Traits traits_;
};

}  // namespace slipway::agent
