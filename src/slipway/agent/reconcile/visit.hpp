#pragma once

#include "slipway/agent/origin/origin.hpp"

namespace slipway::agent {

/// All dealings with one subject's own object and its Events. Calls throw as `kube::Client` does.
class Visit {
 public:
  /// An Event that the subject refuses goes to `home`, the workspace of the targets. The references must
  /// outlive this object.
  Visit(const Origin& origin, Subject subject, kube::Client& home, Progress progress);

  const Subject& subject() const { return subject_; }
  kube::Client& client() { return client_; }
  /// As last read.
  const Json& object() const { return object_; }

  /// Reads the object, and returns whether it is still this subject, and waits.
  bool is_waiting(const Deadline& deadline);
  /// Spares `seems_waiting` and `release` a read. `watched` gives the waiting object as a watch last showed
  /// it, or null. Only for a server that itself refuses writes into a subject that is done.
  void trust(std::function<Json()> watched) { watched_ = std::move(watched); }
  bool seems_waiting(const Deadline& deadline) { return take_watched() || is_waiting(deadline); }

  /// Only ever on the very state that was last read, so that no one else's change is undone. Returns false if
  /// it no longer waited.
  bool release(const Deadline& deadline);

  /// Leaves the reason on the object. Returns false if it stood there already. A refusal is only logged.
  bool explain(const std::string& reason, const Deadline& deadline);
  /// Gives the reason in an Event. A refusal is only logged.
  void announce(const std::string& reason, bool is_failure, const Deadline& deadline);
  /// The newest that an Event gives, if one can be read.
  std::string reason_in_events(const Deadline& deadline);

 private:
  bool take_watched();
  bool mark(const std::function<Json()>& make_patch, const Deadline& deadline);
  /// A refusal is logged as one to record the reason `where`, unless that is empty.
  bool is_taken(std::string_view where, const std::function<void()>& write) const;
  Json make_event(const std::string& reason, bool is_failure) const;
  std::string object_path() const;
  std::string event_namespace() const;
  std::string event_label() const;

  const Origin& origin_;
  Subject subject_;
  kube::Client& home_;
  Progress progress_;
  kube::Client client_{origin_.client_for(subject_, progress_)};
  Json object_;
  std::function<Json()> watched_;
};

}  // namespace slipway::agent
