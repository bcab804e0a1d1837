#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "slipway/base/error.hpp"
#include "slipway/cli/framework/outline.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

// A thin face on CLI11, whose header takes longer to compile than all the commands together.
namespace slipway::cli {

struct Context;
using Action = std::function<int(const Context&)>;

/// The command line itself is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Calls `check`, and throws its `Error` as a `UsageError`.
void check_usage(const std::function<void()>& check);

/// What a command line asks for: an action, or else a text to print.
struct Invocation {
  Action action;
  /// The exit code if the action throws.
  int failure_code = 1;
  std::string help;
  /// If set, it may know more of why the action failed.
  std::function<std::optional<std::string>()> explain_failure;
};

/// The value of a flag that is on or off. Throws `Error`.
bool parse_switch(const std::string& text);

/// One of `choices`, in any letter case. Throws `Error`.
std::string parse_choice(const std::string& text, const std::vector<std::string>& choices);

/// A flag's callback that stores one of `choices`.
std::function<void(const std::string&)> choosing(std::vector<std::string> choices, std::string& value);

class CommandLine;

/// Declares one command. `names` is like "-n,--namespace". Variables must outlive the parse, and an `Error`
/// from a callback is a usage error.
class Subcommand {
 public:
  using Take = std::function<void(const std::string&)>;

  Subcommand(CommandLine& owner, CLI::App& app) : owner_{&owner}, app_{&app} {}

  Subcommand add(const std::string& name, const std::string& summary) const;

  /// Gives it another name, and returns it.
  Subcommand alias(const std::string& name) const;
  /// The exit code for a wrong command line, here and in the commands below, in place of 2.
  void usage_code(int code) const;

  /// Also takes "=true" and "=false".
  void flag(const std::string& names, bool& value, const std::string& help) const;
  /// The callback gets what follows "=", or "true".
  void flag(const std::string& names, const Take& take, const std::string& help) const;
  /// The callback gets each occurrence, in the order of the command line.
  void option(const std::string& names, const std::string& value_name, const Take& take,
              const std::string& help) const;
  void option(const std::string& names, const std::string& value_name, std::string& value,
              const std::string& help) const;
  /// The help gets the present value as the default, unless that is empty.
  void choice(const std::string& names, const std::vector<std::string>& choices, std::string& value,
              const std::string& help) const;
  void argument(const std::string& name, std::string& value, const std::string& help) const;
  void optional_arguments(const std::string& name, std::vector<std::string>& values,
                          const std::string& help) const;
  /// Receives, untouched, all that follows "--".
  void trailing_command(std::vector<std::string>& words) const;

  /// Leaves a flag out of the help, the manual and completion.
  void hide(const std::string& names) const;
  /// What follows the flags in the help's first line, where the declared arguments do not tell.
  void usage(const std::string& text) const;
  void example(const std::string& text) const;
  void action(Action action, int failure_code = 1) const;
  void explain_failure(std::function<std::optional<std::string>()> explain) const;

 private:
  CommandLine* owner_;
  CLI::App* app_;
};

class CommandLine {
 public:
  CommandLine(const std::string& name, const std::string& summary, std::string_view version);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  Subcommand root() { return {*this, *app_}; }

  Outline outline() const;

  /// Throws `UsageError`.
  Invocation parse(std::vector<std::string> arguments);
  /// The exit code for a `UsageError`, given as much of the command line as was understood.
  int usage_code() const;

 private:
  friend class Subcommand;

  CLI::App& chosen() const;
  std::string help() const;
  [[noreturn]] void fail(std::string message) const;
  void reject_unknown_words() const;

  std::unique_ptr<CLI::App> app_;
  std::map<const CLI::App*, Invocation> actions_;
  std::map<const CLI::App*, int> usage_codes_;
  std::map<const CLI::App*, std::string> usages_;
  std::map<const CLI::App*, std::vector<std::string>*> trailing_;
  std::map<const void*, Subcommand::Take> callbacks_;
};

}  // namespace slipway::cli
