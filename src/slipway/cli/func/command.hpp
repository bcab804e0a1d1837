#pragma once

#include <list>

#include "slipway/cli/framework/flags.hpp"
#include "slipway/function/deploy/client.hpp"
#include "slipway/function/project/project.hpp"
#include "slipway/function/project/user_settings.hpp"

namespace slipway::cli {

/// Declares flags as func does: `--some-flag` that is not given takes its value from `FUNC_SOME_FLAG`.
class FuncFlags {
 public:
  using Take = Subcommand::Take;

  explicit FuncFlags(Subcommand command) : command_{command} {}
  Subcommand command() const { return command_; }

  void option(const std::string& names, const std::string& value_name, const Take& take,
              const std::string& help);
  void option(const std::string& names, const std::string& value_name, std::string& value,
              const std::string& help);
  void choice(const std::string& names, const std::vector<std::string>& choices, std::string& value,
              const std::string& help);
  /// -o. What func calls "human" may also be "text", as with all other commands.
  void output(const std::vector<std::string>& formats, std::string& format, const std::string& help);
  void flag(const std::string& names, const Take& take, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);

  /// Call it after the parse. Throws `UsageError`.
  void take_variables() const;
  /// Whether the command line had it. `name` is like "--path".
  bool was_given(std::string_view name) const;

 private:
  struct Declared {
    std::string name;
    Take take;
    bool given = false;
  };
  Take declare(const std::string& names, const Take& take);

  Subcommand command_;
  std::list<Declared> declared_;
};

/// What the commands of `slipway func` share.
class FuncCommand {
 public:
  virtual ~FuncCommand() = default;

  void add_to(Subcommand command);
  int run(const Context& context);

 protected:
  virtual void declare_flags() = 0;
  virtual void carry_out() = 0;

  FuncFlags& flags() { return *flags_; }
  const FuncFlags& flags() const { return *flags_; }
  const Context& context() const { return *context_; }
  Console& console() const { return context_->console; }
  std::stop_token stop() const { return context_->interrupts.token(); }
  /// For a few requests.
  Deadline brief_deadline() const { return Deadline{std::chrono::minutes{2}, stop()}; }
  Progress progress() const;
  const function::UserSettings& settings() const { return settings_; }
  /// With --confirm on a terminal, throws unless the user agrees.
  void confirm(const std::string& question) const;

  void add_path_flag();
  /// A flag that sets a key of func.yaml.
  void add_setting(const std::string& names, const std::string& value_name, const std::string& path,
                   const std::string& help);
  /// With all edits made.
  function::Project open_project(const std::string& cluster = {}) const;
  /// For `Project`: text that only the chosen cluster has, whatever port it listens on. Empty without a
  /// kubeconfig.
  std::string cluster_identity();

  /// Also the flags that choose a cluster.
  void add_namespace_flag(const std::string& help);
  /// Reads the kubeconfig, and contacts no one yet.
  const function::Client& client();
  std::string default_namespace();
  /// The function of this name, or else the project's where it is deployed.
  function::FunctionRef find_function(const std::string& name);

  std::string directory = ".";
  std::vector<function::Project::Edit> edits;
  std::vector<function::Project::Edit> unsaved_edits;
  TargetFlags target;
  std::string namespace_name;
  bool verbose = false;

 private:
  std::optional<FuncFlags> flags_;
  const Context* context_ = nullptr;
  function::UserSettings settings_;
  bool confirms_ = false;
  std::optional<function::Client> client_;
};

/// "KEY=VALUE". Throws `Error`.
function::NamedValue parse_assignment(const std::string& text);

/// The only one of `words`, or empty. Throws `UsageError`.
std::string at_most_one(const std::vector<std::string>& words);

void add_func_project_commands(Subcommand func);
void add_func_build_commands(Subcommand func);
void add_func_deploy_command(Subcommand func);
void add_func_cluster_commands(Subcommand func);
void add_func_invoke_command(Subcommand func);
void add_func_catalog_commands(Subcommand func);
void add_func_local_cluster_commands(Subcommand func);

}  // namespace slipway::cli
