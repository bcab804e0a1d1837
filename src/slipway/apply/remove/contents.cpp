#include "slipway/apply/remove/contents.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "slipway/apply/membership.hpp"
#include "slipway/apply/operations.hpp"
#include "slipway/apply/remove/namespace_sweep.hpp"
#include "slipway/apply/stage.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/discovery.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::apply {
namespace {

constexpr std::size_t most_named = 100;

struct Item {
  kube::ObjectRef ref;
  Json live;
};

Item item_of(const kube::Resource& resource, Json live) {
  for (const auto* bulk : {"managedFields", "annotations"}) erase_at(live, {"metadata", bulk});
  kube::ObjectRef ref{resource.group, resource.kind, kube::namespace_of(live), kube::name_of(live)};
  return {std::move(ref), std::move(live)};
}

bool is_lease(std::string_view group, std::string_view kind) {
  return group == "coordination.k8s.io" && kind == "Lease";
}

bool is_judged_by_spec(const kube::Resource& resource) {
  return is_lease(resource.group, resource.kind) || (resource.group.empty() && resource.kind == "Service");
}

/// Kubernetes puts these into every namespace.
bool comes_with_namespace(const Item& item) {
  return find_at(item.live, {"metadata", "labels", member_label}) == nullptr &&
         ((item.ref.is("", "ServiceAccount") && item.ref.name == "default") ||
          (item.ref.is("", "ConfigMap") && item.ref.name == "kube-root-ca.crt"));
}

/// What one Namespace or CRD holds.
struct Contents {
  std::vector<Item> items;
  /// Why these may not be all.
  std::vector<std::string> gaps;
};

class Inspector {
 public:
  Inspector(kube::Client& client, const Disposal& disposal, const Deadline& deadline)
      : client_{client}, disposal_{disposal}, deadline_{deadline} {}

  /// A paragraph on why `holder` must stay, or nothing.
  std::string objection_to(const kube::ObjectRef& holder) {
    contents_ = is_crd(holder) ? instances_of(holder.name) : objects_in(holder.name);
    by_uid_.clear();
    for (const auto& item : contents_.items) {
      // An object that two groups serve is listed twice, and is known by either name.
      const auto uid = kube::uid_of(item.live);
      by_uid_.emplace(uid, &item);
      if (disposal_.is_own(item.ref, item.live)) verdicts_[uid] = true;
    }
    std::set<std::string> foreign;
    for (const auto& [uid, item] : by_uid_) {
      if (!may_go(*item)) foreign.insert(item->ref.describe());
    }
    if (!foreign.empty()) {
      return fmt::format("deleting {} would also delete what is not {}'s:{}", holder.to_string(),
                         disposal_.owner, as_lines({foreign.begin(), foreign.end()}));
    }
    if (contents_.gaps.empty()) return {};
    return fmt::format("cannot tell what deleting {} would also delete:{}", holder.to_string(),
                       as_lines(contents_.gaps));
  }

 private:
  static std::string as_lines(const std::vector<std::string>& entries) {
    std::string lines;
    for (const auto& each : std::span{entries}.first(std::min(entries.size(), most_named))) {
      lines += "\n  " + each;
    }
    if (entries.size() > most_named) lines += fmt::format("\n  and {} more", entries.size() - most_named);
    return lines;
  }

  Contents objects_in(const std::string& namespace_name) const {
    auto collections = collections_in(discovery_, namespace_name);
    std::erase_if(collections, [](const kube::Collection& each) {
      return each.resource.kind == "Event" && is_one_of(each.resource.group, {"", "events.k8s.io"});
    });
    for (auto& each : collections) each.metadata_only = !is_judged_by_spec(each.resource);
    auto contents = list_all(collections);
    for (const auto& [api_version, reason] : discovery_.unavailable()) {
      contents.gaps.push_back(fmt::format("the API {} is unavailable: {}", api_version, reason));
    }
    return contents;
  }

  Contents instances_of(const std::string& crd_name) const {
    for (const auto& resource : discovery_.resources()) {
      if (resource.plural + "." + resource.group != crd_name) continue;
      return list_all({{.resource = resource, .metadata_only = true, .quiet = true}});
    }
    const auto crd = client_.get(kube::builtin::custom_resource_definitions(), {}, crd_name, deadline_);
    if (!crd || !kube::condition_of(*crd, "Established").is_true()) return {};
    return {.gaps = {"none of its versions is served"}};
  }

