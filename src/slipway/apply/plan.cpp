#include "slipway/apply/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "slipway/apply/problems.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::apply {
namespace {

using document::error_at;

std::string settle_namespace(const Manifest& manifest, const kube::Resource* resource,
                             const std::string& chosen, const std::string& fallback) {
  const auto& written = manifest.ref.namespace_name;
  if (resource == nullptr) return written;
  if (!resource->namespaced) return {};
  if (!written.empty() && !chosen.empty() && written != chosen) {
    throw error_at(
        {manifest.location.file, manifest.namespace_line},
        fmt::format(R"(this object is in the namespace "{}", but "{}" was asked for)", written, chosen),
        "leave out the namespace here, or on the command line");
  }
  return written.empty() ? fallback : written;
}

/// An unknown kind that stands for a served one, whose object may well exist: the letter case is wrong, or
/// the group is one that no CRD can have.
bool is_misspelt(const kube::ObjectRef& ref, const kube::Discovery& discovery) {
  const auto kind = to_lower(ref.kind);
  return std::ranges::any_of(discovery.resources(), [&](const kube::Resource& served) {
    return (served.group == ref.group || !contains(ref.group, ".")) && to_lower(served.kind) == kind;
  });
}

/// Manifests of one object may differ in whether they spell its namespace out.
bool say_the_same(std::string_view first_body, std::string_view second_body) {
  auto first = parse_json(first_body);
  auto second = parse_json(second_body);
  erase_at(first, {"metadata", "namespace"});
  erase_at(second, {"metadata", "namespace"});
  return first == second;
}

/// Settles which of two manifests of one object is applied, and leaves it in `first`. Of two versions the
/// later wins, as it does when kubectl sends both.
void settle_repetition(Target& first, Target again, const Manifest& manifest, const Progress& progress) {
  const auto message = fmt::format("{} is also at {}", again.ref().describe(), first.change.source);
  const auto first_version = text_at(parse_json(first.body), {"apiVersion"});
  if (first_version != manifest.api_version) {
    progress.warning(fmt::format("{}: {}, in {}; only the later one is applied", again.change.source, message,
                                 first_version));
    first = std::move(again);
  } else if (say_the_same(first.body, again.body)) {
    progress.warning(fmt::format("{}: {}, with the same content", again.change.source, message));
  } else {
    throw error_at(manifest.location, message + ", with other content", "remove or rename one of the two");
  }
}

std::string_view verb_for(const Manifest& manifest, Plan::Purpose purpose) {
  if (purpose == Plan::Purpose::apply) return manifest.ref.name.empty() ? "create" : "patch";
  return purpose == Plan::Purpose::remove ? "delete" : "get";
}

}  // namespace

void Target::fail(Error error, Action action) {
  change.action = action;
  change.error = std::move(error);
}

Plan::Plan(const Operation& operation, std::vector<Manifest> manifests, Purpose purpose)
    : discovery_{kube::Discovery::fetch(operation.client, operation.deadline)} {
  note_definitions(manifests, purpose);
  const auto fallback_namespace = default_namespace(operation);
  Problems problems;
  std::map<kube::ObjectRef, std::size_t> first_mention;
  targets_.reserve(manifests.size());
  for (auto& manifest : manifests) {
    try {
      Target target{.change = {.object = manifest.ref, .source = manifest.location.to_string()},
                    .body = std::move(manifest.body)};
      resolve_kind(manifest, purpose, target);
      target.change.object.namespace_name =
          settle_namespace(manifest, target.resource, operation.options.namespace_name, fallback_namespace);

      if (target.ref().name.empty() && purpose != Purpose::apply) {
        operation.options.progress.warning(target.change.source +
                                           ": an object with generateName has no name to find it by");
        target.resource = nullptr;
      }
      const auto [mention, is_first] = first_mention.emplace(target.ref(), targets_.size());
      if (is_first || target.ref().name.empty()) {
        targets_.push_back(std::move(target));
      } else if (purpose == Purpose::apply) {
        settle_repetition(targets_[mention->second], std::move(target), manifest, operation.options.progress);
      }
    } catch (const Error& error) {
      problems.add(error);
    }
  }
  problems.throw_if_any();
  std::ranges::stable_sort(targets_, {}, [](const Target& target) { return stage_of(target.ref()); });
}

void Plan::note_definitions(const std::vector<Manifest>& manifests, Purpose purpose) {
  for (const auto& manifest : manifests) {
    if (is_crd(manifest.ref) && purpose != Purpose::remove) {
      std::ranges::move(resources_defined_by(parse_json(manifest.body)),
                        std::back_inserter(defined_in_input_));
    }
    if (auto api_version = api_version_delegated_by(manifest.ref, manifest.body);
        !api_version.empty() && purpose == Purpose::apply) {
      aggregated_in_input_.insert(std::move(api_version));
    }
  }
}

