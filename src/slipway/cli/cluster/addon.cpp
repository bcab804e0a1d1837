#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/framework/flags.hpp"
#include "slipway/testkit/addons/manager.hpp"
#include "slipway/testkit/blueprint.hpp"

namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

bool is_cluster_name(const std::string& word) {
  return cluster::is_allowed_name(word) && cluster::Directory::named(word).is_committed();
}

/// A cluster's name, unless flags or an enclosing run choose the cluster, and then addons' names.
class AddonCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("CLUSTER", words_,
                               "The cluster's name, unless a flag or the enclosing slipway run chooses it");
    command.usage("[CLUSTER] ADDON...");
    target_.add_to(command);
    add_timeout_flag(command, timeout_, "all of it");
  }

 protected:
  /// For the commands that write: they never assume the current context.
  std::vector<std::string> take_names() {
    // Inside a run, the first of several words is a cluster's name only if there is such a cluster.
    if (words_.size() < 2 || !is_cluster_name(words_.front())) target_.take_enclosing();
    if (words_.size() < (target_.is_chosen() ? 1U : 2U)) {
      throw UsageError{"a cluster and an addon must be named",
                       "write CLUSTER ADDON..., or ADDON... --kubeconfig FILE"};
    }
    target_.take_name_from(words_);
    return std::exchange(words_, {});
  }

  testkit::AddonContext connect(const Context& context) {
    target_.take_name_from(words_);
    if (!words_.empty()) throw UsageError{"too many names: " + join(words_, " ")};
    const auto progress = context.console.progress();
    return {client_.emplace(target_.connection(), progress), progress,
            Deadline{timeout_, context.interrupts.token()}};
  }

  testkit::AddonContext connect_to_write(const Context& context) {
    target_.announce(context.console.progress());
    return connect(context);
  }

  bool names_cluster() { return target_.is_chosen() || !words_.empty() || target_.take_enclosing(); }

 private:
  std::vector<std::string> words_;
  TargetFlags target_;
  Duration timeout_ = 5min;
  std::optional<kube::Client> client_;
};

class EnableCommand : public AddonCommand {
 public:
  void add_to(Subcommand command) {
    AddonCommand::add_to(command);
    command.option("--config", "FILE", config_, "A slipway.yaml that defines the addons");
    command.option("--version", "VERSION", version_, "The version, in place of the default one");
    add_source_flags(command, sources_, "in place of the addon's own");
    command.flag(
        "--wait", [this](const std::string& text) { wait_ = parse_switch(text); },
        "Wait until its own objects are ready (default true)");
    command.example("slipway cluster addon enable dev gateway-api");
  }

  int run(const Context& context) {
    const auto names = take_names();
    if (names.size() > 1 && (!version_.empty() || !sources_.empty())) {
      throw UsageError{"--version, -f and -k are for one addon at a time"};
    }
    const auto defined = config_.empty() ? std::vector<testkit::AddonDefinition>{}
                                         : testkit::Blueprint::read(config_).declared_addons;
    const auto cluster = connect_to_write(context);
    testkit::Addons addons;
    for (const auto& name : names) {
      const auto found = std::ranges::find(defined, name, &testkit::AddonDefinition::name);
      auto definition = found == defined.end() ? testkit::AddonDefinition{.name = name} : *found;
      if (!version_.empty()) definition.version = version_;
      if (!sources_.empty()) definition.manifests = sources_;
      definition.wait = wait_.value_or(definition.wait);
      addons.push_back(testkit::make_addon(std::move(definition), cluster.progress, cluster.patience()));
    }
    testkit::enable_addons(addons, cluster);
    for (const auto& name : names) context.console.print(fmt::format("addon/{} enabled\n", name));
    return 0;
  }

 private:
  std::string config_;
  std::string version_;
  std::vector<apply::Source> sources_;
  std::optional<bool> wait_;
};

class DisableCommand : public AddonCommand {
 public:
  void add_to(Subcommand command) {
    AddonCommand::add_to(command);
    add_delete_contents_flag(command, options_.delete_contents, "the addon");
  }

  int run(const Context& context) {
    const auto names = take_names();
    testkit::disable_addons(names, {}, connect_to_write(context), options_);
    for (const auto& name : names) context.console.print(fmt::format("addon/{} disabled\n", name));
    return 0;
  }

 private:
  testkit::DisableOptions options_;
};

class ListAddonsCommand : public AddonCommand {
 public:
  void add_to(Subcommand command) {
    AddonCommand::add_to(command);
    command.usage("[CLUSTER]");
    add_output_flag(command, json_);
  }

  int run(const Context& context) {
    if (!names_cluster())
      context.console.progress().notice("no cluster is named, so these are only the shipped addons");
    const auto enabled =
        names_cluster() ? testkit::list_addons({}, connect(context)) : std::vector<testkit::AddonStatus>{};
    for (const auto& each : enabled) add(each, each.readiness ? "ready" : "pending");
    for (const auto& each : testkit::shipped_addons()) {
      if (std::ranges::count(enabled, each.name, &testkit::AddonStatus::name) == 0) {
        add({each.name, each.version}, "available");
      }
    }
    json_ ? context.console.print_json(JsonObject{{"addons", addons_}}) : context.console.print_table(rows_);
    return 0;
  }

 private:
  void add(const testkit::AddonStatus& addon, const std::string& status) {
    addons_.emplace_back(JsonObject{{"name", addon.name},
                                    {"version", addon.version},
                                    {"status", status},
                                    {"dependsOn", to_json_array(addon.dependencies)},
                                    {"pending", to_json_array(addon.readiness.pending)}});
    rows_.push_back({addon.name, addon.version, status, join(addon.readiness.pending, ", ")});
  }

  bool json_ = false;
  JsonArray addons_;
  std::vector<std::vector<std::string>> rows_{{"NAME", "VERSION", "STATUS", "PENDING"}};
};

}  // namespace

void add_addon_commands(Subcommand cluster) {
  const auto group = cluster.add("addon", "Put addons into a cluster, and take them out");
  declare<ListAddonsCommand>(group.add("list", "List a cluster's addons, and the shipped ones"));
  declare<EnableCommand>(group.add("enable", "Deploy addons, and wait until they are ready"));
  declare<DisableCommand>(group.add("disable", "Delete what addons have deployed"));
}

}  // namespace slipway::cli