  Contents list_all(const std::vector<kube::Collection>& collections) const {
    std::vector<Contents> parts(collections.size());
    parallel_for(collections.size(), requests_in_flight, [&](std::size_t index) {
      const auto& resource = collections[index].resource;
      const auto take = [&](Json& live) {
        parts[index].items.push_back(item_of(resource, std::move(live)));
        return false;
      };
      try {
        client_.list(collections[index], deadline_, {.keep = take});
      } catch (const kube::ApiError& error) {
        parts[index].gaps.push_back(fmt::format("cannot list {}: {}", resource.plural, error.message()));
      }
    });
    Contents all;
    for (auto& part : parts) {
      std::ranges::move(part.items, std::back_inserter(all.items));
      std::ranges::move(part.gaps, std::back_inserter(all.gaps));
    }
    return all;
  }

  bool may_go(const Item& item) {
    // Objects that own each other in a circle meet this first verdict.
    const auto [verdict, is_new] = verdicts_.emplace(kube::uid_of(item.live), false);
    if (is_new) {
      verdict->second = disposal_.is_own(item.ref, item.live) || kube::is_terminating(item.live) ||
                        comes_with_namespace(item) || is_derived(item);
    }
    return verdict->second;
  }

  bool is_derived(const Item& item) {
    if (const auto owners = items_at(item.live, {"metadata", "ownerReferences"}); !owners.empty()) {
      return std::ranges::all_of(
          owners, [&](const Json& owner) { return owner_may_go(owner, item.ref.namespace_name); });
    }
    // These two kinds are made for an object without naming it as their owner.
    const auto comes_from = [&](const auto& is_origin) {
      return std::ranges::any_of(contents_.items,
                                 [&](const Item& each) { return is_origin(each) && may_go(each); });
    };
    if (item.ref.is("", "Endpoints")) {
      return comes_from([&](const Item& each) {
        return each.ref.is("", "Service") && each.ref.name == item.ref.name &&
               !members_at(each.live, {"spec", "selector"}).empty();  // or someone else fills them in
      });
    }
    const auto leader = text_at(item.live, {"spec", "holderIdentity"});  // it begins with a pod's name
    return is_lease(item.ref.group, item.ref.kind) && comes_from([&](const Item& each) {
             return each.ref.group == "apps" && leader.starts_with(each.ref.name + "-");
           });
  }

  /// An owner that is gone counts, since the garbage collector takes what it has left.
  bool owner_may_go(const Json& owner, const std::string& namespace_name) {
    const auto uid = text_at(owner, {"uid"});
    if (const auto known = verdicts_.find(uid); known != verdicts_.end()) return known->second;
    if (const auto listed = by_uid_.find(uid); listed != by_uid_.end()) return may_go(*listed->second);

    const auto* resource = discovery_.find_preferred(
        kube::GroupVersion::parse(text_at(owner, {"apiVersion"})).group, text_at(owner, {"kind"}));
    if (resource == nullptr || (resource->namespaced && namespace_name.empty())) return false;
    const auto response = client_.send(
        {.path = resource->path(resource->namespaced ? namespace_name : "", text_at(owner, {"name"})),
         .accept = std::string{kube::accept_metadata},
         .quiet = true},
        deadline_);
    if (!response.ok()) return verdicts_[uid] = response.status == 404;
    const auto found = item_of(*resource, kube::body_of(response));
    return kube::uid_of(found.live) != uid || may_go(found);
  }

  kube::Client& client_;
  const Disposal& disposal_;
  const Deadline& deadline_;
  kube::Discovery discovery_ = kube::Discovery::fetch(client_, deadline_);
  Contents contents_;
  std::map<std::string, const Item*> by_uid_;
  /// By UID: whether the object may go.
  std::map<std::string, bool> verdicts_;
};

}  // namespace

void require_no_foreign_contents(kube::Client& client, const Disposal& disposal, const Deadline& deadline) {
  auto holders = disposal.going;
  std::erase_if(holders, [](const kube::ObjectRef& each) { return !is_namespace(each) && !is_crd(each); });
  if (holders.empty()) return;

  Inspector inspector{client, disposal, deadline};
  std::vector<std::string> objections;
  for (const auto& holder : holders) {
    if (auto objection = inspector.objection_to(holder); !objection.empty()) {
      objections.push_back(std::move(objection));
    }
  }
  if (objections.empty()) return;
  throw Error{join(objections, "\n"), hint_for(Cause::holds_others_objects)};
}

}  // namespace slipway::apply
