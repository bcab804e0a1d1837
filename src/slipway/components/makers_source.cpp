#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "slipway/archive/programs.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/sources.hpp"
#include "slipway/document/read/document.hpp"
#include "slipway/net/http/download.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::components {
namespace {

constexpr std::string_view envtest_index =
    "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml";
constexpr std::string_view kubernetes_releases = "https://dl.k8s.io/release";

struct EnvtestArchive {
  Version release;
  std::string url;
  std::string sha512;
};

class MakersSites {
 public:
  MakersSites(const std::string& mirror, const Deadline& deadline) : mirror_{mirror}, deadline_{deadline} {}

  std::string mirrored(std::string_view url) const {
    if (mirror_.empty()) return std::string{url};
    return fmt::format("{}{}{}", mirror_, mirror_.ends_with('/') ? "" : "/", cut(url, "://").after);
  }

  std::string fetch_text(std::string_view url) const {
    return net::fetch_text(mirrored(url), 16 * mebibyte, deadline_);
  }

  /// `marker` is "stable" or "stable-1.34".
  Version kubernetes_release(std::string_view marker) const {
    const auto url = fmt::format("{}/{}.txt", kubernetes_releases, marker);
    if (const auto release = Version::parse(trim(fetch_text(url)))) return *release;
    throw Error{mirrored(url) + " names no release"};
  }

 private:
  const std::string& mirror_;
  const Deadline& deadline_;
};

class MakersSource {
 public:
  MakersSource(const std::string& mirror, const FetchRequest& request, const Deadline& deadline)
      : sites_{mirror, deadline}, request_{request}, deadline_{deadline} {}

  void fetch() const {
    const auto& program = request_.program;
    if (program.maker == Maker::kubernetes) return fetch_part_of_kubernetes();
    try {
      fetch_own_release();
    } catch (const Error&) {
      // A mirror may have nothing but what envtest needs.
      const auto archive = program.in_envtest_archive && !request_.wanted.version
                               ? newest_envtest_archive(request_.kubernetes.any_patch())
                               : std::nullopt;
      if (!archive) throw;
      fetch_archive(archive->url, Hasher::Algorithm::sha512, archive->sha512);
    }
  }

 private:
  /// controller-tools packs only some releases, but three programs in one small download.
  void fetch_part_of_kubernetes() const {
    const auto& program = request_.program;
    auto release = request_.wanted.version.value_or(request_.kubernetes);
    const auto archive =
        program.in_envtest_archive || !release.patch ? newest_envtest_archive(release) : std::nullopt;
    if (!release.patch)
      release = archive ? archive->release : sites_.kubernetes_release("stable-" + release.to_string());
    request_.begin(release, "upstream");
    if (archive && program.in_envtest_archive)
      return fetch_archive(archive->url, Hasher::Algorithm::sha512, archive->sha512);
    const auto url = fmt::format("{}/v{}/bin/linux/{}/{}", kubernetes_releases, release.to_string(),
                                 host_architecture(), program.name);
    fetch_listed(url, url + ".sha256");
  }

  /// Nothing also if the list cannot be had, since the releases' own sites can do without it.
  std::optional<EnvtestArchive> newest_envtest_archive(const Version& range) const try {
    std::optional<EnvtestArchive> newest;
    for (const auto& index :
         document::read_values(sites_.fetch_text(envtest_index), sites_.mirrored(envtest_index))) {
      for (const auto& [tag, files] : members_at(index, {"releases"})) {
        const auto release = Version::parse(tag);  // leaves out pre-releases
        const auto* file = find_at(
            files, {fmt::format("envtest-{}-linux-{}.tar.gz", std::string_view{tag}, host_architecture())});
        if (release && file != nullptr && range.admits(*release) && (!newest || *release > newest->release)) {
          newest = {*release, text_at(*file, {"selfLink"}), text_at(*file, {"hash"})};
        }
      }
    }
    return newest;
  } catch (const Error&) {
    return std::nullopt;
  }

  void fetch_archive(const std::string& url, Hasher::Algorithm algorithm, std::string_view digest) const {
    const auto file = request_.directory / "archive.tar.gz";
    net::download_file({sites_.mirrored(url), file, algorithm, std::string{digest}}, request_.progress,
                       deadline_);
    std::map<std::string, Path> wanted;
    for (const auto& program : catalog()) {
      for (const auto& name : program.files()) wanted.emplace(name, request_.directory / name);
    }
    archive::extract_programs(file, wanted, deadline_);
  }

  void fetch_own_release() const {
    const auto& program = request_.program;
    auto release = request_.wanted.admits(program.pinned) ? program.pinned
                                                          : program.stepping_stone.value_or(program.pinned);
    if (request_.wanted.version && request_.wanted.version->patch) release = *request_.wanted.version;
    request_.begin(release, "upstream");
    const auto fill = [&](std::string_view pattern, const std::string& url) {
      return fmt::format(fmt::runtime(pattern), fmt::arg("version", release.to_string()),
                         fmt::arg("arch", host_architecture()), fmt::arg("machine", host_machine()),
                         fmt::arg("url", url));
    };
    const auto url = fill(program.download, {});
    program.checksum.empty() ? fetch_listed(url, net::resolve_url(url, fill(program.checksums, url)))
                             : fetch_file(url, program.checksum);
  }

  /// The list has lines of "DIGEST  FILE", or is one digest.
  void fetch_listed(const std::string& url, const std::string& list_url) const {
    const auto file = Path{url}.filename();
    const auto list = sites_.fetch_text(list_url);
    for (const auto line : split(list, '\n')) {
      const auto entry = cut(trim(line), " ");
      auto listed = trim(entry.after);
      if (listed.starts_with('*')) listed.remove_prefix(1);
      if (entry.found ? Path{listed}.filename() == file : entry.before == trim(list))
        return fetch_file(url, entry.before);
    }
    throw Error{fmt::format("{} does not list {}", sites_.mirrored(list_url), file.string())};
  }

  /// An archive or a bare program.
  void fetch_file(const std::string& url, std::string_view sha256) const {
    if (url.ends_with("gz")) return fetch_archive(url, Hasher::Algorithm::sha256, sha256);
    net::download_file({.url = sites_.mirrored(url),
                        .destination = request_.directory / request_.program.name,
                        .expected_hex = std::string{sha256}},
                       request_.progress, deadline_);
  }

  MakersSites sites_;
  const FetchRequest& request_;
  const Deadline& deadline_;
};

}  // namespace

void fetch_from_makers(const std::string& mirror, const FetchRequest& request, const Deadline& deadline) {
  MakersSource{mirror, request, deadline}.fetch();
}

Version newest_kubernetes_release(const std::string& mirror, const Deadline& deadline) {
  return MakersSites{mirror, deadline}.kubernetes_release("stable");
}

}  // namespace slipway::components