void Plan::resolve_kind(const Manifest& manifest, Purpose purpose, Target& target) {
  const auto& ref = manifest.ref;
  target.resource = discovery_.find(manifest.api_version, ref.kind, verb_for(manifest, purpose));
  if (target.resource != nullptr) return;

  const auto defined = std::ranges::find_if(defined_in_input_, [&](const kube::Resource& each) {
    return each.kind == manifest.ref.kind && each.api_version() == manifest.api_version;
  });
  const auto down = discovery_.unavailable().find(manifest.api_version);
  if (defined != defined_in_input_.end()) {
    target.resource = &*defined;
    target.kind_is_new = true;
    target.served_version = discovery_.find_preferred(ref.group, ref.kind);
  } else if (aggregated_in_input_.contains(manifest.api_version)) {
    target.resource = &aggregated_resources_.emplace_back(
        kube::Resource{.group = ref.group,
                       .version = kube::GroupVersion::parse(manifest.api_version).version,
                       .kind = ref.kind,
                       .namespaced = true});
    target.kind_is_new = target.awaits_api = true;
  } else if (down != discovery_.unavailable().end()) {
    target.fail(Error{fmt::format("the API {} is unavailable: {}", down->first, down->second),
                      "look at its APIService, and at the pods behind that"});
  } else if (purpose == Purpose::remove) {
    target.resource = discovery_.find_preferred(ref.group, ref.kind);
    if (target.resource != nullptr) return;
    if (is_misspelt(ref, discovery_)) throw unknown_kind(manifest);
    target.change.action = Action::absent;
  } else {
    throw unknown_kind(manifest);
  }
}

void Plan::resolve_late(Target& target, const kube::Resource& resource) {
  const auto known = std::ranges::find(aggregated_resources_, resource);
  target.resource =
      known != aggregated_resources_.end() ? &*known : &aggregated_resources_.emplace_back(resource);
  if (!resource.namespaced) target.change.object.namespace_name.clear();
  target.kind_is_new = target.awaits_api = false;
}

Error Plan::unknown_kind(const Manifest& manifest) const {
  const auto& kind = manifest.ref.kind;
  std::vector<std::string> kinds_of_version;
  std::vector<std::string> versions_of_kind;
  for (const auto* resources : {&discovery_.resources(), &defined_in_input_}) {
    for (const auto& resource : *resources) {
      if (resource.api_version() == manifest.api_version) kinds_of_version.push_back(resource.kind);
      if (resource.kind == kind) versions_of_kind.push_back(resource.api_version());
    }
  }

  const auto message = fmt::format("the cluster has no kind {} in {}", kind, manifest.api_version);
  if (!versions_of_kind.empty()) {
    return error_at({manifest.location.file, manifest.api_version_line}, message,
                    fmt::format("it has {} in {}", kind, join(versions_of_kind, ", ")));
  }
  const auto meant = nearest(kind, kinds_of_version);
  return error_at(
      {manifest.location.file, manifest.kind_line}, message,
      meant ? fmt::format("did you mean {}?", *meant) : "add its CustomResourceDefinition to the input");
}

Targets Plan::select(const std::function<bool(const Target&)>& wanted) {
  Targets selected;
  for (auto& target : targets_) {
    if (target.resource != nullptr && wanted(target)) selected.push_back(&target);
  }
  return selected;
}

Report Plan::report() const {
  Report report;
  report.changes.reserve(targets_.size());
  for (const auto& target : targets_) report.changes.push_back(target.change);
  return report;
}

std::vector<kube::Resource> resources_defined_by(const Json& crd) {
  const auto& spec = value_at(crd, {"spec"});
  std::vector<kube::Resource> resources;
  for (const auto& version : items_at(spec, {"versions"})) {
    if (!flag_at(version, {"served"})) continue;
    resources.push_back({.group = text_at(spec, {"group"}),
                         .version = text_at(version, {"name"}),
                         .kind = text_at(spec, {"names", "kind"}),
                         .plural = text_at(spec, {"names", "plural"}),
                         .namespaced = text_at(spec, {"scope"}) != "Cluster"});
  }
  return resources;
}

std::string api_version_delegated_by(const kube::ObjectRef& ref, std::string_view body) {
  if (!is_api_service(ref)) return {};
  const auto service = parse_json(body);
  const auto& spec = value_at(service, {"spec"});
  if (!value_at(spec, {"service"}).is_object()) return {};
  return kube::GroupVersion{text_at(spec, {"group"}), text_at(spec, {"version"})}.to_string();
}

std::string default_namespace(const Operation& operation) {
  const auto& chosen = operation.options.namespace_name;
  auto name = chosen.empty() ? operation.client.connection().default_namespace : chosen;
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos) {
    throw Error{fmt::format("\"{}\" cannot be a namespace", name),
                "use lower-case letters, digits and \"-\""};
  }
  return name;
}

Report report_on(const Plan& plan, const std::function<void()>& work) {
  std::optional<Error> failure;
  bool interrupted = false;
  try {
    work();
  } catch (const Error& error) {
    failure = error;
  } catch (const Cancelled&) {
    interrupted = true;
  }
  return {plan.report().changes, failure, interrupted};
}

}  // namespace slipway::apply
