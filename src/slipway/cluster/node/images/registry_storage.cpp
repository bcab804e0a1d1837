#include "slipway/cluster/node/images/registry_storage.hpp"

#include <chrono>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/state/node_layout.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::cluster {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::string hex_of(const std::string& digest) {
  return std::string{cut(digest, ":").after};
}

/// Not so for what has just gone. Any other trouble is thrown, since it must not pass for absence.
bool is_a(fs::file_type type, const Path& path) {
  std::error_code problem;
  const auto found = fs::symlink_status(path, problem).type();
  if (found == fs::file_type::none) throw Error{"cannot look at " + path.string() + ": " + problem.message()};
  return found == type;
}

std::vector<Path> directories_in(const Path& directory) {
  if (!is_a(fs::file_type::directory, directory)) return {};
  auto entries = list_directory(directory);
  std::erase_if(entries, [](const Path& each) { return !is_a(fs::file_type::directory, each); });
  return entries;
}

std::string text_of(const Path& file) {
  return is_a(fs::file_type::regular, file) ? read_file(file, oci::largest_document) : "";
}

/// Each has a directory of its name, which the registry leaves behind when it deletes the file in it.
std::set<std::string> digests_with(const std::string& file, const Path& directory) {
  std::set<std::string> digests;
  for (const auto& each : directories_in(directory)) {
    auto digest = "sha256:" + each.filename().string();
    if (oci::is_digest(digest) && is_a(fs::file_type::regular, each / file))
      digests.insert(std::move(digest));
  }
  return digests;
}

StoredRepository read_repository(const Path& directory) {
  StoredRepository repository{.manifests = digests_with("link", directory / "_manifests/revisions/sha256"),
                              .blobs = digests_with("link", directory / "_layers/sha256")};
  for (const auto& tag : directories_in(directory / "_manifests/tags")) {
    repository.history[tag.filename()] = digests_with("link", tag / "index/sha256");
    if (auto digest = text_of(tag / "current/link"); repository.manifests.contains(digest)) {
      repository.tags[tag.filename()] = std::move(digest);
    }
  }
  return repository;
}

/// The registry stores a blob under its SHA-256, even if it was uploaded under another kind of digest.
std::string stored_digest(const Json& descriptor, const Path& repository) {
  auto digest = text_at(descriptor, {"digest"});
  const auto [algorithm, hex, found] = cut(digest, ":");
  if (!is_one_of(algorithm, {"sha384", "sha512"}) || !consists_of(hex, "0123456789abcdef")) return digest;
  return text_of(repository / "_layers" / algorithm / hex / "link");
}

StoredManifest read_manifest(const Path& file, const Path& repository) {
  const auto json = parse_json_or_null(text_of(file));
  const auto size_of = [](const Json& part) {
    return static_cast<std::uint64_t>(integer_at(part, {"size"}).value_or(0));
  };
  StoredManifest manifest{.config = stored_digest(value_at(json, {"config"}), repository),
                          .size = size_of(value_at(json, {"config"}))};
  for (const auto& layer : items_at(json, {"layers"})) {
    manifest.layers.push_back(stored_digest(layer, repository));
    manifest.size += size_of(layer);
  }
  for (const auto& child : items_at(json, {"manifests"}))
    manifest.children.push_back(text_at(child, {"digest"}));
  return manifest;
}

bool is_abandoned(const Path& upload) {
  std::error_code problem;
  auto written = fs::last_write_time(upload / "data", problem);
  if (problem) written = fs::last_write_time(upload, problem);
  return !problem && written < fs::file_time_type::clock::now() - 1h;
}

/// No part of a repository's name starts with "_".
void read_repositories_below(const Path& storage, const Path& name, RegistryContents& contents) {
  const auto directory = storage / repository_path(name);
  for (const auto& each : directories_in(directory)) {
    const auto part = each.filename().string();
    if (!part.starts_with('_')) {
      read_repositories_below(storage, name / part, contents);
    } else if (part == "_uploads") {
      for (const auto& upload : directories_in(each)) {
        contents.uploads.push_back({upload.lexically_relative(storage), is_abandoned(upload)});
      }
    } else if (!contents.repositories.contains(name)) {
      contents.repositories[name] = read_repository(directory);
    }
  }
}

}  // namespace

RegistryContents RegistryContents::read(const Path& storage) {
  RegistryContents contents;
  read_repositories_below(storage, {}, contents);
  for (const auto& [name, repository] : contents.repositories) {
    for (const auto& digest : repository.manifests) {
      if (contents.manifests.contains(digest)) continue;
      contents.manifests[digest] =
          read_manifest(storage / blob_path(digest) / "data", storage / repository_path(name));
    }
  }
  for (const auto& group : directories_in(storage / "blobs/sha256"))
    contents.blobs.merge(digests_with("data", group));
  return contents;
}

Path storage_in(const Path& root) {
  return root / Path{node_layout::registry_storage}.relative_path() / "docker/registry/v2";
}

Path blob_path(const std::string& digest) {
  return Path{"blobs/sha256"} / hex_of(digest).substr(0, 2) / hex_of(digest);
}

Path repository_path(const std::string& repository) {
  return Path{"repositories"} / repository;
}

Path tag_path(const std::string& repository, const std::string& tag) {
  return repository_path(repository) / "_manifests/tags" / tag;
}

Path history_path(const std::string& repository, const std::string& tag, const std::string& digest) {
  return tag_path(repository, tag) / "index/sha256" / hex_of(digest);
}

Path manifest_link_path(const std::string& repository, const std::string& digest) {
  return repository_path(repository) / "_manifests/revisions/sha256" / hex_of(digest);
}

Path blob_link_path(const std::string& repository, const std::string& digest) {
  return repository_path(repository) / "_layers/sha256" / hex_of(digest);
}

std::vector<Path> repository_content_paths(const std::string& repository) {
  return {repository_path(repository) / "_manifests", repository_path(repository) / "_layers"};
}

}  // namespace slipway::cluster
