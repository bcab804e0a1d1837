#include "slipway/oci/image.hpp"

#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"

namespace slipway::oci {
namespace {

/// Docker's layers are the same bytes under another name, but a manifest must not mix the two families.
Descriptor with_oci_type(Descriptor layer) {
  if (layer.media_type == media_type::docker_gzip_layer) layer.media_type = media_type::gzip_layer;
  if (layer.media_type == media_type::docker_plain_layer) layer.media_type = media_type::plain_layer;
  return layer;
}

}  // namespace

Platform Platform::host() {
  return {.architecture = host_architecture()};
}

Platform Platform::parse(std::string_view text) {
  const auto lower = to_lower(trim(text));
  const auto [architecture, variant, has_variant] =
      cut(lower.starts_with("linux/") ? cut(lower, "/").after : lower, "/");
  if (!is_one_of(architecture, {"amd64", "arm64", "arm", "386", "ppc64le", "riscv64", "s390x"}) ||
      (has_variant && !(variant.starts_with('v') && parse_integer(variant.substr(1))))) {
    throw Error{fmt::format("\"{}\" is not a platform", text),
                "write it like linux/amd64, linux/arm64 or linux/arm/v7"};
  }
  return from_json(JsonObject{{"os", "linux"},
                              {"architecture", architecture},
                              {"variant", architecture == "arm" && !has_variant ? "v7" : variant}});
}

Platform Platform::from_json(const Json& json) {
  Platform platform{text_at(json, {"os"}), text_at(json, {"architecture"}), text_at(json, {"variant"})};
  if (is_one_of(platform.to_string(), {"linux/arm64/v8", "linux/amd64/v1"})) {
    platform.variant.clear();  // the usual ones
  }
  return platform;
}

std::string Platform::to_string() const {
  return fmt::format("{}/{}{}{}", os, architecture, variant.empty() ? "" : "/", variant);
}

JsonObject Platform::to_json() const {
  JsonObject json{{"os", os}, {"architecture", architecture}};
  if (!variant.empty()) json["variant"] = variant;
  return json;
}

bool Platform::serves(const Platform& wanted) const {
  return os == wanted.os && architecture == wanted.architecture &&
         (variant.empty() || wanted.variant.empty() || variant == wanted.variant);
}

Document Document::parse(std::string text) {
  const auto json = parse_json(text);
  if (integer_at(json, {"schemaVersion"}) != 2) throw Error{"it is no OCI or Docker manifest of version 2"};
  auto type = text_at(json, {"mediaType"});
  if (type.empty()) type = find_at(json, {"manifests"}) != nullptr ? media_type::index : media_type::manifest;
  return {std::move(type), std::move(text)};
}

bool Document::is_index() const {
  return is_one_of(media_type, {media_type::index, media_type::docker_index});
}

Image Image::assemble(Json config, std::vector<Layer> layers) {
  JsonArray diff_ids;
  for (const auto& layer : layers) diff_ids.emplace_back(layer.diff_id);
  set_at(config, {"rootfs"}, JsonObject{{"type", "layers"}, {"diff_ids", diff_ids}});
  return assemble(text_blob(media_type::config, to_json(config)), std::move(layers), Deadline{});
}

Image Image::assemble(BlobPtr config_blob, std::vector<Layer> layers, const Deadline& deadline) {
  JsonArray descriptors;
  for (const auto& layer : layers) {
    descriptors.emplace_back(with_oci_type(layer.blob->descriptor()).to_json());
  }
  const JsonObject manifest{{"schemaVersion", 2},
                            {"mediaType", media_type::manifest},
                            {"config", config_blob->descriptor().to_json()},
                            {"layers", descriptors}};
  auto config = parse_json(config_blob->open(deadline).head(largest_document));
  return {{std::string{media_type::manifest}, to_json(manifest)},
          std::move(config_blob),
          std::move(config),
          std::move(layers)};
}

Image Image::from_manifest(Document manifest, const std::function<BlobPtr(const Descriptor&)>& find_blob,
                           const Deadline& deadline) {
  const auto json = parse_json(manifest.text);
  const auto config = Descriptor::from_json(value_at(json, {"config"}));
  if (config.size > largest_document) {
    throw Error{
        fmt::format("its configuration is larger than the limit of {}", format_size(largest_document))};
  }
  Image image{.manifest = std::move(manifest), .config_blob = find_blob(config)};
  image.config = parse_json(image.config_blob->open(deadline).head(largest_document));

  const auto diff_ids = strings_at(image.config, {"rootfs", "diff_ids"});
  const auto listed = items_at(json, {"layers"});
  if (diff_ids.size() != listed.size()) {
    throw Error{fmt::format("its manifest lists {}, and its configuration {}",
                            count_of(listed.size(), "layer"), diff_ids.size()),
                "check that it is a container image, and no other artifact"};
  }
  for (const auto& layer : listed) {
    image.layers.push_back({find_blob(Descriptor::from_json(layer)), diff_ids[image.layers.size()]});
  }
  return image;
}

Document make_index(std::span<const Image> images) {
  JsonArray entries;
  for (const auto& image : images) {
    auto entry = image.manifest.descriptor().to_json();
    entry["platform"] = image.platform().to_json();
    entries.emplace_back(std::move(entry));
  }
  return {
      std::string{media_type::index},
      to_json(JsonObject{{"schemaVersion", 2}, {"mediaType", media_type::index}, {"manifests", entries}})};
}

Descriptor select_platform(const Document& index, const Platform& platform) {
  const auto json = parse_json(index.text);
  std::vector<std::string> others;
  for (const auto& entry : items_at(json, {"manifests"})) {
    const auto* stated = find_at(entry, {"platform"});
    if (stated == nullptr || Platform::from_json(*stated).serves(platform)) {
      return Descriptor::from_json(entry);
    }
    others.push_back(Platform::from_json(*stated).to_string());
  }
  std::erase(others, "unknown/unknown");  // attestations
  throw Error{fmt::format("it has no image for {}{}{}", platform.to_string(),
                          others.empty() ? "" : ", only for ", join(others, ", "))};
}

}  // namespace slipway::oci
