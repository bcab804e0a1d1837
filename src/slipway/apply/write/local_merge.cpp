#include "slipway/apply/write/local_merge.hpp"

#include <fmt/core.h>

#include <utility>

#include "slipway/apply/write/displaced_fields.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

/// What admission adds to these has no owner, and must not go with the last entry of ours.
const FieldSet& shared_metadata() {
  static const Json fields =
      parse_json(R"({"f:metadata":{"f:labels":{".":{}},"f:annotations":{".":{}},"f:finalizers":{".":{}}}})");
  return fields.get_object();
}

JsonObject merge_patch_between(const JsonObject& before, const JsonObject& after) {
  JsonObject patch;
  for (const auto& member : before) {
    if (!after.contains(member.key())) patch[member.key()] = nullptr;
  }
  for (const auto& [key, value] : after) {
    const auto* old = before.if_contains(key);
    if (old != nullptr && *old == value) continue;
    if (old != nullptr && old->is_object() && value.is_object()) {
      patch[key] = merge_patch_between(old->get_object(), value.get_object());
    } else {
      patch[key] = value;
    }
  }
  return patch;
}

}  // namespace

LocalMerge::LocalMerge(const kube::ObjectRef& ref, const Json& live, const Json& manifest,
                       std::string field_manager)
    : live_{live},
      manifest_{manifest},
      may_be_custom_{contains(ref.group, ".")},
      takeover_{live, std::move(field_manager)},
      displaced_{displaced_fields(ref, live, manifest, takeover_)} {}

bool LocalMerge::needed() const {
  return takeover_.needed() || !displaced_.empty() ||
         (may_be_custom_ && empties_any(takeover_.ours(), manifest_));
}

void LocalMerge::require_no_conflict() const {
  for (const auto& path : displaced_) {
    if (!touches(takeover_.theirs(), path)) continue;
    std::vector<std::string> owners;
    for (const auto& entry : managers_of(live_)) {
      if (touches(fields_of(entry), path)) owners.push_back(to_json(value_at(entry, {"manager"})));
    }
    throw Error{fmt::format("conflict with {}: {} cannot stay beside what the manifest says",
                            join(owners, " and "), describe(path)),
                hint_for(Cause::displaced_field)};
  }
}

Json LocalMerge::result(const Json& rehearsed) const {
  auto kept = takeover_.theirs();
  unite(kept, shared_metadata());
  auto shape = shared_metadata();
  for (const auto* source : {&live_, &rehearsed}) {
    for (const auto& entry : managers_of(*source)) unite(shape, fields_of(entry));
  }
  mark_open_mappings(shape, manifest_, rehearsed);

  Json object = live_;
  remove_dropped(object, takeover_.ours(), kept, manifest_);
  merge(object, manifest_, shape);
  for (const auto& path : displaced_) erase_field(object, path);
  // It would go stale, and may hold a Secret's values.
  if (takeover_.needed()) erase_at(object, {"metadata", "annotations", last_applied_annotation});
  return object;
}

Json LocalMerge::patch(const Json& rehearsed) const {
  Json patch = merge_patch_between(members_at(live_, {}), members_at(result(rehearsed), {}));
  set_at(patch, {"metadata", "managedFields"}, takeover_.managers(manifest_));
  if (const auto version = kube::resource_version_of(manifest_); !version.empty()) {
    set_at(patch, {"metadata", "resourceVersion"}, Json(version));
  }
  return patch;
}

}  // namespace slipway::apply
