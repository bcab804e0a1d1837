#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "slipway/base/error.hpp"
#include "slipway/base/text/text.hpp"
#include "slipway/function/build/runtime.hpp"
#include "slipway/function/build/runtimes/go_vendor.hpp"

// The function's module is a dependency of a generated one, which has `main`. Both reach the project through
// links, so the program holds no path of this machine.
namespace slipway::function {
namespace {

constexpr auto func_go_version = "v0.22.0";
constexpr auto project_link = "f";

constexpr auto main_file = R"(package main

import (
	"log"
	{imports}

	runtime "knative.dev/func-go/{protocol}"
	function {module}
)

{declarations}

func main() {{
	if err := runtime.Start({instance}); err != nil {{
		log.Fatal(err)
	}}
}}
)";

constexpr auto http_adapter = R"(type adapter struct{}

func (adapter) Handle(w http.ResponseWriter, r *http.Request) { function.Handle(w, r) })";

/// For `go list`: the directory and the embed patterns of each package that is not from the module cache.
constexpr auto local_packages =
    "{{if and .Module .Module.Replace (not .Module.Replace.Version)}}"
    "{{.Dir}}{{range .EmbedPatterns}}\t{{.}}{{end}}{{end}}";

/// Whether a Go file has a line that begins with `start`, outside comments and strings.
bool has_line(std::string_view source, std::string_view start) {
  for (std::size_t at = 0; at < source.size(); ++at) {
    const auto rest = source.substr(at);
    if (rest.starts_with(start) && (at == 0 || source[at - 1] == '\n')) return true;
    const auto skip_to = [&](std::string_view end, std::size_t opening) {
      at = std::min(source.find(end, at + opening), source.size()) + end.size() - 1;
    };
    if (rest.starts_with("//")) skip_to("\n", 2);
    if (rest.starts_with("/*")) skip_to("*/", 2);
    if (rest.starts_with('`')) skip_to("`", 1);
    if (!rest.starts_with('"') && !rest.starts_with('\'')) continue;
    for (++at; at < source.size() && source[at] != rest.front() && source[at] != '\n'; ++at) {
      at += source[at] == '\\' ? 1 : 0;
    }
  }
  return false;
}

std::string go_string(const std::string& text) {
  return to_json(Json(text));
}

class GoRuntime : public Runtime {
 public:
  explicit GoRuntime(const BuildContext& context) : context_{context} {}

  Product build(const oci::Platform& platform, bool) override {
    const auto module = prepare_module();
    // The compiler leaves a core free for this, but the answer counts only if go.mod needs no change.
    auto listing = std::async(std::launch::async, [&] { return list_packages(module, platform); });
    const auto program = compile(module, platform);
    try {
      note_inputs(listing.get());
    } catch (const Error&) {
      note_inputs(list_packages(module, platform));
    }
    return {.program = part_from_host(image_program, program),
            .command = {image_program},
            .middleware = func_go_version};
  }

  Command build_for_local_run() override {
    return {.arguments = {compile(prepare_module(), oci::Platform::host())}};
  }

 private:
  bool declares(std::string_view name) const {
    return std::ranges::any_of(list_directory(context_.project()), [&](const Path& file) {
      const auto file_name = file.filename().string();
      const bool is_compiled = file_name.ends_with(".go") && !file_name.ends_with("_test.go") &&
                               !consists_of(file_name.substr(0, 1), "._");
      const auto source = is_compiled ? context_.read(file) : "";
      return has_line(source, fmt::format("func {}(", name)) && !has_line(source, "//go:build ignore");
    });
  }

  bool is_instanced() const {
    const bool has_new = declares("New");
    if (has_new != declares("Handle")) return has_new;
    throw Error{fmt::format("the package in {} has {}", context_.project().string(),
                            has_new ? "both func New and func Handle" : "neither func New nor func Handle"),
                "declare exactly one of them"};
  }

  Path prepare_module() const {
    const GoModules modules{context_, go_};
    const bool instanced = is_instanced();
    const bool events = context_.function().takes_events();
    auto prepared = context_.directory(
        "go", fmt::format("{} {} {} {}{}", func_go_version, instanced, events, main_file, modules.key()),
        [&](const Path& module) {
          const auto own_path = modules.own_path();
          const auto path = go_string(own_path);
          create_directory_symlink(context_.project(), module / project_link);
          write_file(module / "go.sum", modules.sums());
          write_file(
              module / "go.mod",
              fmt::format("module slipway.invalid/main\ngo 1.25.0\nrequire knative.dev/func-go {}\nrequire "
                          "{} {}.0.0\nreplace {} => ./{}\n{}",
                          func_go_version, path, major_version(own_path), path, project_link,
                          replacements(modules, module)));
          const bool adapts = !instanced && !events;
          const auto* wrapped = events ? "runtime.DefaultHandler{Handler: function.Handle}" : "adapter{}";
          write_file(
              module / "main.go",
              fmt::format(main_file, fmt::arg("imports", adapts ? "\"net/http\"" : ""),
                          fmt::arg("protocol", events ? "cloudevents" : "http"), fmt::arg("module", path),
                          fmt::arg("declarations", adapts ? http_adapter : ""),
                          fmt::arg("instance", instanced ? "function.New()" : wrapped)));
        });
    for (const auto& entry : list_directory(prepared)) {
      if (is_symlink(entry)) context_.note_input({read_symlink(entry) / "go.mod"});
    }
    context_.note_input({settings_file()});
    return prepared;
  }

