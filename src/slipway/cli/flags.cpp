#include "slipway/cli/flags.hpp"

#include <fmt/core.h>

#include "slipway/base/text.hpp"
#include "slipway/cluster/named_cluster.hpp"
#include "slipway/components/catalog.hpp"

namespace slipway::cli {
namespace {

/// An unset shell variable must not turn into "whichever cluster is current".
std::string not_empty(const std::string& value) {
  if (value.empty()) throw Error{"the value is empty"};
  return value;
}

}  // namespace

void add_timeout_flag(Subcommand command, Duration& timeout, const std::string& what) {
  const auto take = [&timeout](const std::string& text) {
    constexpr Duration no_limit = std::chrono::years{50};
    const auto parsed = parse_duration(text);
    timeout = parsed == Duration::zero() ? no_limit : std::min(parsed, no_limit);
  };
  command.option(
      "--timeout", "DURATION", take,
      fmt::format("Time allowed for {} (default {}; 0 is no limit)", what, format_duration(timeout)));
}

void add_output_flag(Subcommand command, bool& json) {
  const auto take = [&json](const std::string& format) {
    json = to_lower(format) == "json";
    if (!json && format != "text") {
      throw Error{fmt::format("\"{}\" is not an output format", format), "use text or json"};
    }
  };
  command.option("-o,--output", "text|json", take, "Format of the result");
}

void add_kubernetes_version_flag(Subcommand command, std::string& version) {
  command.option(
      "--kubernetes-version", "VERSION",
      [&version](const std::string& text) {
        version = components::parse_kubernetes_version(text).to_string();
      },
      fmt::format("Such as 1.33 or 1.33.4 (default {})",
                  components::program_named("kube-apiserver").pinned.any_patch().to_string()));
}

void add_cluster_flags(Subcommand command, cluster::Options& options) {
  add_kubernetes_version_flag(command, options.kubernetes_version);
  // Either flag may come first.
  const auto chosen = std::make_shared<bool>();
  const auto check = [&options, chosen] {
    if (options.node && *chosen && options.controllers != cluster::Controllers::all) {
      throw Error{"a node needs all controllers", "leave out --controllers or --node"};
    }
    if (options.kcp && *chosen)
      throw Error{"kcp has controllers of its own", "leave out --controllers or --kcp"};
  };
  const auto take_kcp = [&options, check](const std::string& text) {
    options.kcp = parse_switch(text);
    check();
  };
  const auto take_node = [&options, check](const std::string& text) {
    options.node = parse_switch(text);
    check();
  };
  const auto take_controllers = [&options, chosen, check](const std::string& text) {
    options.controllers = cluster::parse_controllers(text);
    *chosen = true;
    check();
  };
  command.flag("--node", take_node, "Also run a node, with pods, Services and a registry");
  command.flag("--kcp", take_kcp, "Run kcp in the API server's place");
  command.option("--controllers", "none|core|all", take_controllers,
                 "Which controllers run (default core, or all with a node)");
  command.option(
      "--apiserver-arg", "--NAME=VALUE",
      [&options](const std::string& flag) { options.apiserver_flags.push_back(flag); },
      "An extra flag for the API server; repeatable");
  command.option(
      "--feature-gates", "NAME=BOOL,...",
      [&options](const std::string& gates) { options.feature_gates.push_back(gates); },
      "Feature gates for the API server, controllers and kubelet");
}

cluster::StartOptions attached(cluster::StartOptions options, const Context& context) {
  options.progress = context.console.progress();
  options.stop = context.interrupts.token();
  options.program = std::filesystem::read_symlink("/proc/self/exe");
  return options;
}

void InputFlags::add_to(Subcommand command, apply::Options& options) {
  using apply::Source;
  command.option(
      "-f,--filename", "FILE|DIR|URL|-",
      [this](const std::string& value) { sources_.push_back(Source::from_argument(not_empty(value))); },
      "Manifests to read; repeatable");
  command.option(
      "-k,--kustomize", "DIR|URL",
      [this](const std::string& value) {
        sources_.push_back({Source::Kind::kustomization, not_empty(value)});
      },
      "A kustomization to render; repeatable");
  command.flag("-R,--recursive", recursive_, "Also read the subdirectories of -f");
  command.option("-l,--selector", "SELECTOR", options.selector, "Take only objects with these labels");
  command.option("-n,--namespace", "NAME", options.namespace_name, "Namespace for objects that name none");
  command.flag("--allow-duplicate-keys", options.allow_duplicate_keys,
               "Take the last value of a repeated key");
}

std::vector<apply::Source> InputFlags::sources() const {
  auto sources = sources_;
  for (auto& source : sources) {
    if (recursive_ && source.kind == apply::Source::Kind::path) source.kind = apply::Source::Kind::tree;
  }
  return sources;
}

void TargetFlags::add_to(Subcommand command) {
  command.option(
      "--cluster", "NAME", [this](const std::string& name) { cluster_ = not_empty(name); },
      "Use this cluster of Slipway's");
  command.option(
      "--kubeconfig", "FILE", [this](const std::string& path) { kubeconfig_.path = not_empty(path); },
      "Use this kubeconfig alone");
  command.option(
      "--context", "NAME", [this](const std::string& name) { kubeconfig_.context = not_empty(name); },
      "Use this context of the kubeconfig");
}

kube::Connection TargetFlags::connection() const {
  if (cluster_.empty()) return kube::Kubeconfig{kubeconfig_}.connection();
  if (!kubeconfig_.path.empty() || !kubeconfig_.context.empty()) {
    throw UsageError{
        "--cluster names one of Slipway's own clusters, and cannot go with --kubeconfig or --context"};
  }
  return cluster::NamedCluster::open(cluster_).connection();
}

}  // namespace slipway::cli
