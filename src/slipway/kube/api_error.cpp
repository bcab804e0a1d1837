#include "slipway/kube/api_error.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text.hpp"
#include "slipway/document/json.hpp"

namespace slipway::kube {
namespace {

std::string hint_for(const Status& status) {
  if (status.code == 401) {
    return "the cluster refuses these credentials: log in again, or check the kubeconfig";
  }
  if (status.has_cause("FieldManagerConflict")) {
    return "remove these fields from the manifest, or take them over with --force-conflicts";
  }
  if (status.has_cause("NamespaceTerminating")) return "wait until the namespace is gone, and apply again";
  if (status.code == 413 || contains(status.message, "request is too large") ||
      contains(status.message, "message larger than max")) {
    return "a cluster stores objects of up to 1.5 MiB: split this one";
  }
  if (contains(status.message, "duplicate entries for key")) return "remove the repeated entry from the list";
  if (contains(status.message, "is immutable")) return "delete the object first if it must change";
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
