#include "slipway/apply/applyset.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "slipway/apply/remove/contents.hpp"
#include "slipway/apply/write/comparison.hpp"
#include "slipway/base/build_info.hpp"
#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/encoding.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

constexpr std::string_view id_label = "applyset.kubernetes.io/id";
constexpr std::string_view parent_type_label = "applyset.kubernetes.io/is-parent-type";
constexpr std::string_view tooling_annotation = "applyset.kubernetes.io/tooling";

const kube::Resource& find_parent_resource(const Operation& operation, const kube::Discovery& discovery) {
  const auto reference = cut(operation.options.applyset, "/");
  const auto type = reference.found ? to_lower(reference.before) : "secret";
  const auto parts = cut(type, ".");
  for (const auto& resource : discovery.resources()) {
    if (resource.group != parts.after ||
        !is_one_of(parts.before, {resource.plural, to_lower(resource.kind)})) {
      continue;
    }
    if (resource.group.empty() && is_one_of(resource.kind, {"Secret", "ConfigMap"})) return resource;
    const auto crd = operation.client.get(kube::builtin::custom_resource_definitions(), {},
                                          resource.plural + "." + resource.group, operation.deadline);
    if (crd && text_at(*crd, {"metadata", "labels", parent_type_label}) == "true") return resource;
  }
  throw Error{fmt::format("\"{}\" cannot be an ApplySet's parent", type),
              fmt::format("use secret/NAME, configmap/NAME, or a kind whose CRD has the label {}=true",
                          parent_type_label)};
}

bool has_controller(const Json& object) {
  return std::ranges::any_of(items_at(object, {"metadata", "ownerReferences"}),
                             [](const Json& owner) { return flag_at(owner, {"controller"}); });
}

std::string diff_of_removal(const kube::ObjectRef& ref, const kube::Resource& resource, Json listed) {
  // A list's items go without these two.
  set_at(listed, {"apiVersion"}, Json(resource.api_version()));
  set_at(listed, {"kind"}, Json(resource.kind));
  return render_diff(ref, content_of(std::move(listed)), nullptr);
}

void require_nothing_kept_inside(const kube::ObjectRef& stray, const kube::ObjectRef& kept,
                                 const kube::Resource* resource, std::string_view way_out) {
  const bool holds =
      (is_namespace(stray) && stray.name == kept.namespace_name) ||
      (is_crd(stray) && resource != nullptr && stray.name == resource->plural + "." + resource->group);
  if (!holds) return;
  throw Error{fmt::format("deleting {} would also delete {}", stray.to_string(), kept.describe()),
              fmt::format("{}, or remove the label {} from {}", way_out, member_label, stray.to_string())};
}

}  // namespace

ApplySet::ApplySet(const Operation& operation, const Plan& plan, Purpose purpose)
    : operation_{operation},
      purpose_{purpose},
      parent_resource_{find_parent_resource(operation, plan.discovery())},
      current_{.managers = {operation.options.field_manager}} {
  const auto& reference = operation.options.applyset;
  parent_ = {parent_resource_.group, parent_resource_.kind,
             parent_resource_.namespaced ? default_namespace(operation) : "",
             reference.substr(reference.find('/') + 1)};
  if (parent_.name.empty()) throw Error{fmt::format("the ApplySet \"{}\" has no name", reference)};
  if (!operation.options.selector.empty()) {
    throw Error{"a selector cannot go with pruning, which would delete every member that it leaves out"};
  }
  const auto identity =
      fmt::format("{}.{}.{}.{}", parent_.name, parent_.namespace_name, parent_.kind, parent_.group);
  id_ = fmt::format("applyset-{}-v1", to_base64url(sha256(identity)));

  for (const auto& target : plan.targets()) {
    auto ref = target.ref();
    if (ref == parent_) {
      throw Error{fmt::format("{}: {} is the ApplySet's own parent", target.change.source, ref.describe()),
                  "give the ApplySet another name"};
    }
    if (ref.name.empty()) ref.name = text_at(parse_json(target.body), {"metadata", "generateName"});
    current_.add(ref, parent_.namespace_name);
    if (is_crd(ref)) {
      std::ranges::move(resources_defined_by(parse_json(target.body)), std::back_inserter(defined_));
    }
  }
  read_parent();
}

