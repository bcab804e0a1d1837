#include "slipway/oci/image_archive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "slipway/archive/compression.hpp"
#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/base/text/unicode.hpp"

namespace slipway::oci {
namespace {

using archive::TarReader;

/// An image is absent or for another platform, which is no damage: another may serve in its place.
class Unusable : public Error {
 public:
  explicit Unusable(const Error& reason) : Error{reason} {}
};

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

  bool has(const Path& path) const { return files_.contains(path) || links_.contains(path); }

  const File& at(const std::string& name) const {
    auto path = normalized(name);
    for (int hops = 0; hops < 8 && links_.contains(path); ++hops) path = links_.at(path);
    if (!files_.contains(path))
      throw Unusable{Error{fmt::format("it lacks {}", name), "save the image again"}};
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

std::vector<std::string> names_in(const Json& entry) {
  std::vector<std::string> names;
  for (const auto* key : {"io.containerd.image.name", "org.opencontainers.image.ref.name"}) {
    // The second often holds a tag alone, and containerd also lists an image under its ID.
    auto name = text_at(entry, {"annotations", key});
    if (name.find_first_of("/:") != std::string::npos && !is_digest(name)) names.push_back(std::move(name));
  }
  return names;
}

void add_name(ArchivedImage& image, const Reference& name) {
  const auto is_same = [&](const Reference& other) {
    return other == name && other.spelling == name.spelling;
  };
  if (std::ranges::none_of(image.names, is_same)) image.names.push_back(name);
}

/// A layout lists an image once for each of its names, and may list it once for each platform too. Each group
/// has the entries of one image, the newest first.
std::vector<std::vector<Json>> group_by_name(std::span<const Json> entries) {
  std::vector<std::vector<Json>> groups;
  std::map<std::vector<std::string>, std::size_t> places;
  std::set<Platform> nameless;
  for (const auto& entry : entries) {
    if (find_at(entry, {"annotations", "io.containerd.manifest.subject"}) != nullptr)
      continue;  // a signature
    const auto platform = Platform::from_json(value_at(entry, {"platform"}));
    if (platform.os == "unknown") continue;  // an attestation
    auto key = names_in(entry);
    if (key.empty()) key = {text_at(entry, {"annotations", "org.opencontainers.image.ref.name"})};
    // Those without a name belong together only if their platforms tell them apart.
    if (key.front().empty() && (platform.os.empty() || !nameless.insert(platform).second)) {
      key = {text_at(entry, {"digest"})};
    }
    const auto place = places.try_emplace(key, groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].insert(groups[place].begin(), entry);
  }
  return groups;
}

bool has_several_platforms(std::span<const Json> entries) {
  return std::ranges::any_of(entries, [&](const Json& each) {
    return value_at(each, {"platform"}) != value_at(entries.front(), {"platform"});
  });
}

class ImageReader {
 public:
  ImageReader(const Contents& contents, const Platform& platform, const Progress& progress,
              const Deadline& deadline)
      : contents_{contents}, platform_{platform}, progress_{progress}, deadline_{deadline} {}

  std::vector<ArchivedImage> read() {
    const bool is_layout = contents_.has("index.json");
    if (!is_layout && !contents_.has("manifest.json")) {
      throw Error{"it holds neither index.json nor manifest.json, so it is no image archive",
                  "make one with docker save, not docker export"};
    }
    is_layout ? read_layout() : read_docker_archive();
    if (images_.empty()) throw Error{"it holds no image for " + platform_.to_string()};
    return std::move(images_);
  }

 private:
  static constexpr std::size_t deepest_index = 16;
  static constexpr std::size_t most_documents = 10'000;

  bool can_run(const Platform& platform) const {
    return platform_ == Platform::host() ? platform.runs_on_host() : platform.serves(platform_);
  }

  Error wrong_platform(const Image& image) const {
    return Error{
        fmt::format("it holds an image for {}, not {}", image.platform().to_string(), platform_.to_string()),
        fmt::format("build it for {0}, or fetch it with: slipway image pull --platform {0} REF",
                    platform_.to_string())};
  }

  void add(ArchivedImage image, const std::vector<std::string>& names) {
    auto same = std::ranges::find(images_, image.digests(), &ArchivedImage::digests);
    if (same == images_.end()) same = images_.insert(same, std::move(image));
    for (const auto& name : names) add_name(*same, Reference::parse(name));
  }

  void read_layout() {
    const auto layout = contents_.json_of("index.json");
    const auto groups = group_by_name(items_at(layout, {"manifests"}));
    for (const auto& entries : groups) {
      const auto names = names_in(entries.front());
      if (entries_for(entries, platform_).empty()) {
        if (!names.empty()) {
          progress_.warning(
              fmt::format("{} is left out: it is not for {}", names.front(), platform_.to_string()));
        }
        continue;
      }
      auto found = best_of(entries, 0);
      // Such a layout's own list is the image's index.
      if (groups.size() == 1 && has_several_platforms(items_at(layout, {"manifests"}))) {
        found.indexes.push_back({std::string{media_type::index}, contents_.text_of("index.json")});
      }
      add(std::move(found), names);
    }
    if (contents_.has("manifest.json")) add_dockers_names();
  }

  /// Some tools write a layout's names only into the list that they add for Docker.
  void add_dockers_names() {
    const auto list = contents_.json_of("manifest.json");
    for (const auto& entry : items_at(list, {})) {
      for (const auto& text : strings_at(entry, {"RepoTags"})) {
        const auto name = Reference::parse(text);
        const auto has_name = [&](const ArchivedImage& each) {
          return std::ranges::count(each.names, name) > 0;
        };
        const auto owner = std::ranges::find(
            images_, text_at(entry, {"Config"}),
            [](const ArchivedImage& each) { return path_of(each.image.config_blob->descriptor()); });
        if (owner != images_.end() && std::ranges::none_of(images_, has_name)) owner->names.push_back(name);
      }
    }
  }

  /// An archive may lack the images of some entries, and only an image tells the platform of an entry that
  /// states none. So each that may serve is tried, and if none does, the error is the first one's.
  ArchivedImage best_of(std::span<const Json> entries, std::size_t depth) {
    std::optional<Error> refusal;
    for (const auto& entry : entries_for(entries, platform_)) {
      try {
        return image_at(Descriptor::from_json(entry), depth);
      } catch (const Unusable& error) {
        if (!refusal) refusal = error;
      }
    }
    throw Unusable{refusal.value_or(Error{"it holds no image for " + platform_.to_string()})};
  }

  ArchivedImage image_at(const Descriptor& descriptor, std::size_t depth) {
    deadline_.throw_if_cancelled();
    if (depth > deepest_index || ++documents_read_ > most_documents) throw Error{"it has too many indexes"};
    auto document = document_at(descriptor);
    if (document.is_index()) {
      try {
        select_platform(document, platform_);
      } catch (const Error& error) {
        throw Unusable{error};
      }
      const auto json = parse_json(document.text);
      auto found = best_of(items_at(json, {"manifests"}), depth + 1);
      found.indexes.push_back(std::move(document));
      return found;
    }
    const auto find_blob = [this](const Descriptor& each) {
      return stored_blob(each, verified(each).content);
    };
    auto image = Image::from_manifest(std::move(document), find_blob, deadline_);
    if (!can_run(image.platform())) throw Unusable{wrong_platform(image)};
    return {.image = std::move(image)};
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

  void read_docker_archive() {
    const auto list = contents_.json_of("manifest.json");
    for (const auto& entry : items_at(list, {})) {
      auto image = read_docker_image(entry);
      if (!can_run(image.platform())) throw wrong_platform(image);
      add({.image = std::move(image)}, strings_at(entry, {"RepoTags"}));
    }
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
  const Progress& progress_;
  const Deadline& deadline_;
  std::vector<ArchivedImage> images_;
  std::size_t documents_read_ = 0;
};

}  // namespace

std::vector<std::string> ArchivedImage::digests() const {
  std::vector all{image.digest()};
  for (const auto& index : indexes) all.push_back(index.descriptor().digest);
  return all;
}

std::vector<ArchivedImage> read_image_archive(int fd, const std::string& name, const Platform& platform,
                                              const Progress& progress, const Deadline& deadline) {
  TarReader reader{fd, name, deadline};
  const Contents contents{reader, progress};
  try {
    return ImageReader{contents, platform, progress, deadline}.read();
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
      throw Error{name + " holds an image without a name", hint_for(Cause::unnamed_image)};
    }
    const auto digests = each.digests();
    for (const auto& given : each.names) {
      if (given.digest.empty() || std::ranges::count(digests, given.digest) > 0) continue;
      throw Error{fmt::format("wrong digest in {}: the image in {} has {}", given.to_string(), name,
                              join(digests, " and ")),
                  hint_for(Cause::unusable_digest)};
    }
  }
  return images;
}

}  // namespace slipway::oci
