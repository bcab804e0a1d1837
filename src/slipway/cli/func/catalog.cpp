// The commands about what there is to make functions with.

#include <fmt/core.h>
#include <unistd.h>

#include "slipway/base/build_info.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/cli/func/command.hpp"
#include "slipway/cli/func/format.hpp"
#include "slipway/function/project/migrations.hpp"
#include "slipway/function/repositories.hpp"
#include "slipway/function/templates.hpp"
#include "slipway/net/http/url.hpp"

namespace slipway::cli {
namespace {

using function::Repository;

/// The release whose commands and projects these follow.
constexpr auto func_release = "v0.49.2";

JsonObject templates_as_json(const function::TemplateNames& templates) {
  JsonObject json;
  for (const auto& [language, names] : templates) json[language] = to_json_array(names);
  return json;
}

std::vector<std::string> languages_of(const function::TemplateNames& templates) {
  std::vector<std::string> languages;
  for (const auto& [language, names] : templates) languages.push_back(language);
  return languages;
}

class FuncVersionCommand : public FuncCommand {
  void declare_flags() override {
    flags().output({"human", "json", "yaml"}, format_, "Format of the version (default human)");
  }

  void carry_out() override {
    if (format_ != "human")
      return print_data(console(), JsonObject{{"version", func_release}, {"slipway", version()}}, format_);
    console().print(verbose ? fmt::format("Version: {}\nSlipway: {}\n", func_release, version())
                            : fmt::format("{}\n", func_release));
  }

  std::string format_ = "human";
};

class CatalogCommand : public FuncCommand {
 protected:
  void declare_flags() override {
    flags().flag("--json", json, "Print JSON");
    flags().option("-r,--repository", "DIR|URL", repository_, "Look only in this repository");
  }

  function::TemplateNames templates() const {
    return function::list_templates(repository_, Deadline{stop()});
  }

  void print_names(const std::vector<std::string>& names) const {
    if (json) return console().print_json(to_json_array(names));
    for (const auto& name : names) console().print(name + "\n");
  }

  bool json = false;

 private:
  std::string repository_;
};

class LanguagesCommand : public CatalogCommand {
  void carry_out() override { print_names(languages_of(templates())); }
};

class TemplatesCommand : public CatalogCommand {
  void declare_flags() override {
    flags().command().optional_arguments("LANGUAGE", languages_, "Only this language's");
    flags().command().usage("[LANGUAGE]");
    CatalogCommand::declare_flags();
  }

  void carry_out() override {
    const auto all = templates();
    if (const auto language = to_lower(at_most_one(languages_)); !language.empty()) {
      if (all.contains(language)) return print_names(all.at(language));
      throw Error{fmt::format("there is no template for the language \"{}\"", language),
                  "use " + join(languages_of(all), ", ")};
    }
    if (json) return console().print_json(templates_as_json(all));
    std::vector<std::vector<std::string>> rows{{"LANGUAGE", "TEMPLATE"}};
    for (const auto& [language, names] : all) {
      for (const auto& name : names) rows.push_back({language, name});
    }
    console().print_table(rows);
  }

  std::vector<std::string> languages_;
};

class ListRepositoriesCommand : public FuncCommand {
  void declare_flags() override {}

  void carry_out() override {
    console().print(fmt::format("{}\n", function::default_repository));
    for (const auto& each : Repository::installed()) {
      console().print(verbose
                          ? fmt::format("{}\t{}\n", each.name, net::redact_url(each.url(brief_deadline())))
                          : each.name + "\n");
    }
  }
};

class AddRepositoryCommand : public FuncCommand {
  void declare_flags() override {
    flags().command().argument("NAME", name_, "Its templates become NAME/TEMPLATE");
    flags().command().argument("URL", url_, "For git clone, with #BRANCH for another branch");
  }

  void carry_out() override { Repository::install(name_, url_, Deadline{stop()}); }

  std::string name_;
  std::string url_;
};

class RenameRepositoryCommand : public FuncCommand {
  void declare_flags() override {
    flags().command().argument("OLD", old_, "Its name");
    flags().command().argument("NEW", new_, "Its name from now on");
  }

