#include "slipway/function/build/runtime.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/hints.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/built_in_files.hpp"

namespace slipway::function {
namespace {

const std::vector<Language>& languages() {
  static const std::vector<Language> all{
      {"go",
       {},
       {"go"},
       {"FUNC_GO", "GOENV", "GOWORK", "GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOAMD64", "GOARM64"},
       make_go_runtime},
      {"python",
       {"__pycache__", "*.egg-info", ".*_cache"},
       {"python3"},
       {"PYENV_VERSION", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CONSTRAINT"},
       make_python_runtime},
      {"node", {"node_modules"}, {"node"}, {"BP_NODE_RUN_SCRIPTS", "NPM_CONFIG_REGISTRY"}, make_node_runtime},
      {"typescript",
       {"node_modules", "/build", "*.tsbuildinfo"},
       {"node"},
       {"BP_NODE_RUN_SCRIPTS", "NPM_CONFIG_REGISTRY"},
       make_node_runtime},
      {"rust", {"/target"}, {"cargo"}, {"RUSTFLAGS", "RUSTUP_TOOLCHAIN"}, make_rust_runtime},
      {"cpp",
       {"/build", "/cmake-build-*", "/.cache"},
       {"c++"},
       {"CXX", "CXXFLAGS", "LDFLAGS"},
       make_cpp_runtime},
      {"quarkus", {"/target"}, {"mvn", "java"}, {"JAVA_HOME", "MAVEN_OPTS", "MAVEN_ARGS"}, make_java_runtime},
      {"springboot",
       {"/target"},
       {"mvn", "java"},
       {"JAVA_HOME", "MAVEN_OPTS", "MAVEN_ARGS"},
       make_java_runtime}};
  return all;
}

}  // namespace

const Language* find_language(std::string_view name) {
  const auto found = std::ranges::find(languages(), name, &Language::name);
  return found == languages().end() ? nullptr : &*found;
}

const Language& language_of(const Function& function) {
  if (const auto* language = find_language(function.runtime)) return *language;
  throw Error{fmt::format("Slipway cannot build a {} function, only {}", function.runtime,
                          join(language_names(), ", ")),
              hint_for(Cause::unknown_runtime)};
}

std::vector<std::string> language_names() {
  std::vector<std::string> names;
  for (const auto& language : languages()) names.emplace_back(language.name);
  return names;
}

EnvironmentChanges listen_variables(const std::string& host, int port) {
  const auto number = std::to_string(port);
  return {{"LISTEN_ADDRESS", host + ":" + number},
          {"LISTEN_HOST", host},
          {"PORT", number},
          {"FUNC_PORT", number}};
}

Part part_from_host(Path place, Path source) {
  return {fmt::format("{} {}", place.string(), file_signature(source)),
          [place = std::move(place), source = std::move(source)] {
            archive::Tree tree;
            tree.add_from_host(place, source);
            return tree;
          }};
}

Part part_from_glue(const Path& place, std::string_view name) {
  archive::Tree tree;
  tree.add_text(place, std::string{built_in_files().at(name)});
  return {fmt::format("{} {}", place.string(), built_in_files().at(name)), [tree] { return tree; }, true};
}

std::string host_libraries_signature() {
  return file_signature("/etc/ld.so.cache");
}

std::vector<Path> native_files(const Path& directory) {
  archive::Tree tree;
  tree.add_from_host("/", directory);
  auto files = tree.host_files();
  std::erase_if(files, [](const Path& file) { return FileSlice::open(file).head(SELFMAG) != ELFMAG; });
  return files;
}

}  // namespace slipway::function
