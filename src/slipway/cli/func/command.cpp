#include "slipway/cli/func/command.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/project/edits.hpp"
#include "slipway/kube/client.hpp"
#include "slipway/kube/syntax.hpp"

namespace slipway::cli {

FuncFlags::Take FuncFlags::declare(const std::string& names, const Take& take) {
  auto& declared = declared_.emplace_back(Declared{names.substr(names.find("--")), take});
  return [&declared](const std::string& text) {
    declared.given = true;
    declared.take(text);
  };
}

void FuncFlags::option(const std::string& names, const std::string& value_name, const Take& take,
                       const std::string& help) {
  command_.option(names, value_name, declare(names, take), help);
}

void FuncFlags::option(const std::string& names, const std::string& value_name, std::string& value,
                       const std::string& help) {
  option(names, value_name, [&value](const std::string& text) { value = text; }, help);
}

void FuncFlags::choice(const std::string& names, const std::vector<std::string>& choices, std::string& value,
                       const std::string& help) {
  option(names, join(choices, "|"), choosing(choices, value), help);
}

void FuncFlags::output(const std::vector<std::string>& formats, std::string& format,
                       const std::string& help) {
  const auto take = [formats, &format](const std::string& text) {
    format = to_lower(text) == "text" ? "human" : parse_choice(text, formats);
  };
  option("-o,--output", join(formats, "|"), take, help);
}

void FuncFlags::flag(const std::string& names, const Take& take, const std::string& help) {
  command_.flag(names, declare(names, take), help);
}

void FuncFlags::flag(const std::string& names, bool& value, const std::string& help) {
  flag(names, [&value](const std::string& text) { value = parse_switch(text); }, help);
}

void FuncFlags::take_variables() const {
  for (const auto& [name, take, given] : declared_) {
    auto variable = "FUNC_" + name.substr(2);
    std::ranges::transform(variable, variable.begin(),
                           [](char c) { return c == '-' ? '_' : static_cast<char>(std::toupper(c)); });
    try {
      if (const auto value = env(variable); value && !given) take(*value);
    } catch (const Error& error) {
      throw UsageError{fmt::format("{}: {}", variable, error.message()), error.hint()};
    }
  }
}

bool FuncFlags::was_given(std::string_view name) const {
  return std::ranges::any_of(declared_,
                             [&](const Declared& each) { return each.name == name && each.given; });
}

void FuncCommand::add_to(Subcommand command) {
  flags_.emplace(command);
  declare_flags();
  flags().flag("-v,--verbose", verbose, "Print each step");
  flags().flag("-c,--confirm", confirms_, "On a terminal, ask before a deploy or a delete");
}

int FuncCommand::run(const Context& context) {
  context_ = &context;
  settings_ = function::UserSettings::read(console().progress());
  if (!flags().was_given("--verbose")) verbose = settings_.verbose;
  if (!flags().was_given("--confirm")) confirms_ = settings_.confirm;
  flags().take_variables();
  carry_out();
  return 0;
}

Progress FuncCommand::progress() const {
  return verbose ? console().verbose_progress() : console().progress();
}

void FuncCommand::confirm(const std::string& question) const {
  if (!confirms_ || isatty(STDIN_FILENO) == 0) return;
  console().tell(question + " [y/N]");
  std::string answer;
  wait_readable(STDIN_FILENO, Deadline{stop()});
  read_some(STDIN_FILENO, answer);
  if (!is_one_of(to_lower(trim(answer)), {"y", "yes"})) throw Error{"nothing was done"};
}

void FuncCommand::add_path_flag() {
  flags().option("-p,--path", "DIR", directory, "The function's directory (default .)");
}

void FuncCommand::add_setting(const std::string& names, const std::string& value_name,
                              const std::string& path, const std::string& help) {
  flags().option(
      names, value_name,
      [this, path](const std::string& text) { edits.push_back(function::edits::set(path, Json(text))); },
      help);
}

function::Project FuncCommand::open_project(const std::string& cluster) const {
  function::Project project{directory, progress(), cluster};
  for (const auto& edit : edits) project.edit(edit);
  for (const auto& edit : unsaved_edits) project.assume(edit);
  return project;
}

void FuncCommand::add_namespace_flag(const std::string& help) {
  const auto take = [this](const std::string& text) { taking_namespace(namespace_name)(not_empty(text)); };
  flags().option("-n,--namespace", "NAME", take, help);
  target.add_to(flags().command());
}

const function::Client& FuncCommand::client() {
  if (!client_) {
    client_ = function::Client::with_built_in_deployers(
        std::make_shared<kube::Client>(target.connection(), progress()), progress());
  }
  return *client_;
}

std::string FuncCommand::cluster_identity() try {
  const auto& connection = client().cluster->connection();
  return connection.ca_pem.empty() ? connection.server : connection.ca_pem;
} catch (const Error&) {
  return {};  // a command that needs the cluster runs into this again
}

std::string FuncCommand::default_namespace() {
  if (!namespace_name.empty()) return namespace_name;
  const auto& of_context = client().cluster->connection().default_namespace;
  return of_context == "default" && !settings_.namespace_name.empty() ? settings_.namespace_name : of_context;
}

function::FunctionRef FuncCommand::find_function(const std::string& name) {
  if (!name.empty()) {
    if (flags().was_given("--path")) {
      throw UsageError{"a function is chosen by its name or by --path, not by both"};
    }
    if (!kube::is_dns_label(name)) {
      throw UsageError{fmt::format("\"{}\" is not a function's name", name), "for a directory, use --path"};
    }
    return {name, default_namespace()};
  }
  const auto function = open_project(cluster_identity()).function();
  if (!namespace_name.empty()) return {function.name, namespace_name};
  // A first deploy that fails leaves objects, and no record.
  for (const auto& known : {function.deployed.namespace_name, function.namespace_name}) {
    if (!known.empty()) return {function.name, known};
  }
  return {function.name, default_namespace()};
}

function::NamedValue parse_assignment(const std::string& text) {
  const auto [key, value, found] = cut(text, "=");
  if (!found || key.empty()) {
    throw Error{fmt::format("\"{}\" is not a key and its value", text), "write it like KEY=VALUE"};
  }
  return {std::string{key}, std::string{value}};
}

std::string at_most_one(const std::vector<std::string>& words) {
  if (words.size() > 1) throw UsageError{fmt::format("unexpected argument \"{}\"", words[1])};
  if (words.size() == 1 && words[0].empty()) throw UsageError{"the argument is empty"};
  return words.empty() ? "" : words[0];
}

void add_func_commands(Subcommand root) {
  const auto func = root.add("func", "Create, build, run and deploy functions, as Knative's func does");
  func.usage_code(1);  // as func's
  add_func_project_commands(func);
  add_func_build_commands(func);
  add_func_deploy_command(func);
  add_func_cluster_commands(func);
  add_func_invoke_command(func);
  add_func_catalog_commands(func);
  add_func_local_cluster_commands(func);
}

void refuse_absent_func_command(std::span<const std::string> words) {
  const StringMap absent{
      {"completion", "use: slipway completion"},
      {"config ci", "run slipway func deploy in your pipeline, or with --dry-run for GitOps"},
      {"config git", "it is for builds on the cluster; deploy from a checkout"},
      {"mcp", "use func for that"},
      {"tkn-tasks", "it is for builds on the cluster; deploy from a checkout"}};
  for (std::size_t count = 1; count <= std::min<std::size_t>(words.size(), 2); ++count) {
    if (const auto found = absent.find(join(words.first(count), " ")); found != absent.end()) {
      throw Error{fmt::format("Slipway does not have func's command {}", found->first), found->second};
    }
  }
}

}  // namespace slipway::cli
