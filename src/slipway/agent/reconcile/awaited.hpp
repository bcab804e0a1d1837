#pragma once

#include "slipway/apply/wait/observer.hpp"

namespace slipway::agent {

/// The objects of one pass that hold up the release: those that ask for it by annotation, and every CRD until
/// its names are accepted.
class Awaited {
 public:
  /// Passes over any other object. `target` must outlive this object.
  void consider(apply::Target& target);

  struct Lack {
    /// "waiting for ...".
    std::string text;
    /// Someone must step in.
    bool is_failure = false;
  };

  /// Reads each object once. Nothing if all are ready. Throws as `kube::Client` does.
  std::optional<Lack> look(const apply::Operation& operation) const;
  /// Returns when none is pending, or at the deadline. Throws only `Cancelled`.
  void watch(const apply::Operation& operation) const;

 private:
  apply::Verdict judge(std::size_t index, const Json* live) const;
  apply::Verdict look_at(std::size_t index, const apply::Operation& operation) const;

  apply::Targets targets_;
  /// Of each target, the type of the condition that it names, if any.
  std::vector<std::string> conditions_;
};

}  // namespace slipway::agent
