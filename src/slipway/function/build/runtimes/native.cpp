#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/cmake_inputs.hpp"
#include "slipway/function/build/make_rules.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/oci/pack/base_files.hpp"

// Rust and C++: a whole server, which takes this machine's shared libraries along.
namespace slipway::function {
namespace {

class NativeRuntime : public Runtime {
 public:
  explicit NativeRuntime(const BuildContext& shop) : context{shop} {}

  std::string tie_to_host() override {
    return fmt::format("a {} function carries this machine's libraries", context.function().runtime);
  }

  Product build(const oci::Platform&, bool on_pulled_base) override {
    const auto program = make_program();
    const auto linkage = oci::read_linkage(program, context.deadline());
    if (!linkage) throw Error{program.string() + " is not a Linux program"};

    Product product{.program = part_from_host(image_program, program)};
    auto key = fmt::format("libraries {} {}", on_pulled_base, file_signature(linkage->loader));
    for (const auto& [name, file] : linkage->libraries) {
      key += fmt::format("\n{} {}", name, file_signature(file));
      context.note_input({file});
    }
    auto apart = oci::libraries_apart(*linkage);
    if (on_pulled_base) product.command = apart.launcher;
    product.command.emplace_back(image_program);
    const auto libraries = [this, on_pulled_base, program, files = std::move(apart.files)] {
      return on_pulled_base ? files
                            : oci::libraries_in_place({&program, 1}, context.progress(), context.deadline());
    };
    product.dependencies.push_back({key, libraries, true});
    return product;
  }

  Command build_for_local_run() override { return {.arguments = {make_program()}}; }

 protected:
  /// Returns the program.
  virtual Path compile() = 0;
  /// Removes what `compile` made of local sources.
  virtual void clean() = 0;

  const BuildContext& context;

 private:
  Path make_program() {
    const auto stamp = context.directory("compiled", {}) / "stamp";
    auto program = compile();
    if (context.inputs().are_backdated(stamp)) {
      clean();
      program = compile();
    }
    write_file(stamp, "");
    return program;
  }
};

class RustRuntime : public NativeRuntime {
 public:
  using NativeRuntime::NativeRuntime;

 private:
  Path compile() override {
    auto artifact = cargo_build();
    Path program = text_at(artifact, {"executable"});
    if (!program.string().starts_with((context.project() / "").string())) {
      // In a target directory that projects share, Cargo takes all packages of one name for the same.
      const auto copy = context.directory("cargo", {}) / "program";
      if (flag_at(artifact, {"fresh"}) && !(path_exists(copy) && read_file(copy) == read_file(program))) {
        clean();
        artifact = cargo_build();
      }
      write_file(copy, read_file(program), 0755);
      program = copy;
    }
    note_inputs(text_at(artifact, {"executable"}) + ".d");
    return program;
  }

  void clean() override {
    Command command{.arguments = {"cargo", "clean", "--release", "--quiet"}};
    for (const auto& id : local_packages_) command.arguments.push_back("--package=" + id);
    context.run(command, "the target directory cannot be cleaned");
  }

  /// Returns Cargo's message about the program.
  Json cargo_build() {
    const auto messages = context.run(
        {.arguments = {"cargo", "build", "--release", "--quiet", "--message-format=json-render-diagnostics"}},
        "the function does not compile");
    std::vector<Json> artifacts;
    for (const auto line : split(messages, '\n')) {
      auto message = parse_json_or_null(line);
      if (contains(text_at(message, {"package_id"}), "path+file:")) note_local_package(message);
      if (!text_at(message, {"executable"}).empty()) artifacts.push_back(std::move(message));
    }
    for (const auto& artifact : artifacts) {
      if (Path{text_at(artifact, {"executable"})}.filename() == "function") return artifact;
    }
    if (artifacts.size() == 1) return artifacts.front();
    throw Error{"cargo built " + count_of(artifacts.size(), "program"),
                "give the package one binary, or call the right one \"function\""};
  }

