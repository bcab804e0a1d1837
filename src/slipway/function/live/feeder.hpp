#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "slipway/function/build/build.hpp"
#include "slipway/function/deploy/deployer.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::function {

/// Keeps every container of one image with a launcher on the build that is wanted, those that start later
/// too, for the life of this object. Calls throw `Error`.
class Feeder {
 public:
  /// `image` holds `build` and a launcher that knows `token`.
  Feeder(std::shared_ptr<kube::Client> client, FunctionRef ref, std::string image, std::string token,
         const Build& build, Duration timeout, Progress progress);

  /// For the containers that start from now on.
  void want(const Build& build, const std::string& readiness_path);
  /// Returns once all that run serve it, and whether any had another.
  bool feed_all(const std::stop_token& stop);

 private:
  using Layers = std::vector<oci::Layer>;

  void follow(const std::stop_token& stop);
  bool feed(const Json& pod, const Deadline& deadline);
  std::set<std::string> paths_in(const Layers& layers, const Deadline& deadline);

  const std::shared_ptr<kube::Client> client_;
  const FunctionRef ref_;
  const std::string image_;
  const std::string token_;
  const Layers in_image_;
  const Duration timeout_;
  const Progress progress_;

  std::mutex mutex_;
  Layers wanted_ = in_image_;
  std::string readiness_path_;
  struct Container {
    /// Those of the process that serves.
    Layers layers;
    /// Also what a build that failed has left.
    std::set<std::string> paths;
    bool is_intact = true;
  };
  /// By their IDs.
  std::map<std::string, Container> containers_;
  std::map<std::string, std::set<std::string>> paths_by_layer_;
  std::jthread follower_;
};

}  // namespace slipway::function
