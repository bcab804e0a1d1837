#include "slipway/testkit/addons/helm.hpp"

#include <unistd.h>

#include "slipway/base/process/process.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/components/toolbox.hpp"
#include "slipway/kube/kubeconfig.hpp"
#include "slipway/testkit/applying.hpp"

namespace slipway::testkit {
namespace {

/// `words` go before the "--" that makes `operands` nothing but text.
std::string run_helm(const HelmRelease& release, std::vector<std::string> words,
                     const std::vector<std::string>& operands, const AddonContext& context) {
  const TempDir scratch;
  write_file(scratch.path() / "kubeconfig", kube::format_kubeconfig(context.connection(), "slipway"));
  words.insert(words.begin(), HelmRelease::program(context.progress, context.deadline.stop()));
  words.insert(words.end(), {"--kubeconfig=" + (scratch.path() / "kubeconfig").string(),
                             "--namespace=" + release.namespace_name, "--"});
  words.insert(words.end(), operands.begin(), operands.end());
  Command command{.arguments = std::move(words), .environment = {{"KUBECACHEDIR", scratch.path()}}};
  // These would lead it to another cluster.
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const auto name = cut(*entry, "=").before; name.starts_with("HELM_KUBE")) {
      command.environment.emplace(name, std::nullopt);
    }
  }
  return run_checked(command, context.deadline).output;
}

}  // namespace

Path HelmRelease::program(const Progress& progress, const std::stop_token& stop) {
  return components::Toolbox{{}, progress}.require("helm", Deadline{stop}).path;
}

void HelmRelease::install(const AddonDefinition::Chart& chart, const std::string& version,
                          const AddonContext& context) const try {
  const TempDir scratch;
  write_file(scratch.path() / "values.json", chart.values.is_null() ? "{}" : to_json(chart.values));
  run_helm(*this,
           {"upgrade", "--install", "--values=" + (scratch.path() / "values.json").string(),
            "--repo=" + chart.repository, "--version=" + version},
           {name, chart.chart}, context);
} catch (const Error& error) {
  if (!contains(error.message(), "another operation")) throw;
  throw Error{error.message(), "if an earlier try was cut short, disable the addon first"};
}

std::vector<apply::Manifest> HelmRelease::objects(const AddonContext& context) const try {
  const auto yaml = run_helm(*this, {"get", "manifest"}, {name}, context);
  if (!contains(yaml, "kind")) return {};
  return load({{apply::Source::Kind::text, yaml}}, {.allow_duplicate_keys = true});
} catch (const Error& error) {
  if (!contains(error.message(), "release: not found")) throw;
  return {};
}

void HelmRelease::uninstall(const AddonContext& context) const {
  run_helm(*this, {"uninstall", "--ignore-not-found"}, {name}, context);
}

}  // namespace slipway::testkit
