#include "slipway/components/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "slipway/base/error.hpp"
#include "slipway/base/process.hpp"
#include "slipway/base/text.hpp"

namespace slipway::components {
namespace {

using namespace std::chrono_literals;

constexpr std::array programs{
    Program{"etcd", Maker::etcd, "etcd", "--version", true},
    Program{"kube-apiserver", Maker::kubernetes, "kubernetes-server", "--version", true},
    Program{"kube-controller-manager", Maker::kubernetes, "kubernetes-server", "--version", false},
    Program{"kubectl", Maker::kubernetes, "kubernetes-client", "version --client", true},
    Program{"kustomize", Maker::kustomize, "kustomize", "version", false},
};

Version oldest_supported(Maker maker) {
  if (maker == Maker::kubernetes) return {1, 30};
  return maker == Maker::etcd ? Version{3, 4} : Version{5, 0};
}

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

Version pinned_version(Maker maker) {
  if (maker == Maker::kubernetes) return {1, 34, 3};
  return maker == Maker::etcd ? Version{3, 4, 16} : Version{5, 8, 1};
}

bool is_supported(const Program& program, const Version& version) {
  return version >= oldest_supported(program.maker);
}

void require_supported(const Program& program, const Version& version) {
  if (is_supported(program, version)) return;
  const auto name = program.maker == Maker::kubernetes ? "Kubernetes" : program.name;
  throw Error{fmt::format("{} {} is too old", name, version.to_string()),
              fmt::format("use {} or later", oldest_supported(program.maker).to_string())};
}

Version ask_version(const Program& program, const Path& path, const Deadline& deadline) {
  Command command{.arguments = {path}};
  for (const auto argument : split(program.version_arguments, ' ')) command.arguments.emplace_back(argument);
  const auto printed = run_checked(command, deadline.at_most(1min)).output;
  if (const auto version = Version::find_in(printed)) return *version;
  throw Error{fmt::format("{} prints no version, so it does not seem to be {}", path.string(), program.name)};
}

}  // namespace slipway::components
