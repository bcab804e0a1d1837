#include "slipway/apply/object_writer.hpp"

#include <fmt/core.h>

#include "slipway/apply/applyset.hpp"
#include "slipway/apply/comparison.hpp"
#include "slipway/apply/desired_state.hpp"
#include "slipway/apply/requests.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

constexpr int guarded_tries = 3;

/// The object changed between our read and our write.
bool lost_a_race(const kube::ApiError& error) {
  return error.code() == 409 && !error.status().has_cause("FieldManagerConflict");
}

void overlay(Json& base, const Json& top) {
  if (!base.is_object() || !top.is_object()) {
    base = top;
    return;
  }
  for (const auto& [key, value] : top.get_object()) overlay(base.get_object()[key], value);
}

}  // namespace

void ObjectWriter::write(Target& target, const Sighting& sighting) const {
  const auto desired = desired_state(target, settings_.applyset_id);
  const auto body = to_json(desired);
  if (target.ref().name.empty() || operation_.options.policy == WritePolicy::create_only) {
    if (target.kind_is_new && !target.ref().name.empty() && create_by_apply(target, desired)) return;
    return create(target, body);
  }
  if (ledger_.proves_unchanged(*target.resource, body, sighting.uid, sighting.resource_version)) {
    target.change.action = Action::unchanged;
    return;
  }

  for (int tries = 1;; ++tries) {
    const auto live = sighting.state == Sighting::State::absent && tries == 1 ? std::nullopt : read(target);
    if (live && ledger_.proves_unchanged(*target.resource, body, kube::uid_of(*live),
                                         kube::resource_version_of(*live))) {
      target.change.action = Action::unchanged;
      return;
    }
    try {
      return update(target, desired, body, live, tries <= guarded_tries);
    } catch (const kube::ApiError& error) {
      if (!lost_a_race(error) || tries > guarded_tries) throw;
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

void ObjectWriter::predict(Target& target) const {
  const Json before =
      target.ref().name.empty() || target.kind_is_new ? Json{} : read(target).value_or(nullptr);
  Json after = before;
  if (before.is_null() || operation_.options.policy == WritePolicy::apply) {
    overlay(after, desired_state(target, settings_.applyset_id));
  }
  conclude(target, before, std::move(after));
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
      const auto refusal = kube::Status::from_reply(response.status, response.body);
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
  const auto response = server_side_apply(target, to_json(object), false);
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
  if (kube::is_terminating(before)) options.progress.warning(target.ref().describe() + " is being deleted");

  auto version = kube::resource_version_of(before);
  if (const Takeover takeover{before, options.field_manager}; takeover.needed()) {
    if (options.dry_run) {
      return conclude(target, before, rehearse_takeover(target, to_json(object), takeover));
    }
    const auto moved = send(target, {.method = "PATCH",
                                     .path = target.path(),
                                     .body = to_json(takeover.patch(before)),
                                     .content_type = "application/json-patch+json"});
    version = kube::resource_version_of(kube::body_of(moved));
  }

  if (guarded && live && kube::resource_version_of(object).empty()) {
    set_at(object, {"metadata", "resourceVersion"}, Json(version));
  }
  const auto response = server_side_apply(target, to_json(object), options.force);
  auto after = kube::body_of(response);
  const auto uid = kube::uid_of(after);
  version = kube::resource_version_of(after);

  if (response.status == 201) {
    before = nullptr;
  } else if (!live) {
    before = JsonObject{};  // it was there after all
  } else if (!guarded) {
    erase_at(before, {"status"});
    erase_at(after, {"status"});
  }
  conclude(target, std::move(before), std::move(after));
  if (!options.dry_run) ledger_.record(*target.resource, body, uid, version);
}

Json ObjectWriter::rehearse_takeover(Target& target, const std::string& body,
                                     const Takeover& takeover) const {
  auto response = server_side_apply(target, body, operation_.options.force);
  if (response.status == 409 && takeover.resolves(kube::Status::from_reply(response.status, response.body))) {
    response = server_side_apply(target, body, true);
  }
  auto applied = kube::body_of(response);
  if (!takeover.remove_abandoned_fields(applied)) return applied;
  // The server puts defaults back where fields went.
  response = send(target, {.method = "PUT", .path = target.path(), .body = to_json(applied)});
  return response.status == 403 ? applied : kube::body_of(response);
}

net::Response ObjectWriter::server_side_apply(Target& target, std::string body, bool force) const {
  return send(target, {.method = "PATCH",
                       .path = target.path(),
                       .query = {{"force", force ? "true" : ""}},
                       .body = std::move(body),
                       .content_type = "application/apply-patch+yaml"});
}

net::Response ObjectWriter::send(Target& target, kube::Call call) const {
  const auto& options = operation_.options;
  call.query.insert(call.query.end(), {{"fieldManager", options.field_manager},
                                       {"fieldValidation", settings_.strict ? "Strict" : "Warn"},
                                       {"dryRun", options.dry_run ? "All" : ""}});
  return send_write(operation_, target, call);
}

void ObjectWriter::conclude(Target& target, Json before, Json after) const {
  auto& change = target.change;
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
