#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/runtimes/dependencies.hpp"
#include "slipway/function/built_in_files.hpp"
#include "slipway/net/http/url.hpp"
#include "slipway/oci/pack/base_files.hpp"

// The project is not installed but imported from where it is, so an edit leaves the dependencies alone.
namespace slipway::function {
namespace {

constexpr auto func_python_version = "0.8.1";
constexpr auto image_packages = "/opt/function/lib";
constexpr auto image_main = "/opt/function/main.py";
constexpr auto image_prefix = "/usr/local";
constexpr auto path_file_name = "function.pth";
constexpr auto main_glue = "python/glue/main.py";
constexpr auto tool_glue = "python/glue/tool.py";

/// A .pth file, with which any process of the interpreter finds what the function finds.
std::string path_file(const Path& packages, const Path& project) {
  return fmt::format("import site; site.addsitedir({})\n{}\n{}\n", to_json(Json(packages.string())),
                     project.string(), (project / "src").string());
}

/// Without what building a package leaves in it.
Input local_package(const Path& path) {
  return {path, {"/build", "/dist", "/func.yaml*", "__pycache__", "*.egg-info", ".*_cache"}};
}

class PythonRuntime : public Runtime {
 public:
  explicit PythonRuntime(const BuildContext& context) : context_{context} {}

  std::string usual_base() override {
    return fmt::format("python:{}-slim",
                       text_at(facts_, {flag_at(facts_, {"allowsNewest"}) ? "version" : "release"}));
  }

  void check_base(const std::string& name, const Json& config) override {
    for (const auto& setting : strings_at(config, {"config", "Env"})) {
      const auto [variable, version, found] = cut(setting, "=");
      if (variable != "PYTHON_VERSION") continue;
      check_version_of_base(name, std::string{version});
      series_of_base_ = series_of(version);
    }
  }

  std::vector<Part> local_base() override {
    const auto key = fmt::format("python {} {} {}", file_signature(interpreter_), host_libraries_signature(),
                                 built_in_files().at(tool_glue));
    return {{key, [this] { return interpreter_files(); }, true}, dependencies_.host_libraries()};
  }

  std::string tie_to_host() override { return dependencies_.tie_to_host(); }

  Product build(const oci::Platform&, bool) override {
    return {.dependencies = {dependencies_.part(image_packages), part_from_glue(image_main, main_glue),
                             path_files()},
            .command = {"python3", image_main, protocol(), image_packages, image_directory},
            .environment = {"PYTHONUNBUFFERED=1"},
            .middleware = func_python_version};
  }

  Command build_for_local_run() override {
    const auto programs = make_virtual_environment() / "bin";
    return {.arguments = {programs / "python3", "-Bu", glue_file(main_glue, context_.deadline()), protocol(),
                          dependencies_.directory(), context_.project()},
            .environment = {{"PATH", fmt::format("{}:{}", programs.string(), search_path())}}};
  }

 private:
  /// "3.11" of "3.11.7".
  static std::string series_of(std::string_view version) {
    return std::string{version.substr(0, version.find('.', version.find('.') + 1))};
  }

  void check_version_of_base(const std::string& name, const std::string& version) const {
    const bool is_same_series = series_of(version) == series_;
    if (is_same_series && flag_at(facts_, {"allowsSeries"})) return;
    const auto hint = hint_for(Cause::wrong_python, series_, text_at(facts_, {"release"}));
    if (trim(run_tool({"allows", version})) != "true") {
      const auto requirement = text_at(facts_, {"requirement"});
      throw Error{fmt::format("the base {} has Python {}, and the function requires {}", name, version,
                              requirement.empty() ? ">=3.10" : requirement),
                  hint};
    }
    if (const auto tie = dependencies_.tie_to_host(); !is_same_series && !tie.empty()) {
      throw Error{fmt::format("the base {} has Python {}, and {} for Python {}", name, version, tie, series_),
                  hint};
    }
  }

  /// Debian's Python looks in dist-packages.
  Part path_files() const {
    const auto content = path_file(image_packages, image_directory);
    archive::Tree tree;
    for (const auto* packages : {"site-packages", "dist-packages"}) {
      tree.add_text(Path{image_prefix} / "lib" / ("python" + series_of_base_) / packages / path_file_name,
                    content);
    }
    return {series_of_base_ + content, [tree] { return tree; }, true};
  }

  Path make_virtual_environment() const {
    const auto content = path_file(dependencies_.directory(), context_.project());
    return context_.directory("venv", interpreter_ + content, [&](const Path& root) {
      const auto packages = root / text_at(facts_, {"library"}) / "site-packages";
      for (const auto& directory : {packages, root / "bin"}) make_private_directories(directory);
      write_file(packages / path_file_name, content);
      write_file(root / "pyvenv.cfg", fmt::format("home = {}\ninclude-system-site-packages = false\n",
                                                  Path{interpreter_}.parent_path().string()));
      for (const auto* name : {"python", "python3"}) create_symlink(Path{interpreter_}, root / "bin" / name);
    });
  }

