#pragma once

#include "slipway/document/json.hpp"
#include "support/background.hpp"
#include "support/programs.hpp"

namespace slipway::test {

/// Whether this machine can build functions of the runtime. In CI it must.
bool has_toolchain(const std::string& runtime);

#define REQUIRE_TOOLCHAIN(runtime)                             \
  if (!has_toolchain(runtime)) {                               \
    GTEST_SKIP() << "there is no toolchain for " << (runtime); \
  }                                                            \
  static_assert(true, "takes the semicolon")

/// A project that `slipway func create` made, in a directory of its own.
class FunctionProject {
 public:
  explicit FunctionProject(const std::string& runtime, const std::string& template_name = "http",
                           std::string name = "hello");

  Path directory() const { return scratch_.path() / name_; }
  std::string read(const Path& file) const { return read_file(directory() / file); }
  std::string write(const Path& file, std::string_view content) const {
    return scratch_.write(name_ / file, content);
  }
  void append(const Path& file, const std::string& more) const { write(file, read(file) + more); }
  /// It is an `Error` if the file does not have `text`.
  void replace(const Path& file, std::string_view text, std::string_view replacement) const;
  /// A value of func.yaml.
  std::string setting(JsonPath path) const;

  /// `slipway func` with these words, for this project.
  Outcome func(Words words, const EnvironmentChanges& environment = {}) const;
  Command func_command(Words words) const;

 private:
  Scratch scratch_;
  std::string name_;
};

}  // namespace slipway::test