  void carry_out() override { Repository::find(old_).rename(new_); }

  std::string old_;
  std::string new_;
};

class RemoveRepositoryCommand : public FuncCommand {
  void declare_flags() override { flags().command().argument("NAME", name_, "Its name"); }

  void carry_out() override {
    const auto repository = Repository::find(name_);
    confirm(fmt::format("Remove {}?", repository.directory.string()));
    repository.remove();
  }

  std::string name_;
};

/// People paste this into reports, so it has no password, and no value of a function's variables.
class EnvironmentCommand : public FuncCommand {
  void declare_flags() override {
    flags().choice("-f,--format", {"json", "yaml"}, format_, "Format of the report (default json)");
    add_path_flag();
    target.add_to(flags().command());
  }

  void carry_out() override {
    const auto templates = function::list_templates({}, brief_deadline());
    const auto& defaults = settings();
    JsonObject report{
        {"Version", func_release},
        {"Slipway", version()},
        {"SpecVersion", function::current_spec_version},
        {"Languages", to_json_array(languages_of(templates))},
        {"Templates", templates_as_json(templates)},
        {"Environment", to_json_array(variables())},
        {"Cluster", cluster_identity().empty() ? "" : net::redact_url(client().cluster->connection().server)},
        {"Defaults", JsonObject{{"Builder", defaults.builder},
                                {"Deployer", defaults.deployer},
                                {"Language", defaults.language},
                                {"Namespace", defaults.namespace_name},
                                {"Registry", defaults.registry},
                                {"RegistryInsecure", defaults.registry_insecure},
                                {"Confirm", defaults.confirm},
                                {"Verbose", defaults.verbose}}}};
    if (path_exists(Path{directory} / "func.yaml") || flags().was_given("--path")) {
      const auto project = open_project(cluster_identity());
      const auto& function = project.function();
      report["Function"] = JsonObject{{"Name", function.name},
                                      {"Root", project.directory().string()},
                                      {"Runtime", function.runtime},
                                      {"Registry", function.registry},
                                      {"Image", function.image},
                                      {"Deploy", JsonObject{{"Namespace", function.deployed.namespace_name},
                                                            {"Image", function.deployed.image},
                                                            {"Deployer", function.deployed.deployer}}}};
    }
    format_ == "json" ? console().print_json(report) : print_data(console(), report, format_);
  }

  static std::vector<std::string> variables() {
    std::vector<std::string> all;
    for (auto* const* entry = environ; *entry != nullptr; ++entry) {
      const auto [name, value, has_value] = cut(*entry, "=");
      if (!name.starts_with("FUNC_")) continue;
      const bool is_secret = std::ranges::any_of(std::array{"PASSWORD", "TOKEN", "SECRET", "KEY", "DATA"},
                                                 [&](const char* word) { return contains(*entry, word); });
      all.push_back(fmt::format("{}={}", name, is_secret ? "(hidden)" : net::redact_url(std::string{value})));
    }
    std::ranges::sort(all);
    return all;
  }

  std::string format_ = "json";
};

}  // namespace

void add_func_catalog_commands(Subcommand func) {
  declare<LanguagesCommand>(func.add("languages", "List the languages that have templates"));
  declare<TemplatesCommand>(func.add("templates", "List the templates"));
  const auto repository = func.add("repository", "Manage installed repositories of templates")
                              .alias("repo")
                              .alias("repositories");
  declare<ListRepositoriesCommand>(repository);
  declare<ListRepositoriesCommand>(
      repository.add("list", "List the repositories, and with --verbose their URLs").alias("ls"));
  declare<AddRepositoryCommand>(repository.add("add", "Install a repository"));
  declare<RenameRepositoryCommand>(repository.add("rename", "Rename a repository").alias("mv"));
  declare<RemoveRepositoryCommand>(repository.add("remove", "Remove a repository").alias("rm"));
  declare<EnvironmentCommand>(func.add("environment", "Print the settings that are in effect").alias("env"));
  declare<FuncVersionCommand>(func.add("version", "Print the release of func that these commands follow"));
}

}  // namespace slipway::cli
