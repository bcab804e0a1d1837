#include "slipway/cli/framework/flags.hpp"

#include <fmt/core.h>

#include "slipway/base/process/own_program.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cluster/timeouts.hpp"
#include "slipway/components/catalog.hpp"
#include "slipway/kube/config/current_context.hpp"
#include "slipway/kube/selector.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::cli {
namespace {

void add_timeout_option(Subcommand command, auto& timeout, Duration usual, const std::string& what) {
  const auto take = [&timeout](const std::string& text) {
    constexpr Duration no_limit = std::chrono::years{50};
    const auto parsed = parse_duration(text);
    timeout = parsed == Duration::zero() ? no_limit : std::min(parsed, no_limit);
  };
  command.option(
      "--timeout", "DURATION", take,
      fmt::format("Time allowed for {} (default {}; 0 is no limit)", what, format_duration(usual)));
}

}  // namespace

std::string not_empty(const std::string& value) {
  if (value.empty()) throw UsageError{"the value is empty"};
  return value;
}

Subcommand::Take taking_namespace(std::string& name) {
  return [&name](const std::string& text) {
    if (!text.empty() && !kube::is_dns_label(text)) {
      throw Error{fmt::format("\"{}\" is not a namespace's name", text),
                  R"(use up to 63 lower-case letters, digits and inner "-")"};
    }
    name = text;
  };
}

Subcommand::Take taking_selector(std::string& selector) {
  return [&selector](const std::string& text) {
    kube::Selector::parse(text);
    selector = text;
  };
}

void add_timeout_flag(Subcommand command, Duration& timeout, const std::string& what) {
  add_timeout_option(command, timeout, timeout, what);
}

void add_timeout_flag(Subcommand command, cluster::StartOptions& start, const std::string& what) {
  add_timeout_option(command, start.timeout, cluster::usual_start_timeout, what);
}

void add_output_flag(Subcommand command, bool& json) {
  const auto take = [&json](const std::string& format) {
    json = parse_choice(format, {"text", "json"}) == "json";
  };
  command.option("-o,--output", "text|json", take, "Format of the result");
}

void add_kubernetes_version_flag(Subcommand command, std::string& version) {
  command.option(
      "--kubernetes-version", "VERSION",
      [&version](const std::string& text) { version = components::checked_kubernetes_version(text); },
      fmt::format("Such as 1.33, 1.33.4 or latest (default {})",
                  components::program_named("kube-apiserver").pinned.any_patch().to_string()));
}

cluster::StartOptions attached(cluster::StartOptions options, const Context& context) {
  options.progress = context.console.progress();
  options.stop = context.interrupts.token();
  options.program = this_program();
  return options;
}

void add_delete_contents_flag(Subcommand command, bool& value, const std::string& owner) {
  command.flag("--delete-contents", value,
               fmt::format("Delete a Namespace or CRD even if it holds objects that are not {}'s", owner));
}

void add_source_flags(Subcommand command, std::vector<apply::Source>& sources, const std::string& role) {
  using apply::Source;
  command.option(
      "-f,--filename", "FILE|DIR|URL|-",
      [&sources](const std::string& value) { sources.push_back(Source::from_argument(not_empty(value))); },
      fmt::format("Manifests {}; repeatable", role));
  command.option(
      "-k,--kustomize", "DIR|URL",
      [&sources](const std::string& value) {
        sources.push_back({Source::Kind::kustomization, not_empty(value)});
      },
      fmt::format("A kustomization {}; repeatable", role));
}

void InputFlags::add_to(Subcommand command, apply::Options& options) {
  add_source_flags(command, sources_, "to read");
  command.flag("-R,--recursive", recursive_, "Also read the subdirectories of -f");
  command.option("-l,--selector", "SELECTOR", taking_selector(options.selector),
                 "Take only objects with these labels");
  command.option("-n,--namespace", "NAME", taking_namespace(options.namespace_name),
                 "Namespace for objects that name none");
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
      "Use only this kubeconfig");
  command.option(
      "--context", "NAME", [this](const std::string& name) { kubeconfig_.context = not_empty(name); },
      "Use this context of the kubeconfig");
  command.explain_failure([authority = authority_] {
    const auto own = authority->empty() ? std::nullopt : cluster::Cluster::find({.ca_pem = *authority});
    return own ? own->describe_trouble() : std::nullopt;
  });
}

void TargetFlags::take_name_from(std::vector<std::string>& words) {
  if (is_chosen() || words.empty()) return;
  cluster_ = not_empty(words.front());
  words.erase(words.begin());
}

bool TargetFlags::take_enclosing() {
  if (is_chosen()) return enclosing_.has_value();
  enclosing_ = cluster::Cluster::enclosing();
  try {
    // A script may have turned KUBECONFIG to another cluster, as it does for kubectl.
    if (enclosing_ && kube::Kubeconfig{}.connection().ca_pem != enclosing_->admin().ca_pem)
      enclosing_.reset();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it leads to no cluster at all
  }
  return enclosing_.has_value();
}

void TargetFlags::announce(const Progress& progress) const {
  if (cluster_.empty() && !enclosing_) kube::announce_current_context(kubeconfig_, progress);
}

kube::Connection TargetFlags::connection_even_if_stopped() const {
  if (enclosing_) return enclosing_->admin();
  if (cluster_.empty()) return connection();
  return cluster::Cluster::named(cluster_).admin();
}

kube::Connection TargetFlags::connection() const {
  auto found = find_connection();
  *authority_ = found.ca_pem;
  return found;
}

kube::Connection TargetFlags::find_connection() const {
  if (enclosing_) return enclosing_->connection();
  if (cluster_.empty()) return kube::Kubeconfig{kubeconfig_}.connection();
  if (!kubeconfig_.path.empty() || !kubeconfig_.context.empty()) {
    throw UsageError{
        "--cluster names one of Slipway's own clusters, and cannot go with --kubeconfig or --context"};
  }
  return cluster::Cluster::named(cluster_).connection();
}

}  // namespace slipway::cli
