#include "slipway/apply/write/object_writer.hpp"

#include <fmt/core.h>

#include "slipway/apply/applyset.hpp"
#include "slipway/apply/requests.hpp"
#include "slipway/apply/write/comparison.hpp"
#include "slipway/apply/write/crd_schema.hpp"
#include "slipway/apply/write/desired_state.hpp"
#include "slipway/apply/write/local_merge.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/conflict.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

constexpr int guarded_tries = 3;

kube::Status status_of(const net::Response& response) {
  return kube::Status::from_reply(response.status, response.body);
}

/// The server's merge leaves null where a mapping or list of a custom resource loses all its content.
bool refuses_a_null(const net::Response& response) {
  return response.status == 422 && contains(status_of(response).message, ": \"null\"");
}

/// Whether the refusal is about the manifest alone: not admission's, and not about where it goes or what
/// else is there.
bool is_about_the_manifest(const kube::Status& refusal) {
  const auto says = [&](std::string_view words) { return contains(refusal.message, words); };
  if (says("denied") || says("allocate") || says("namespace")) return false;
  return refusal.code == 422 || (refusal.code == 400 && says("cannot be handled as"));
}

void check_deletion(const Target& target, const Json& live, const Progress& progress) {
  if (!kube::is_terminating(live)) return;
  if (is_namespace(target.ref()) || is_crd(target.ref())) {
    throw Error{"it is being deleted, with all that it holds", "wait until it is gone, and apply again"};
  }
  progress.warning(target.ref().describe() + " is being deleted");
}

}  // namespace

void ObjectWriter::write(Target& target, const Presence& presence) const {
  const auto desired = desired_state(target, settings_.applyset_id);
  const auto body = to_json(desired);
  if (target.ref().name.empty() || operation_.options.policy == WritePolicy::create_only) {
    if (target.kind_is_new && !target.ref().name.empty() && create_by_apply(target, desired)) return;
    return create(target, body);
  }
  if (ledger_.proves_unchanged(*target.resource, body, presence.uid, presence.resource_version)) {
    target.change.action = Action::unchanged;
    return;
  }

  for (int tries = 1;; ++tries) {
    const auto live = presence.state == Presence::State::absent && tries == 1 ? std::nullopt : read(target);
    if (live && ledger_.proves_unchanged(*target.resource, body, kube::uid_of(*live),
                                         kube::resource_version_of(*live))) {
      target.change.action = Action::unchanged;
      return;
    }
    try {
      return update(target, desired, body, live, tries <= guarded_tries);
    } catch (const kube::ApiError& error) {
      if (!kube::lost_a_race(error) || tries > guarded_tries) throw;
    } catch (const net::TransportError& error) {
      // An untouched object shows that the request was lost, and not just its answer.
      const auto version_of = [](const std::optional<Json>& state) {
        return state ? kube::resource_version_of(*state) : "";
      };
      if (error.kind() != net::TransportError::Kind::broken || tries > guarded_tries ||
          version_of(read(target)) != version_of(live)) {
        throw;
      }
      target.change.action = Action::skipped;
    }
  }
}

void ObjectWriter::predict(Target& target, const Json& schema) const {
  const auto& options = operation_.options;
  auto before = read_for_prediction(target);
  auto after = desired_state(target, settings_.applyset_id);
  drop_foreign_identity(after, before);
  if (!before.is_null() && options.policy == WritePolicy::create_only) {
    after = before;
  } else if (!before.is_null()) {
    require_no_other_applyset(before, settings_.applyset_id);
    after = LocalMerge{target.ref(), before, after, options.field_manager}.result(nullptr);
  }
  apply_defaults(before, schema);  // the server also fills them in when it reads
  apply_defaults(after, schema);
  conclude(target, std::move(before), std::move(after));
}

void ObjectWriter::validate_in_default_namespace(Target& target) const {
  if (target.ref().is("", "Pod")) return;  // its namespace's LimitRange fills it in before it is validated
  auto object = desired_state(target, settings_.applyset_id);
  for (const auto* field : {"namespace", "resourceVersion"}) erase_at(object, {"metadata", field});
  const auto response = send(
      target,
      {.method = "POST", .path = target.resource->path("default"), .body = to_json(object), .quiet = true},
      Mode::rehearse);
  if (!response.ok() && is_about_the_manifest(status_of(response))) throw kube::ApiError{status_of(response)};
}

/// An object whose version is new may exist in another. Null if there is none.
Json ObjectWriter::read_for_prediction(const Target& target) const {
  const auto* served = target.kind_is_new ? target.served_version : target.resource;
  if (target.ref().name.empty() || served == nullptr) return nullptr;
  Json live = read({.change = {.object = target.ref()}, .resource = served}).value_or(nullptr);
  if (!live.is_null()) set_at(live, {"apiVersion"}, Json(target.resource->api_version()));
  return live;
}

