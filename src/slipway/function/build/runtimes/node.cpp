#include <fmt/core.h>

#include "slipway/base/text/text.hpp"
#include "slipway/function/build/runtimes/node_package.hpp"
#include "slipway/oci/pack/base_files.hpp"

// JavaScript and TypeScript.
namespace slipway::function {
namespace {

constexpr auto modules_folder = "node_modules";
constexpr auto server_program = "node_modules/faas-js-runtime/bin/cli.js";
constexpr auto listen_glue = "node/glue/listen.js";
constexpr auto inputs_glue = "node/glue/typescript-inputs.js";
constexpr auto image_glue = "/opt/function/listen.js";

Sources without_modules(const Path& directory) {
  return {directory, IgnoreRules{{std::string{"/"} + modules_folder}}};
}

class NodeRuntime : public Runtime {
 public:
  explicit NodeRuntime(const BuildContext& context) : context_{context} {}

  std::string usual_base() override { return fmt::format("node:{}-slim", major_version()); }

  std::vector<Part> local_base() override {
    const auto interpreter_files = [this] {
      context_.progress().step("packing this machine's Node.js");
      auto tree = oci::libraries_in_place({&interpreter_, 1}, context_.progress(), context_.deadline());
      tree.add_from_host("/usr/local/bin/node", interpreter_);
      // Debian's build keeps some of its own modules in files.
      for (const auto* module : {"acorn", "acorn-walk", "cjs-module-lexer", "minimatch", "undici"}) {
        const auto directory = Path{"/usr/share/nodejs"} / module;
        if (path_exists(directory)) tree.add_from_host(directory, directory);
      }
      return tree;
    };
    return {{fmt::format("node {} {}", file_signature(interpreter_), host_libraries_signature()),
             interpreter_files, true},
            dependencies_.host_libraries()};
  }

  std::string tie_to_host() override { return dependencies_.tie_to_host(); }

  Product build(const oci::Platform&, bool) override {
    const auto server = parse_json_or_null(
        read_file(dependencies_.directory() / modules_folder / NodePackage::server / "package.json"));
    Product product{
        .dependencies = {dependencies_.part(Path{image_directory} / modules_folder, modules_folder),
                         part_from_glue(image_glue, listen_glue)},
        .files = build_scripts().empty() ? files_beside(dependencies_)
                                         : without_modules(run_build_scripts("built")),
        .command = command("node", image_glue),
        .environment = start_.environment,
        .middleware = text_at(server, {"version"})};
    check_syntax(product.files->directory());
    return product;
  }

  Command build_for_local_run() override {
    Command local{.arguments = command(interpreter_, glue_file(listen_glue, context_.deadline())),
                  .directory = run_build_scripts("running")};
    remove_tree(local.directory / modules_folder);
    create_directory_symlink(dependencies_.directory() / modules_folder, local.directory / modules_folder);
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

  Sources files_beside(const Dependencies& installed) const {
    return package_.installs_from_sources() ? without_modules(installed.directory()) : context_.sources();
  }

  /// The server would say why, and then exit with 0.
  void check_syntax(const Path& directory) const {
    for (const auto& word : start_.arguments) {
      if (is_one_of(Path{word}.extension().string(), {".js", ".mjs", ".cjs"})) {
        context_.run({.arguments = {interpreter_, "--check", word}, .directory = directory},
                     "the function cannot be loaded");
      }
    }
  }

  /// The variable is how buildpacks are told.
  std::vector<std::string> build_scripts() const {
    const auto names = context_.variable("BP_NODE_RUN_SCRIPTS").value_or(is_typescript_ ? "build" : "");
    std::vector<std::string> scripts;
    for (const auto name : split(names, ',')) scripts.emplace_back(trim(name));
    return scripts;
  }

  /// Returns a copy of the project with what they made.
  Path run_build_scripts(const std::string& name) const {
    const auto scripts = build_scripts();
    const auto tools = scripts.empty() ? dependencies_ : package_.install(major_version(), true);
    const auto files = files_beside(tools);
    auto copy = context_.copy_of(files, name);
    const auto more = scripts.empty() ? std::vector<Input>{} : missing_for_typescript(tools, copy);
    if (!more.empty()) {
      // Here the files outside the project find their packages.
      const auto root = std::exchange(copy, context_.copy_of(files, name, more));
      create_directory_symlink(tools.directory() / modules_folder, root / modules_folder);
    }
    create_directory_symlink(tools.directory() / modules_folder, copy / modules_folder);
    for (const auto& script : scripts) {
      context_.run({.arguments = {"npm", "run", "--silent", "--", script}, .directory = copy},
                   "the function does not compile");
    }
    for (const auto& input : more) {
      const auto relative = input.path.lexically_relative(context_.project());
      if (*relative.begin() != "..") remove_tree(copy / relative);  // it is ignored
    }
    return copy;
  }

  /// What its compiler would read in the project itself, and does not find in the copy.
  std::vector<Input> missing_for_typescript(const Dependencies& tools, const Path& copy) const {
    const auto compiler = tools.directory() / modules_folder / "typescript";
    if (!path_exists(compiler)) return {};
    const auto listed = parse_json(context_.run(
        {.arguments = {interpreter_, glue_file(inputs_glue, context_.deadline()), compiler, copy}},
        "the function's sources cannot be listed"));
    std::vector<Input> missing;
    for (const auto& file : strings_at(listed, {})) missing.push_back({file});
    return missing;
  }

  const BuildContext& context_;
  const bool is_typescript_ = context_.function().runtime == "typescript";
  const NodePackage package_{context_};
  const NodePackage::Start start_ = package_.start(is_typescript_ ? "build/index.js" : "index.js");
  const Json facts_ = parse_json(context_.run(
      {.arguments = {"node", "--print",
                     "JSON.stringify({path: process.execPath, version: process.versions.node})"}},
      "Node.js does not run"));
  const Path interpreter_ = text_at(facts_, {"path"});
  const Dependencies dependencies_ = package_.install(major_version(), false);
};

}  // namespace

std::unique_ptr<Runtime> make_node_runtime(const BuildContext& context) {
  return std::make_unique<NodeRuntime>(context);
}

}  // namespace slipway::function
