#include "slipway/scorecard/bundle/files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "slipway/archive/compression.hpp"
#include "slipway/archive/tar_reader.hpp"
#include "slipway/archive/tar_writer.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::scorecard {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t config_map_limit = mebibyte;

struct SizedFile {
  std::uint64_t size = 0;
  Path path;
};

void list_files(const Path& root, const Path& folder, std::vector<SizedFile>& files) {
  for (const auto& entry : list_directory(root / folder)) {
    const auto path = folder / entry.filename();
    if (fs::is_symlink(entry)) {
      throw Error{
          fmt::format("{} in the bundle is a symbolic link, which a pod could not follow", path.string()),
          "put the file itself there"};
    }
    if (fs::is_directory(entry)) list_files(root, path, files);
    if (fs::is_regular_file(entry)) files.push_back({fs::file_size(entry), path});
  }
}

Error too_large(const std::string& problem, std::vector<SizedFile> files) {
  constexpr std::size_t shown = 5;
  std::ranges::stable_sort(files, std::greater{}, &SizedFile::size);
  files.resize(std::min(files.size(), shown));
  std::string list;
  for (const auto& file : files) {
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", file.path.string(), format_size(file.size));
  }
  return Error{fmt::format("{}; its largest files are {}", problem, list),
               "move what the tests do not need out of the bundle"};
}

}  // namespace

std::vector<Path> visible_files(const Path& root, const Path& folder) {
  std::vector<Path> files;
  for (const auto& entry : list_directory(root / folder)) {
    const auto name = entry.filename();
    std::error_code ignored;
    if (name.string().starts_with('.')) continue;
    if (fs::is_regular_file(entry, ignored)) files.push_back(folder / name);
    if (is_directory(symlink_status(entry, ignored))) {
      std::ranges::copy(visible_files(root, folder / name), std::back_inserter(files));
    }
  }
  return files;
}

void require_links_to_files(const Path& root, const Path& folder) {
  std::error_code ignored;
  if (!is_directory(root / folder, ignored)) return;
  for (const auto& entry : list_directory(root / folder)) {
    const auto path = folder / entry.filename();
    if (!fs::is_symlink(entry, ignored)) {
      require_links_to_files(root, path);
    } else if (!fs::is_regular_file(entry, ignored)) {
      throw Error{path.string() + " is a symbolic link that leads to no file",
                  "remove it, or put a copy there"};
    }
  }
}

std::optional<Path> inside_bundle(const Path& folder) {
  auto plain = (folder.relative_path() / "").lexically_normal().parent_path();
  if (folder.relative_path().lexically_normal().string().starts_with("..")) return std::nullopt;
  return plain;
}

std::string pack_for_config_map(const Path& root, const Deadline& deadline) {
  std::vector<SizedFile> files;
  list_files(root, {}, files);
  std::uint64_t total = 0;
  for (const auto& file : files) total += file.size;
  if (total > archive::max_unpacked_bytes) {
    throw too_large(fmt::format("the bundle is {}, past the limit of {}", format_size(total),
                                format_size(archive::max_unpacked_bytes)),
                    files);
  }

  archive::Tree tree;
  tree.add_from_host({}, root);
  std::string packed;
  std::uint64_t size = 0;
  archive::Gzip gzip{[&](std::string_view bytes) {
    size += bytes.size();
    if (size <= config_map_limit) packed += bytes;
  }};
  tree.write([&](std::string_view bytes) { gzip.add(bytes); }, deadline);
  gzip.finish();
  if (size <= config_map_limit) return packed;
  throw too_large(fmt::format("the bundle is {} when compressed, and a ConfigMap holds {}", format_size(size),
                              format_size(config_map_limit)),
                  files);
}

std::size_t gzipped_size(std::string_view bytes) {
  std::size_t size = 0;
  archive::Gzip gzip{[&](std::string_view piece) { size += piece.size(); }};
  gzip.add(bytes);
  gzip.finish();
  return size;
}

}  // namespace slipway::scorecard
