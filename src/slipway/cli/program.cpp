#include "slipway/cli/program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/build_info.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/commands.hpp"
#include "slipway/cli/framework/hints.hpp"
#include "slipway/cli/kind/command.hpp"
#include "slipway/cli/shims/stand_ins.hpp"
#include "slipway/cluster/network/firewall/cni.hpp"
#include "slipway/cluster/pool/keeper.hpp"
#include "slipway/cluster/pool/pool.hpp"
#include "slipway/cluster/supervisor/supervisor.hpp"
#include "slipway/function/live/launcher.hpp"
#include "slipway/sandbox/init/init.hpp"
#include "slipway/scorecard/runners/helper_image.hpp"
#include "slipway/testkit/cluster_setup.hpp"
#include "slipway/testkit/webhooks/guard.hpp"

namespace slipway::cli {
namespace {

/// If one is closed, the next file to be opened would take its place and receive our messages.
void ensure_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int carry_out(const Invocation& invocation, Console& console) {
  if (!invocation.action) {
    console.print(invocation.help);
    return 0;
  }
  Interrupts interrupts;
  try {
    const int code = invocation.action({console, interrupts});
    if (code != invocation.failure_code) return code;
  } catch (const Cancelled&) {
    console.error(Error{"interrupted"});
    return interrupts.exit_code();
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    console.error(error);
  }
  const auto explanation = invocation.explain_failure ? invocation.explain_failure() : std::nullopt;
  if (explanation) console.progress().notice(*explanation);
  return invocation.failure_code;
}

/// The hidden commands, for the completion scripts, the installation and the manual.
bool describe_self(const CommandLine& command_line, std::span<const std::string> arguments,
                   Console& console) {
  if (arguments.empty() || !is_one_of(arguments[0], {"complete-words", "print-manual", "print-reference"}))
    return false;
  if (arguments[0] == "print-manual") {
    console.print(format_manual(command_line.outline()));
  } else if (arguments[0] == "print-reference") {
    console.print(format_reference(command_line.outline()));
  } else {
    for (const auto& word : complete(command_line.outline(), arguments.subspan(1))) {
      console.print(word + "\n");
    }
  }
  return true;
}

/// Takes the program's name off. Under the name of a tool that it replaces, the program takes that tool's
/// arguments.
std::vector<std::string> own_words(std::vector<std::string> words) {
  if (words.empty()) return words;
  const auto name = Path{words.front()}.filename().string();
  if (name == container_tool_name) return translate_docker(std::span{words}.subspan(1));
  const StringMap commands{
      {"func", "func"}, {"init-agent", "agent"}, {"kind", "kind"}, {"setup-envtest", "envtest"}};
  if (commands.contains(name)) {
    words.front() = commands.at(name);
  } else {
    words.erase(words.begin());
  }
  if (!words.empty() && words.front() == "func") refuse_absent_func_command(std::span{words}.subspan(1));
  if (!words.empty() && words.front() == "kind") return ordered_for_kind(std::span{words}.subspan(1));
  if (!words.empty() && words.front() == "envtest") return ordered_for_envtest(std::span{words}.subspan(1));
  return words;
}

struct CommandGroup {
  void (*add)(Subcommand root);
  std::vector<std::string_view> first_words;
};

std::vector<CommandGroup> command_groups() {
  return {{add_run_command, {"run"}},
          {add_cluster_commands, {"cluster"}},
          {add_pool_commands, {"pool"}},
          {add_shims_command, {"shims"}},
          {add_kind_commands, {"kind"}},
          {add_envtest_commands, {"envtest"}},
          {add_manifest_commands, {"apply", "diff", "delete", "wait"}},
          {add_image_commands, {"image"}},
          {add_func_commands, {"func"}},
          {add_scorecard_commands, {"scorecard"}},
          {add_agent_commands, {"agent"}},
          {add_component_commands, {"components"}},
          {add_doctor_command, {"doctor"}},
          {add_self_commands, {"completion", "version"}}};
}

std::unique_ptr<CommandLine> command_line_with(const std::vector<CommandGroup>& groups) {
  auto command_line = std::make_unique<CommandLine>(
      "slipway", "A real Kubernetes cluster in seconds, and the tools to work with it", version());
  for (const auto& group : groups) group.add(command_line->root());
  return command_line;
}

/// Declaring every flag would be a large part of a short command's time. Without an action, the words ask for
/// help or are wrong, and answering that takes all groups.
std::pair<std::unique_ptr<CommandLine>, Invocation> parse_with_one_group(
    const std::vector<std::string>& arguments) try {
  auto groups = command_groups();
  std::erase_if(groups, [&](const CommandGroup& each) {
    return arguments.empty() || std::ranges::count(each.first_words, arguments.front()) == 0;
  });
  if (groups.empty()) return {};
  auto command_line = command_line_with(groups);
  auto invocation = command_line->parse(arguments);
  return {std::move(command_line), std::move(invocation)};
} catch (const UsageError&) {
  return {};
}

/// The hidden commands under which Slipway starts itself. Returns whether the words are one.
bool play_helper(std::span<const std::string> words) {
  if (words.size() == 2 && words[0] == cluster::supervise_command) {
    cluster::supervise(words[1]);
  } else if (words.size() == 2 && words[0] == cluster::pool_command) {
    cluster::keep_pool(words[1], testkit::ClusterSetup::fill_spare);
  } else if (words.size() == 2 && words[0] == testkit::guard_command) {
    const Interrupts interrupts;
    testkit::guard_webhooks(words[1], interrupts.token());
  } else if (words.size() == 1 && words[0] == sandbox::init_command) {
    sandbox::run_init();
  } else if (words.size() > 2 && words[0] == function::launcher_command) {
    _exit(function::run_launcher(words.subspan(1)));  // the function's log must end with its own words
  } else {
    return false;
  }
  return true;
}

int dispatch(std::vector<std::string> arguments, Console& console, int& failure_code) {
  if (!arguments.empty() && scorecard::is_helper_name(arguments[0])) {
    scorecard::run_helper(arguments, [&](std::string_view bytes) { console.print_verbatim(bytes); });
    _exit(0);  // a test's log is its result, and must not end with what a sanitizer says at exit
  }
  if (!arguments.empty() && Path{arguments[0]}.filename() == cluster::cni_plugin_name) {
    const auto outcome = cluster::run_cni_plugin();
    console.print_verbatim(outcome.output);
    _exit(outcome.exit_code);  // a pod's start waits for this
  }
  if (const auto code = arguments.empty() ? std::nullopt : stand_in_for_envtest(arguments, console))
    return *code;
  arguments = own_words(std::move(arguments));
  if (arguments == std::vector<std::string>{"kind", "--version"}) {
    console.print(fmt::format("kind version {}\n", kind_release));
    return 0;
  }
  if (play_helper(arguments)) return 0;

  auto [command_line, invocation] = parse_with_one_group(arguments);
  try {
    if (!invocation.action) {
      command_line = command_line_with(command_groups());
      if (describe_self(*command_line, arguments, console)) return 0;
      invocation = command_line->parse(std::move(arguments));
    }
    failure_code = invocation.failure_code;
    return carry_out(invocation, console);
  } catch (const UsageError&) {
    failure_code = command_line->usage_code();
    throw;
  }
}

}  // namespace

int run_program(std::vector<std::string> arguments) {
  ensure_standard_streams();
  word_hints_with(command_line_hint);
  Console console;
  int failure_code = 1;
  try {
    return dispatch(std::move(arguments), console, failure_code);
  } catch (const Error& error) {
    console.error(error);
  } catch (const std::bad_alloc&) {
    console.error(Error{"out of memory"});
  } catch (const std::exception& error) {
    console.error(Error{error.what()});
  }
  return failure_code;
}

}  // namespace slipway::cli
