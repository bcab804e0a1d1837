#include "support/image_files.hpp"

#include "support/basics.hpp"
#include "support/programs.hpp"

namespace slipway::test {
namespace {

std::string content_of(const oci::BlobPtr& blob) {
  return blob->open(Deadline{}).head(blob->descriptor().size);
}

std::string hex_of(const std::string& digest) {
  return digest.substr(digest.find(':') + 1);
}

}  // namespace

oci::Image image_of(const std::vector<std::string>& texts, const oci::Platform& platform,
                    oci::Packing packing) {
  std::vector<oci::Layer> layers;
  for (const auto& text : texts) {
    archive::Tree tree;
    tree.add_text("layer-" + std::to_string(layers.size()), text);
    layers.push_back(oci::make_layer(tree, packing, Deadline{}));
  }
  return oci::Image::assemble(JsonObject{{"os", platform.os}, {"architecture", platform.architecture}},
                              layers);
}

ImageFiles docker_archive(const oci::Image& image, const std::string& name) {
  const auto config = hex_of(image.config_blob->descriptor().digest) + ".json";
  ImageFiles files{{config, content_of(image.config_blob)}};
  JsonArray layers;
  for (const auto& layer : image.layers) {
    const auto file = std::to_string(layers.size()) + "/layer.tar";
    files[file] = content_of(layer.blob);
    layers.emplace_back(file);
  }
  const auto tags = name.empty() ? JsonArray{} : JsonArray(1, Json(name));
  files["manifest.json"] =
      to_json(JsonArray{JsonObject{{"Config", config}, {"RepoTags", tags}, {"Layers", layers}}});
  return files;
}

ImageFiles oci_archive(const std::vector<oci::Image>& images, const std::string& name) {
  ImageFiles files{{"oci-layout", R"({"imageLayoutVersion":"1.0.0"})"}};
  const auto add = [&](const std::string& content) {
    files["blobs/sha256/" + sha256_hex(content)] = content;
  };
  for (const auto& image : images) {
    add(image.manifest.text);
    add(content_of(image.config_blob));
    for (const auto& layer : image.layers) add(content_of(layer.blob));
  }
  const auto index = oci::make_index(images);
  add(index.text);
  auto entry = index.descriptor().to_json();
  entry["annotations"] =
      JsonObject{{"io.containerd.image.name", name}, {"org.opencontainers.image.ref.name", "tag"}};
  files["index.json"] = to_json(JsonObject{{"schemaVersion", 2}, {"manifests", JsonArray(1, entry)}});
  return files;
}

std::string to_tar(const ImageFiles& files) {
  const Scratch scratch;
  for (const auto& [name, content] : files) scratch.write(name, content);
  return run({"tar", "-cf", "-", "-C", scratch.path(), "."}).out;
}

}  // namespace slipway::test
