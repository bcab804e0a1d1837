#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "slipway/apply/plan.hpp"

namespace slipway::apply {

/// Finds the namespaces that are being deleted. The server refuses new objects there, but still takes changes
/// to those that are about to go. Each namespace is asked about at most once. Thread-safe.
class NamespaceCheck {
 public:
  explicit NamespaceCheck(const Operation& operation) : operation_{operation} {}

  /// For a namespace that has just been applied.
  void note_active(const std::string& name);

  /// Throws an `Error` if the target's namespace is being deleted, and as `kube::Client::send` does.
  void require_active(const Target& target);

 private:
  struct Answer {
    std::mutex mutex;
    std::optional<bool> terminating;
  };

  Answer& answer_for(const std::string& name);
  bool ask(const Target& target) const;

  const Operation& operation_;
  std::mutex mutex_;
  std::map<std::string, Answer> answers_;
};

}  // namespace slipway::apply
