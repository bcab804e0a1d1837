#include "slipway/archive/unpacker.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "slipway/base/error.hpp"
#include "slipway/base/system_error.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::archive {
namespace {

namespace fs = std::filesystem;
using Type = TarReader::Entry::Type;

/// What an empty file or a directory costs on a disk, so that millions of them reach the limit too.
constexpr std::uint64_t cost_of_an_entry = 4096;

bool climbs(const Path& path) {
  return std::ranges::find(path, "..") != path.end();
}

/// Nothing if `path` is not under `prefix`.
std::optional<Path> below(const Path& path, const Path& prefix) {
  const auto rooted = [](const Path& each) {
    return (Path{"/root"} / each.relative_path() / "").lexically_normal().parent_path();
  };
  auto rest = rooted(path).lexically_relative(rooted(prefix));
  if (climbs(rest)) return std::nullopt;
  return rest == "." ? Path{} : rest;
}

std::optional<Path> place_of(const TarReader::Entry& entry, const Path& prefix) {
  if (climbs(entry.path)) {
    throw Error{fmt::format("the archive's entry \"{}\" leads out of its folder", entry.path)};
  }
  return below(entry.path, prefix);
}

}  // namespace

std::vector<std::string> Unpacker::unpack(TarReader& reader, const Path& prefix) {
  Links links;
  make_directories({});
  while (const auto entry = reader.next()) {
    if (const auto path = place_of(*entry, prefix)) add(reader, *entry, *path, links, prefix);
  }
  return copy_links(links);
}

void Unpacker::unpack_layer(TarReader& reader) {
  constexpr std::string_view whiteout = ".wh.";
  Links links;
  std::set<Path> of_this_layer;
  while (const auto entry = reader.next()) {
    const auto path = place_of(*entry, {}).value_or(Path{});
    const auto name = path.filename().string();
    if (name == ".wh..wh..opq") {
      for (const auto& other : list_directory(directory_ / path.parent_path())) {
        if (!of_this_layer.contains(path.parent_path() / other.filename())) remove_tree(other);
      }
    } else if (name.starts_with(whiteout)) {
      const auto hidden = name.substr(whiteout.size());
      if (!is_one_of(hidden, {"", ".", ".."})) remove_tree(directory_ / path.parent_path() / hidden);
    } else {
      add(reader, *entry, path, links, {});
      for (auto each = path; !each.empty(); each = each.parent_path()) of_this_layer.insert(each);
    }
  }
  copy_links(links);
}

void Unpacker::add(TarReader& reader, const TarReader::Entry& entry, const Path& path, Links& links,
                   const Path& prefix) {
  if (path.empty()) return;
  count(cost_of_an_entry);
  links.erase(path);
  if (entry.type == Type::directory) return make_directories(path);
  if (entry.type == Type::file) {
    return write(path, entry.executable, [&](const ByteSink& sink) { reader.copy_to(sink); });
  }

  const auto target = entry.type == Type::symbolic_link ? Path{entry.path}.parent_path() / entry.link_target
                                                        : Path{entry.link_target};
  links[path] = entry.type == Type::other ? Path{} : below(target, prefix).value_or(Path{});
}

std::vector<std::string> Unpacker::copy_links(const Links& links) {
  std::vector<std::string> left_out;
  for (auto [path, target] : links) {
    for (int hops = 0; hops < 8 && links.contains(target); ++hops) target = links.at(target);
    std::error_code absent;
    if (!is_regular_file(symlink_status(directory_ / target, absent))) {
      left_out.push_back(path);
      continue;
    }
    const auto source = FileSlice::open(directory_ / target);
    write(path, false, [&](const ByteSink& sink) { source.copy_to(sink, Deadline{}); });
  }
  return left_out;
}

void Unpacker::write(const Path& path, bool executable, const std::function<void(const ByteSink&)>& content) {
  make_directories(path.parent_path());
  remove_tree(directory_ / path);
  const auto file = open_file(directory_ / path, O_WRONLY | O_CREAT | O_EXCL, executable ? 0755 : 0644);
  content([&](std::string_view bytes) {
    count(bytes.size());
    write_all(file.get(), bytes);
  });
}

/// What stands in the way is replaced, be it a link that was there before.
void Unpacker::make_directories(const Path& path) {
  std::error_code problem;
  fs::create_directories(directory_, problem);
  auto reached = directory_;
  for (const auto& name : path) {
    reached /= name;
    if (is_directory(symlink_status(reached, problem))) continue;
    count(cost_of_an_entry);
    remove_tree(reached);
    if (mkdir(reached.c_str(), 0755) != 0) {
      throw_system_error("cannot create the directory " + reached.string());
    }
  }
}

void Unpacker::count(std::uint64_t bytes) {
  written_ += bytes;
  if (written_ > limit_) throw Error{"it unpacks past the limit of " + format_size(limit_)};
}

}  // namespace slipway::archive
