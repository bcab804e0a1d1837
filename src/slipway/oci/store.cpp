#include "slipway/oci/store.hpp"

#include <fmt/core.h>

#include <set>

#include "slipway/archive/tar_writer.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/document/fields.hpp"

namespace slipway::oci {
namespace {

constexpr auto name_annotation = "org.opencontainers.image.ref.name";
constexpr auto layout_marker = R"({"imageLayoutVersion":"1.0.0"})";

std::string place_in_layout(const std::string& digest) {
  return fmt::format("blobs/sha256/{}", cut(digest, ":").after);
}

std::string format_index(const std::map<Reference, Descriptor>& manifests) {
  JsonArray entries;
  for (const auto& [name, manifest] : manifests) {
    auto entry = manifest.to_json();
    entry["annotations"] =
        JsonObject{{name_annotation, name.to_string()}, {"io.containerd.image.name", name.to_string()}};
    entries.emplace_back(std::move(entry));
  }
  return to_json(JsonObject{{"schemaVersion", 2}, {"mediaType", media_type::index}, {"manifests", entries}});
}

std::vector<BlobPtr> all_blobs_of(const Image& image) {
  std::vector blobs{text_blob(image.manifest.media_type, image.manifest.text), image.config_blob};
  for (const auto& layer : image.layers) blobs.push_back(layer.blob);
  return blobs;
}

/// A name with a digest means the image that has it, under any tag of that repository.
auto find_in(const std::map<Reference, Descriptor>& index, const Reference& name) {
  return std::ranges::find_if(index, [&](const auto& each) {
    return each.first == name || (each.first.name() == name.name() && each.second.digest == name.digest);
  });
}

Error not_in_store(const Reference& name) {
  return Error{fmt::format("there is no image {} in the local store", name.to_string()),
               "see: slipway image list --local"};
}

}  // namespace

std::uint64_t NamedImage::size() const {
  std::uint64_t total = 0;
  for (const auto& layer : image.layers) total += layer.blob->descriptor().size;
  return total;
}

Store::Store(Deadline deadline) : directory_{state_directory() / "images"}, deadline_{std::move(deadline)} {}

std::vector<NamedImage> Store::list() const {
  const auto turn = lock();
  std::vector<NamedImage> images;
  for (const auto& [name, manifest] : read_index()) images.push_back({name, read_image(manifest, false)});
  return images;
}

std::optional<NamedImage> Store::find(const Reference& name) const {
  if (!path_exists(directory_)) return std::nullopt;
  const auto turn = lock();
  const auto index = read_index();
  const auto found = find_in(index, name);
  if (found == index.end()) return std::nullopt;
  return NamedImage{name, read_image(found->second, true),
                    std::chrono::file_clock::to_sys(last_write_time(file_of(found->second.digest)))};
}

NamedImage Store::get(const Reference& name) const {
  if (auto found = find(name)) return *found;
  throw not_in_store(name);
}

void Store::add(const Image& image, std::span<const Reference> names) const {
  for (const auto& name : names) {
    if (!name.tag.empty() && !name.digest.empty())
      throw Error{name.to_string() + " cannot be a stored image's name", "name it by a tag alone"};
  }
  const auto turn = lock();
  auto index = read_index();
  for (const auto& blob : all_blobs_of(image)) write_blob(*blob);
  last_write_time(file_of(image.digest()), std::chrono::file_clock::now());
  for (const auto& name : names) index.insert_or_assign(name, image.manifest.descriptor());
  commit(index);
}

void Store::remove(std::span<const Reference> names) const {
  const auto turn = lock();
  const auto index = read_index();
  auto rest = index;
  for (const auto& name : names) {
    const auto found = find_in(index, name);
    if (found == index.end()) throw not_in_store(name);
    rest.erase(found->first);
  }
  commit(rest);
}

FileLock Store::lock() const {
  make_private_directories(directory_ / "blobs/sha256");
  return FileLock::acquire(directory_ / ".lock", {}, deadline_);
}

Path Store::file_of(const std::string& digest) const {
  return directory_ / place_in_layout(digest);
}

Store::Index Store::read_index() const try {
  Index index;
  if (!path_exists(directory_ / "index.json")) return index;
  const auto json = parse_json(read_file(directory_ / "index.json"));
  Fields{json}.objects("manifests");
  for (const auto& entry : items_at(json, {"manifests"})) {
    index.emplace(Reference::parse(Fields{entry}.object("annotations").text(name_annotation)),
                  Descriptor::from_json(entry));
  }
  return index;
} catch (Error& error) {
  error.add_context("cannot read the images in " + directory_.string());
  throw;
}

Image Store::read_image(const Descriptor& manifest, bool opens_layers) const {
  const auto find_blob = [&](const Descriptor& blob) {
    const bool is_layer = contains(blob.media_type, "tar");
    return stored_blob(blob, opens_layers || !is_layer ? FileSlice::open(file_of(blob.digest)) : FileSlice{});
  };
  return Image::from_manifest(Document::parse(read_file(file_of(manifest.digest))), find_blob, deadline_);
}

void Store::write_blob(const Blob& blob) const {
  const auto file = file_of(blob.descriptor().digest);
  if (path_exists(file)) return;
  const auto content = blob.open(deadline_);
  write_file_durably(file, [&](int fd) {
    content.copy_to([&](std::string_view bytes) { write_all(fd, bytes); }, deadline_);
  });
}

/// Also frees what no name leads to any more, and what a killed command has left.
void Store::commit(const Index& index) const {
  std::set<Path> used;
  for (const auto& [name, manifest] : index) {
    used.insert(file_of(manifest.digest));
    for (const auto& digest : digests_in(read_file(file_of(manifest.digest)))) used.insert(file_of(digest));
  }
  write_file(directory_ / "oci-layout", layout_marker);
  write_file_durably(directory_ / "index.json", format_index(index));
  for (const auto& file : list_directory(directory_ / "blobs/sha256")) {
    if (!used.contains(file)) remove_tree(file);
  }
}

void write_image_archive(std::span<const NamedImage> images, const ByteSink& sink, const Deadline& deadline) {
  archive::Tree tree;
  for (const auto* directory : {"blobs", "blobs/sha256"}) tree.add_directory(directory);
  std::map<Reference, Descriptor> manifests;
  JsonArray for_docker;
  for (const auto& [name, image, time] : images) {
    for (const auto& blob : all_blobs_of(image))
      tree.add_content(place_in_layout(blob->descriptor().digest), blob->open(deadline));
    manifests.emplace(name, image.manifest.descriptor());
    JsonArray layers;
    for (const auto& layer : image.layers)
      layers.emplace_back(place_in_layout(layer.blob->descriptor().digest));
    JsonArray tags;
    if (!name.tag.empty()) tags.emplace_back(name.name() + ":" + name.tag);
    for_docker.emplace_back(JsonObject{{"Config", place_in_layout(image.config_blob->descriptor().digest)},
                                       {"RepoTags", tags},
                                       {"Layers", layers}});
  }
  tree.add_text("oci-layout", layout_marker);
  tree.add_text("index.json", format_index(manifests));
  tree.add_text("manifest.json", to_json(for_docker));
  tree.write(sink, deadline);
}

}  // namespace slipway::oci
