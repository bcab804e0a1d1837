#include "slipway/scorecard/bundle.hpp"

#include "slipway/archive/unpacker.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/oci/registry/pull.hpp"
#include "slipway/scorecard/bundle/annotations.hpp"
#include "slipway/scorecard/bundle/files.hpp"

namespace slipway::scorecard {
namespace {

StringMap annotations_of(const Path& root) {
  const auto document = read_annotations(root);
  return Field{document.root()}["annotations"].text_map();
}

void unpack(const oci::Image& image, const Path& directory, const Deadline& deadline) {
  archive::Unpacker unpacker{directory};
  for (const auto& layer : image.layers) {
    if (layer.blob->descriptor().size > archive::max_unpacked_bytes) {
      throw Error{"a layer is larger than the limit of " + format_size(archive::max_unpacked_bytes)};
    }
    archive::TarReader reader{layer.blob->open(deadline), "a layer", deadline};
    unpacker.unpack_layer(reader);
  }
}

}  // namespace

Bundle::Bundle(std::filesystem::path directory)
    : directory_{std::move(directory)}, annotations_{annotations_of(directory_)} {}

Bundle Bundle::pull(const std::string& image, const Progress& progress, const std::stop_token& stop) {
  const Deadline deadline{stop};
  const auto pulled = oci::pull_any_platform(oci::Reference::parse(image), progress, deadline);
  const auto directory = std::make_shared<TempDir>();
  try {
    unpack(pulled, directory->path(), deadline);
    Bundle bundle{directory->path()};
    bundle.owner_ = directory;
    return bundle;
  } catch (Error& error) {
    error.add_context("the image " + image);
    throw;
  }
}

std::filesystem::path Bundle::configuration_file() const {
  const std::string prefix = "operators.operatorframework.io.test.";
  const auto annotation = [&](const std::string& name) {
    const auto found = annotations_.find(prefix + name);
    return found != annotations_.end() ? found->second : "";
  };
  const bool is_named = annotation("mediatype.v1") == "scorecard+v1" && !annotation("config.v1").empty();
  const auto folder = inside_bundle(is_named ? annotation("config.v1") : "tests/scorecard");
  if (!folder) throw leads_outside(directory_, prefix + "config.v1", hint_for(Cause::wrong_configuration));
  return directory_ / *folder / "config.yaml";
}

}  // namespace slipway::scorecard