  std::string protocol() const { return context_.function().takes_events() ? "cloudevent" : "http"; }

  Json inspect() const {
    if (!path_exists(context_.project() / "pyproject.toml")) {
      throw Error{"there is no pyproject.toml in " + context_.project().string(),
                  hint_for(Cause::old_python_layout)};
    }
    auto facts = parse_json(
        context_.run({.arguments = {"python3", "-I", tool_, "inspect"}}, "the function cannot be loaded"));
    context_.note_input({"pyproject.toml"});
    context_.note_input({text_at(facts, {"interpreter"})});
    context_.note_inputs_from(context_.project(), ".python-version");
    return facts;
  }

  std::string constraints() const {
    const auto files = context_.variable("PIP_CONSTRAINT").value_or("");
    std::string text;
    for (const auto file : split(files, ' ')) {
      if (!file.empty()) text += context_.read(file);
    }
    return text;
  }

  Dependencies install() const {
    const auto& listed = value_at(facts_, {"dependencies"});
    const auto key = fmt::format("{} {} {} {} {}{}", text_at(facts_, {"abi"}), func_python_version,
                                 built_in_files().at(tool_glue), to_json(listed),
                                 listed.is_null() ? context_.read("pyproject.toml") : "", constraints());
    const auto run_pip = [&](const Path& directory, Inputs& inputs) {
      std::vector<std::string> command{
          text_at(facts_, {"launcher"}), "-m", "pip", "install", "--quiet", "--no-input", "--no-compile"};
      command.insert(command.end(), {"--disable-pip-version-check", "--target", directory, "--",
                                     fmt::format("func-python=={}", func_python_version)});
      std::ranges::copy(strings_at(listed, {}), std::back_inserter(command));
      if (listed.is_null()) command.push_back(copy_project(inputs));
      context_.run({.arguments = command}, "the dependencies cannot be installed");
      note_local_packages(directory, inputs);
      forget_this_machine(directory);
      run_tool({"compile", directory, image_packages});
    };
    return {context_, {"packages", key, listed.is_null(), run_pip}};
  }

  Path copy_project(Inputs& inputs) const {
    std::vector<Input> beside;
    for (const auto& path : strings_at(facts_, {"relativeDependencies"})) {
      inputs.add(beside.emplace_back(local_package(path)));
    }
    return context_.copy_of(context_.sources(), "package", beside);
  }

  /// pip notes where each package came from that no index served, also one that another package asked for.
  void note_local_packages(const Path& packages, Inputs& inputs) const {
    for (const auto& entry : list_directory(packages)) {
      if (!path_exists(entry / "direct_url.json")) continue;
      const auto url = text_at(parse_json_or_null(read_file(entry / "direct_url.json")), {"url"});
      if (!url.starts_with("file://")) continue;
      const auto path = net::percent_decode(url.substr(url.find('/', std::string_view{"file://"}.size())));
      if (!contains(path, "/.func/")) inputs.add(local_package(path));
    }
  }

  /// These files name its paths, or are hashed from such files.
  static void forget_this_machine(const Path& packages) {
    remove_tree(packages / "bin");
    for (const auto& entry : list_directory(packages)) {
      if (entry.extension() != ".dist-info" || !path_exists(entry / "direct_url.json")) continue;
      for (const auto* name : {"direct_url.json", "RECORD"}) remove_tree(entry / name);
    }
  }

  std::string run_tool(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {interpreter_, tool_});
    return context_.run({.arguments = arguments, .environment = {{"PYTHONHASHSEED", "0"}}},
                        "Python's files cannot be prepared");
  }

  archive::Tree interpreter_files() {
    context_.progress().step("packing this machine's Python");
    const auto place = image_prefix / Path{text_at(facts_, {"library"})};
    const auto library = library_copy_.emplace(cache_directory()).path() / "library";
    run_tool({"library", library});
    run_tool({"compile", library, place});

    auto native = native_files(library);
    native.emplace_back(interpreter_);
    auto tree = oci::libraries_in_place(native, context_.progress(), context_.deadline());
    tree.add_from_host(place, library);
    tree.add_from_host(image_prefix / Path{"bin/python3"}, interpreter_);
    tree.add_link(image_prefix / Path{"bin/python"}, "python3");
    return tree;
  }

  const BuildContext& context_;
  const Path tool_ = glue_file(tool_glue, context_.deadline());
  const Json facts_ = inspect();
  const std::string interpreter_ = text_at(facts_, {"interpreter"});
  const std::string series_ = text_at(facts_, {"version"});
  std::string series_of_base_ = series_;
  const Dependencies dependencies_ = install();
  std::optional<TempDir> library_copy_;
};

}  // namespace

std::unique_ptr<Runtime> make_python_runtime(const BuildContext& context) {
  return std::make_unique<PythonRuntime>(context);
}

}  // namespace slipway::function
