#include "slipway/oci/image_archive.hpp"

#include <fmt/core.h>

#include <map>

#include "slipway/archive/compression.hpp"
#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/base/unicode.hpp"

namespace slipway::oci {
namespace {

using archive::TarReader;

/// An archive's files by path. They can come in any order, so all are read before any is understood.
class Contents {
 public:
  struct File {
    Descriptor descriptor;
    FileSlice content;
  };

  Contents(TarReader& reader, const Progress& progress) {
    using enum TarReader::Entry::Type;
    Spool spool;
    std::uint64_t total = 0;
    while (const auto entry = reader.next()) {
      const auto path = normalized(entry->path);
      if (entry->type == symbolic_link) links_[path] = normalized(path.parent_path() / entry->link_target);
      if (entry->type == hard_link) links_[path] = normalized(entry->link_target);
      if (entry->type != file) continue;
      Digester digester;
      reader.copy_to([&](std::string_view bytes) {
        digester.add(bytes);
        spool.append(bytes);
        progress.status("reading the archive: " + format_size(total += bytes.size()));
      });
      files_[path] = {digester.finish(), spool.cut()};
    }
  }

  bool has(const Path& path) const { return files_.contains(path); }

  const File& at(const std::string& name) const {
    auto path = normalized(name);
    for (int hops = 0; hops < 8 && links_.contains(path); ++hops) path = links_.at(path);
    if (!has(path)) throw Error{fmt::format("it lacks {}", name), "save the image again"};
    return files_.at(path);
  }

  std::string text_of(const std::string& name) const {
    const auto& content = at(name).content;
    if (content.size > largest_document) {
      throw Error{fmt::format("{} is larger than the limit of {}", name, format_size(largest_document))};
    }
    return content.head(largest_document);
  }

  Json json_of(const std::string& name) const {
    const auto text = text_of(name);
    try {
      return parse_json(decode_text(text));
    } catch (Error& error) {
      error.add_context(name);
      throw;
    }
  }

 private:
  static Path normalized(const Path& path) { return ("/" / path).lexically_normal().relative_path(); }

  std::map<Path, File> files_;
  std::map<Path, Path> links_;
};

class ImageReader {
 public:
  ImageReader(const Contents& contents, const Platform& platform, const Deadline& deadline)
      : contents_{contents}, platform_{platform}, deadline_{deadline} {}

  std::vector<ArchivedImage> read() const {
    const bool is_layout = contents_.has("index.json");
    if (!is_layout && !contents_.has("manifest.json")) {
      throw Error{"it holds neither index.json nor manifest.json, so it is no image archive",
                  "make one with docker save, not docker export"};
    }
    auto images = is_layout ? read_layout() : read_docker_archive();
    if (images.empty()) throw Error{"it holds no image for " + platform_.to_string()};
    for (const auto& each : images) {
      if (each.image.platform() == platform_) continue;
      throw Error{fmt::format("it holds an image for {}, not {}", each.image.platform().to_string(),
                              platform_.to_string()),
                  "build or pull it with --platform " + platform_.to_string()};
    }
    return images;
  }

 private:
  std::vector<ArchivedImage> read_layout() const {
    const auto index = contents_.json_of("index.json");
    std::vector<ArchivedImage> images;
    for (const auto& entry : items_at(index, {"manifests"})) {
      const auto* platform = find_at(entry, {"platform"});
      if (platform != nullptr && Platform::from_json(*platform) != platform_) continue;
      if (find_at(entry, {"annotations", "io.containerd.manifest.subject"}) != nullptr) {
        continue;  // a signature
      }
      auto document = document_at(Descriptor::from_json(entry));
      while (document.is_index()) document = document_at(select_platform(document, platform_));
      const auto find_blob = [this](const Descriptor& each) {
        return stored_blob(each, verified(each).content);
      };
      images.push_back({names_in(entry), Image::from_manifest(std::move(document), find_blob, deadline_)});
    }
    return images;
  }

