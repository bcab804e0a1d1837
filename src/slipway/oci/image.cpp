#include "slipway/oci/image.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::oci {
namespace {

/// Docker's layers are the same bytes under another name, but a manifest must not mix the two families.
Descriptor with_oci_type(Descriptor layer) {
  if (layer.media_type == media_type::docker_gzip_layer) layer.media_type = media_type::gzip_layer;
  if (layer.media_type == media_type::docker_plain_layer) layer.media_type = media_type::plain_layer;
  return layer;
}

/// Orders the variants of one architecture: "v8.2" is 802.
std::int64_t level_of(const Platform& platform) {
  std::string_view variant = platform.variant;
  if (variant.empty()) {
    variant = platform.architecture == "arm" ? "v7" : platform.architecture == "arm64" ? "v8" : "v1";
  }
  const auto number = [](std::string_view text) { return parse_integer(text.substr(0, 2)).value_or(0); };
  const auto parts = cut(variant.substr(1), ".");
  return (100 * number(parts.before)) + number(parts.after);
}

/// The smaller, the better an index's entry suits `wanted`.
std::pair<int, std::int64_t> distance_of(const Json& entry, const Platform& wanted) {
  const auto* stated = find_at(entry, {"platform"});
  if (stated == nullptr) return {1, 0};
  const auto ahead = level_of(Platform::from_json(*stated)) - level_of(wanted);
  return ahead > 0 ? std::pair{2, ahead} : std::pair{0, -ahead};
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
         (variant.empty() || wanted.variant.empty() || level_of(*this) <= level_of(wanted));
}

bool Platform::runs_on_host() const {
  auto best = host();
#ifdef __x86_64__
  best.variant = "v1";
  if (__builtin_cpu_supports("x86-64-v2")) best.variant = "v2";
  if (__builtin_cpu_supports("x86-64-v3")) best.variant = "v3";
  if (__builtin_cpu_supports("x86-64-v4")) best.variant = "v4";
#endif
  return serves(best);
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

std::vector<Json> entries_for(std::span<const Json> entries, const Platform& platform) {
  std::vector<Json> serving;
  std::ranges::copy_if(entries, std::back_inserter(serving), [&](const Json& entry) {
    const auto* stated = find_at(entry, {"platform"});
    return stated == nullptr || Platform::from_json(*stated).serves(platform);
  });
  std::ranges::stable_sort(serving, {}, [&](const Json& entry) { return distance_of(entry, platform); });
  return serving;
}

Descriptor select_platform(const Document& index, const Platform& platform) {
  const auto json = parse_json(index.text);
  const auto entries = items_at(json, {"manifests"});
  if (const auto serving = entries_for(entries, platform); !serving.empty()) {
    return Descriptor::from_json(serving.front());
  }
  std::vector<std::string> others;
  for (const auto& entry : entries)
    others.push_back(Platform::from_json(value_at(entry, {"platform"})).to_string());
  std::erase(others, "unknown/unknown");  // attestations
  throw Error{fmt::format("it has no image for {}{}{}", platform.to_string(),
                          others.empty() ? "" : ", only for ", join(others, ", "))};
}

}  // namespace slipway::oci
