#include "slipway/kube/api_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/json.hpp"

namespace slipway::kube {
namespace {

/// The server has many ways to say it.
bool is_about_a_fixed_field(const Status& status) {
  constexpr std::array phrases{
      "is immutable",         "are immutable",         "may not change",
      "may not be changed",   "cannot change roleRef", "Forbidden: updates to",
      "can not be less than", "may not be updated",    "may not add or remove containers"};
  return std::ranges::any_of(phrases, [&](const char* phrase) { return contains(status.message, phrase); });
}

std::string hint_for_fixed_field(const Status& status) {
  const auto kind = cut(status.message, " ").before;
  if (kind == "StatefulSet.apps") {
    return "undo this change, or delete the StatefulSet and apply again; its claims stay unless its "
           "retention "
           "policy says otherwise, and `kubectl delete --cascade=orphan` keeps its pods too";
  }
  if (is_one_of(kind, {"PersistentVolumeClaim", "PersistentVolume"})) {
    return "undo this change, or copy the data to a new volume; deleting this object may delete its data";
  }
  if (kind.starts_with("CustomResourceDefinition")) {
    return "undo this change, or save the instances, delete the CRD, which deletes them, and apply again";
  }
  return "undo this change, or delete the object first and apply again";
}

std::string hint_for(const Status& status) {
  if (status.code == 401) {
    return "the cluster refuses these credentials: log in again, or check the kubeconfig";
  }
  if (status.has_cause("FieldManagerConflict")) {
    return hint_for(Cause::field_conflict);
  }
  if (status.has_cause("NamespaceTerminating")) return "wait until the namespace is gone, and apply again";
  if (status.code == 413 || contains(status.message, "request is too large") ||
      contains(status.message, "message larger than max")) {
    return "a cluster stores objects of up to 1.5 MiB: split this one";
  }
  if (contains(status.message, "duplicate entries for key")) return "remove the repeated entry from the list";
  if (contains(status.message, "status.storedVersions")) {
    return "keep that version, with served: false, until its objects are rewritten and it is taken out of "
           "status.storedVersions";
  }
  if (is_about_a_fixed_field(status)) return hint_for_fixed_field(status);
  return {};
}

}  // namespace

Status Status::from_reply(int code, std::string_view body) {
  const auto reply = parse_json_or_null(body);
  Status status{.code = code, .reason = text_at(reply, {"reason"}), .message = text_at(reply, {"message"})};
  for (const auto& cause : items_at(reply, {"details", "causes"})) {
    status.causes.push_back(
        {text_at(cause, {"reason"}), text_at(cause, {"field"}), text_at(cause, {"message"})});
  }
  if (status.message.empty()) {
    constexpr std::size_t excerpt = 300;
    status.message = fmt::format("the server answered {}{}{}", code, trim(body).empty() ? "" : ": ",
                                 trim(body).substr(0, excerpt));
  }
  return status;
}

bool Status::has_cause(std::string_view cause_reason) const {
  return std::ranges::find(causes, cause_reason, &Cause::reason) != causes.end();
}

ApiError::ApiError(Status status) : Error{status.message, hint_for(status)}, status_{std::move(status)} {}

}  // namespace slipway::kube
