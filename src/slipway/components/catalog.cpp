#include "slipway/components/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/error.hpp"
#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::components {
namespace {

using namespace std::chrono_literals;

constexpr Program of_kubernetes(std::string_view name, std::string_view conda_package, Program rest = {}) {
  rest.name = name;
  rest.maker = Maker::kubernetes;
  rest.pinned = {1, 34, 3};
  rest.oldest = {1, 30};
  rest.conda_package = conda_package;
  return rest;
}

constexpr std::array etcd_flaws{
    Flaw{{3, 5, 13}, "cannot serve streaming lists"},
    // A lone member acknowledges a write that it has yet to log (etcd-io/etcd#14370).
    Flaw{{3, 4, 21}, "can lose its last write when it crashes"}};

constexpr std::array containerd_flaws{Flaw{{2, 0}, "is past its end of life"}};

constexpr auto containerd_download =
    "https://github.com/containerd/containerd/releases/download/v{version}/"
    "containerd-{version}-linux-{arch}.tar.gz";

constexpr std::array programs{
    Program{.name = "etcd",
            .pinned = {3, 6, 10},
            .conda_release = Version{3, 4, 16},
            .oldest = {3, 4},
            .flaws = etcd_flaws,
            .stores_data = true,
            .stepping_stone = Version{3, 5, 29},
            .conda_package = "etcd",
            .debian_package = "etcd-server",
            .download = "https://github.com/etcd-io/etcd/releases/download/v{version}/"
                        "etcd-v{version}-linux-{arch}.tar.gz",
            .checksums = "SHA256SUMS",
            .in_envtest_archive = true},
    of_kubernetes("kube-apiserver", "kubernetes-server", {.in_envtest_archive = true}),
    of_kubernetes("kube-controller-manager", "kubernetes-server"),
    of_kubernetes("kubectl", "kubernetes-client",
                  {.version_arguments = "version --client", .in_envtest_archive = true}),
    Program{.name = "kustomize",
            .pinned = {5, 8, 1},
            .oldest = {5, 0},
            .version_arguments = "version",
            .conda_package = "kustomize",
            .download = "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/v{version}/"
                        "kustomize_v{version}_linux_{arch}.tar.gz",
            .checksums = "checksums.txt"},
    Program{.name = "helm",
            .pinned = {4, 2, 0},
            .oldest = {3, 14},
            .version_arguments = "version --short",
            .conda_package = "kubernetes-helm",
            .download = "https://get.helm.sh/helm-v{version}-linux-{arch}.tar.gz",
            .checksums = "{url}.sha256sum"},
    Program{.name = "kcp",
            .pinned = {0, 32, 3},
            .oldest = {0, 0},  // what a plain "go build" of any release calls itself
            .version_marker = "+kcp-",
            .download = "https://github.com/kcp-dev/kcp/releases/download/v{version}/"
                        "kcp_{version}_linux_{arch}.tar.gz",
            .checksums = "kcp_{version}_checksums.txt",
            .variable = "KCP_BINARY",
            .on_demand = true},

    of_kubernetes("kube-scheduler", "kubernetes-server", {.from_path = true}),
    of_kubernetes("kubelet", "kubernetes-node", {.from_path = true}),
    of_kubernetes("kube-proxy", "kubernetes-node", {.from_path = true}),
    Program{.name = "containerd",
            .pinned = {2, 3, 4},
            .oldest = {1, 6, 20},
            .too_new = Version{3, 0},
            .flaws = containerd_flaws,
            .stores_data = true,
            .file_names = "containerd containerd-shim-runc-v2",
            .debian_package = "containerd",
            .download = containerd_download,
            .checksums = "{url}.sha256sum",
            .from_path = true},
    Program{.name = "runc",
            .pinned = {1, 4, 1},
            .oldest = {1, 1},
            .conda_package = "runc",
            .conda_libraries = "libseccomp",
            .debian_package = "runc",
            .download = "https://github.com/opencontainers/runc/releases/download/v{version}/runc.{arch}",
            .checksums = "runc.sha256sum",
            .from_path = true},
    Program{.name = "cni-plugins",
            .pinned = {1, 3, 0},
            .oldest = {1, 0},
            .version_arguments = "",
            .file_names = "ptp host-local loopback",
            .conda_package = "cni-plugins",
            .download = "https://github.com/containernetworking/plugins/releases/download/v{version}/"
                        "cni-plugins-linux-{arch}-v{version}.tgz",
            .checksums = "{url}.sha256"},
    Program{.name = "coredns",
            .pinned = {1, 13, 1},
            .conda_release = Version{1, 8, 4},
            .oldest = {1, 8, 4},
            .conda_package = "coredns",
            .download = "https://github.com/coredns/coredns/releases/download/v{version}/"
                        "coredns_{version}_linux_{arch}.tgz",
            .checksums = "{url}.sha256",
            .from_path = true},
    Program{.name = "registry",
            .pinned = {3, 0, 0},
            .oldest = {2, 8},
            .too_new = Version{4, 0},
            .debian_package = "docker-registry",
            .debian_name = "docker-registry",
            .download = "https://github.com/distribution/distribution/releases/download/v{version}/"
                        "registry_{version}_linux_{arch}.tar.gz",
            .checksums = "{url}.sha256",
            .from_path = true},
    Program{.name = "nft", .oldest = {1, 0, 1}, .debian_package = "nftables", .from_path = true},
    Program{
        .name = "catatonit",
        .pinned = {0, 2, 1},
        .oldest = {0, 1, 7},
        .debian_package = "catatonit",
        .download = "https://github.com/openSUSE/catatonit/releases/download/v{version}/catatonit.{machine}",
        .checksums = "catatonit.sha256sum",
        .from_path = true,
        .places = "/usr/libexec/catatonit/catatonit /usr/libexec/podman/catatonit"},
    Program{.name = "slirp4netns",
            .pinned = {1, 2, 0},
            .oldest = {1, 0},
            .debian_package = "slirp4netns",
            .download = "https://github.com/rootless-containers/slirp4netns/releases/download/v{version}/"
                        "slirp4netns-{machine}",
            .checksums = "SHA256SUMS",
            .from_path = true},
    // Not from PATH, where Debian has a build whose shell cannot run the other applets.
    Program{.name = "busybox",
            .pinned = {1, 35, 0},
            .oldest = {1, 30},
            .version_arguments = "--help",
            .debian_package = "busybox-static",
            .download = "https://busybox.net/downloads/binaries/{version}-{machine}-linux-musl/busybox",
            .checksum = "6e123e7f3202a8c1e9b1f94d8941580a25135382b99e8d3e34fb858bba311348",
            .places = "/usr/sbin/busybox"},
    Program{.name = "traefik",
            .pinned = {3, 7, 1},
            .oldest = {3, 7},
            .too_new = Version{4, 0},
            .version_arguments = "version",
            .conda_package = "traefik",
            .download = "https://github.com/traefik/traefik/releases/download/v{version}/"
                        "traefik_v{version}_linux_{arch}.tar.gz",
            .checksums = "traefik_v{version}_checksums.txt",
            .on_demand = true},
    // Not from Debian's package: buildah starts itself again without LD_LIBRARY_PATH, and would miss that
    // package's libraries.
    Program{.name = "buildah",
            .pinned = {1, 43, 0},
            .oldest = {1, 28},
            .conda_package = "buildah",
            .conda_libraries = "gpgme=1.18 libassuan=2 libgpg-error libseccomp libsqlite=3.46 libzlib",

            .from_path = true,
            .on_demand = true},
    Program{.name = "ctr",
            .pinned = {2, 3, 4},
            .oldest = {1, 6},
            .debian_package = "containerd",
            .download = containerd_download,
            .checksums = "{url}.sha256sum",
            .from_path = true,
            .on_demand = true},
    Program{.name = "crictl",
            .pinned = {1, 34, 0},
            .oldest = {1, 26},
            .download = "https://github.com/kubernetes-sigs/cri-tools/releases/download/v{version}/"
                        "crictl-v{version}-linux-{arch}.tar.gz",
            .checksums = "{url}.sha256",
            .from_path = true,
            .on_demand = true},
};

}  // namespace

