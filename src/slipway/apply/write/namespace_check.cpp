#include "slipway/apply/write/namespace_check.hpp"

#include <fmt/core.h>

#include "slipway/apply/write/desired_state.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {

void NamespaceCheck::note_active(const std::string& name) {
  auto& answer = answer_for(name);
  const std::scoped_lock lock{answer.mutex};
  answer.terminating = false;
}

void NamespaceCheck::require_active(const Target& target) {
  const auto& name = target.ref().namespace_name;
  const bool undeletable = is_one_of(name, {"default", "kube-system", "kube-public"});
  if (name.empty() || undeletable) return;

  auto& answer = answer_for(name);
  const std::scoped_lock lock{answer.mutex};
  if (!answer.terminating.has_value()) answer.terminating = ask(target);
  if (*answer.terminating) {
    throw Error{fmt::format("the namespace {} is being deleted, with all that it holds", name),
                "wait until the namespace is gone, and apply again"};
  }
}

NamespaceCheck::Answer& NamespaceCheck::answer_for(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  return answers_[name];
}

bool NamespaceCheck::ask(const Target& target) const {
  const auto& name = target.ref().namespace_name;
  const auto found = operation_.client.send(
      {.path = kube::builtin::namespaces().path({}, name), .accept = std::string{kube::accept_metadata}},
      operation_.deadline);
  if (found.status != 403) return found.ok() && kube::is_terminating(kube::body_of(found));

  // A user who may not read the namespace is still told why nothing can be created in it.
  auto object = desired_state(target, {});
  erase_at(object, {"metadata", "resourceVersion"});
  const auto reply = operation_.client.send({.method = "POST",
                                             .path = target.resource->path(name),
                                             .query = {{"dryRun", "All"}},
                                             .body = to_json(object),
                                             .quiet = true},
                                            operation_.deadline);
  return !reply.ok() && kube::Status::from_reply(reply.status, reply.body).has_cause("NamespaceTerminating");
}

}  // namespace slipway::apply
