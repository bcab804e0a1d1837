#include "slipway/apply/applyset.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "slipway/apply/comparison.hpp"
#include "slipway/base/build_info.hpp"
#include "slipway/base/digest.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

constexpr std::string_view id_label = "applyset.kubernetes.io/id";
constexpr std::string_view parent_type_label = "applyset.kubernetes.io/is-parent-type";
constexpr std::string_view tooling_annotation = "applyset.kubernetes.io/tooling";
constexpr std::string_view kinds_annotation = "applyset.kubernetes.io/contains-group-kinds";
constexpr std::string_view namespaces_annotation = "applyset.kubernetes.io/additional-namespaces";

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

std::set<std::string> listed_in(const Json& parent, std::string_view annotation) {
  const auto text = text_at(parent, {"metadata", "annotations", annotation});
  const auto entries = split(text, ',');
  return {entries.begin(), entries.end()};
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

/// Deleting a namespace or a CRD deletes all that it holds.
void require_nothing_kept_inside(const kube::ObjectRef& stray, const kube::ObjectRef& kept,
                                 const kube::Resource* resource) {
  const bool holds =
      (is_namespace(stray) && stray.name == kept.namespace_name) ||
      (is_crd(stray) && resource != nullptr && stray.name == resource->plural + "." + resource->group);
  if (!holds) return;
  throw Error{
      fmt::format("nothing was pruned: deleting {} would also delete {}", stray.to_string(), kept.describe()),
      fmt::format("put {} back in the input, or remove its label {}", stray.to_string(), member_label)};
}

}  // namespace

ApplySet::ApplySet(const Operation& operation, const Plan& plan)
    : operation_{operation}, parent_resource_{find_parent_resource(operation, plan.discovery())} {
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
    const auto& ref = target.ref();
    if (ref == parent_) {
      throw Error{fmt::format("{}: {} is the ApplySet's own parent", target.change.source, ref.describe()),
                  "give the ApplySet another name"};
    }
    current_.kinds.insert(ref.group.empty() ? ref.kind : ref.kind + "." + ref.group);
    if (!ref.namespace_name.empty() && ref.namespace_name != parent_.namespace_name) {
      current_.namespaces.insert(ref.namespace_name);
    }
  }
  read_parent();
}

void ApplySet::read_parent() {
  const auto parent =
      operation_.client.get(parent_resource_, parent_.namespace_name, parent_.name, operation_.deadline);
  const bool custom = !parent_.group.empty();
  if (!parent && custom) {
    throw Error{fmt::format("the ApplySet's parent {} does not exist", parent_.describe()),
                "create it first"};
  }
  if (!parent) return;

  const auto tool = text_at(*parent, {"metadata", "annotations", tooling_annotation});
  if (custom && tool.empty()) return;
  if (!tool.starts_with("slipway/") || text_at(*parent, {"metadata", "labels", id_label}) != id_) {
    throw Error{fmt::format("{} exists, and is {}", parent_.describe(),
                            tool.empty() || tool.starts_with("slipway/") ? "not this ApplySet's parent"
                                                                         : "an ApplySet of " + tool),
                "give the ApplySet another name"};
  }
  recorded_ = {listed_in(*parent, kinds_annotation), listed_in(*parent, namespaces_annotation)};
}

void ApplySet::widen() const {
  auto both = recorded_;
  both.kinds.insert(current_.kinds.begin(), current_.kinds.end());
  both.namespaces.insert(current_.namespaces.begin(), current_.namespaces.end());
  write_parent(both);
}

void ApplySet::narrow() const {
  write_parent(current_);
}

void ApplySet::write_parent(const Scope& scope) const {
  if (operation_.options.dry_run) return;
  Json parent = JsonObject{{"apiVersion", parent_resource_.api_version()}, {"kind", parent_.kind}};
  set_at(parent, {"metadata", "name"}, Json(parent_.name));
  set_at(parent, {"metadata", "labels", id_label}, Json(id_));
  set_at(parent, {"metadata", "annotations"},
         JsonObject{{tooling_annotation, fmt::format("slipway/v{}", version())},
                    {kinds_annotation, fmt::to_string(fmt::join(scope.kinds, ","))},
                    {namespaces_annotation, fmt::to_string(fmt::join(scope.namespaces, ","))}});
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

std::vector<const kube::Resource*> ApplySet::resources_to_search(const kube::Discovery& discovery) const {
  std::vector<const kube::Resource*> resources;
  for (const auto& name : recorded_.kinds) {
    const auto kind_and_group = cut(name, ".");
    if (const auto* resource = discovery.find_preferred(kind_and_group.after, kind_and_group.before)) {
      resources.push_back(resource);
      continue;
    }
    for (const auto& [api_version, reason] : discovery.unavailable()) {
      if (kube::GroupVersion::parse(api_version).group != kind_and_group.after) continue;
      throw Error{fmt::format("nothing was pruned: the API {} is unavailable: {}", api_version, reason)};
    }
  }
  return resources;
}

std::vector<Target> ApplySet::find_strays(const Plan& plan, bool with_diffs) const {
  struct Search {
    const kube::Resource* resource;
    std::string namespace_name;
    std::vector<Json> found;
  };
  std::vector<Search> searches;
  for (const auto* resource : resources_to_search(plan.discovery())) {
    if (!resource->namespaced || !parent_.namespace_name.empty()) {
      searches.push_back({resource, resource->namespaced ? parent_.namespace_name : ""});
    }
    if (!resource->namespaced) continue;
    for (const auto& name : recorded_.namespaces) searches.push_back({resource, name});
  }

  std::set<kube::ObjectRef> kept;
  for (const auto& target : plan.targets()) kept.insert(target.ref());
  const auto ref_of = [](const Search& search, const Json& item) {
    return kube::ObjectRef{search.resource->group, search.resource->kind, search.namespace_name,
                           kube::name_of(item)};
  };
  parallel_for_each(searches, requests_in_flight, [&](Search& search) {
    const kube::Collection members{.resource = *search.resource,
                                   .namespace_name = search.namespace_name,
                                   .label_selector = fmt::format("{}={}", member_label, id_),
                                   .metadata_only = !with_diffs};
    // Controllers copy labels to the objects that they make.
    const auto is_stray = [&](const Json& item) {
      return !kept.contains(ref_of(search, item)) && !has_controller(item);
    };
    search.found = operation_.client.list(members, operation_.deadline, {.keep = is_stray}).items;
  });

  std::vector<Target> strays;
  for (const auto& search : searches) {
    for (const auto& item : search.found) {
      const auto ref = ref_of(search, item);
      if (stage_of(ref) == Stage::definitions) {
        require_nothing_kept_inside(ref, parent_, &parent_resource_);
        for (const auto& target : plan.targets()) {
          require_nothing_kept_inside(ref, target.ref(), target.resource);
        }
      }
      strays.push_back(
          {.change = {.object = ref, .diff = with_diffs ? diff_of_removal(ref, *search.resource, item) : ""},
           .resource = search.resource});
    }
  }
  return strays;
}

void require_no_other_applyset(const Json& live, const std::string& id) {
  const auto current = text_at(live, {"metadata", "labels", member_label});
  if (id.empty() || current.empty() || current == id) return;
  throw Error{fmt::format("it is a member of another ApplySet, {}", current),
              fmt::format("to move it, first remove its label {}", member_label)};
}

}  // namespace slipway::apply
