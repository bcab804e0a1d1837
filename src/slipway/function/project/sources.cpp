#include "slipway/function/project/sources.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "slipway/base/crypto/digest.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/encoding.hpp"

namespace slipway::function {
namespace {

namespace fs = std::filesystem;
using EntryType = Sources::Entry::Type;

constexpr auto ignore_file = ".funcignore";

/// The time of the last change of status is there because no program can set it back.
std::string signature_of(const struct stat& status) {
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace

std::string file_signature(const Path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? signature_of(status) : "";
}

struct Sources::IgnoreFile {
  Path directory;
  IgnoreRules rules;
  const IgnoreFile* above = nullptr;

  /// The nearest file that has a pattern for the path decides.
  bool excludes(const Path& path, bool is_directory) const {
    const auto verdict =
        rules.excludes(directory.empty() ? path : path.lexically_relative(directory), is_directory);
    return verdict ? *verdict : above != nullptr && above->excludes(path, is_directory);
  }
};

Sources::Sources(Path directory, const IgnoreRules& rules) : directory_{std::move(directory)} {
  scan({}, rules, nullptr);
}

Sources Sources::of_project(Path directory, std::vector<std::string> leftovers) {
  auto never = std::move(leftovers);
  never.insert(never.end(), {".git", ".func", ignore_file, ".gitignore"});
  never.insert(never.end(), {"/func.yaml*", ".func.yaml.*", "*.env", ".env.*", ".envrc", ".npmrc"});
  never.insert(never.end(), {"*~", ".*.sw?", ".#*", "\\#*#"});  // editors' backups
  Sources sources{std::move(directory)};
  const IgnoreFile none;
  sources.scan({}, IgnoreRules{never}, &none);
  return sources;
}

void Sources::scan(const Path& relative, const IgnoreRules& rules, const IgnoreFile* above) {
  const auto listing = list_directory(directory_ / relative);
  const auto file = directory_ / relative / ignore_file;
  std::optional<IgnoreFile> own;
  if (above != nullptr && std::ranges::count(listing, file) > 0) {
    above = &own.emplace(IgnoreFile{relative, IgnoreRules::read(file), above});
  }
  for (const auto& found : listing) {
    const auto path = relative / found.filename();
    struct stat status{};
    if (lstat(found.c_str(), &status) != 0) continue;
    const bool is_directory = S_ISDIR(status.st_mode);
    if (rules.excludes(path, is_directory).value_or(false)) continue;
    if (above != nullptr && above->excludes(path, is_directory)) continue;
    if (is_directory) {
      if (path_exists(found / "pyvenv.cfg")) continue;
      entries_.push_back({path, EntryType::directory});
      scan(path, rules, above);
    } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
      entries_.push_back({path, S_ISREG(status.st_mode) ? EntryType::file : EntryType::link,
                          static_cast<std::uint64_t>(status.st_size), signature_of(status)});
    }
  }
}

std::string Sources::fingerprint(const Filter& only) const {
  Hasher hasher{Hasher::Algorithm::sha256};
  for (const auto& entry : entries_) {
    if (!only || only(entry)) hasher.add(fmt::format("{}{}{}\n", entry.path.native(), '\0', entry.signature));
  }
  return to_hex(hasher.finish());
}

void Sources::require_self_contained() const {
  for (const auto& entry : entries_) {
    if (entry.type != EntryType::link) continue;
    const auto target = read_symlink(directory_ / entry.path);
    if (target.is_absolute() || *(entry.path.parent_path() / target).lexically_normal().begin() == "..") {
      throw Error{fmt::format("the link {} leads to {}, outside the project or by an absolute path",
                              entry.path.string(), target.string()),
                  "copy the file into the project, or list the link in .funcignore"};
    }
  }
}

archive::Tree Sources::tree(const Filter& only) const {
  archive::Tree files{function_user};
  for (const auto& entry : entries_) {
    if (!only(entry)) continue;
    const auto place = image_directory / entry.path;
    for (auto above = place.parent_path(); above != "/"; above = above.parent_path()) {
      files.add_directory(above);
    }
    switch (entry.type) {
      case EntryType::directory: files.add_directory(place); break;
      case EntryType::link: files.add_link(place, read_symlink(directory_ / entry.path)); break;
      case EntryType::file: files.add_from_host(place, directory_ / entry.path); break;
    }
  }
  return files;
}

void Sources::copy_to(const Path& destination) const {
  fs::create_directories(destination);
  for (const auto& entry : entries_) {
    switch (entry.type) {
      case EntryType::directory: fs::create_directory(destination / entry.path); break;
      case EntryType::link: fs::copy_symlink(directory_ / entry.path, destination / entry.path); break;
      case EntryType::file: copy_path(directory_ / entry.path, destination / entry.path); break;
    }
  }
}

}  // namespace slipway::function
