#include <fmt/core.h>

#include <climits>

#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/command.hpp"
#include "slipway/cli/func/format.hpp"
#include "slipway/function/deploy/logs.hpp"
#include "slipway/function/project/edits.hpp"
#include "slipway/kube/local_registry.hpp"
#include "slipway/oci/registry/pull.hpp"

// The commands about functions that are deployed.
namespace slipway::cli {
namespace {

using namespace std::chrono_literals;

class ListCommand : public FuncCommand {
  void declare_flags() override {
    add_namespace_flag("Look here");
    flags().flag("-A,--all-namespaces", everywhere_, "Look in all namespaces");
    flags().output(func_formats(), format_, "Format of the list (default human)");
  }

  void carry_out() override {
    if (everywhere_ && flags().was_given("--namespace")) {
      throw UsageError{"--namespace and --all-namespaces do not go together"};
    }
    const auto where = everywhere_ ? "" : default_namespace();
    const auto functions = client().list(where, brief_deadline());
    print_functions(console(), functions, format_);
    if (functions.empty() && format_ == "human") {
      console().tell(everywhere_ ? "There are no functions."
                                 : fmt::format("There are no functions in the namespace {}.", where));
    }
  }

  bool everywhere_ = false;
  std::string format_ = "human";
};

/// A command about one function, which is named or else the project's.
class OneFunctionCommand : public FuncCommand {
 protected:
  void add_function_flags() {
    flags().command().optional_arguments("NAME", names, "By default the function of the project");
    flags().command().usage("[NAME]");
    add_path_flag();
    add_namespace_flag("Where the function is");
  }

  std::vector<std::string> names;
};

class DescribeCommand : public OneFunctionCommand {
  void declare_flags() override {
    add_function_flags();
    flags().output(func_formats(), format_, "Format of the description (default human)");
  }

  void carry_out() override {
    const auto ref = find_function(at_most_one(names));
    const auto description = client().describe(ref, brief_deadline());
    print_description(console(), description,
                      is_one_of(format_, {"json", "yaml"}) ? labels_of(description.image) : StringMap{},
                      format_);
  }

  /// Its registry may be out of this machine's reach.
  StringMap labels_of(const std::string& image) const try {
    return string_map_at(
        oci::pull_any_platform(oci::Reference::parse(image), {}, Deadline{5s, stop()}).config,
        {"config", "Labels"});
  } catch (const Error& error) {
    if (verbose) progress().warning(error.message());
    return {};
  }

  std::string format_ = "human";
};

class DeleteCommand : public OneFunctionCommand {
  void declare_flags() override {
    add_function_flags();
    flags().flag(
        "-a,--all", [](const std::string& text) { parse_switch(text); },
        "Without effect: Slipway makes no pipelines");
  }

  void carry_out() override {
    const auto ref = find_function(at_most_one(names));
    target.announce(progress());
    confirm(fmt::format("Delete {} from {}?", ref.name, ref.namespace_name));
    if (!client().remove(ref, brief_deadline())) throw function::no_such_function(ref);
    console().print(fmt::format("{} deleted from {}\n", ref.name, ref.namespace_name));
    if (!names.empty()) return;

    function::Project project{directory, {}, cluster_identity()};
    if (project.function().deployed.namespace_name != ref.namespace_name) return;
    for (const auto* path : {"deploy.namespace", "deploy.deployer"}) {
      project.edit(function::edits::set(path, ""));
    }
    const auto registry = kube::find_local_registry(*client().cluster, brief_deadline());
    registry && registry->is_slipways ? project.save_for_node() : project.save();
  }
};

class LogsCommand : public OneFunctionCommand {
  void declare_flags() override {
    add_function_flags();
    flags().option(
        "--name", "NAME", [this](const std::string& name) { names.push_back(name); }, "The same, as a flag");
    const auto take_since = [this](const std::string& text) {
      options_.since = std::max(1s, std::chrono::ceil<std::chrono::seconds>(parse_duration(text)));
    };
    flags().option("--since", "DURATION", take_since,
                   "Begin this long ago (default 1m, unless --tail or --previous)");
    const auto take_tail = [this](const std::string& text) {
      const auto count = parse_integer(text).value_or(-2);
      if (count < -1 || count > INT_MAX) throw Error{fmt::format("\"{}\" is not a number of lines", text)};
      options_.tail = count < 0 ? std::nullopt : std::optional{static_cast<int>(count)};
      has_own_beginning_ = true;
    };
    flags().option("--tail", "N", take_tail, "Begin with the last N lines of each pod; -1 for all");
    flags().flag("--previous", options_.previous,
                 "Print what each pod said before its last restart, and end");
    flags().flag("-f,--follow", options_.follow, "Go on until Ctrl-C (default true)");
    flags().flag("--prefix", prefixed_, "Begin each line with its pod's name");
  }

  void carry_out() override {
    const auto ref = find_function(at_most_one(names));
    if (client().find(ref, brief_deadline()).empty()) throw function::no_such_function(ref);
    if (!options_.since && !has_own_beginning_ && !options_.previous) options_.since = 1min;
    options_.progress = progress();
    options_.stop = stop();
    function::stream_logs(client().cluster, ref, options_,
                          [this](const std::string& pod, std::string_view line) {
                            console().print(fmt::format("{}{}\n", prefixed_ ? "[" + pod + "] " : "", line));
                          });
  }

  function::LogOptions options_;
  bool prefixed_ = false;
  bool has_own_beginning_ = false;
};

}  // namespace

void add_func_cluster_commands(Subcommand func) {
  declare<ListCommand>(func.add("list", "List the functions of a cluster").alias("ls"));
  declare<DescribeCommand>(
      func.add("describe", "Show a function that is deployed").alias("info").alias("desc"));
  declare<LogsCommand>(func.add("logs", "Follow what a function's pods print"));
  declare<DeleteCommand>(func.add("delete", "Remove a function from a cluster").alias("rm"));
}

}  // namespace slipway::cli
