#include "slipway/agent/origin/workspaces.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::agent {
namespace {

std::string annotation_of(const Json& object, std::string_view key) {
  return text_at(object, {"metadata", "annotations", key});
}

class WorkspaceOrigin : public Origin {
 public:
  WorkspaceOrigin(const Kcp& kcp, const std::string& initializer, const std::string& url)
      : Origin{{.noun = "workspace",
                .initializer = initializer,
                .collection = {.resource = {"core.kcp.io", "v1alpha1", "LogicalCluster", "logicalclusters"}},
                .marked_at = "/status"}},
        kcp_{kcp},
        shard_{kcp.connection_to(url)} {}

  kube::Client& client() override { return all_clusters_; }

  kube::Client client_for(const Subject& subject, Progress progress) const override {
    return {shard_, "/clusters/" + net::percent_encode(subject.name), std::move(progress)};
  }

  Subject subject_of(const Json& object) const override {
    return {.name = annotation_of(object, "kcp.io/cluster"),
            .uid = kube::uid_of(object),
            .path = annotation_of(object, "kcp.io/path")};
  }

  bool is_waiting(const Json& object) const override {
    return std::ranges::count(strings_at(object, {"status", "initializers"}), traits().initializer) > 0;
  }

  Json release_patch(const Json& object) const override {
    auto others = strings_at(object, {"status", "initializers"});
    std::erase(others, traits().initializer);
    Json patch;
    set_at(patch, {"status", "initializers"}, others.empty() ? Json{} : Json(to_json_array(others)));
    if (kube::condition_of(object, condition_type()).exists()) {
      set_at(patch, {"status", "conditions"}, other_conditions(object));
    }
    return patch;
  }

  Json reason_patch(const Json& object, const std::string& reason) const override {
    auto conditions = other_conditions(object);
    conditions.emplace_back(
        JsonObject{{"type", condition_type()},
                   {"status", "False"},
                   {"severity", "Warning"},
                   {"reason", "HeldBack"},
                   {"message", reason},
                   {"lastTransitionTime", format_timestamp(std::chrono::system_clock::now())}});
    Json patch;
    set_at(patch, {"status", "conditions"}, std::move(conditions));
    return patch;
  }

  std::string reason_in(const Json& object) const override {
    return kube::condition_of(object, condition_type()).message;
  }

  std::string creator_in(const Json& object) const override {
    auto name = text_at(object, {"spec", "createdBy", "username"});
    if (name.empty()) {
      name = text_at(parse_json_or_null(annotation_of(object, "experimental.tenancy.kcp.io/owner")),
                     {"username"});
    }
    return name.empty() ? "not recorded" : name;
  }

  std::string object_name(const Subject&) const override { return "cluster"; }

  std::optional<Assignment> assignment_for(const Subject& subject, const Configuration& configuration,
                                           const Deadline& deadline) const override {
    std::optional<Assignment> assignment;
    for (const auto& target : configuration.targets) {
      if (!target.type || !is_ours(*target.type, deadline)) continue;
      if (!assignment) assignment = {.context = workspace_context(subject.name, subject.path)};
      configuration.add_sources(target, assignment->sources);
    }
    if (assignment && subject.path.empty()) throw Error{"its LogicalCluster has no annotation kcp.io/path"};
    return assignment;
  }

 private:
  /// Several initializers may each have a reason.
  std::string condition_type() const { return "slipway.dev/" + traits().initializer; }

  JsonArray other_conditions(const Json& object) const {
    JsonArray others;
    for (const auto& each : items_at(object, {"status", "conditions"})) {
      if (text_at(each, {"type"}) != condition_type()) others.push_back(each);
    }
    return others;
  }

  /// A type has many spellings. While the server cannot say whether this is one of ours, it throws.
  bool is_ours(const TypeRef& ref, const Deadline& deadline) const {
    if (!traits().initializer.ends_with(":" + ref.name)) return false;
    try {
      kcp_.client_for(ref);
    } catch (const Error&) {
      return false;  // no workspace has such a path
    }
    try {
      const auto type = kcp_.find(ref, deadline);
      return type && type->initializer == traits().initializer;
    } catch (kube::ApiError& error) {
      // Ours can be read by its cluster's name, but a front proxy also refuses a path that it has yet to
      // learn of.
      if (error.code() == 403 && !contains(ref.path, ":")) return false;
      error.add_context(fmt::format("cannot read the WorkspaceType {} in {}", ref.name, ref.path));
      throw;
    }
  }

  const Kcp& kcp_;
  kube::Client shard_;
  kube::Client all_clusters_{shard_, "/clusters/*"};
};

}  // namespace

std::unique_ptr<Origin> make_workspace_origin(const Kcp& kcp, const std::string& initializer,
                                              const std::string& url) {
  return std::make_unique<WorkspaceOrigin>(kcp, initializer, url);
}

Json workspace_context(const std::string& cluster_name, const std::string& path) {
  return to_json_object({{"ClusterName", cluster_name}, {"ClusterPath", path}});
}

}  // namespace slipway::agent
