#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <set>
#include <string>
#include <vector>

#include "slipway/cluster/node/images/routes.hpp"
#include "slipway/controller/follower.hpp"

namespace slipway::cluster {

/// The ways in which an object refers to images: every digest in it, and outside its status the canonical
/// name in every field that is called like "image". That covers kinds of which nothing else is known.
std::set<std::string> images_mentioned_in(const Json& object, const ImageRoutes& routes);

/// A pod, or an object from which one could be made.
struct ImageUser {
  kube::Resource resource;
  std::string uid;
  /// "Deployment default/web".
  std::string label;
  std::set<std::string> mentions;
};

/// The pods, workloads, revisions, ConfigMaps and custom resources that mention any of `wanted`, each with
/// those mentions alone. Throws `Error` unless all of them could be read.
std::vector<ImageUser> find_image_users(kube::Client& client, const ImageRoutes& routes,
                                        const std::set<std::string>& wanted, const Deadline& deadline);

/// Watches some users, for as long as it lives, until one of them goes or drops a mention.
class UserWatch {
 public:
  /// `client` and `routes` must outlive this object. `on_release` is called on other threads.
  UserWatch(kube::Client& client, const ImageRoutes& routes, std::vector<ImageUser> users,
            std::function<void()> on_release);

  /// What the users mentioned at the start.
  bool covers(const std::string& mention) const { return mentions_.contains(mention); }
  bool is_outdated() const { return is_outdated_; }

 private:
  bool releases(const ImageUser& user, const kube::WatchEvent& event) const;

  const ImageRoutes& routes_;
  std::vector<ImageUser> users_;
  std::set<std::string> mentions_;
  std::function<void()> on_release_;
  std::atomic<bool> is_outdated_ = false;
  std::list<controller::Follower> followers_;
};

/// All of a resource's objects, on a server whose death is noticed anyway: an idle watch is rarely renewed.
kube::Collection all_of(const kube::Resource& resource);

}  // namespace slipway::cluster