  static std::vector<Reference> names_in(const Json& entry) {
    for (const auto* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"}) {
      // The second often holds a tag alone.
      const auto name = text_at(entry, {"annotations", key});
      if (name.find_first_of("/:") != std::string::npos) return {Reference::parse(name)};
    }
    return {};
  }

  static std::string path_of(const Descriptor& blob) {
    return fmt::format("blobs/sha256/{}", cut(blob.digest, ":").after);
  }

  const Contents::File& verified(const Descriptor& blob) const {
    const auto& file = contents_.at(path_of(blob));
    blob.require_match(file.descriptor);
    return file;
  }

  Document document_at(const Descriptor& blob) const {
    verified(blob);
    return Document::parse(contents_.text_of(path_of(blob)));
  }

  std::vector<ArchivedImage> read_docker_archive() const {
    const auto list = contents_.json_of("manifest.json");
    std::vector<ArchivedImage> images;
    for (const auto& entry : items_at(list, {})) {
      auto& each = images.emplace_back(ArchivedImage{.image = read_docker_image(entry)});
      for (const auto& name : strings_at(entry, {"RepoTags"})) each.names.push_back(Reference::parse(name));
    }
    return images;
  }

  /// This format has no manifest. The configuration's digest is in its file's name, and it has the layers'.
  Image read_docker_image(const Json& entry) const {
    const auto config_name = text_at(entry, {"Config"});
    auto [config, config_content] = contents_.at(config_name);
    config.media_type = media_type::config;
    auto named = Path{config_name}.stem().string();
    if (!named.starts_with("sha256:")) named.insert(0, "sha256:");
    if (is_digest(named)) Descriptor{{}, named, config.size}.require_match(config);

    const auto diff_ids = strings_at(contents_.json_of(config_name), {"rootfs", "diff_ids"});
    const auto files = strings_at(entry, {"Layers"});
    if (files.size() != diff_ids.size()) {
      throw Error{fmt::format("manifest.json lists {}, and {} lists {}", count_of(files.size(), "layer"),
                              config_name, diff_ids.size())};
    }
    std::vector<Layer> layers;
    for (const auto& file : files) layers.push_back(read_docker_layer(file, diff_ids[layers.size()]));
    return Image::assemble(stored_blob(config, config_content), std::move(layers), deadline_);
  }

  Layer read_docker_layer(const std::string& name, const std::string& diff_id) const {
    auto [stored, content] = contents_.at(name);
    const auto compression = archive::compression_of(content);
    auto plain = stored;
    try {
      if (compression != archive::Compression::none) {
        Digester digester;
        archive::decompress(content, [&](std::string_view bytes) { digester.add(bytes); }, deadline_);
        plain = digester.finish();
      }
      Descriptor{{}, diff_id, plain.size}.require_match(plain);
    } catch (Error& error) {
      error.add_context(name);
      throw;
    }
    stored.media_type = compression == archive::Compression::none   ? media_type::plain_layer
                        : compression == archive::Compression::gzip ? media_type::gzip_layer
                                                                    : media_type::zstd_layer;
    return {stored_blob(stored, content), diff_id};
  }

  const Contents& contents_;
  const Platform& platform_;
  const Deadline& deadline_;
};

}  // namespace

std::vector<ArchivedImage> read_image_archive(int fd, const std::string& name, const Platform& platform,
                                              const Progress& progress, const Deadline& deadline) {
  TarReader reader{fd, name, deadline};
  const Contents contents{reader, progress};
  try {
    return ImageReader{contents, platform, deadline}.read();
  } catch (Error& error) {
    error.add_context(name);
    throw;
  }
}

std::vector<ArchivedImage> with_names(std::vector<ArchivedImage> images, const std::string& name,
                                      const std::optional<Reference>& tag) {
  for (auto& each : images) {
    if (tag && each.image.digest() != images.front().image.digest()) {
      throw Error{name + " holds several images, and a tag can name only one", "leave the tag out"};
    }
    if (tag) each.names = {*tag};
    if (each.names.empty()) {
      throw Error{name + " holds an image without a name",
                  "give it one with --tag REF, or tag: in slipway.yaml"};
    }
  }
  if (tag) images.resize(1);
  return images;
}

}  // namespace slipway::oci