std::span<const Program> catalog() {
  return programs;
}

const Program& program_named(std::string_view name) {
  const auto* found = std::ranges::find(programs, name, &Program::name);
  if (found != programs.end()) return *found;
  std::vector<std::string> names;
  names.reserve(programs.size());
  for (const auto& program : programs) names.emplace_back(program.name);
  throw Error{fmt::format("there is no component \"{}\"", name), "choose from " + join(names, ", ")};
}

std::vector<std::string> Program::files() const {
  const auto names = split(file_names.empty() ? name : file_names, ' ');
  return {names.begin(), names.end()};
}

const Flaw* Program::flaw_of(const Version& version) const {
  const auto found =
      std::find_if(flaws.rbegin(), flaws.rend(), [&](const Flaw& each) { return version < each.mended_in; });
  return found == flaws.rend() ? nullptr : &*found;
}

bool is_supported(const Program& program, const Version& version) {
  return version >= program.oldest && !(program.too_new && version >= *program.too_new);
}

void require_supported(const Program& program, const Version& version) {
  if (is_supported(program, version)) return;
  const auto name = program.maker == Maker::kubernetes ? "Kubernetes" : program.name;
  throw Error{
      fmt::format("{} {} is too {}", name, version.to_string(), version < program.oldest ? "old" : "new"),
      fmt::format("use {} or later{}", program.oldest.to_string(),
                  program.too_new ? ", but before " + program.too_new->to_string() : "")};
}

Version ask_version(const Program& program, const Path& path, const Deadline& deadline,
                    const Path& libraries) {
  if (program.version_arguments.empty()) return program.pinned;
  Command command{.arguments = {path}};
  for (const auto argument : split(program.version_arguments, ' ')) command.arguments.emplace_back(argument);
  if (!libraries.empty()) command.environment["LD_LIBRARY_PATH"] = libraries;
  const auto printed = run_checked(command, deadline.at_most(1min));
  const auto text = printed.output + printed.errors;
  const auto marked = cut(text, program.version_marker);
  if (const auto version = Version::find_in(marked.found ? marked.after : text)) return *version;
  throw Error{fmt::format("{} prints no version, so it does not seem to be {}", path.string(), program.name)};
}

}  // namespace slipway::components
