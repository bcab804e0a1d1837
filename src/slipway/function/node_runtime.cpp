#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/function/built_in_files.hpp"
#include "slipway/function/dependencies.hpp"
#include "slipway/oci/groundwork.hpp"

// JavaScript and TypeScript. npm works in copies of the project, so the user's node_modules is neither used
// nor changed.
namespace slipway::function {
namespace {

constexpr auto server_package = "faas-js-runtime";
constexpr auto server_versions = "^3.0.2";
constexpr auto server_program = "node_modules/faas-js-runtime/bin/cli.js";
constexpr auto listen_glue = "node/glue/listen.js";
constexpr auto image_glue = "/opt/function/listen.js";

/// What package.json's script "start" gives the server, as in "FUNC_LOG_LEVEL=info faas-js-runtime
/// ./index.js".
struct Start {
  std::vector<std::string> environment;
  std::vector<std::string> arguments;

  static Start read(const Json& package, bool is_typescript) {
    Start start{.environment = {"NODE_ENV=production"}};
    const auto script = text_at(package, {"scripts", "start"});
    const auto [before, after, names_server] = cut(script, std::string{server_package} + " ");
    if (!names_server || script.find_first_of("\"'$&|;<>`\\") != std::string::npos) {
      start.arguments = {is_typescript ? "build/index.js" : "index.js"};
      return start;
    }
    for (const auto word : split(before, ' ')) {
      if (contains(word, "=")) start.environment.emplace_back(word);
    }
    for (const auto word : split(after, ' ')) {
      if (!word.empty()) start.arguments.emplace_back(word);
    }
    return start;
  }
};

/// Whether npm needs more of the project than package.json and its lock.
bool installs_from_sources(const Json& package) {
  const auto is_local = [](const auto& dependency) {
    const auto source = text_at(dependency.value(), {});
    return source.starts_with("file:") || source.starts_with('.');
  };
  const auto has_script = [&](std::string_view name) {
    return find_at(package, {"scripts", name}) != nullptr;
  };
  return find_at(package, {"workspaces"}) != nullptr || has_script("preinstall") || has_script("install") ||
         has_script("postinstall") || std::ranges::any_of(members_at(package, {"dependencies"}), is_local) ||
         std::ranges::any_of(members_at(package, {"devDependencies"}), is_local);
}

class NodeRuntime : public Runtime {
 public:
  explicit NodeRuntime(const Workshop& workshop) : workshop_{workshop} {}

  std::string usual_base() override { return fmt::format("node:{}-slim", major_version()); }

  std::vector<Part> local_base() override {
    const auto interpreter_files = [this] {
      workshop_.progress().step("packing this machine's Node.js");
      auto tree = oci::libraries_in_place({&interpreter_, 1}, workshop_.progress(), workshop_.deadline());
      tree.add_from_host("/usr/local/bin/node", interpreter_);
      // Debian's build keeps some of its own modules in files.
      for (const auto* module : {"acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici"}) {
        const auto directory = Path{"/usr/share/nodejs"} / module;
        if (path_exists(directory)) tree.add_from_host(directory, directory);
      }
      return tree;
    };
    return {{fmt::format("node {} {}", file_signature(interpreter_), host_libraries_signature()),
             interpreter_files},
            dependencies_.host_libraries()};
  }

  std::string tie_to_host() override { return dependencies_.tie_to_host(); }

  Product build(const oci::Platform&, bool) override {
    const auto listen = built_in_files().at(listen_glue);
    const auto glue = [listen] {
      archive::Tree tree;
      tree.add_text(image_glue, std::string{listen});
      return tree;
    };
    Product product{.dependencies = {dependencies_.part(image_directory / Path{"node_modules"}),
                                     {std::string{listen}, glue}},
                    .command = command("node", image_glue),
                    .environment = start_.environment,
                    .middleware = text_at(parse_json_or_null(read_file(dependencies_.directory() /
                                                                       server_package / "package.json")),
                                          {"version"})};
    if (build_scripts().empty()) {
      check_syntax();
    } else {
      IgnoreRules rules;
      rules.add("/node_modules");
      product.files.emplace(run_build_scripts("built"), rules);
    }
    return product;
  }

