#include <fmt/core.h>

#include "slipway/base/build_info.hpp"
#include "slipway/base/environment.hpp"
#include "slipway/cli/framework/flags.hpp"

namespace slipway::cli {
namespace {

constexpr auto for_bash = R"sh(_slipway() {
  mapfile -t COMPREPLY < <("$1" complete-words "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _slipway slipway
)sh";

constexpr auto for_zsh = R"sh(#compdef slipway
_slipway() {
  local -a found=(${(f)"$("$words[1]" complete-words "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (($#found)); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _slipway ]]; then _slipway; else compdef _slipway slipway; fi
)sh";

constexpr auto for_fish = R"sh(function __slipway_candidates
    set -l word (commandline -ct)
    slipway complete-words (commandline -opc)[2..] "$word" 2>/dev/null | string match -r '.+'
    or __fish_complete_path "$word"
end
complete -c slipway -f -a '(__slipway_candidates)'
)sh";

class CompletionCommand {
 public:
  void add_to(Subcommand command) {
    command.argument("SHELL", shell_, "bash, zsh or fish");
    command.example("source <(slipway completion bash)");
  }

  int run(const Context& context) const {
    const StringMap scripts{{"bash", for_bash}, {"zsh", for_zsh}, {"fish", for_fish}};
    const auto script = scripts.find(shell_);
    if (script == scripts.end()) {
      throw UsageError{fmt::format("there is no completion for \"{}\"", shell_), "use bash, zsh or fish"};
    }
    context.console.print(script->second);
    return 0;
  }

 private:
  std::string shell_;
};

class VersionCommand {
 public:
  void add_to(Subcommand command) { add_output_flag(command, json_); }

  int run(const Context& context) const {
    if (json_) {
      context.console.print_json(
          JsonObject{{"version", version()}, {"platform", "linux/" + host_architecture()}});
    } else {
      context.console.print(fmt::format("slipway {}\n", version()));
    }
    return 0;
  }

 private:
  bool json_ = false;
};

}  // namespace

void add_self_commands(Subcommand root) {
  declare<CompletionCommand>(root.add("completion", "Print a shell's completion script"));
  declare<VersionCommand>(root.add("version", "Print the version"));
}

}  // namespace slipway::cli
