#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/function/built_in_files.hpp"
#include "slipway/function/dependencies.hpp"
#include "slipway/oci/groundwork.hpp"

// The project is not installed but imported from where it is, so an edit leaves the dependencies alone.
namespace slipway::function {
namespace {

constexpr auto func_python_version = "0.8.1";
constexpr auto image_packages = "/opt/function/lib";
constexpr auto image_main = "/opt/function/main.py";
constexpr auto image_prefix = "/usr/local";
constexpr auto main_glue = "python/glue/main.py";
constexpr auto tool_glue = "python/glue/tool.py";

class PythonRuntime : public Runtime {
 public:
  explicit PythonRuntime(const Workshop& workshop) : workshop_{workshop} {}

  std::string usual_base() override { return fmt::format("python:{}-slim", text_at(facts_, {"version"})); }

  std::vector<Part> local_base() override {
    const auto key = fmt::format("python {} {} {}", file_signature(interpreter_), host_libraries_signature(),
                                 built_in_files().at(tool_glue));
    return {{key, [this] { return interpreter_files(); }, true}, dependencies_.host_libraries()};
  }

  std::string tie_to_host() override { return dependencies_.tie_to_host(); }

  Product build(const oci::Platform&, bool) override {
    return {.dependencies = {dependencies_.part(image_packages), part_from_glue(image_main, main_glue)},
            .command = {"python3", image_main, protocol(), image_packages, image_directory},
            .environment = {"PYTHONUNBUFFERED=1"},
            .middleware = func_python_version};
  }

  Command build_for_local_run() override {
    return {.arguments = {interpreter_, "-BSu", glue_file(main_glue, workshop_.deadline()), protocol(),
                          dependencies_.directory(), workshop_.project()}};
  }

 private:
  std::string protocol() const { return workshop_.function().takes_events() ? "cloudevent" : "http"; }

  Json inspect() const {
    if (!path_exists(workshop_.project() / "pyproject.toml")) {
      throw Error{"there is no pyproject.toml in " + workshop_.project().string(),
                  "func's layouts with a Procfile or parliament are no longer served; compare with a new "
                  "project: slipway func create --language python"};
    }
    return parse_json(
        workshop_.run({.arguments = {"python3", "-I", tool_, "inspect"}}, "the function cannot be loaded"));
  }

  Dependencies install() const {
    const auto& listed = value_at(facts_, {"dependencies"});
    const auto key = fmt::format("{} {} {} {}", text_at(facts_, {"abi"}), func_python_version,
                                 built_in_files().at(tool_glue), to_json(listed));
    const auto run_pip = [&](const Path& directory) {
      std::vector<std::string> command{
          text_at(facts_, {"launcher"}), "-m", "pip", "install", "--quiet", "--no-input", "--no-compile"};
      command.insert(command.end(), {"--disable-pip-version-check", "--target", directory, "--",
                                     fmt::format("func-python=={}", func_python_version)});
      std::ranges::copy(strings_at(listed, {}), std::back_inserter(command));
      if (listed.is_null()) command.push_back(workshop_.copy_of(workshop_.sources(), "package"));
      workshop_.run({.arguments = command}, "the dependencies cannot be installed");
      forget_this_machine(directory);
      run_tool({"compile", directory, image_packages});
    };
    return {workshop_, {"packages", key, listed.is_null(), run_pip}};
  }

  /// These files name its paths, or are hashed from such files.
  static void forget_this_machine(const Path& packages) {
    remove_tree(packages / "bin");
    for (const auto& entry : list_directory(packages)) {
      if (entry.extension() != ".dist-info" || !path_exists(entry / "direct_url.json")) continue;
      for (const auto* name : {"direct_url.json", "RECORD"}) remove_tree(entry / name);
    }
  }

  void run_tool(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {interpreter_, tool_});
    workshop_.run({.arguments = arguments, .environment = {{"PYTHONHASHSEED", "0"}}},
                  "Python's files cannot be prepared");
  }

  archive::Tree interpreter_files() {
    workshop_.progress().step("packing this machine's Python");
    const auto place = image_prefix / Path{text_at(facts_, {"library"})};
    const auto library = library_copy_.emplace(cache_directory()).path() / "library";
    run_tool({"library", library});
    run_tool({"compile", library, place});

    auto native = native_files(library);
    native.emplace_back(interpreter_);
    auto tree = oci::libraries_in_place(native, workshop_.progress(), workshop_.deadline());
    tree.add_from_host(place, library);
    tree.add_from_host(image_prefix / Path{"bin/python3"}, interpreter_);
    tree.add_link(image_prefix / Path{"bin/python"}, "python3");
    return tree;
  }

  const Workshop& workshop_;
  const Path tool_ = glue_file(tool_glue, workshop_.deadline());
  const Json facts_ = inspect();
  const std::string interpreter_ = text_at(facts_, {"interpreter"});
  const Dependencies dependencies_ = install();
  std::optional<TempDir> library_copy_;
};

}  // namespace

std::unique_ptr<Runtime> make_python_runtime(const Workshop& workshop) {
  return std::make_unique<PythonRuntime>(workshop);
}

}  // namespace slipway::function
