#include "slipway/scorecard/bundle.hpp"

#include <fmt/core.h>

#include "slipway/archive/unpacker.hpp"
#include "slipway/base/text.hpp"
#include "slipway/oci/pull.hpp"
#include "slipway/scorecard/bundle_files.hpp"
#include "slipway/scorecard/shapes.hpp"

namespace slipway::scorecard {
namespace {

StringMap annotations_in(const Path& root, const Path& file) {
  const auto document = read_first_document(read_file(root / file), root / file);
  if (!document) return {};
  require_shape(Field{document->root()}, "Annotations");
  return Field{document->root()}["annotations"].text_map();
}

StringMap find_annotations(const Path& root) {
  if (!std::filesystem::is_directory(root)) {
    throw Error{root.string() + " is not a directory", "name a bundle's directory, or its image"};
  }
  const Path usual = "metadata/annotations.yaml";
  if (auto found = path_exists(root / usual) ? annotations_in(root, usual) : StringMap{}; !found.empty()) {
    return found;
  }
  for (const auto& file : visible_files(root)) {
    try {
      if (auto found = annotations_in(root, file); !found.empty()) return found;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): most files are something else
    }
  }
  throw Error{fmt::format("{} is no bundle: it has no {} with annotations", root.string(), usual.string()),
              "name the directory that holds manifests and metadata"};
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
    : directory_{std::move(directory)}, annotations_{find_annotations(directory_)} {}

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
  const auto annotation = [this](const std::string& name) {
    const auto found = annotations_.find("operators.operatorframework.io.test." + name);
    return found != annotations_.end() ? found->second : "";
  };
  const bool is_named = annotation("mediatype.v1") == "scorecard+v1" && !annotation("config.v1").empty();
  const auto folder = inside_bundle(is_named ? annotation("config.v1") : "tests/scorecard");
  if (!folder) {
    throw Error{
        fmt::format("the bundle's annotations put its tests outside it, in {}", annotation("config.v1")),
        "name the file with --config"};
  }
  return directory_ / *folder / "config.yaml";
}

}  // namespace slipway::scorecard
