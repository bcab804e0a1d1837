#include "slipway/oci/pack/added_links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <limits>
#include <map>
#include <optional>

#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"

namespace slipway::oci {
namespace {

namespace fs = std::filesystem;
using Addition = PackOptions::Addition;

/// Absolute, without "." or "..", and without a last slash.
Path in_image(const Path& path) {
  return ("/" / path / "").lexically_normal().parent_path();
}

bool is_within(const Path& path, const Path& directory) {
  return std::ranges::mismatch(directory, path).in1 == directory.end();
}

bool is_given_to_every_container(const Path& path) {
  constexpr std::array places{"/dev",         "/proc",           "/sys",
                              "/etc/hosts",   "/etc/hostname",   "/etc/resolv.conf",
                              "/run/secrets", "/var/run/secrets"};
  return std::ranges::any_of(places, [&](const char* place) { return is_within(path, place); });
}

/// The names in an image, as a container sees them.
class Listing {
 public:
  Listing(std::span<const Layer> layers, const Deadline& deadline) {
    for (const auto& layer : layers) add(layer, deadline);
  }

  /// Whether `path` names something once all links are followed.
  bool has(const Path& path) const {
    constexpr int most_links = 40;  // as in Linux
    std::deque<Path> ahead{path.begin(), path.end()};
    Path here = "/";
    for (int links = 0; !ahead.empty() && links <= most_links;) {
      here = in_image(here / ahead.front());
      ahead.pop_front();
      if (const auto found = targets_.find(here); found != targets_.end() && !found->second.empty()) {
        ahead.insert(ahead.begin(), found->second.begin(), found->second.end());
        here = here.parent_path();
        ++links;
      }
    }
    return ahead.empty() && (here == "/" || targets_.contains(here) || is_given_to_every_container(here));
  }

 private:
  void add(const Layer& layer, const Deadline& deadline) {
    using Type = archive::TarReader::Entry::Type;
    archive::TarReader reader{layer.blob->open(deadline), layer.blob->descriptor().digest, deadline,
                              std::numeric_limits<std::uint64_t>::max()};
    std::map<Path, Path> added;
    while (const auto entry = reader.next()) {
      const auto path = in_image(entry->path);
      if (const auto name = path.filename().string(); name.starts_with(".wh.")) {
        remove(name == ".wh..wh..opq" ? path.parent_path() : path.parent_path() / name.substr(4));
      } else {
        added[path] = entry->type == Type::symbolic_link ? entry->link_target : "";
      }
      for (auto above = path.parent_path(); above != "/"; above = above.parent_path()) {
        if (!targets_.contains(above)) added.try_emplace(above);
      }
    }
    for (auto& [path, target] : added) targets_[path] = std::move(target);
  }

  void remove(const Path& path) {
    auto each = targets_.lower_bound(path);
    while (each != targets_.end() && is_within(each->first, path)) each = targets_.erase(each);
  }

  /// Empty for all but links.
  std::map<Path, Path> targets_;
};

struct Link {
  Link(const Addition& addition, Path found)
      : source{std::move(found)},
        target{read_symlink(source)},
        place{in_image(addition.destination / source.lexically_relative(addition.source))} {}

  /// Where it leads in the image, if no other link is on the way.
  Path aim() const { return in_image(place.parent_path() / target); }

  Path source;
  Path target;
  Path place;
};

bool leads_out(const Link& link, const Path& directory) {
  const auto written = link.source.lexically_relative(directory).parent_path() / link.target;
  return link.target.is_absolute() || is_within(written.lexically_normal(), "..") ||
         (path_exists(link.source) && !is_within(canonical(link.source), canonical(directory)));
}

/// Whether `addition` puts the file that `link` leads to on this machine where it leads in the image.
bool supplies(const Addition& addition, const Link& link) {
  const auto root = in_image(addition.destination);
  const auto aim = link.aim();
  std::error_code absent;
  return is_within(aim, root) &&
         equivalent(aim == root ? addition.source : addition.source / aim.lexically_relative(root),
                    link.source, absent);
}

Error refusal_of(const Link& link) {
  const auto supply = path_exists(link.source) ? canonical(link.source).string() : "FILE";
  return Error{fmt::format("the link {} leads out of its directory to {}, which would not be in the image",
                           link.source.string(), link.target.string()),
               hint_for(Cause::link_leads_out, supply, link.aim().string())};
}

}  // namespace

void require_working_links(std::span<const Addition> additions, std::span<const Layer> layers,
                           const Deadline& deadline) {
  std::optional<Listing> image;
  const auto works = [&](const Link& link) {
    if (std::ranges::any_of(additions, [&](const Addition& each) { return supplies(each, link); }))
      return true;
    if (link.target.is_relative() && path_exists(link.source)) return false;
    if (!image) image.emplace(layers, deadline);
    return image->has(link.place);
  };
  for (const auto& addition : additions) {
    if (!is_directory(addition.source)) continue;
    for (const auto& entry : fs::recursive_directory_iterator{addition.source}) {
      if (!entry.is_symlink()) continue;
      const Link link{addition, entry.path()};
      if (leads_out(link, addition.source) && !works(link)) throw refusal_of(link);
    }
  }
}

}  // namespace slipway::oci