  Command build_for_local_run() override {
    Command local{.arguments = command(interpreter_, glue_file(listen_glue, workshop_.deadline())),
                  .directory = run_build_scripts("running")};
    remove_tree(local.directory / "node_modules");
    create_directory_symlink(dependencies_.directory(), local.directory / "node_modules");
    for (const auto& setting : start_.environment) {
      local.environment.emplace(cut(setting, "=").before, cut(setting, "=").after);
    }
    return local;
  }

 private:
  std::string major_version() const { return std::string{cut(text_at(facts_, {"version"}), ".").before}; }

  std::vector<std::string> command(const Path& node, const Path& glue) const {
    std::vector<std::string> words{node, "--require", glue, server_program};
    words.insert(words.end(), start_.arguments.begin(), start_.arguments.end());
    return words;
  }

  Json read_package() const try {
    if (!path_exists(workshop_.project() / "package.json")) throw Error{"there is no such file"};
    return parse_json(workshop_.read("package.json"));
  } catch (Error& error) {
    error.add_context((workshop_.project() / "package.json").string());
    throw;
  }

  /// The server would say why, and then exit with 0.
  void check_syntax() const {
    for (const auto& word : start_.arguments) {
      if (is_one_of(Path{word}.extension().string(), {".js", ".mjs", ".cjs"})) {
        workshop_.run({.arguments = {interpreter_, "--check", word}}, "the function cannot be loaded");
      }
    }
  }

  /// The variable is how buildpacks are told.
  std::vector<std::string> build_scripts() const {
    const auto names = workshop_.variable("BP_NODE_RUN_SCRIPTS").value_or(is_typescript_ ? "build" : "");
    std::vector<std::string> scripts;
    for (const auto name : split(names, ',')) scripts.emplace_back(trim(name));
    return scripts;
  }

  /// Returns a copy of the project with what they made.
  Path run_build_scripts(const std::string& name) const {
    const auto scripts = build_scripts();
    const auto tools = scripts.empty() ? dependencies_.directory() : install("--include=dev").directory();
    auto copy = workshop_.copy_of_sources(name);
    create_directory_symlink(tools, copy / "node_modules");
    for (const auto& script : scripts) {
      workshop_.run({.arguments = {"npm", "run", "--silent", "--", script}, .directory = copy},
                    "the function does not compile");
    }
    return copy;
  }

  Dependencies install(const std::string& selection) const {
    auto package = package_;
    const bool lists_server = find_at(package, {"dependencies", server_package}) != nullptr;
    if (!lists_server) set_at(package, {"dependencies", server_package}, server_versions);
    const bool from_sources = installs_from_sources(package);
    from_sources ? erase_at(package, {"scripts", "prepare"}) : erase_at(package, {"scripts"});

    StringMap files{{"package.json", to_json(package)}};
    for (const auto* name : {"package-lock.json", "npm-shrinkwrap.json", ".npmrc"}) {
      if (auto content = workshop_.read(name); !content.empty()) files.emplace(name, std::move(content));
    }
    const bool is_locked =
        lists_server && (files.contains("package-lock.json") || files.contains("npm-shrinkwrap.json"));
    const auto key =
        fmt::format("node {} {} {} {}", major_version(), selection, to_json(to_json_object(files)),
                    from_sources ? workshop_.sources().content_digest(workshop_.deadline()) : "");
    return {workshop_, key, [&](const Path& directory) {
              const TempDir copy{directory.parent_path()};
              if (from_sources) workshop_.sources().copy_to(copy.path());
              for (const auto& [name, content] : files) write_file(copy.path() / name, content);
              workshop_.run({.arguments = {"npm", is_locked ? "ci" : "install", selection, "--no-audit",
                                           "--no-fund", "--loglevel=error"},
                             .directory = copy.path()},
                            "the dependencies cannot be installed");
              rename_path(copy.path() / "node_modules", directory);
            }};
  }

  const Workshop& workshop_;
  const bool is_typescript_ = workshop_.function().runtime == "typescript";
  const Json package_ = read_package();
  const Start start_ = Start::read(package_, is_typescript_);
  const Json facts_ = parse_json(workshop_.run(
      {.arguments = {"node", "--print",
                     "JSON.stringify({path: process.execPath, version: process.versions.node})"}},
      "Node.js does not run"));
  const Path interpreter_ = text_at(facts_, {"path"});
  const Dependencies dependencies_ = install("--omit=dev");
};

}  // namespace

std::unique_ptr<Runtime> make_node_runtime(const Workshop& workshop) {
  return std::make_unique<NodeRuntime>(workshop);
}

}  // namespace slipway::function
