#include <fmt/core.h>

#include "slipway/base/environment.hpp"
#include "slipway/base/process/own_program.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/commands.hpp"
#include "slipway/cli/shims/stand_ins.hpp"
#include "slipway/components/toolbox.hpp"

namespace slipway::cli {
namespace {

/// setup-envtest's ways to name a version, in Slipway's spelling.
std::string plain_version(std::string_view selector) {
  if (selector.ends_with('!')) selector.remove_suffix(1);
  if (selector.ends_with(".*")) selector.remove_suffix(2);
  if (selector.starts_with('~')) {
    const auto least = components::Version::parse(selector.substr(1));
    if (least) return components::checked_kubernetes_version(least->any_patch().to_string());
  }
  return selector.empty()
             ? ""
             : components::checked_kubernetes_version(selector == "latest-on-disk" ? "latest" : selector);
}

class EnvtestUseCommand {
 public:
  void add_to(Subcommand command) {
    command.optional_arguments("VERSION", words_, "Such as 1.34, 1.34.x, 1.34.3 or latest");
    command.usage("[VERSION]");
    command.choice("-p,--print", {"overview", "path", "env"}, format_, "What to print");
    command.option("--bin-dir", "DIR", bin_, "Make the directory in DIR/k8s, and not in the cache");
    command.flag("-i,--installed-only", is_offline_, "Install nothing");
    command.flag("--use-env", uses_variable_,
                 "Take the programs of KUBEBUILDER_ASSETS if they are of that version");
    command.option(
        "--os", "OS", [](const std::string& text) { parse_choice(text, {"linux"}); }, "Only linux");
    command.option(
        "--arch", "ARCH", [](const std::string& text) { parse_choice(text, {host_architecture()}); },
        "Only this machine's");
    for (const auto* name : {"--force", "--verify"}) {
      command.flag(
          name, [](const std::string& text) { parse_switch(text); },
          "Has no effect: programs are verified once, when they are installed");
    }
    command.option("-v,--v", "LEVEL", [](const std::string&) {}, "Has no effect");
    command.option(
        "--index", "URL",
        [](const std::string&) {
          throw Error{"Slipway reads no other index", "name a mirror in SLIPWAY_MIRROR"};
        },
        "");
    command.hide("--index");
    command.example("KUBEBUILDER_ASSETS=$(slipway envtest use 1.34 -p path) go test ./...");
  }

  int run(const Context& context) const {
    if (words_.size() > 1) throw UsageError{fmt::format("unexpected argument \"{}\"", words_[1])};
    const auto stand_ins = find_programs(context);
    const auto directory = bin_.empty() ? cached_stand_ins(stand_ins)
                                        : std::filesystem::absolute(bin_) / "k8s" /
                                              fmt::format("slipway-{}-linux-{}", stand_ins.kubernetes_version,
                                                          host_architecture());
    if (!bin_.empty()) stand_ins.write(directory, this_program());
    if (format_ == "path") {
      context.console.print_verbatim(directory.string());
    } else if (format_ == "env") {
      context.console.print_verbatim(
          fmt::format("export KUBEBUILDER_ASSETS={}\n", shell_quoted(directory.string())));
    } else {
      context.console.print(fmt::format("Version: {}\nOS/Arch: linux/{}\nPath: {}\n",
                                        stand_ins.kubernetes_version, host_architecture(),
                                        directory.string()));
    }
    return 0;
  }

 private:
  components::StandIns find_programs(const Context& context) const {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread reads variables
    if (!uses_variable_ && env("ENVTEST_USE_ENV") != "true") unsetenv("KUBEBUILDER_ASSETS");
    if (is_offline_ || env("ENVTEST_INSTALLED_ONLY") == "true" ||
        words_ == std::vector<std::string>{"latest-on-disk"})
      setenv("SLIPWAY_INSTALL_FROM", "nowhere", 1);
    // NOLINTEND(concurrency-mt-unsafe)
    const auto progress = context.console.progress();
    const Deadline deadline{context.interrupts.token()};
    const components::Toolbox toolbox{
        components::choose_kubernetes(plain_version(words_.empty() ? "" : words_.front()), progress,
                                      deadline),
        progress};
    components::StandIns stand_ins{toolbox.require("kube-apiserver", deadline).version.to_string()};
    for (const auto name : components::stand_in_names)
      stand_ins.programs.emplace(name, toolbox.require(name, deadline).path);
    return stand_ins;
  }

  std::vector<std::string> words_;
  std::string format_ = "overview";
  std::string bin_;
  bool is_offline_ = false;
  bool uses_variable_ = false;
};

}  // namespace

void add_envtest_commands(Subcommand root) {
  declare<EnvtestUseCommand>(root.add("envtest", "Do what setup-envtest would")
                                 .add("use", "Give a directory of stand-ins for envtest's programs"));
}

std::vector<std::string> ordered_for_envtest(std::span<const std::string> words) {
  const StringMap absent{
      {"list", "see what is installed with: slipway components list"},
      {"cleanup", "the programs are in Slipway's cache, which can be deleted"},
      {"sideload", "name the programs' directory in KUBEBUILDER_ASSETS, and add --use-env"}};
  if (const auto found = words.empty() ? absent.end() : absent.find(words.front()); found != absent.end()) {
    throw Error{fmt::format("Slipway has no \"setup-envtest {}\"", found->first), found->second};
  }
  std::vector<std::string> ordered{"envtest"};
  ordered.insert(ordered.end(), words.begin(), words.end());
  if (const auto use = std::ranges::find(ordered, "use"); use != ordered.end() && ordered[1] != "help")
    std::rotate(ordered.begin() + 1, use, use + 1);
  return ordered;
}

}  // namespace slipway::cli