  /// What `go env -w` writes.
  Path settings_file() const {
    const auto home = Path{context_.variable("HOME").value_or("/")};
    const Path configuration = context_.variable("XDG_CONFIG_HOME").value_or(home / ".config");
    return context_.variable("GOENV").value_or(configuration / "go/env");
  }

  /// Go asks that it agree with the end of a module's path, as in "example.com/hello/v2".
  static std::string major_version(const Path& module_path) {
    const auto last = module_path.filename().string();
    return module_path.has_parent_path() && last.starts_with('v') && parse_integer(last.substr(1)) ? last
                                                                                                   : "v0";
  }

  /// Go heeds only those of the main module.
  std::string replacements(const GoModules& modules, const Path& module) const {
    auto all = modules.replacements();
    for (const auto& edited : copy_edited_modules(context_, go_, modules, module / "vendored")) {
      std::erase_if(all, [&](const auto& each) { return each.first.path == edited.first; });
      all[{edited.first}] = {edited.second};
    }
    std::string lines;
    int links = 0;
    for (auto [old, target] : all) {
      if (target.version.empty()) {
        const auto link = fmt::format("./replacement{}", ++links);
        create_directory_symlink(target.path, module / link);
        target.path = link;
      }
      lines += fmt::format("replace {} {} => {} {}\n", go_string(old.path), old.version,
                           go_string(target.path), target.version);
    }
    return lines;
  }

  static EnvironmentChanges environment_for(const oci::Platform& platform) {
    EnvironmentChanges environment{
        {"CGO_ENABLED", "0"}, {"GOWORK", "off"}, {"GOOS", "linux"}, {"GOARCH", platform.architecture}};
    if (platform.architecture == "arm") environment["GOARM"] = platform.variant.substr(1);
    if (platform.architecture == "amd64" && !platform.variant.empty()) {
      environment["GOAMD64"] = platform.variant;
    }
    return environment;
  }

  std::string list_packages(const Path& module, const oci::Platform& platform) const {
    return context_.run(
        {.arguments = {go_, "list", "-mod=readonly", "-buildvcs=false", "-deps", "-f", local_packages},
         .environment = environment_for(platform),
         .directory = module},
        "the function's packages cannot be listed");
  }

  /// As patterns, since a file that is new would be read too.
  void note_inputs(std::string_view packages) const {
    for (const auto line : split(trim(packages), '\n')) {
      const auto [directory, embedded, found] = cut(line, "\t");
      Input input{std::filesystem::weakly_canonical(directory),
                  {"/*", "!/*.go", "!/*.[sh]", "!/*.syso", "/*_test.go"}};
      for (auto pattern : split(embedded, '\t')) {
        if (pattern.starts_with("all:")) pattern = cut(pattern, ":").after;
        input.ignored.push_back(fmt::format("!/{}", cut(pattern, "/").before));
      }
      context_.note_input(input);
    }
  }

  Path compile(const Path& module, const oci::Platform& platform) const try {
    auto program = module / (platform.architecture + platform.variant);
    context_.run({.arguments = {go_, "build", "-mod=mod", "-trimpath", "-buildvcs=false", "-ldflags=-s -w",
                                "-o", program},
                  .environment = environment_for(platform),
                  .directory = module},
                 "the function does not compile");
    return program;
  } catch (const Error& error) {
    throw Error{without_link(error.message()), error.hint()};
  }

  static std::string without_link(std::string message) {
    const auto through_link = fmt::format("\n  {}/", project_link);
    for (std::size_t at = 0; (at = message.find(through_link, at)) != std::string::npos;) {
      message.replace(at, through_link.size(), "\n  ./");
    }
    return message;
  }

  const BuildContext& context_;
  const std::string go_ = context_.variable("FUNC_GO").value_or("go");
};

}  // namespace

std::unique_ptr<Runtime> make_go_runtime(const BuildContext& context) {
  return std::make_unique<GoRuntime>(context);
}

}  // namespace slipway::function
