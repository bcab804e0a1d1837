#include <fmt/core.h>

#include <algorithm>

#include "slipway/base/error.hpp"
#include "slipway/base/text.hpp"
#include "slipway/function/runtime.hpp"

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
  explicit GoRuntime(const Workshop& workshop) : workshop_{workshop} {}

  Product build(const oci::Platform& platform, bool) override {
    const auto module = prepare_module();
    Product product{.program = part_from_host(image_program, compile(module, platform)),
                    .command = {image_program},
                    .middleware = func_go_version};
    for (const auto& entry : list_directory(module)) {
      if (is_symlink(entry) && entry.filename() != project_link) {
        product.other_inputs.push_back(read_symlink(entry));
      }
    }
    return product;
  }

  Command build_for_local_run() override {
    return {.arguments = {compile(prepare_module(), oci::Platform::host())}};
  }

 private:
  bool declares(std::string_view name) const {
    return std::ranges::any_of(list_directory(workshop_.project()), [&](const Path& file) {
      const auto file_name = file.filename().string();
      const bool is_compiled = file_name.ends_with(".go") && !file_name.ends_with("_test.go") &&
                               !consists_of(file_name.substr(0, 1), "._");
      const auto source = is_compiled ? workshop_.read(file) : "";
      return has_line(source, fmt::format("func {}(", name)) && !has_line(source, "//go:build ignore");
    });
  }

  bool is_instanced() const {
    const bool has_new = declares("New");
    if (has_new != declares("Handle")) return has_new;
    throw Error{fmt::format("the package in {} has {}", workshop_.project().string(),
                            has_new ? "both func New and func Handle" : "neither func New nor func Handle"),
                "declare exactly one of them"};
  }

  Path prepare_module() const {
    const auto go_mod = workshop_.read("go.mod");
    if (go_mod.empty()) {
      throw Error{"there is no go.mod in " + workshop_.project().string(), "run: go mod init function"};
    }
    const bool instanced = is_instanced();
    const bool events = workshop_.function().takes_events();
    const auto sums = workshop_.read("go.sum");
    return workshop_.directory(
        "go", fmt::format("{} {} {} {}{}{}", func_go_version, instanced, events, main_file, go_mod, sums),
        [&](const Path& module) {
          const auto stated = parse_json(
              workshop_.run({.arguments = {go_, "mod", "edit", "-json", "go.mod"}}, "go.mod cannot be read"));
          const auto path = go_string(text_at(stated, {"Module", "Path"}));
          const auto version = major_version(text_at(stated, {"Module", "Path"}));
          create_directory_symlink(workshop_.project(), module / project_link);
          write_file(module / "go.sum", sums);
          write_file(
              module / "go.mod",
              fmt::format("module slipway.invalid/main\ngo 1.25.0\nrequire knative.dev/func-go {}\nrequire "
                          "{} {}.0.0\nreplace {} => ./{}\n{}",
                          func_go_version, path, version, path, project_link, replacements(stated, module)));
          const bool adapts = !instanced && !events;
          const auto* wrapped = events ? "runtime.DefaultHandler{Handler: function.Handle}" : "adapter{}";
          write_file(
              module / "main.go",
              fmt::format(main_file, fmt::arg("imports", adapts ? "\"net/http\"" : ""),
                          fmt::arg("protocol", events ? "cloudevents" : "http"), fmt::arg("module", path),
                          fmt::arg("declarations", adapts ? http_adapter : ""),
                          fmt::arg("instance", instanced ? "function.New()" : wrapped)));
        });
  }

  /// Go asks that it agree with the end of a module's path, as in "example.com/hello/v2".
  static std::string major_version(const Path& module_path) {
    const auto last = module_path.filename().string();
    return module_path.has_parent_path() && last.starts_with('v') && parse_integer(last.substr(1)) ? last
                                                                                                   : "v0";
  }

  /// Go heeds only those of the main module.
  std::string replacements(const Json& stated, const Path& module) const {
    std::string lines;
    int links = 0;
    for (const auto& each : items_at(stated, {"Replace"})) {
      auto target = text_at(each, {"New", "Path"});
      const auto version = text_at(each, {"New", "Version"});
      if (version.empty()) {
        const auto link = fmt::format("./replacement{}", ++links);
        create_directory_symlink((workshop_.project() / target).lexically_normal(), module / link);
        target = link;
      }
      lines += fmt::format("replace {} {} => {} {}\n", go_string(text_at(each, {"Old", "Path"})),
                           text_at(each, {"Old", "Version"}), go_string(target), version);
    }
    return lines;
  }

  Path compile(const Path& module, const oci::Platform& platform) const try {
    auto program = module / (platform.architecture + platform.variant);
    EnvironmentChanges environment{
        {"CGO_ENABLED", "0"}, {"GOWORK", "off"}, {"GOOS", "linux"}, {"GOARCH", platform.architecture}};
    if (platform.architecture == "arm") environment["GOARM"] = platform.variant.substr(1);
    if (platform.architecture == "amd64" && !platform.variant.empty()) {
      environment["GOAMD64"] = platform.variant;
    }
    workshop_.run({.arguments = {go_, "build", "-mod=mod", "-trimpath", "-buildvcs=false", "-ldflags=-s -w",
                                 "-o", program},
                   .environment = environment,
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

  const Workshop& workshop_;
  const std::string go_ = workshop_.variable("FUNC_GO").value_or("go");
};

}  // namespace

std::unique_ptr<Runtime> make_go_runtime(const Workshop& workshop) {
  return std::make_unique<GoRuntime>(workshop);
}

}  // namespace slipway::function
