#include "slipway/cluster/node/images/users.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/parallel.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/kube/object.hpp"

namespace slipway::cluster {
namespace {

namespace builtin = kube::builtin;

constexpr std::size_t lists_at_once = 4;

/// `routes` is null where names do not count.
void gather(const Json& value, std::string_view key, const ImageRoutes* routes,
            std::set<std::string>& mentions) {
  for (const auto& member : members_at(value, {})) gather(member.value(), member.key(), routes, mentions);
  for (const auto& item : items_at(value, {})) gather(item, key, routes, mentions);
  if (!value.is_string()) return;
  const std::string_view text = value.get_string();
  mentions.merge(oci::digests_in(text));
  // An image volume has a "reference".
  if (routes == nullptr || !(to_lower(key).ends_with("image") || key == "reference")) return;
  if (const auto name = routes->canonical(text)) {
    mentions.insert((name->digest.empty() ? *name : name->at(name->digest)).to_string());
  }
}

/// Each comes before those that are made from it, so an image that is handed down meanwhile is not missed.
std::vector<kube::Resource> built_in_users() {
  return {builtin::config_maps(),
          {"", "v1", "PodTemplate", "podtemplates", true},
          {"batch", "v1", "CronJob", "cronjobs", true},
          {"batch", "v1", "Job", "jobs", true},
          builtin::deployments(),
          {"apps", "v1", "StatefulSet", "statefulsets", true},
          {"apps", "v1", "DaemonSet", "daemonsets", true},
          {"apps", "v1", "ControllerRevision", "controllerrevisions", true},
          builtin::replica_sets(),
          {"", "v1", "ReplicationController", "replicationcontrollers", true},
          builtin::pods()};
}

/// Each at the version that is stored, if that is served: it needs no conversion webhook to answer.
std::vector<kube::Resource> custom_resources(kube::Client& client, const Deadline& deadline) {
  std::vector<kube::Resource> resources;
  const auto note = [&](const Json& definition) {
    std::string chosen;
    for (const auto& version : items_at(definition, {"spec", "versions"})) {
      if (flag_at(version, {"served"}) && (chosen.empty() || flag_at(version, {"storage"})))
        chosen = text_at(version, {"name"});
    }
    if (!chosen.empty() && kube::condition_of(definition, "Established").is_true()) {
      resources.push_back({text_at(definition, {"spec", "group"}), chosen,
                           text_at(definition, {"spec", "names", "kind"}),
                           text_at(definition, {"spec", "names", "plural"}),
                           text_at(definition, {"spec", "scope"}) == "Namespaced"});
    }
    return false;
  };
  client.list(all_of(builtin::custom_resource_definitions()), deadline, {.page_size = 20, .keep = note});
  return resources;
}

std::vector<ImageUser> users_among(kube::Client& client, const kube::Resource& resource,
                                   const ImageRoutes& routes, const std::set<std::string>& wanted,
                                   const Deadline& deadline) try {
  std::vector<ImageUser> users;
  const auto note = [&](const Json& object) {
    auto mentions = images_mentioned_in(object, routes);
    std::erase_if(mentions, [&](const std::string& each) { return !wanted.contains(each); });
    if (mentions.empty()) return false;
    const auto place = resource.namespaced ? kube::namespace_of(object) + "/" : "";
    users.push_back({resource, kube::uid_of(object),
                     fmt::format("{} {}{}", resource.kind, place, kube::name_of(object)),
                     std::move(mentions)});
    return false;
  };
  client.list(all_of(resource), deadline, {.keep = note});
  return users;
} catch (Error& error) {
  error.add_context(fmt::format("cannot tell which images the cluster's {} use", resource.plural));
  throw;
}

}  // namespace

kube::Collection all_of(const kube::Resource& resource) {
  return {.resource = resource, .quiet = true, .watch_length = std::chrono::hours{1}};
}

std::set<std::string> images_mentioned_in(const Json& object, const ImageRoutes& routes) {
  std::set<std::string> mentions;
  for (const auto& member : members_at(object, {})) {
    if (member.key() == "metadata") continue;
    // A pod's status names its image by any one of the tags that it has.
    gather(member.value(), member.key(), member.key() == "status" ? nullptr : &routes, mentions);
  }
  return mentions;
}

std::vector<ImageUser> find_image_users(kube::Client& client, const ImageRoutes& routes,
                                        const std::set<std::string>& wanted, const Deadline& deadline) {
  if (wanted.empty()) return {};
  const auto custom = custom_resources(client, deadline);
  std::vector<std::vector<ImageUser>> found(custom.size());
  parallel_for(custom.size(), lists_at_once,
               [&](std::size_t i) { found[i] = users_among(client, custom[i], routes, wanted, deadline); });
  for (const auto& resource : built_in_users())
    found.push_back(users_among(client, resource, routes, wanted, deadline));

  std::vector<ImageUser> users;
  for (auto& some : found) std::ranges::move(some, std::back_inserter(users));
  return users;
}

UserWatch::UserWatch(kube::Client& client, const ImageRoutes& routes, std::vector<ImageUser> users,
                     std::function<void()> on_release)
    : routes_{routes}, users_{std::move(users)}, on_release_{std::move(on_release)} {
  std::set<kube::Resource> resources;
  for (const auto& user : users_) {
    resources.insert(user.resource);
    mentions_.insert(user.mentions.begin(), user.mentions.end());
  }
  const auto release = [this] {
    if (!is_outdated_.exchange(true)) on_release_();
  };
  const auto is_user = [this](const Json& object) {
    return std::ranges::count(users_, kube::uid_of(object), &ImageUser::uid) > 0;
  };
  for (const auto& resource : resources) {
    const auto hear = [this, resource, release](const kube::WatchEvent& event) {
      const auto is_released = [&](const ImageUser& user) {
        return user.resource == resource && releases(user, event);
      };
      if (std::ranges::any_of(users_, is_released)) release();
    };
    // The resource itself may have gone.
    const auto hear_trouble = [release](const Error&) { release(); };
    followers_.emplace_back(client, all_of(resource),
                            controller::Follower::Listener{hear, hear_trouble, is_user});
  }
}

bool UserWatch::releases(const ImageUser& user, const kube::WatchEvent& event) const {
  using enum kube::WatchEvent::Type;
  const auto object = std::ranges::find(event.objects, user.uid, kube::uid_of);
  if (object == event.objects.end()) return event.type == listed;
  return event.type == deleted ||
         !std::ranges::includes(images_mentioned_in(*object, routes_), user.mentions);
}

}  // namespace slipway::cluster
