#pragma once

#include <condition_variable>
#include <map>
#include <memory>

#include "slipway/agent/config/init_objects.hpp"
#include "slipway/kube/client.hpp"

namespace slipway::agent {

/// A template that has not changed keeps its address, so these compare by content.
using Sources = std::vector<std::shared_ptr<const InitTemplate>>;

/// The targets, and the templates that they name, at one moment.
struct Configuration {
  /// By name.
  std::vector<InitTarget> targets;
  std::map<std::string, std::shared_ptr<const InitTemplate>> templates;

  /// Adds a target's sources. Throws `Error` if one is missing.
  void add_sources(const InitTarget& target, Sources& sources) const;

  bool operator==(const Configuration&) const = default;
};

/// Reads the configuration from the server when asked, and not from a watch: that may lag, and a workspace
/// must get every target that was there before it. Callers share readings. Thread-safe.
class ConfigurationReader {
 public:
  /// `client` must outlive this object.
  ConfigurationReader(kube::Client& client, std::string selector, bool allow_environment)
      : client_{client}, selector_{std::move(selector)}, allow_environment_{allow_environment} {}

  /// A reading that began after `time`, and after the last `note_change`. Throws as `kube::Client` does.
  std::shared_ptr<const Configuration> read_after(Clock::time_point time, const Deadline& deadline);
  void note_change();

  kube::Collection targets() const { return {.resource = init_targets(), .label_selector = selector_}; }
  static kube::Collection templates() { return {.resource = init_templates(), .metadata_only = true}; }

 private:
  struct Parsed {
    std::string version;
    std::shared_ptr<const InitTemplate> content;
  };

  std::shared_ptr<const Configuration> read(const Deadline& deadline);

  kube::Client& client_;
  std::string selector_;
  bool allow_environment_;
  /// Only for the one who reads.
  std::map<std::string, Parsed> parsed_;

  std::mutex mutex_;
  std::condition_variable_any finished_;
  bool reading_ = false;
  std::shared_ptr<const Configuration> latest_;
  Clock::time_point latest_began_;
  Clock::time_point changed_;
};

}  // namespace slipway::agent
