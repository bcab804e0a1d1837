#pragma once

#include <memory>

#include "slipway/function/build/context.hpp"
#include "slipway/oci/image.hpp"

namespace slipway::function {

/// The files of one layer. They are listed and read only if no layer was made for the key before.
struct Part {
  std::string key;
  std::function<archive::Tree()> files;
  /// It changes seldom, so it is kept for all projects. Any other is kept only until the project's next
  /// build.
  bool is_shared = false;
};

/// What a runtime makes of a project, for one platform.
struct Product {
  /// These go below the project's files.
  std::vector<Part> dependencies;
  /// In place of the project's own files.
  std::optional<Sources> files;
  /// This goes on top.
  std::optional<Part> program;
  std::vector<std::string> command;
  /// Each "NAME=VALUE".
  std::vector<std::string> environment;
  /// The version of the library that serves the function.
  std::string middleware;
};

/// Builds one project with the host's toolchain, and notes in the context what the tools read. Calls throw
/// `Error`.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// The image that has its interpreter. Empty if it needs none.
  virtual std::string usual_base() { return {}; }
  /// The same from this machine's files.
  virtual std::vector<Part> local_base() { return {}; }

  /// Refuses a pulled base, given by its name and configuration, on which the function would not run.
  virtual void check_base(const std::string& /*name*/, const Json& /*config*/) {}

  /// Why it can be built only for this machine's platform. Empty if it can be built for any.
  virtual std::string tie_to_host() { return {}; }

  virtual Product build(const oci::Platform& platform, bool on_pulled_base) = 0;
  /// Builds it for this machine. The program listens where `listen_variables` say.
  virtual Command build_for_local_run() = 0;
};

/// A value of `runtime` that can be built.
struct Language {
  std::string_view name;
  /// What its tools leave in a project, as in .funcignore.
  std::vector<std::string> ignored;
  /// The programs, and the variables, whose change calls for a new build.
  std::vector<std::string> tools;
  std::vector<std::string> variables;
  std::unique_ptr<Runtime> (*make_runtime)(const BuildContext&);
};

/// Null if there is none.
const Language* find_language(std::string_view name);
/// Throws an `Error` that says what can be done instead.
const Language& language_of(const Function& function);
std::vector<std::string> language_names();

std::unique_ptr<Runtime> make_go_runtime(const BuildContext& context);
std::unique_ptr<Runtime> make_python_runtime(const BuildContext& context);
std::unique_ptr<Runtime> make_node_runtime(const BuildContext& context);
std::unique_ptr<Runtime> make_rust_runtime(const BuildContext& context);
std::unique_ptr<Runtime> make_cpp_runtime(const BuildContext& context);
std::unique_ptr<Runtime> make_java_runtime(const BuildContext& context);

/// What tells a function of any runtime where to listen.
EnvironmentChanges listen_variables(const std::string& host, int port);

// For the runtimes themselves.

/// Where an image has a compiled function.
constexpr auto image_program = "/opt/function/program";

/// One file or directory of this machine, which stays as it is for as long as its signature does.
Part part_from_host(Path place, Path source);

/// A file of `templates/RUNTIME/glue`.
Part part_from_glue(const Path& place, std::string_view name);

/// Changes when the host's packages bring new shared libraries.
std::string host_libraries_signature();

/// The ELF files under a directory.
std::vector<Path> native_files(const Path& directory);

}  // namespace slipway::function
