#pragma once

#include <string>

#include "support/basics.hpp"
#include "support/places.hpp"

namespace slipway::test {

/// A copy of examples/scorecard/bundle, for a test to change.
class ExampleBundle : public Scratch {
 public:
  static constexpr auto csv = "manifests/lighthouse.yaml";
  static constexpr auto crd = "manifests/beacons.yaml";
  static constexpr auto annotations = "metadata/annotations.yaml";
  static constexpr auto config = "tests/scorecard/config.yaml";

  ExampleBundle() { copy_path(source_directory() / "examples/scorecard/bundle", path()); }

  /// Replaces the first `old_text`, which must be there. With none, `new_text` becomes the whole file.
  void edit(const Path& file, const std::string& old_text, const std::string& new_text) const {
    write(file, old_text.empty() ? new_text : replaced(read_file(path() / file), old_text, new_text));
  }

 private:
  static std::string replaced(std::string text, const std::string& old_text, const std::string& new_text) {
    return text.replace(text.find(old_text), old_text.size(), new_text);
  }
};

}  // namespace slipway::test
