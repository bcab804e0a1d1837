#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace slipway::scorecard {

struct Test {
  std::string image;
  std::string unique_id;
  /// Replaces the image's own, unless it is empty.
  std::vector<std::string> entrypoint;
  std::map<std::string, std::string, std::less<>> labels;
  /// A directory in the container whose files are gathered afterwards. Empty for none.
  std::string storage_path;
  /// The configuration's, which a run fills in. It beats the runner's own.
  std::string service_account;

  /// For people: the label "test", else the entrypoint, else the image.
  std::string title() const;
};

struct Stage {
  bool parallel = false;
  std::vector<Test> tests;
};

struct Configuration {
  std::string service_account;
  /// For the tests that have none of their own.
  std::string storage_path;
  std::vector<Stage> stages;

  /// Reads operator-sdk's config.yaml. The flat form of its first releases becomes one parallel stage.
  /// Throws an `Error` with the file and line.
  static Configuration read(const std::filesystem::path& file);
};

}  // namespace slipway::scorecard
