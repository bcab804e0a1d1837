#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>
#include <map>

#include "slipway/archive/tar_reader.hpp"
#include "slipway/base/text.hpp"
#include "slipway/components/sources.hpp"
#include "slipway/document/document.hpp"
#include "slipway/net/download.hpp"

namespace slipway::components {
namespace {

constexpr std::string_view envtest_index =
    "https://raw.githubusercontent.com/kubernetes-sigs/controller-tools/HEAD/envtest-releases.yaml";
constexpr std::string_view kubernetes_releases = "https://dl.k8s.io/release";
constexpr std::string_view kustomize_releases =
    "https://github.com/kubernetes-sigs/kustomize/releases/download";

/// This machine's architecture, as Go names it.
std::string architecture() {
  utsname system{};
  uname(&system);
  const std::string_view machine = system.machine;
  if (machine == "x86_64") return "amd64";
  return std::string{machine == "aarch64" ? "arm64" : machine};
}

struct EnvtestArchive {
  std::string url;
  std::string sha512;
};

class MakersSource {
 public:
  MakersSource(const std::string& mirror, const Order& order, const Progress& progress,
               const Deadline& deadline)
      : mirror_{mirror}, order_{order}, progress_{progress}, deadline_{deadline} {}

  void fetch() const {
    const auto& program = order_.program;
    if (program.maker == Maker::kustomize) return fetch_kustomize();
    const auto wanted =
        program.maker == Maker::kubernetes ? order_.version.value_or(order_.kubernetes) : order_.kubernetes;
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
                              wanted.to_string(), architecture())};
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
            files, {fmt::format("envtest-{}-linux-{}.tar.gz", std::string_view{tag}, architecture())});
        if (version && file != nullptr) {
          archives[*version] = {text_at(*file, {"selfLink"}), text_at(*file, {"hash"})};
        }
      }
    }
    return archives;
  }

  void fetch_archive(const std::string& url, Hasher::Algorithm algorithm, std::string_view digest) const {
    const auto file = order_.directory / "archive.tar.gz";
    net::download_file({mirrored(url), file, algorithm, std::string{digest}}, progress_, deadline_);
    std::map<std::string, Path> wanted;
    for (const auto& program : catalog()) wanted.emplace(program.name, order_.directory / program.name);
    archive::extract_programs(file, wanted, deadline_);
  }

  void fetch_from_kubernetes_release(const Version& version) const {
    const auto name = order_.program.name;
    const auto url =
        fmt::format("{}/v{}/bin/linux/{}/{}", kubernetes_releases, version.to_string(), architecture(), name);
    const auto checksum = fetch_text(url + ".sha256");
    net::download_file({.url = mirrored(url),
                        .destination = order_.directory / name,
                        .expected_hex = std::string{cut(trim(checksum), " ").before}},
                       progress_, deadline_);
  }

  void fetch_kustomize() const {
    const auto version = pinned_version(Maker::kustomize).to_string();
    const auto release = fmt::format("{}/kustomize/v{}/", kustomize_releases, version);
    const auto file = fmt::format("kustomize_v{}_linux_{}.tar.gz", version, architecture());
    const auto checksums = fetch_text(release + "checksums.txt");
    for (const auto line : split(checksums, '\n')) {
      const auto entry = cut(line, " ");
      if (trim(entry.after) == file) {
        return fetch_archive(release + file, Hasher::Algorithm::sha256, entry.before);
      }
    }
    throw Error{fmt::format("{}checksums.txt does not list {}", mirrored(release), file)};
  }

  const std::string& mirror_;
  const Order& order_;
  const Progress& progress_;
  const Deadline& deadline_;
};

}  // namespace

void fetch_from_makers(const std::string& mirror, const Order& order, const Progress& progress,
                       const Deadline& deadline) {
  MakersSource{mirror, order, progress, deadline}.fetch();
}

}  // namespace slipway::components