std::optional<Json> ObjectWriter::read(const Target& target) const {
  try {
    return operation_.client.get(*target.resource, target.ref().namespace_name, target.ref().name,
                                 operation_.deadline);
  } catch (const kube::ApiError& error) {
    if (error.code() != 403 || settings_.with_diffs) throw;
    return std::nullopt;  // a user may be allowed to write what they cannot read
  }
}

bool ObjectWriter::is_there(const Target& target, bool if_unreadable) const {
  const auto response = operation_.client.send({.path = target.path()}, operation_.deadline);
  if (response.status == 404) return false;
  if (response.status == 403 && !settings_.with_diffs) return if_unreadable;
  if (kube::is_terminating(kube::body_of(response))) {
    throw Error{"it is being deleted, and can be created only once it is gone"};
  }
  return true;
}

void ObjectWriter::create(Target& target, const std::string& body) const {
  for (int tries = 1;; ++tries) {
    const auto response = send(
        target, {.method = "POST", .path = target.resource->path(target.ref().namespace_name), .body = body});
    // A quota, or the port of a Service, may refuse the second of a name before the name itself does.
    if (!response.ok() && response.status != 404 && !target.ref().name.empty()) {
      const auto refusal = status_of(response);
      const bool taken = refusal.reason == "AlreadyExists";
      if (is_there(target, taken && !refusal.message.starts_with("object is being deleted"))) {
        target.change.action = Action::unchanged;
        return;
      }
      if (taken && tries <= guarded_tries) continue;  // what had the name has gone, or is going
    }
    auto created = kube::body_of(response);
    target.change.object.name = kube::name_of(created);
    return conclude(target, nullptr, std::move(created));
  }
}

/// The server holds a POST for two seconds while its kind is new, but not an apply. No object has the
/// resourceVersion 1, so this one conflicts with any that exists. Returns false if only a POST may work.
bool ObjectWriter::create_by_apply(Target& target, Json object) const {
  set_at(object, {"metadata", "resourceVersion"}, Json("1"));
  const auto response = server_side_apply(target, object, false);
  if (response.status == 404) kube::body_of(response);
  if (response.ok()) {
    conclude(target, nullptr, kube::body_of(response));
    return true;
  }
  const bool exists = response.status == 409 && is_there(target, false);
  if (exists) target.change.action = Action::unchanged;
  return exists;
}

/// A guarded write holds only for the version that was read, so any difference in the reply is our doing
/// and not a controller's. An object that changes all the time is in the end written without the guard.
void ObjectWriter::update(Target& target, Json object, const std::string& body,
                          const std::optional<Json>& live, bool guarded) const {
  const auto& options = operation_.options;
  Json before = live.value_or(nullptr);
  if (drop_foreign_identity(object, before)) {
    options.progress.warning(target.change.source +
                             ": its uid and resourceVersion are another object's, and are not sent");
  }
  require_no_other_applyset(before, settings_.applyset_id);
  check_deletion(target, before, options.progress);
  if (guarded && live && kube::resource_version_of(object).empty()) {
    set_at(object, {"metadata", "resourceVersion"}, Json(kube::resource_version_of(before)));
  }

  reveal_owners(target, before);
  if (live && LocalMerge{target.ref(), before, object, options.field_manager}.needed()) {
    return merge_locally(target, std::move(object), before, guarded);
  }
  const auto response = server_side_apply(target, object, options.force);
  if (live && refuses_a_null(response)) return merge_locally(target, std::move(object), before, guarded);

  auto after = kube::body_of(response);
  const auto uid = kube::uid_of(after);
  const auto version = kube::resource_version_of(after);
  const bool stays = !kube::is_terminating(after);
  if (response.status == 201) {
    before = nullptr;
  } else if (!live) {
    before = JsonObject{};  // it was there after all
  }
  conclude(target, std::move(before), std::move(after), guarded);
  if (stays) ledger_.record(*target.resource, body, uid, version);
}

