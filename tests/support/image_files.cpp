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

void add_blob(const std::string& content, ImageFiles& files) {
  files["blobs/sha256/" + sha256_hex(content)] = content;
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
  return oci::Image::assemble(platform.to_json(), layers);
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
  Layout layout;
  JsonArray entries;
  for (const auto& image : images) entries.push_back(layout.add(image, image.platform()));
  return layout.files(JsonArray(1, Layout::named(layout.add_index(entries), name)));
}

Json Layout::add(const oci::Image& image, const std::optional<oci::Platform>& platform) {
  add_blob(image.manifest.text, files_);
  add_blob(content_of(image.config_blob), files_);
  for (const auto& layer : image.layers) add_blob(content_of(layer.blob), files_);
  auto entry = image.manifest.descriptor().to_json();
  if (platform) entry["platform"] = platform->to_json();
  return entry;
}

Json Layout::add_index(const JsonArray& entries) {
  const auto text = to_json(
      JsonObject{{"schemaVersion", 2}, {"mediaType", oci::media_type::index}, {"manifests", entries}});
  add_blob(text, files_);
  return oci::Descriptor::of(oci::media_type::index, text).to_json();
}

ImageFiles Layout::files(const JsonArray& entries) const {
  auto all = files_;
  all["index.json"] = to_json(JsonObject{{"schemaVersion", 2}, {"manifests", entries}});
  return all;
}

Json Layout::named(Json entry, const std::string& name) {
  set_at(entry, {"annotations"},
         JsonObject{{"io.containerd.image.name", name}, {"org.opencontainers.image.ref.name", "tag"}});
  return entry;
}

Json Layout::absent(const oci::Platform& platform) {
  auto entry = oci::Descriptor::of(oci::media_type::manifest, platform.to_string()).to_json();
  entry["platform"] = platform.to_json();
  return entry;
}

std::string to_tar(const ImageFiles& files) {
  const Scratch scratch;
  for (const auto& [name, content] : files) scratch.write(name, content);
  return run({"tar", "-cf", "-", "-C", scratch.path(), "."}).out;
}

}  // namespace slipway::test
