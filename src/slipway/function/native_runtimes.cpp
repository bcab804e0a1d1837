#include <fmt/core.h>

#include <thread>

#include "slipway/base/environment.hpp"
#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/function/runtime.hpp"
#include "slipway/oci/groundwork.hpp"

// Rust and C++: a whole server, which takes this machine's shared libraries along.
namespace slipway::function {
namespace {

class NativeRuntime : public Runtime {
 public:
  explicit NativeRuntime(const Workshop& shop) : workshop{shop} {}

  std::string tie_to_host() override {
    return fmt::format("a {} function carries this machine's libraries", workshop.function().runtime);
  }

  Product build(const oci::Platform&, bool on_pulled_base) override {
    const auto program = compile();
    const auto linkage = oci::read_linkage(program, workshop.deadline());
    if (!linkage) throw Error{program.string() + " is not a Linux program"};

    Product product{.program = part_from_host(image_program, program)};
    auto key = fmt::format("libraries {} {}", on_pulled_base, file_signature(linkage->loader));
    for (const auto& [name, file] : linkage->libraries) {
      key += fmt::format("\n{} {}", name, file_signature(file));
      note_input(file);
    }
    product.other_inputs = other_inputs_;
    auto apart = oci::libraries_apart(*linkage);
    if (on_pulled_base) product.command = apart.launcher;
    product.command.emplace_back(image_program);
    const auto libraries = [this, on_pulled_base, program, files = std::move(apart.files)] {
      return on_pulled_base
                 ? files
                 : oci::libraries_in_place({&program, 1}, workshop.progress(), workshop.deadline());
    };
    product.dependencies.push_back({key, libraries, true});
    return product;
  }

  Command build_for_local_run() override { return {.arguments = {compile()}}; }

 protected:
  /// Returns the program.
  virtual Path compile() = 0;

  bool is_in_project(const Path& file) const {
    return file.string().starts_with((workshop.project() / "").string());
  }
  void note_input(const Path& file) {
    if (!is_in_project(file)) other_inputs_.push_back(file);
  }

  const Workshop& workshop;

 private:
  std::vector<Path> other_inputs_;
};

class RustRuntime : public NativeRuntime {
 public:
  using NativeRuntime::NativeRuntime;

 private:
  Path compile() override {
    auto artifact = cargo_build();
    Path program = text_at(artifact, {"executable"});
    if (!is_in_project(program)) {
      // In a target directory that projects share, Cargo takes all packages of one name for the same.
      const auto copy = workshop.directory("cargo", {}) / "program";
      if (flag_at(artifact, {"fresh"}) && !(path_exists(copy) && read_file(copy) == read_file(program))) {
        workshop.run({.arguments = {"cargo", "clean", "--release", "--quiet", "--package",
                                    text_at(artifact, {"package_id"})}},
                     "the target directory cannot be cleaned");
        artifact = cargo_build();
      }
      write_file(copy, read_file(program), 0755);
      program = copy;
    }
    note_sources(text_at(artifact, {"executable"}) + ".d");
    return program;
  }

  /// Returns Cargo's message about the program.
  Json cargo_build() const {
    const auto messages = workshop.run(
        {.arguments = {"cargo", "build", "--release", "--quiet", "--message-format=json-render-diagnostics"}},
        "the function does not compile");
    std::vector<Json> artifacts;
    for (const auto line : split(messages, '\n')) {
      auto message = parse_json_or_null(line);
      const Path program = text_at(message, {"executable"});
      if (program.filename() == "function") return message;
      if (!program.empty()) artifacts.push_back(message);
    }
    if (artifacts.size() == 1) return artifacts.front();
    throw Error{"cargo built " + count_of(artifacts.size(), "program"),
                "give the package one binary, or call the right one \"function\""};
  }

  /// Cargo lists the sources of all local crates in a file, as "PROGRAM: SOURCE...".
  void note_sources(const Path& list) {
    const auto rule = path_exists(list) ? read_file(list) : "";
    std::string path;
    for (const auto word : split(trim(cut(rule, ": ").after), ' ')) {
      path += word;
      if (path.ends_with('\\')) {
        path.back() = ' ';
      } else {
        note_input(std::exchange(path, {}));
      }
    }
  }
};

class CppRuntime : public NativeRuntime {
 public:
  using NativeRuntime::NativeRuntime;

 private:
  Path compile() override {
    const auto build = workshop.directory("cmake", workshop.settings(),
                                          [&](const Path& directory) { configure(directory); });
    workshop.run({.arguments = {"cmake", "--build", build, "--target", "function", "--parallel",
                                std::to_string(std::thread::hardware_concurrency())}},
                 "the function does not compile");
    return build / "bin/function";
  }

  void configure(const Path& build) const {
    // Paths in the program, as `assert` leaves them, must not depend on where the project is.
    write_file(build / "flags.cmake", "add_compile_options(\"-ffile-prefix-map=${CMAKE_SOURCE_DIR}=.\")\n");
    Command command{.arguments = {"cmake", "-S", workshop.project(), "-B", build, "--log-level=WARNING",
                                  "-DCMAKE_BUILD_TYPE=Release", "-DBUILD_TESTING=OFF",
                                  "-DCMAKE_PROJECT_INCLUDE=" + (build / "flags.cmake").string(),
                                  "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=" + (build / "bin").string()}};
    if (find_program("ninja")) command.arguments.emplace_back("-GNinja");
    workshop.run(command, "the function cannot be configured");
  }
};

}  // namespace

std::unique_ptr<Runtime> make_rust_runtime(const Workshop& workshop) {
  return std::make_unique<RustRuntime>(workshop);
}

std::unique_ptr<Runtime> make_cpp_runtime(const Workshop& workshop) {
  return std::make_unique<CppRuntime>(workshop);
}

}  // namespace slipway::function