/// One patch changes the content and the owners together, so a refusal leaves both as they were.
void ObjectWriter::merge_locally(Target& target, Json object, const Json& live, bool guarded) const {
  const auto& options = operation_.options;
  // This finds conflicts and unknown fields. Validation and admission may refuse the rehearsal for the very
  // fields that the patch removes, so they are left to judge the patch.
  const auto rehearsal = apply_despite({live, options.field_manager}, target, object, Mode::rehearse);
  const bool judged = rehearsal.status == 400 || rehearsal.status == 403 || rehearsal.status == 422;
  const Json rehearsed = judged ? Json{} : kube::body_of(rehearsal);

  const LocalMerge merge{target.ref(), live, object, options.field_manager};
  if (!options.force) merge.require_no_conflict();
  const auto merged =
      kube::body_of(send(target, kube::merge_patch(target.path(), merge.patch(rehearsed)), Mode::interim));
  conclude(target, live, merged, guarded);
  if (!options.dry_run) own_merged_fields(target, std::move(object), merged);
}

/// Only an apply can make our manager the owner of what the patch changed. It changes no content.
void ObjectWriter::own_merged_fields(Target& target, Json object, const Json& merged) const {
  const auto& manager = operation_.options.field_manager;
  erase_at(object, {"metadata", "resourceVersion"});
  if (kube::is_terminating(merged)) return;  // it may be gone by now, and the apply would create it
  auto live = kube::body_of(apply_despite({merged, manager}, target, object, Mode::write));
  for (int tries = 1;; ++tries) {
    const auto removal = interim_manager_removal(live, manager);
    if (removal.empty()) return;
    const auto response = send(target, {.method = "PATCH",
                                        .path = target.path(),
                                        .body = to_json(removal),
                                        .content_type = "application/json-patch+json"});
    if (response.ok() || tries > guarded_tries) return;  // the next apply takes it off, if need be
    live = read(target).value_or(nullptr);
  }
}

/// An object whose managedFields were cleared has them again in the answer to any apply.
void ObjectWriter::reveal_owners(Target& target, Json& live) const {
  if (!managers_of(live).empty() ||
      find_at(live, {"metadata", "annotations", last_applied_annotation}) == nullptr) {
    return;
  }
  Json bare = JsonObject{{"apiVersion", target.resource->api_version()}, {"kind", target.ref().kind}};
  set_at(bare, {"metadata", "name"}, Json(target.ref().name));
  const auto rehearsed = parse_json_or_null(server_side_apply(target, bare, false, Mode::rehearse).body);
  set_at(live, {"metadata", "managedFields"}, value_at(rehearsed, {"metadata", "managedFields"}));
}

/// Forces the conflicts that the takeover settles, and throws for any other.
net::Response ObjectWriter::apply_despite(const Takeover& takeover, Target& target, Json& object,
                                          Mode mode) const {
  auto response = server_side_apply(target, object, operation_.options.force, mode);
  if (response.status != 409 || !status_of(response).has_cause("FieldManagerConflict")) return response;
  auto refusal = takeover.without_settled_conflicts(status_of(response));
  if (!refusal.causes.empty()) throw kube::ApiError{std::move(refusal)};
  return server_side_apply(target, object, true, mode);
}

/// Takes the blank keys that the server refuses out of `object`.
net::Response ObjectWriter::server_side_apply(Target& target, Json& object, bool force, Mode mode) const {
  while (true) {
    auto response = send(target,
                         {.method = "PATCH",
                          .path = target.path(),
                          .query = {{"force", force ? "true" : ""}},
                          .body = to_json(object),
                          .content_type = "application/apply-patch+yaml"},
                         mode);
    if (response.status != 422 || !drop_refused_blanks(object, status_of(response))) return response;
  }
}

net::Response ObjectWriter::send(Target& target, kube::Call call, Mode mode) const {
  const auto& options = operation_.options;
  const bool dry_run = options.dry_run || mode == Mode::rehearse;
  const auto manager = mode == Mode::interim ? interim_manager(options.field_manager) : options.field_manager;
  call.query.insert(call.query.end(), {{"fieldManager", manager},
                                       {"fieldValidation", settings_.strict ? "Strict" : "Warn"},
                                       {"dryRun", dry_run ? "All" : ""}});
  return mode == Mode::rehearse ? operation_.client.send(call, operation_.deadline)
                                : send_write(operation_, target, call);
}

/// After a write without a guard, the status may be a controller's doing.
void ObjectWriter::conclude(Target& target, Json before, Json after, bool guarded) const {
  auto& change = target.change;
  if (!guarded) {
    erase_at(before, {"status"});
    erase_at(after, {"status"});
  }
  if (before.is_null() && !settings_.with_diffs) {
    change.action = Action::created;
    return;
  }
  before = content_of(std::move(before));
  after = content_of(std::move(after));
  if (before.is_null()) {
    change.action = Action::created;
  } else {
    change.action = before == after ? Action::unchanged : Action::configured;
  }
  if (settings_.with_diffs) change.diff = render_diff(change.object, std::move(before), std::move(after));
}

}  // namespace slipway::apply
