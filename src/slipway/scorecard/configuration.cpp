#include "slipway/scorecard/configuration.hpp"

#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/scorecard/bundle/field.hpp"
#include "slipway/scorecard/bundle/shapes.hpp"

namespace slipway::scorecard {
namespace {

std::string storage_path_in(const Field& parent) {
  const auto path = parent["storage"]["spec"]["mountPath"]["path"];
  const Path mount = path.text();
  if (!mount.empty() && (!mount.is_absolute() || !mount.lexically_normal().has_relative_path())) {
    throw error_at(path.location(), "the storage path must be an absolute one below /",
                   "write it like /test-output");
  }
  return mount;
}

Stage read_stage(const Field& parent, bool parallel) {
  Stage stage{parallel};
  for (const auto& test : parent["tests"].elements()) {
    if (trim(test["image"].text()).empty()) throw error_at(test.location(), "this test has no image");
    stage.tests.push_back({test["image"].text(), test["uniqueID"].text(), test["entrypoint"].texts(),
                           test["labels"].text_map(), storage_path_in(test)});
  }
  return stage;
}

}  // namespace

std::string Test::title() const {
  if (const auto label = labels.find("test"); label != labels.end()) return label->second;
  return entrypoint.empty() ? image : join(entrypoint, " ");
}

Configuration Configuration::read(const std::filesystem::path& file) {
  const auto document = read_first_document(read_file(file), file);
  if (!document) throw Error{file.string() + " is empty", "list the tests under stages"};
  const Field root{document->root()};
  require_shape(root, "Configuration");
  if (root["stages"].is_absent() && root["tests"].is_absent()) {
    throw error_at(root.location(), "this has neither stages nor tests, so it is no scorecard configuration",
                   hint_for(Cause::wrong_configuration));
  }

  Configuration configuration{root["serviceaccount"].text(), storage_path_in(root)};
  for (const auto& stage : root["stages"].elements()) {
    configuration.stages.push_back(read_stage(stage, stage["parallel"].is_true()));
  }
  if (!root["tests"].is_absent()) configuration.stages.push_back(read_stage(root, true));
  return configuration;
}

}  // namespace slipway::scorecard
