#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "slipway/base/progress.hpp"

namespace slipway::scorecard {

/// An operator bundle in a directory. Cheap to copy. Calls throw `Error`.
class Bundle {
 public:
  /// Reads the metadata, without which a directory is no bundle.
  explicit Bundle(std::filesystem::path directory);
  /// Pulls a bundle image, with Docker's or Podman's credentials, into a directory that goes with the last
  /// copy.
  static Bundle pull(const std::string& image, const Progress& progress = {},
                     const std::stop_token& stop = {});

  const std::filesystem::path& directory() const { return directory_; }
  const std::map<std::string, std::string, std::less<>>& annotations() const { return annotations_; }
  /// Where the annotations say that the tests' configuration is. It may not exist.
  std::filesystem::path configuration_file() const;

 private:
  std::filesystem::path directory_;
  std::map<std::string, std::string, std::less<>> annotations_;
  std::shared_ptr<const void> owner_;
};

}  // namespace slipway::scorecard
