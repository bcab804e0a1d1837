#include "slipway/scorecard/bundle/annotations.hpp"

#include <fmt/core.h>

#include "slipway/scorecard/bundle/files.hpp"
#include "slipway/scorecard/bundle/shapes.hpp"

namespace slipway::scorecard {
namespace {

std::optional<document::Document> with_annotations(const Path& root, const Path& file) {
  auto document = read_first_document(read_file(root / file), file);
  if (!document) return std::nullopt;
  const Field content{document->root()};
  require_shape(content, "Annotations");
  if (content["annotations"].text_map().empty()) return std::nullopt;
  return document;
}

}  // namespace

document::Document read_annotations(const Path& root) {
  if (!std::filesystem::is_directory(root)) {
    throw Error{root.string() + " is not a directory", "name a bundle's directory, or its image"};
  }
  const Path usual = "metadata/annotations.yaml";
  if (path_exists(root / usual)) {
    if (auto found = with_annotations(root, usual)) return std::move(*found);
  }
  for (const auto& file : visible_files(root)) {
    try {
      if (auto found = with_annotations(root, file)) return std::move(*found);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): most files are something else
    }
  }
  throw Error{fmt::format("{} is no bundle: it has no {} with annotations", root.string(), usual.string()),
              "name the directory that holds manifests and metadata"};
}

Error leads_outside(const Path& root, std::string_view key, std::string hint) {
  const auto document = read_annotations(root);
  const auto folder = Field{document.root()}["annotations"].at_key(key);
  return error_at(folder.location(),
                  fmt::format("the annotation {} is \"{}\", which is outside the bundle", key, folder.text()),
                  std::move(hint));
}

}  // namespace slipway::scorecard