void ApplySet::read_parent() {
  const auto parent =
      operation_.client.get(parent_resource_, parent_.namespace_name, parent_.name, operation_.deadline);
  if (!parent && has_custom_parent() && purpose_ == Purpose::prune) {
    throw Error{fmt::format("the ApplySet's parent {} does not exist", parent_.describe()),
                "create it first"};
  }
  if (!parent) return;

  const auto tool = text_at(*parent, {"metadata", "annotations", tooling_annotation});
  if (has_custom_parent() && tool.empty()) return;
  if (!tool.starts_with("slipway/") || text_at(*parent, {"metadata", "labels", id_label}) != id_) {
    throw Error{fmt::format("{} exists, and is {}", parent_.describe(),
                            tool.empty() || tool.starts_with("slipway/") ? "not this ApplySet's parent"
                                                                         : "an ApplySet of " + tool),
                purpose_ == Purpose::prune ? "give the ApplySet another name" : "check the ApplySet's name"};
  }
  parent_uid_ = kube::uid_of(*parent);
  recorded_ = Membership::recorded_in(*parent);
}

Membership ApplySet::widened() const {
  auto both = recorded_;
  both.merge(current_);
  return both;
}

void ApplySet::widen() const {
  const auto both = widened();
  write_parent(&both);
}

void ApplySet::narrow(const Plan& plan) const {
  // The scope of an aggregated API's kind may have become known only now.
  auto written = current_;
  for (const auto& target : plan.targets()) {
    if (!target.change.source.empty()) written.add(target.ref(), parent_.namespace_name);
  }
  write_parent(&written);
}

Change ApplySet::dissolve() const {
  if (parent_uid_.empty()) return {.object = parent_, .action = Action::absent};
  if (has_custom_parent()) {
    if (!operation_.client.get(parent_resource_, parent_.namespace_name, parent_.name, operation_.deadline)) {
      return {.object = parent_, .action = Action::absent};  // it went with its namespace
    }
    write_parent(nullptr);
    return {.object = parent_, .action = Action::configured};
  }
  if (!operation_.options.dry_run) {
    const auto metadata =
        to_json_object({{"name", parent_.name}, {"namespace", parent_.namespace_name}, {"uid", parent_uid_}});
    operation_.client.remove(parent_resource_, JsonObject{{"metadata", metadata}}, operation_.deadline);
  }
  return {.object = parent_, .action = Action::deleted};
}

/// Without a membership, it takes the record out.
void ApplySet::write_parent(const Membership* membership) const {
  if (operation_.options.dry_run) return;
  Json parent = JsonObject{{"apiVersion", parent_resource_.api_version()}, {"kind", parent_.kind}};
  set_at(parent, {"metadata", "name"}, Json(parent_.name));
  if (membership != nullptr) {
    set_at(parent, {"metadata", "labels", id_label}, Json(id_));
    set_at(parent, {"metadata", "annotations"}, membership->to_annotations());
    set_at(parent, {"metadata", "annotations", tooling_annotation},
           Json(fmt::format("slipway/v{}", version())));
  }
  try {
    operation_.client.request({.method = "PATCH",
                               .path = parent_resource_.path(parent_.namespace_name, parent_.name),
                               .query = {{"fieldManager", "slipway-applyset"}, {"force", "true"}},
                               .body = to_json(parent),
                               .content_type = "application/apply-patch+yaml"},
                              operation_.deadline);
  } catch (Error& error) {
    error.add_context(fmt::format("cannot record the ApplySet in {}", parent_.describe()));
    throw;
  }
}

/// Null if the server has no such kind.
const kube::Resource* ApplySet::resource_for(const std::string& kind_and_group, const Plan& plan) const {
  const auto parts = cut(kind_and_group, ".");
  // A CRD that has just been applied may no longer serve the version that discovery had shown.
  const auto defined = std::ranges::find_if(defined_, [&](const kube::Resource& each) {
    return each.kind == parts.before && each.group == parts.after;
  });
  const auto* discovered = plan.discovery().find_preferred(parts.after, parts.before);
  if (defined != defined_.end() && !operation_.options.dry_run) {
    const bool is_still_served =
        discovered != nullptr &&
        std::ranges::any_of(defined_, [&](const auto& each) { return each.path() == discovered->path(); });
    return is_still_served ? discovered : &*defined;
  }
  if (discovered != nullptr) return discovered;
  for (const auto& [api_version, reason] : plan.discovery().unavailable()) {
    if (kube::GroupVersion::parse(api_version).group != parts.after) continue;
    throw Error{fmt::format("the API {} is unavailable: {}", api_version, reason)};
  }
  return nullptr;
}

