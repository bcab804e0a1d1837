#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/kube/object_ref.hpp"

namespace slipway::apply {

enum class Action {
  created,
  configured,
  unchanged,
  pruned,
  deleted,
  absent,   ///< There was nothing to delete.
  ready,    ///< Only from waiting alone.
  pending,  ///< Only from waiting alone: it is not ready.
  failed,   ///< The server refused it.
  unknown,  ///< The request was sent and no answer came.
  skipped,  ///< It was not sent.
};

std::string_view to_string(Action action);

struct Change {
  kube::ObjectRef object;
  Action action = Action::skipped;
  /// "FILE:LINE"; empty for a pruned object.
  std::string source;
  std::optional<Error> error;
  /// A unified diff, with the values of Secrets hidden. Only the `diff_` functions fill it in.
  std::string diff;
};

/// What happened to each object, in an order that depends on the input alone.
struct Report {
  std::vector<Change> changes;
  /// What went wrong beyond single objects: a timeout, say.
  std::optional<Error> failure;
  /// A stop was requested before the end.
  bool interrupted = false;

  bool ok() const;
  std::size_t count(Action action) const;
  /// "3 created, 1 failed".
  std::string summary() const;
  /// Everything that went wrong, as one error. For a report that is not `ok`.
  Error to_error() const;
};

/// Some objects did not get where they should. The report says which did.
class Incomplete : public Error {
 public:
  explicit Incomplete(Report report) : Error{report.to_error()}, report_{std::move(report)} {}

  const Report& report() const { return report_; }

 private:
  Report report_;
};

/// Returns a report that is `ok`. For any other it throws `Cancelled` or `Incomplete`.
Report checked(Report report);

}  // namespace slipway::apply
