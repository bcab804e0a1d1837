#include "slipway/cli/kind/command.hpp"

#include <fmt/core.h>

#include "slipway/base/build_info.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"

namespace slipway::cli {
namespace {

bool was_made_by_kind(const cluster::Cluster& cluster) try {
  return cluster.record().context == "kind-" + cluster.name();
} catch (const Error&) {
  return false;
}

class KindVersionCommand : KindCommand {
 public:
  void add_to(Subcommand command) { add_common_flags(command, false); }

  int run(const Context& context) const {
    context.console.print(is_quiet() ? fmt::format("{}\n", kind_release)
                                     : fmt::format("kind v{} slipway-{} linux/{}\n", kind_release, version(),
                                                   host_architecture()));
    return 0;
  }
};

}  // namespace

void KindCommand::add_common_flags(Subcommand command, bool takes_name) {
  if (takes_name)
    command.option("-n,--name", "NAME", name_, "The cluster's name (default: KIND_CLUSTER_NAME, or kind)");
  command.flag("-q,--quiet", is_quiet_, "Print only results and errors");
  command.option(
      "-v,--verbosity", "N", [this](const std::string& text) { is_verbose_ = text != "0"; },
      "Above 0, print each step");
}

std::string KindCommand::given_name() const {
  return name_.empty() ? env("KIND_CLUSTER_NAME").value_or("") : name_;
}

std::string KindCommand::name() const {
  return given_name().empty() ? "kind" : given_name();
}

cluster::Cluster KindCommand::get_cluster() const {
  if (auto found = find_kind_cluster(name())) return *found;
  throw Error{
      fmt::format("no nodes found for cluster \"{}\"", name()),
      "see: kind get clusters; for a cluster that was not made through kind, use slipway's own commands"};
}

void KindCommand::tell(const Context& context, std::string_view text) const {
  if (!is_quiet_) context.console.tell(text);
}

Progress KindCommand::progress(const Context& context) const {
  if (is_quiet_) return {};
  return is_verbose_ ? context.console.verbose_progress() : context.console.progress();
}

std::vector<cluster::Cluster> kind_clusters(const Context& context) {
  auto all = cluster::Cluster::all_named(context.interrupts.token());
  std::erase_if(all, std::not_fn(was_made_by_kind));
  return all;
}

std::optional<cluster::Cluster> find_kind_cluster(const std::string& name) {
  if (!cluster::is_allowed_name(name) || !cluster::Directory::named(name).is_committed()) return std::nullopt;
  auto found = cluster::Cluster::named(name);
  return was_made_by_kind(found) ? std::optional{found} : std::nullopt;
}

Path retained_logs_of(const std::string& name) {
  cluster::check_name(name, "cluster");
  return state_directory() / "retained" / name;
}

void add_kind_commands(Subcommand root) {
  const auto kind = root.add("kind", "Do what kind would, with its commands and its configuration");
  kind.usage_code(1);  // as kind's
  add_kind_cluster_commands(kind);
  add_kind_query_commands(kind);
  add_kind_load_commands(kind);
  declare<KindVersionCommand>(kind.add("version", "Print the release of kind that this stands in for"));
}

std::vector<std::string> ordered_for_kind(std::span<const std::string> words) {
  std::vector<std::string> commands{"kind"};
  std::vector<std::string> rest;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const auto& word = words[index];
    (word.starts_with('-') || commands.size() > 2 ? rest : commands).push_back(word);
    const bool takes_value = is_one_of(word, {"-v", "--verbosity", "-n", "--name", "--kubeconfig", "--config",
                                              "--image", "--wait", "--nodes"});
    if (takes_value && index + 1 < words.size()) rest.push_back(words[++index]);
  }
  if (commands.size() > 1 && commands[1] == "build") {
    throw Error{"Slipway has no \"kind build\": its nodes come from no image",
                "choose a version with --image kindest/node:vX.Y.Z, or name your own build's programs in "
                "KUBEBUILDER_ASSETS"};
  }
  if (commands.size() > 1 && commands[1] == "completion")
    throw Error{"Slipway has no \"kind completion\"", "use: slipway completion SHELL"};
  commands.insert(commands.end(), rest.begin(), rest.end());
  return commands;
}

}  // namespace slipway::cli