/// It looks at the input's kinds too, where a member may have moved to another group that serves it.
std::vector<ApplySet::Labelled> ApplySet::list_labelled(const Plan& plan, bool whole_objects) const {
  struct Search {
    const kube::Resource* resource;
    std::string namespace_name;
    std::vector<Json> found;
  };
  const auto scope = widened();
  std::vector<Search> searches;
  for (const auto& kind : scope.kinds) {
    const auto* resource = resource_for(kind, plan);
    if (resource == nullptr) continue;
    if (!resource->namespaced || !parent_.namespace_name.empty()) {
      searches.push_back({resource, resource->namespaced ? parent_.namespace_name : ""});
    }
    if (!resource->namespaced) continue;
    for (const auto& name : scope.namespaces) searches.push_back({resource, name});
  }
  parallel_for_each(searches, requests_in_flight, [&](Search& search) {
    const kube::Collection labelled{.resource = *search.resource,
                                    .namespace_name = search.namespace_name,
                                    .label_selector = fmt::format("{}={}", member_label, id_),
                                    .metadata_only = !whole_objects};
    search.found = operation_.client.list(labelled, operation_.deadline).items;
  });

  std::vector<Labelled> all;
  for (auto& [resource, namespace_name, found] : searches) {
    for (auto& live : found) {
      kube::ObjectRef ref{resource->group, resource->kind, namespace_name, kube::name_of(live)};
      all.push_back({std::move(ref), resource, std::move(live)});
    }
  }
  return all;
}

std::vector<Stray> ApplySet::find_strays(const Plan& plan, bool with_diffs) const try {
  if (recorded_.kinds.empty()) return {};
  const auto labelled = list_labelled(plan, with_diffs);
  std::set<kube::ObjectRef> in_input;
  for (const auto& target : plan.targets()) in_input.insert(target.ref());
  std::set<std::string> member_uids;
  for (const auto& each : labelled) {
    if (in_input.contains(each.ref)) member_uids.insert(kube::uid_of(each.live));
  }

  const auto membership = widened();
  std::vector<Stray> strays;
  std::vector<kube::ObjectRef> going;
  bool some_are_in_doubt = false;
  for (const auto& [ref, resource, live] : labelled) {
    const auto uid = kube::uid_of(live);
    if (member_uids.contains(uid) || has_controller(live)) continue;
    if (membership.includes(ref, live)) {
      member_uids.insert(uid);
      const auto diff = with_diffs ? diff_of_removal(ref, *resource, live) : "";
      strays.push_back({{.change = {.object = ref, .diff = diff}, .resource = resource}, uid});
      if (stage_of(ref) == Stage::definitions && !kube::is_terminating(live)) going.push_back(ref);
    } else if (!membership.names) {
      some_are_in_doubt = true;
      operation_.options.progress.notice(
          fmt::format("{} stays: it has the set's label, but not from the field manager {}", ref.describe(),
                      fmt::join(membership.managers, " or ")));
    }
  }
  if (some_are_in_doubt && member_uids.empty() && purpose_ == Purpose::remove) {
    throw Error{"the set does not record its field manager, and no object is from the one assumed",
                hint_for(Cause::unknown_field_manager, parent_.describe())};
  }
  check_contents(going, member_uids, plan);
  return strays;
} catch (Error& error) {
  error.add_context(purpose_ == Purpose::prune ? "nothing was pruned" : "nothing was deleted");
  throw;
}

void ApplySet::check_contents(const std::vector<kube::ObjectRef>& going,
                              const std::set<std::string>& member_uids, const Plan& plan) const {
  for (const auto& stray : going) {
    if (purpose_ == Purpose::prune) {
      require_nothing_kept_inside(stray, parent_, &parent_resource_, hint_for(Cause::prunes_own_parent));
    }
    for (const auto& target : plan.targets()) {
      require_nothing_kept_inside(stray, target.ref(), target.resource, "put it back in the input");
    }
  }
  if (operation_.options.delete_contents) return;
  const auto is_own = [&](const kube::ObjectRef&, const Json& live) {
    const auto uid = kube::uid_of(live);
    return member_uids.contains(uid) || (uid == parent_uid_ && !has_custom_parent());
  };
  require_no_foreign_contents(operation_.client, {going, "the set", is_own}, operation_.deadline);
}

void require_no_other_applyset(const Json& live, const std::string& id) {
  const auto current = text_at(live, {"metadata", "labels", member_label});
  if (id.empty() || current.empty() || current == id) return;
  throw Error{fmt::format("it is a member of another ApplySet, {}", current),
              fmt::format("to move it, first remove its label {}", member_label)};
}

}  // namespace slipway::apply
