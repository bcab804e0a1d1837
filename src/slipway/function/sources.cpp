#include "slipway/function/sources.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include <algorithm>

#include "slipway/base/digest.hpp"
#include "slipway/base/encoding.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/base/unicode.hpp"

namespace slipway::function {
namespace {

namespace fs = std::filesystem;
using Type = Sources::Entry::Type;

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

IgnoreRules IgnoreRules::of_project(const Path& directory) {
  IgnoreRules rules;
  for (const auto* tools : {".git", ".func", ".funcignore", ".gitignore"}) rules.add(tools);
  for (const auto* values : {"/func.yaml*", ".func.yaml.*", "*.env", ".env.*", ".envrc", ".npmrc"}) {
    rules.add(values);
  }
  for (const auto* backups : {"*~", ".*.sw?", ".#*", "#*#"}) rules.add(backups);
  const auto file = directory / ".funcignore";
  try {
    auto text = path_exists(file) ? decode_text(read_file(file, mebibyte)) : "";
    std::ranges::replace(text, '\r', '\n');
    for (const auto line : split(text, '\n')) {
      if (!trim(line).starts_with('#')) rules.add(trim(line));
    }
  } catch (Error& error) {
    error.add_context(file.string());
    throw;
  }
  return rules;
}

void IgnoreRules::add(std::string_view pattern) {
  while (pattern.ends_with('/')) pattern.remove_suffix(1);
  if (pattern.starts_with("./")) pattern.remove_prefix(1);
  while (pattern.starts_with("**/")) pattern.remove_prefix(3);
  if (pattern.starts_with('/')) {
    paths_.emplace_back(pattern.substr(1));
  } else if (!pattern.empty()) {
    globs_.emplace_back(pattern);
  }
}

bool IgnoreRules::ignores(const Path& relative) const {
  const auto matches = [](const std::string& glob, const Path& path) {
    return glob == path.native() || fnmatch(glob.c_str(), path.c_str(), FNM_PATHNAME) == 0;
  };
  const auto name = relative.filename();
  return std::ranges::any_of(paths_, [&](const auto& path) { return matches(path, relative); }) ||
         std::ranges::any_of(
             globs_, [&](const auto& glob) { return matches(glob, name) || matches(glob, relative); });
}

Sources::Sources(Path directory, const IgnoreRules& rules) : directory_{std::move(directory)} {
  scan({}, rules);
}

void Sources::scan(const Path& relative, const IgnoreRules& rules) {
  for (const auto& found : list_directory(directory_ / relative)) {
    const auto path = relative / found.filename();
    struct stat status{};
    if (rules.ignores(path) || lstat(found.c_str(), &status) != 0) continue;
    if (S_ISDIR(status.st_mode)) {
      if (path_exists(found / "pyvenv.cfg")) continue;
      entries_.push_back({path, Type::directory});
      scan(path, rules);
    } else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
      entries_.push_back({path, S_ISREG(status.st_mode) ? Type::file : Type::link,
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
    if (entry.type != Type::link) continue;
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
      case Type::directory: files.add_directory(place); break;
      case Type::link: files.add_link(place, read_symlink(directory_ / entry.path)); break;
      case Type::file: files.add_from_host(place, directory_ / entry.path); break;
    }
  }
  return files;
}

void Sources::copy_to(const Path& destination) const {
  fs::create_directories(destination);
  for (const auto& entry : entries_) {
    switch (entry.type) {
      case Type::directory: fs::create_directory(destination / entry.path); break;
      case Type::link: fs::copy_symlink(directory_ / entry.path, destination / entry.path); break;
      case Type::file: copy_path(directory_ / entry.path, destination / entry.path); break;
    }
  }
}

}  // namespace slipway::function
