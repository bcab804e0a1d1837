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
  std::string url;
  std::string sha512;
};

class MakersSource {
 public:
  MakersSource(const std::string& mirror, const FetchRequest& request, const Progress& progress,
               const Deadline& deadline)
      : mirror_{mirror}, request_{request}, progress_{progress}, deadline_{deadline} {}

  void fetch() const {
    const auto& program = request_.program;
    if (program.maker == Maker::other) return fetch_own_release();
    const auto wanted = program.maker == Maker::kubernetes ? request_.version.value_or(request_.kubernetes)
                                                           : request_.kubernetes;
    if (wanted.patch && !program.in_envtest_archive) return fetch_from_kubernetes_release(wanted);

    const auto archives = list_envtest_archives();
    const auto newest_of = [&](const Version& range) {
      return std::find_if(archives.rbegin(), archives.rend(),
                          [&](const auto& entry) { return range.admits(entry.first); });
    };
    auto listed = newest_of(wanted);
    if (listed == archives.rend() && wanted.patch) {
      // controller-tools packs only some patch releases. Its etcd suits the others too.
      if (program.maker == Maker::kubernetes) return fetch_from_kubernetes_release(wanted);
      listed = newest_of(wanted.any_patch());
    }
    if (listed == archives.rend()) {
      throw Error{fmt::format("{} lists no Kubernetes {} for linux-{}", mirrored(envtest_index),
                              wanted.to_string(), host_architecture())};
    }
    if (!program.in_envtest_archive) return fetch_from_kubernetes_release(listed->first);
    fetch_archive(listed->second.url, Hasher::Algorithm::sha512, listed->second.sha512);
  }

 private:
  std::string mirrored(std::string_view url) const {
    if (mirror_.empty()) return std::string{url};
    return fmt::format("{}{}{}", mirror_, mirror_.ends_with('/') ? "" : "/", cut(url, "://").after);
  }

  std::string fetch_text(std::string_view url) const {
    return net::fetch_text(mirrored(url), 16 * mebibyte, deadline_);
  }

  std::map<Version, EnvtestArchive> list_envtest_archives() const {
    std::map<Version, EnvtestArchive> archives;
    for (const auto& index : document::read_values(fetch_text(envtest_index), mirrored(envtest_index))) {
      for (const auto& [tag, files] : members_at(index, {"releases"})) {
        const auto version = Version::parse(tag);  // leaves out pre-releases
        const auto* file = find_at(
            files, {fmt::format("envtest-{}-linux-{}.tar.gz", std::string_view{tag}, host_architecture())});
        if (version && file != nullptr) {
          archives[*version] = {text_at(*file, {"selfLink"}), text_at(*file, {"hash"})};
        }
      }
    }
    return archives;
  }

  void fetch_archive(const std::string& url, Hasher::Algorithm algorithm, std::string_view digest) const {
    const auto file = request_.directory / "archive.tar.gz";
    net::download_file({mirrored(url), file, algorithm, std::string{digest}}, progress_, deadline_);
    std::map<std::string, Path> wanted;
    for (const auto& program : catalog()) {
      for (const auto& name : program.files()) wanted.emplace(name, request_.directory / name);
    }
    archive::extract_programs(file, wanted, deadline_);
  }

  void fetch_from_kubernetes_release(const Version& version) const {
    const auto url = fmt::format("{}/v{}/bin/linux/{}/{}", kubernetes_releases, version.to_string(),
                                 host_architecture(), request_.program.name);
    fetch_listed(url, url + ".sha256");
  }

  void fetch_own_release() const {
    const auto& program = request_.program;
    const auto fill = [&](std::string_view pattern, const std::string& url) {
      return fmt::format(
          fmt::runtime(pattern), fmt::arg("version", request_.version.value_or(program.pinned).to_string()),
          fmt::arg("arch", host_architecture()), fmt::arg("machine", host_machine()), fmt::arg("url", url));
    };
    const auto url = fill(program.download, {});
    fetch_listed(url, net::resolve_url(url, fill(program.checksums, url)));
  }

  /// Fetches an archive or a bare program. The list has lines of "DIGEST  FILE", or is one digest.
  void fetch_listed(const std::string& url, const std::string& list_url) const {
    const auto file = Path{url}.filename();
    const auto list = fetch_text(list_url);
    for (const auto line : split(list, '\n')) {
      const auto entry = cut(trim(line), " ");
      auto listed = trim(entry.after);
      if (listed.starts_with('*')) listed.remove_prefix(1);
      if (entry.found ? Path{listed}.filename() != file : entry.before != trim(list)) continue;
      if (url.ends_with("gz")) return fetch_archive(url, Hasher::Algorithm::sha256, entry.before);
      return net::download_file({.url = mirrored(url),
                                 .destination = request_.directory / request_.program.name,
                                 .expected_hex = std::string{entry.before}},
                                progress_, deadline_);
    }
    throw Error{fmt::format("{} does not list {}", mirrored(list_url), file.string())};
  }

  const std::string& mirror_;
  const FetchRequest& request_;
  const Progress& progress_;
  const Deadline& deadline_;
};

}  // namespace

void fetch_from_makers(const std::string& mirror, const FetchRequest& request, const Progress& progress,
                       const Deadline& deadline) {
  MakersSource{mirror, request, progress, deadline}.fetch();
}

}  // namespace slipway::components