  void note_local_package(const Json& artifact) {
    const auto directory = Path{text_at(artifact, {"manifest_path"})}.parent_path();
    if (directory.empty()) return;
    local_packages_.insert(text_at(artifact, {"package_id"}));
    context.note_inputs_from(directory, "Cargo.toml");  // one above may be its workspace's
    // A build script need not say what it reads. Cargo then runs it after any change to the package.
    if (strings_at(artifact, {"target", "kind"}) == std::vector<std::string>{"custom-build"}) {
      note_source(directory);
    }
  }

  /// Cargo lists the sources of all local crates in a file.
  void note_inputs(const Path& list) const {
    const auto generated = (list.parent_path() / "").string();
    for (const auto& source : prerequisites_in(path_exists(list) ? read_file(list) : "")) {
      if (!source.native().starts_with(generated)) note_source(source);
    }
    for (const auto* name :
         {"Cargo.lock", ".cargo/config", ".cargo/config.toml", "rust-toolchain", "rust-toolchain.toml"}) {
      context.note_inputs_from(context.project(), name);
    }
  }

  void note_source(const Path& path) const { context.note_input({path, {"/target", "/func.yaml*"}}); }

  std::set<std::string> local_packages_;
};

class CppRuntime : public NativeRuntime {
 public:
  using NativeRuntime::NativeRuntime;

 private:
  Path compile() override {
    const auto build = build_directory();
    configure(build);  // CMake would not notice by itself that what a script read or listed has changed
    context.run({.arguments = {"cmake", "--build", build, "--target", "function", "--parallel",
                               std::to_string(std::thread::hardware_concurrency())}},
                "the function does not compile");
    for (const auto& input : cmake_inputs(context.project(), build)) context.note_input(input);
    for (const auto& file : has_ninja_ ? read_by_ninja(build) : read_by_make(build)) {
      context.note_input({build / file, {"/*/"}});
    }
    return build / "bin/function";
  }

  void clean() override { remove_tree(build_directory()); }

  Path build_directory() const {
    return context.directory("cmake", fmt::format("{} {}", context.settings(), has_ninja_));
  }

  std::vector<Path> read_by_ninja(const Path& build) const {
    const auto ask = [&](std::vector<std::string> words) {
      words.insert(words.begin(), {"ninja", "-t"});
      return context.run({.arguments = words, .directory = build}, "the function's sources cannot be listed");
    };
    const auto sources = ask({"targets", "rule"});
    const auto headers = ask({"deps"});
    std::vector<Path> files;
    for (const auto line : split(trim(sources), '\n')) files.emplace_back(line);
    for (const auto line : split(headers, '\n')) {
      if (line.starts_with(' ')) files.emplace_back(trim(line));
    }
    return files;
  }

  static std::vector<Path> read_by_make(const Path& build) {
    std::vector<Path> files;
    for (const Path& file : std::filesystem::recursive_directory_iterator{build}) {
      if (file.filename() != "build.make" && !file.native().ends_with(".o.d")) continue;
      std::ranges::move(prerequisites_in(read_file(file)), std::back_inserter(files));
    }
    return files;
  }

  void configure(const Path& build) const {
    // Paths in the program, as `assert` leaves them, must not depend on where the project is.
    write_file(build / "flags.cmake", "add_compile_options(\"-ffile-prefix-map=${CMAKE_SOURCE_DIR}=.\")\n");
    Command command{.arguments = {"cmake", "-S", context.project(), "-B", build, "--log-level=WARNING",
                                  "-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=OFF",
                                  "-DCMAKE_PROJECT_INCLUDE=" + (build / "flags.cmake").string(),
                                  "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=" + (build / "bin").string()}};
    if (has_ninja_) command.arguments.emplace_back("-GNinja");
    std::ranges::move(ask_for_cmake_inputs(build), std::back_inserter(command.arguments));
    context.run(command, "the function cannot be configured");
  }

  const bool has_ninja_ = find_program("ninja").has_value();
};

}  // namespace

std::unique_ptr<Runtime> make_rust_runtime(const BuildContext& context) {
  return std::make_unique<RustRuntime>(context);
}

std::unique_ptr<Runtime> make_cpp_runtime(const BuildContext& context) {
  return std::make_unique<CppRuntime>(context);
}

}  // namespace slipway::function
